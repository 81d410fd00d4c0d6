package interp

import "github.com/xeparity/xeparity/emu/ppc"

// The even elements are the high halves of the wide ones, and the odd the low.

func vmule[T, Wide element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[Wide](i.vd(s)), lanes[Wide](i.va(s)), lanes[Wide](i.vb(s))
	for n := range d {
		d[n] = (a[n] >> bitsIn[T]()) * (b[n] >> bitsIn[T]())
	}
	return i.next()
}

func vmulo[T, Wide element](s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[Wide](i.vd(s)), lanes[Wide](i.va(s)), lanes[Wide](i.vb(s))
	for n := range d {
		d[n] = Wide(T(a[n])) * Wide(T(b[n]))
	}
	return i.next()
}

func vmhadd(s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[int16](i.vd(s)), lanes[int16](i.va(s)), lanes[int16](i.vb(s))
	round := int64(bit(i.op == ppc.Vmhraddshs)) << 14
	for n, c := range lanes[int16](i.vc(s)) {
		d[n] = saturate[int16](s, (int64(a[n])*int64(b[n])+round)>>15+int64(c))
	}
	return i.next()
}

func vmladduhm(s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := lanes[uint16](i.vd(s)), lanes[uint16](i.va(s)), lanes[uint16](i.vb(s))
	for n, c := range lanes[uint16](i.vc(s)) {
		d[n] = a[n]*b[n] + c
	}
	return i.next()
}

// products sums the products of the elements within a word of a and of b.
func products[A, B element](a, b uint32) (sum int64) {
	for shift := 0; shift < 32; shift += bitsIn[A]() {
		sum += int64(A(a>>shift)) * int64(B(b>>shift))
	}
	return sum
}

func vmsum[A, B element](s *ppc.State, i *instr, _ *Engine) *instr {
	for n, c := range i.vc(s) {
		i.vd(s)[n] = uint32(products[A, B](i.va(s)[n], i.vb(s)[n])) + c
	}
	return i.next()
}

func vmsums[T, Sum element](s *ppc.State, i *instr, _ *Engine) *instr {
	for n, c := range i.vc(s) {
		i.vd(s)[n] = uint32(saturate[Sum](s, products[T, T](i.va(s)[n], i.vb(s)[n])+int64(Sum(c))))
	}
	return i.next()
}

func vsum4[T, Sum element](s *ppc.State, i *instr, _ *Engine) *instr {
	each := 4 / sizeOf[T]()
	for n, b := range i.vb(s) {
		sum := int64(Sum(b))
		for _, a := range lanes[T](i.va(s))[n*each:][:each] {
			sum += int64(a)
		}
		i.vd(s)[n] = uint32(saturate[Sum](s, sum))
	}
	return i.next()
}

// vsumAcross sums each group of two or four words into the last of them.
func vsumAcross(s *ppc.State, i *instr, _ *Engine) *instr {
	var d words
	group := 2 << bit(i.op == ppc.Vsumsws)
	for last := group - 1; last < len(d); last += group {
		sum := int64(int32(i.vb(s)[last]))
		for _, a := range i.va(s)[last+1-group : last+1] {
			sum += int64(int32(a))
		}
		d[last] = uint32(saturate[int32](s, sum))
	}
	return i.setVector(s, d)
}
