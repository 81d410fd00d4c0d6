package gpu

import (
	"encoding/binary"
	"math/bits"

	"github.com/xeparity/xeparity/emu/mem"
)

// The GPU is little-endian. The two low bits of a physical address say how a
// word is swapped on its way to or from memory.
const (
	swapNone = iota
	swapInHalves
	swapBytes // so that the CPU reads the same number
	swapHalves

	swapMask = 3
)

func swap(addr, word uint32) uint32 {
	switch addr & swapMask {
	case swapInHalves:
		return bits.RotateLeft32(bits.ReverseBytes32(word), 16)
	case swapBytes:
		return bits.ReverseBytes32(word)
	case swapHalves:
		return bits.RotateLeft32(word, 16)
	}
	return word
}

// load reads memory that nobody has allocated as zeros.
func (g *GPU) load(addr uint32) uint32 {
	at := mem.FromPhysical(addr &^ swapMask)
	if b := g.space.ForRead(at, 4); b != nil {
		return swap(addr, binary.LittleEndian.Uint32(b[:]))
	}
	var b [4]byte
	g.space.Peek(at, b[:])
	return swap(addr, binary.LittleEndian.Uint32(b[:]))
}

// loadRegisters writes a run of registers from the CPU's words at addr. Most
// of a frame's stream is such runs, so it takes them a page at a time.
func (g *GPU) loadRegisters(index, stride, addr, count uint32) {
	for addr &^= swapMask; count > 0; {
		n := min(count, (mem.PageSize-addr%mem.PageSize)/4)
		if stride == 1 && index >= regScratch+scratchCount && index+n <= registerCount {
			g.copyWords(g.registers[4*index:][:4*n], addr)
		} else {
			words := g.page[:4*n] // a write may change memory
			g.copyWords(words, addr)
			for i := range n {
				g.write(index+i*stride, binary.BigEndian.Uint32(words[4*i:]))
			}
		}
		index, addr, count = index+n*stride, addr+4*n, count-n
	}
}

func (g *GPU) copyWords(to []byte, addr uint32) {
	if !g.space.Peek(mem.FromPhysical(addr), to) {
		clear(to)
	}
}

// store drops a write to memory that nobody has allocated.
func (g *GPU) store(addr, word uint32) {
	var b [4]byte
	binary.LittleEndian.PutUint32(b[:], swap(addr, word))
	g.space.Poke(mem.FromPhysical(addr&^swapMask), b[:])
}
