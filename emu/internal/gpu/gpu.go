// Package gpu is a Xenos that draws nothing. It consumes the command stream as
// far as a title can observe: the read pointer, registers, writes to memory,
// waits and interrupts. It keeps no time: its owner calls Run and Blank.
package gpu

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/xeparity/xeparity/emu/mem"
)

// The display's one mode.
const (
	Width     = 1280
	Height    = 720
	RefreshHz = 60
)

// Where the CPU sees the registers, one to a word.
const (
	registerBase   = 0x7FC80000
	registerWindow = 0x10000
)

// The registers that do more than hold a value.
const (
	regReadPointer     = 0x01C4
	regWritePointer    = 0x01C5
	regScratchMask     = 0x01DC
	regScratchAddress  = 0x01DD
	regScratch         = 0x0578 // the first of scratchCount
	regWriteBackStart  = 0x0A04
	regWriteBackSize   = 0x0A05
	regCoherence       = 0x0A31
	regVisibility      = 0x0C44 // two words, a bit for each query
	regEDRAMTiming     = 0x0F00
	regBackendControl  = 0x0F01
	regLineCounter     = 0x194C
	regBlankStatus     = 0x1951
	regViewportSize    = 0x1961
	regSampleCountAddr = 0x2325

	scratchCount  = 8
	registerCount = 0x5003
)

// GPU is one machine's graphics processor.
type GPU struct {
	space     *mem.Space
	wake      func()
	registers [4 * registerCount]byte // as the CPU's words, which a stream copies in bulk

	ring      stream
	indirect  []stream // the buffers being run, innermost last
	writeBack uint32   // the physical address that mirrors the read pointer, or 0
	// A predicated packet runs only when these two share a bit.
	binMask, binSelect uint64
	blanks             uint32

	page [mem.PageSize]byte // for loadRegisters
}

// New returns a GPU, and maps its registers. It calls wake when the CPU gives it work.
func New(space *mem.Space, wake func()) *GPU {
	const allLowBins = 0xFFFFFFFF
	g := &GPU{space: space, wake: wake, binMask: allLowBins, binSelect: allLowBins}
	space.MapDevice(registerBase, registerWindow, g)
	return g
}

// ReadRegister implements mem.Device.
func (g *GPU) ReadRegister(addr uint32) uint32 { return g.read((addr - registerBase) / 4) }

// WriteRegister implements mem.Device.
func (g *GPU) WriteRegister(addr, value uint32) {
	g.write((addr-registerBase)/4, value)
	if !g.Idle() {
		g.wake()
	}
}

func (g *GPU) read(index uint32) uint32 {
	switch index {
	case regReadPointer:
		return g.ring.next
	case regCoherence:
		return 0 // there is never a cache to flush
	case regEDRAMTiming:
		return 0x08100748
	case regBackendControl:
		return 0x200E
	case regLineCounter:
		return g.blanks * Height
	case regBlankStatus:
		return 1
	case regViewportSize:
		return Width<<16 | Height
	}
	if index >= registerCount {
		return 0
	}
	return g.held(index)
}

func (g *GPU) held(index uint32) uint32 { return binary.BigEndian.Uint32(g.registers[4*index:]) }

func (g *GPU) hold(index, value uint32) { binary.BigEndian.PutUint32(g.registers[4*index:], value) }

func (g *GPU) write(index, value uint32) {
	if index >= registerCount {
		return
	}
	g.hold(index, value)
	if n := index - regScratch; n < scratchCount && g.held(regScratchMask)>>n&1 != 0 {
		g.store(g.held(regScratchAddress)&^swapMask+4*n|swapBytes, value)
	}
}

// Blank tells the GPU how many vertical blanks there have been.
func (g *GPU) Blank(count uint32) { g.blanks = count }

// Hash covers all of the GPU's state.
func (g *GPU) Hash() [sha256.Size]byte {
	state := fmt.Append(nil, g.ring, g.indirect, g.writeBack, g.binMask, g.binSelect, g.blanks)
	for index := range uint32(registerCount) {
		if value := g.held(index); value != 0 {
			state = binary.BigEndian.AppendUint64(state, uint64(index)<<32|uint64(value))
		}
	}
	return sha256.Sum256(state)
}
