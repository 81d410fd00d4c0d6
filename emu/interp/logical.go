package interp

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/ppc"
)

func ori(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, i.ra(s)|i.imm) }
func andi(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)&i.imm) }
func xori(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)^i.imm) }
func and(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, i.ra(s)&i.rb(s)) }
func andc(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)&^i.rb(s)) }
func or(s *ppc.State, i *instr, _ *Engine) *instr   { return i.set(s, i.ra(s)|i.rb(s)) }
func orc(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, i.ra(s)|^i.rb(s)) }
func xor(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, i.ra(s)^i.rb(s)) }
func nand(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, ^(i.ra(s) & i.rb(s))) }
func nor(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, ^(i.ra(s) | i.rb(s))) }
func eqv(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, ^(i.ra(s) ^ i.rb(s))) }

func extsb(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, uint64(int8(i.ra(s)))) }
func extsh(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, uint64(int16(i.ra(s)))) }
func extsw(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, uint64(int32(i.ra(s)))) }

func cntlzw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(bits.LeadingZeros32(uint32(i.ra(s)))))
}

func cntlzd(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(bits.LeadingZeros64(i.ra(s))))
}

// A shift's count has one bit more than its operand needs. As in Go, a count
// beyond the width shifts everything out.

func slw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(uint32(i.ra(s)<<(i.rb(s)&63))))
}
func srw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(uint32(i.ra(s)))>>(i.rb(s)&63))
}
func sld(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)<<(i.rb(s)&127)) }
func srd(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)>>(i.rb(s)&127)) }

// shiftSigned sets CA if a negative value loses a one.
func shiftSigned(s *ppc.State, value int64, count uint64) uint64 {
	s.CA = bit(value < 0 && value>>count<<count != value)
	return uint64(value >> count)
}

func sraw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, shiftSigned(s, signedWord(i.ra(s)), i.rb(s)&63))
}

func srawi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, shiftSigned(s, signedWord(i.ra(s)), uint64(i.b&31)))
}

func srad(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, shiftSigned(s, int64(i.ra(s)), i.rb(s)&127))
}

func sradi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, shiftSigned(s, int64(i.ra(s)), uint64(i.b&63)))
}

// rotateWord gives the rotated low word in both halves, where a mask that wraps round can see it.
func rotateWord(value uint64, count uint8) uint64 {
	word := uint64(bits.RotateLeft32(uint32(value), int(count)))
	return word<<32 | word
}

func rlwinm(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, rotateWord(i.ra(s), i.b)&i.imm)
}

func rlwnm(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, rotateWord(i.ra(s), uint8(i.rb(s)))&i.imm)
}

func rlwimi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, rotateWord(i.ra(s), i.b)&i.imm|i.rd(s)&^i.imm)
}

func rldic(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, bits.RotateLeft64(i.ra(s), int(i.b))&i.imm)
}

func rldc(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, bits.RotateLeft64(i.ra(s), int(i.rb(s)))&i.imm)
}

func rldimi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, bits.RotateLeft64(i.ra(s), int(i.b))&i.imm|i.rd(s)&^i.imm)
}
