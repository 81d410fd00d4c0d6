package interp

import "github.com/xeparity/xeparity/emu/ppc"

func (i *instr) decodeFloat(ppc.Word)  {}
func (i *instr) decodeVector(ppc.Word) {}
