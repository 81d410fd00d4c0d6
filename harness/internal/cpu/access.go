// Package cpu looks at guest code as a debugger does.
package cpu

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// WordAt returns the instruction at an address, or an illegal word if there is no memory there.
func WordAt(space *mem.Space, addr uint32) ppc.Word {
	if b := space.ForRead(addr, 4); b != nil {
		return ppc.Word(binary.BigEndian.Uint32(b[:]))
	}
	var word [4]byte
	space.Peek(addr, word[:])
	return ppc.Word(binary.BigEndian.Uint32(word[:]))
}
