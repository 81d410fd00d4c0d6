package interp

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/ppc"
)

// These instructions move many bytes. Each goes through a buffer, so that a
// fault partway changes nothing.

// maxBlock is all 32 registers' low words, and also one cache line.
const maxBlock = 128

// stringSize is how many bytes a string or multiple-word instruction moves.
func (i *instr) stringSize(s *ppc.State) int {
	return int(i.op.Shape().Extent.StringSize(uint32(i.d), uint32(i.b), s))
}

func loadString(s *ppc.State, i *instr, e *Engine) *instr {
	var buf [maxBlock]byte
	addr, size := i.address(s), i.stringSize(s)
	if !e.mem.Read(addr, buf[:size]) {
		return e.halt(s, i, ppc.ReadFault, addr)
	}
	for at := 0; at < size; at += 4 {
		s.GPR[(int(i.d)+at/4)%32] = uint64(binary.BigEndian.Uint32(buf[at:]))
	}
	return i.next()
}

func storeString(s *ppc.State, i *instr, e *Engine) *instr {
	var buf [maxBlock]byte
	size := i.stringSize(s)
	for at := 0; at < size; at += 4 {
		binary.BigEndian.PutUint32(buf[at:], uint32(s.GPR[(int(i.d)+at/4)%32]))
	}
	return i.write(s, e, i.address(s), buf[:size])
}

func zeroBlock(s *ppc.State, i *instr, e *Engine) *instr {
	var zeros [maxBlock]byte
	return i.write(s, e, i.address(s)&-uint32(i.c), zeros[:i.c])
}

func (i *instr) write(s *ppc.State, e *Engine, addr uint32, data []byte) *instr {
	if !e.mem.Write(addr, data) {
		return e.halt(s, i, ppc.WriteFault, addr)
	}
	return i.next()
}
