package interp

import (
	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// floatHandlers leave out the work of the Rc bit.
var floatHandlers = [ppc.NumOps]handler{
	ppc.Fadd: fadd, ppc.Fadds: fadd, ppc.Fsub: fsub, ppc.Fsubs: fsub,
	ppc.Fmul: fmul, ppc.Fmuls: fmul, ppc.Fdiv: fdiv, ppc.Fdivs: fdiv, ppc.Fsqrt: fsqrt, ppc.Fsqrts: fsqrt,
	ppc.Fmadd: fmadd, ppc.Fmadds: fmadd, ppc.Fmsub: fmsub, ppc.Fmsubs: fmsub,
	ppc.Fnmadd: fnmadd, ppc.Fnmadds: fnmadd, ppc.Fnmsub: fnmsub, ppc.Fnmsubs: fnmsub,
	ppc.Fres: fres, ppc.Frsqrte: frsqrte, ppc.Fsel: fsel,
	ppc.Fmr: fmr, ppc.Fneg: fneg, ppc.Fabs: fabs, ppc.Fnabs: fnabs,
	ppc.Frsp: frsp, ppc.Fcfid: fcfid, ppc.Fctiw: fcti, ppc.Fctiwz: fcti, ppc.Fctid: fcti, ppc.Fctidz: fcti,
	ppc.Fcmpu: fcmp, ppc.Fcmpo: fcmp,
	ppc.Mffs: mffs, ppc.Mcrfs: mcrfs, ppc.Mtfsf: mtfsf, ppc.Mtfsfi: mtfsfi, ppc.Mtfsb0: mtfsb0, ppc.Mtfsb1: mtfsb1,
}

func (i *instr) decodeFloat(w ppc.Word) {
	i.run = floatHandlers[i.op]
	if i.op.Records(w) {
		i.run = withFloatRecord
	}
}

func withFloatRecord(s *ppc.State, i *instr, e *Engine) *instr {
	next := floatHandlers[i.op](s, i, e)
	s.CR[1] = uint8(s.FPSCR >> 28)
	return next
}

func status(s *ppc.State) *fpu.Status { return (*fpu.Status)(&s.FPSCR) }

func (i *instr) fa(s *ppc.State) uint64 { return s.FPR[i.a&31] }
func (i *instr) fb(s *ppc.State) uint64 { return s.FPR[i.b&31] }
func (i *instr) fc(s *ppc.State) uint64 { return s.FPR[i.c&31] }

// precision tells primary opcode 59 from 63.
func (i *instr) precision() *fpu.Precision {
	if i.word()&(4<<26) == 0 {
		return fpu.Single
	}
	return fpu.Double
}

// setFloat finishes an instruction whose result goes to register d, unless an exception withheld it.
func (i *instr) setFloat(s *ppc.State, value uint64, write bool) *instr {
	if write {
		s.FPR[i.d&31] = value
	}
	return i.next()
}

func fadd(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).Add(i.fa(s), i.fb(s), i.precision())
	return i.setFloat(s, x, write)
}

func fsub(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).Add(i.fa(s), fpu.Negate(i.fb(s)), i.precision())
	return i.setFloat(s, x, write)
}

func fmul(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).Multiply(i.fa(s), i.fc(s), i.precision())
	return i.setFloat(s, x, write)
}

func fdiv(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).Divide(i.fa(s), i.fb(s), i.precision())
	return i.setFloat(s, x, write)
}

func fsqrt(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).SquareRoot(i.fb(s), i.precision())
	return i.setFloat(s, x, write)
}

func fmadd(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).MultiplyAdd(i.fa(s), i.fc(s), i.fb(s), i.precision())
	return i.setFloat(s, x, write)
}

func fmsub(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).MultiplyAdd(i.fa(s), i.fc(s), fpu.Negate(i.fb(s)), i.precision())
	return i.setFloat(s, x, write)
}

func fnmadd(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).NegatedMultiplyAdd(i.fa(s), i.fc(s), i.fb(s), i.precision())
	return i.setFloat(s, x, write)
}

func fnmsub(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).NegatedMultiplyAdd(i.fa(s), i.fc(s), fpu.Negate(i.fb(s)), i.precision())
	return i.setFloat(s, x, write)
}

func fres(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).ReciprocalEstimate(i.fb(s))
	return i.setFloat(s, x, write)
}

func frsqrte(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).ReciprocalRootEstimate(i.fb(s))
	return i.setFloat(s, x, write)
}

func frsp(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).RoundToSingle(i.fb(s))
	return i.setFloat(s, x, write)
}

func fcfid(s *ppc.State, i *instr, _ *Engine) *instr {
	x, write := status(s).FromInteger(int64(i.fb(s)))
	return i.setFloat(s, x, write)
}

func fcti(s *ppc.State, i *instr, _ *Engine) *instr {
	width := 32 << bit(i.op == ppc.Fctid || i.op == ppc.Fctidz)
	x, write := status(s).ToInteger(i.fb(s), width, i.op == ppc.Fctiwz || i.op == ppc.Fctidz)
	return i.setFloat(s, x, write)
}

func fmr(s *ppc.State, i *instr, _ *Engine) *instr   { return i.setFloat(s, i.fb(s), true) }
func fneg(s *ppc.State, i *instr, _ *Engine) *instr  { return i.setFloat(s, i.fb(s)^fpu.SignBit, true) }
func fabs(s *ppc.State, i *instr, _ *Engine) *instr  { return i.setFloat(s, i.fb(s)&^fpu.SignBit, true) }
func fnabs(s *ppc.State, i *instr, _ *Engine) *instr { return i.setFloat(s, i.fb(s)|fpu.SignBit, true) }

func fsel(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setFloat(s, fpu.Select(i.fa(s), i.fc(s), i.fb(s)), true)
}

func fcmp(s *ppc.State, i *instr, _ *Engine) *instr {
	s.CR[i.word().BF()] = status(s).Compare(i.fa(s), i.fb(s), i.op == ppc.Fcmpo)
	return i.next()
}

// mffsHighWord is undefined in the architecture. This is the console's.
const mffsHighWord = 0xFFF80000 << 32

func mffs(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setFloat(s, mffsHighWord|uint64(s.FPSCR), true)
}

func mcrfs(s *ppc.State, i *instr, _ *Engine) *instr {
	s.CR[i.word().BF()] = status(s).Take(i.word().BFA())
	return i.next()
}

func mtfsf(s *ppc.State, i *instr, _ *Engine) *instr {
	status(s).Write(uint32(i.fb(s)), fieldMask(i.word().FLM()))
	return i.next()
}

func mtfsfi(s *ppc.State, i *instr, _ *Engine) *instr {
	shift := 28 - 4*i.word().BF()
	status(s).Write(uint32(i.b>>1)<<shift, 15<<shift)
	return i.next()
}

func mtfsb0(s *ppc.State, i *instr, _ *Engine) *instr {
	status(s).Write(0, 1<<(31-i.d))
	return i.next()
}

func mtfsb1(s *ppc.State, i *instr, _ *Engine) *instr {
	status(s).Raise(1 << (31 - i.d))
	return i.next()
}
