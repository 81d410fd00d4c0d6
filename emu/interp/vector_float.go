package interp

import (
	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

func mode(s *ppc.State) fpu.Mode { return s.VSCR&ppc.NonJava != 0 }

func vaddfp(s *ppc.State, i *instr, _ *Engine) *instr {
	mode(s).Add(i.vd(s), i.va(s), i.vb(s))
	return i.next()
}

func vsubfp(s *ppc.State, i *instr, _ *Engine) *instr {
	mode(s).Subtract(i.vd(s), i.va(s), i.vb(s))
	return i.next()
}

func vmulfp(s *ppc.State, i *instr, _ *Engine) *instr {
	mode(s).Multiply(i.vd(s), i.va(s), i.vb(s))
	return i.next()
}

func vmaddfp(s *ppc.State, i *instr, _ *Engine) *instr {
	mode(s).MultiplyAdd(i.vd(s), i.va(s), i.vc(s), i.vb(s), +1)
	return i.next()
}

func vnmsubfp(s *ppc.State, i *instr, _ *Engine) *instr {
	mode(s).MultiplyAdd(i.vd(s), i.va(s), i.vc(s), i.vb(s), -1)
	return i.next()
}

func vmsumfp(s *ppc.State, i *instr, _ *Engine) *instr {
	return splat(s, i, mode(s).Dot(i.va(s), i.vb(s), 3+int(bit(i.op == ppc.Vmsum4fp128))))
}

func binaryFloat(f func(m fpu.Mode, a, b uint32) uint32) handler {
	return func(s *ppc.State, i *instr, _ *Engine) *instr {
		eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return f(mode(s), a, b) })
		return i.next()
	}
}

func unaryFloat(f func(m fpu.Mode, b uint32) uint32) handler {
	return func(s *ppc.State, i *instr, _ *Engine) *instr {
		for n, b := range i.vb(s) {
			i.vd(s)[n] = f(mode(s), b)
		}
		return i.next()
	}
}

func rounding(whole func(float64) float64) handler {
	return unaryFloat(func(m fpu.Mode, b uint32) uint32 { return m.Round(b, whole) })
}

func vcf[T int32 | uint32](s *ppc.State, i *instr, _ *Engine) *instr {
	for n, b := range i.vb(s) {
		i.vd(s)[n] = fpu.FromFixed(int64(T(b)), uint8(i.imm))
	}
	return i.next()
}

func vct[T int32 | uint32](s *ppc.State, i *instr, _ *Engine) *instr {
	for n, b := range i.vb(s) {
		i.vd(s)[n] = uint32(saturate[T](s, fpu.ToFixed(b, uint8(i.imm))))
	}
	return i.next()
}
