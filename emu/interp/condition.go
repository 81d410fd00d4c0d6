package interp

import "github.com/xeparity/xeparity/emu/ppc"

var conditionHandlers = [ppc.NumOps]handler{
	ppc.Crand: crLogic, ppc.Crandc: crLogic, ppc.Creqv: crLogic, ppc.Crnand: crLogic,
	ppc.Crnor: crLogic, ppc.Cror: crLogic, ppc.Crorc: crLogic, ppc.Crxor: crLogic,
	ppc.Mcrf: mcrf, ppc.Mcrxr: mcrxr, ppc.Mfcr: mfcr, ppc.Mfocrf: mfocrf, ppc.Mtcrf: mtcrf, ppc.Mtocrf: mtcrf,
}

func crBit(s *ppc.State, n uint8) uint8 { return s.CR[n/4&7] >> (3 - n%4) & 1 }

// crLogic uses the four bits of the extended opcode that are its truth table.
func crLogic(s *ppc.State, i *instr, _ *Engine) *instr {
	result := i.c >> (crBit(s, i.a)<<1 | crBit(s, i.b)) & 1
	field, place := &s.CR[i.d/4&7], 3-i.d%4
	*field = *field&^(1<<place) | result<<place
	return i.next()
}

func mcrf(s *ppc.State, i *instr, _ *Engine) *instr {
	s.CR[i.word().BF()] = s.CR[i.word().BFA()]
	return i.next()
}

func mcrxr(s *ppc.State, i *instr, _ *Engine) *instr {
	s.CR[i.word().BF()] = uint8(s.XER() >> 28)
	s.SO, s.OV, s.CA = 0, 0, 0
	return i.next()
}

// fieldMask widens each of eight bits to a four-bit field.
func fieldMask(selected uint32) uint32 {
	selected = (selected | selected<<12) & 0x000F000F
	selected = (selected | selected<<6) & 0x03030303
	return (selected | selected<<3) & 0x11111111 * 15
}

func mfcr(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, uint64(s.PackedCR())) }

// mfocrf gives zeros for the other fields, which the architecture leaves undefined.
func mfocrf(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(s.PackedCR()&fieldMask(i.word().FXM())))
}

func mtcrf(s *ppc.State, i *instr, _ *Engine) *instr {
	mask := fieldMask(i.word().FXM())
	s.SetPackedCR(s.PackedCR()&^mask | uint32(i.rd(s))&mask)
	return i.next()
}
