package interp

import "github.com/xeparity/xeparity/emu/ppc"

// msrInterrupts is EE and RI, the bits that mtmsrd moves when its L is 1.
const msrInterrupts = 0x8002

// decodeSystem lets barriers and cache hints do nothing: threads run one at a
// time, and a store to code takes effect at once.
func (i *instr) decodeSystem(w ppc.Word) {
	switch i.op {
	case ppc.Sc:
		i.run = sc
	case ppc.Tw, ppc.Twi, ppc.Td, ppc.Tdi:
		i.run = trap
	case ppc.Mfspr, ppc.Mftb:
		i.run, i.shortcut = moveFromSpecial(i.op, w.SPR())
	case ppc.Mtspr:
		i.run, i.shortcut = moveToSpecial(w.SPR())
	case ppc.Mfmsr:
		i.run = mfmsr
	case ppc.Mtmsr, ppc.Mtmsrd:
		i.run = mtmsr
	default:
		i.run = nothing
	}
}

func sc(s *ppc.State, i *instr, e *Engine) *instr {
	return e.halt(s, i.next(), ppc.Syscall, uint32(i.word()))
}

func trap(s *ppc.State, i *instr, e *Engine) *instr {
	a, b := int64(i.ra(s)), int64(i.rb(s))
	if i.op == ppc.Twi || i.op == ppc.Tdi {
		b = i.word().SI()
	}
	if i.op == ppc.Tw || i.op == ppc.Twi {
		a, b = int64(int32(a)), int64(int32(b))
	}
	// TO's bits are less, greater and equal, then less and greater without sign.
	if i.d&(order(a, b)<<1|order(uint64(a), uint64(b))>>2) != 0 {
		return e.halt(s, i, ppc.Trap, uint32(i.word()))
	}
	return i.next()
}

func isTimeBase(spr uint32) bool { return spr == ppc.SprTimeBase || spr == ppc.SprTimeBaseUpper }

func moveFromSpecial(op ppc.Op, spr uint32) (handler, shortcut) {
	switch {
	case isTimeBase(spr):
		return mftb, none
	case op == ppc.Mftb:
	case spr == ppc.SprXER:
		return mfxer, none
	case spr == ppc.SprLR:
		return mflr, doMflr
	case spr == ppc.SprCTR:
		return mfctr, none
	case spr == ppc.SprVRSave:
		return mfvrsave, none
	}
	return illegal, none
}

func moveToSpecial(spr uint32) (handler, shortcut) {
	switch spr {
	case ppc.SprXER:
		return mtxer, none
	case ppc.SprLR:
		return mtlr, doMtlr
	case ppc.SprCTR:
		return mtctr, doMtctr
	case ppc.SprVRSave:
		return mtvrsave, none
	}
	return illegal, none
}

func mfxer(s *ppc.State, i *instr, _ *Engine) *instr    { return i.set(s, uint64(s.XER())) }
func mflr(s *ppc.State, i *instr, _ *Engine) *instr     { return i.set(s, s.LR) }
func mfctr(s *ppc.State, i *instr, _ *Engine) *instr    { return i.set(s, s.CTR) }
func mfvrsave(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, uint64(s.VRSave)) }
func mfmsr(s *ppc.State, i *instr, _ *Engine) *instr    { return i.set(s, s.MSR) }

func mtxer(s *ppc.State, i *instr, _ *Engine) *instr {
	s.SetXER(uint32(i.rd(s)))
	return i.next()
}

func mtlr(s *ppc.State, i *instr, _ *Engine) *instr {
	s.LR = i.rd(s)
	return i.next()
}

func mtctr(s *ppc.State, i *instr, _ *Engine) *instr {
	s.CTR = i.rd(s)
	return i.next()
}

func mtvrsave(s *ppc.State, i *instr, _ *Engine) *instr {
	s.VRSave = uint32(i.rd(s))
	return i.next()
}

// mtmsr only stores its bits, for mfmsr and the scheduler to read.
func mtmsr(s *ppc.State, i *instr, _ *Engine) *instr {
	mask := uint64(minusOne)
	switch {
	case i.a&1 != 0:
		mask = msrInterrupts
	case i.op == ppc.Mtmsr:
		mask >>= 32
	}
	s.MSR = s.MSR&^mask | i.rd(s)&mask
	return i.next()
}

// mftb leaves the inner loop, which does not keep the clock, for readTimeBase.
func mftb(_ *ppc.State, i *instr, e *Engine) *instr {
	e.clock = i
	return nil
}

func readTimeBase(s *ppc.State, i *instr) *instr {
	if i.word().SPR() == ppc.SprTimeBaseUpper {
		return i.set(s, s.TimeBase()>>32)
	}
	return i.set(s, s.TimeBase())
}
