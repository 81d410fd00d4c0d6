package interp

import "github.com/xeparity/xeparity/emu/ppc"

// Writing a lane of d after reading only the same lane of the others is safe
// when they are one register.

// shiftCount is the part of a lane that counts in a shift.
func shiftCount[T element](b T) int { return int(b) & (bitsIn[T]() - 1) }

func vadd[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = a[n] + b[n]
	}
	return i.next()
}

func vsub[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = a[n] - b[n]
	}
	return i.next()
}

func vadds[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = saturate[T](s, int64(a[n])+int64(b[n]))
	}
	return i.next()
}

func vsubs[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = saturate[T](s, int64(a[n])-int64(b[n]))
	}
	return i.next()
}

func vmax[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = max(a[n], b[n])
	}
	return i.next()
}

func vmin[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = min(a[n], b[n])
	}
	return i.next()
}

func vavg[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = T((int64(a[n]) + int64(b[n]) + 1) >> 1)
	}
	return i.next()
}

func vcmpeq[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = -T(bit(a[n] == b[n]))
	}
	return i.next()
}

func vcmpgt[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = -T(bit(a[n] > b[n]))
	}
	return i.next()
}

func vshl[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = a[n] << shiftCount(b[n])
	}
	return i.next()
}

func vshr[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = a[n] >> shiftCount(b[n])
	}
	return i.next()
}

func vrl[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[T](i.vd(s)), lanes[T](i.va(s)), lanes[T](i.vb(s))
	for n := range d {
		d[n] = a[n]<<shiftCount(b[n]) | a[n]>>shiftCount(-b[n])
	}
	return i.next()
}

// eachWord is small enough to inline, and f with it.
func eachWord(d, a, b *words, f func(a, b uint32) uint32) {
	for n := range d {
		d[n] = f(a[n], b[n])
	}
}

func vand(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return a & b })
	return i.next()
}

func vandc(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return a &^ b })
	return i.next()
}

func vor(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return a | b })
	return i.next()
}

func vxor(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return a ^ b })
	return i.next()
}

func vnor(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return ^(a | b) })
	return i.next()
}

func vaddcuw(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return uint32(bit(a+b < a)) })
	return i.next()
}

func vsubcuw(s *ppc.State, i *instr, _ *Engine) *instr {
	eachWord(i.vd(s), i.va(s), i.vb(s), func(a, b uint32) uint32 { return uint32(bit(a >= b)) })
	return i.next()
}

func vsel(s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b, c := i.vd(s), i.va(s), i.vb(s), i.vc(s)
	for n := range d {
		d[n] = a[n]&^c[n] | b[n]&c[n]
	}
	return i.next()
}
