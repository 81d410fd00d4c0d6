package interp

import "github.com/xeparity/xeparity/emu/ppc"

func vmule[T, Wide element](s *ppc.State, i *instr, _ *Engine) *instr {
	return multiplyAlternate[T, Wide](s, i, 0)
}
func vmulo[T, Wide element](s *ppc.State, i *instr, _ *Engine) *instr {
	return multiplyAlternate[T, Wide](s, i, 1)
}

func multiplyAlternate[T, Wide element](s *ppc.State, i *instr, first int) *instr {
	var d words
	for n := range countOf[Wide]() {
		put(&d, n, Wide(get[T](i.va(s), 2*n+first))*Wide(get[T](i.vb(s), 2*n+first)))
	}
	return i.setVector(s, d)
}

func vmhadd(s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := operands[int16](s, i)
	round := int64(bit(i.op == ppc.Vmhraddshs)) << 14
	for n, c := range lanes[int16](i.vc(s)) {
		d[n] = saturate[int16](s, (int64(a[n])*int64(b[n])+round)>>15+int64(c))
	}
	return i.next()
}

func vmladduhm(s *ppc.State, i *instr, _ *Engine) *instr {
	d, a, b := operands[uint16](s, i)
	for n, c := range lanes[uint16](i.vc(s)) {
		d[n] = a[n]*b[n] + c
	}
	return i.next()
}

// products sums the products of the elements within one word of a and b.
func products[A, B element](s *ppc.State, i *instr, word int) (sum int64) {
	a, b, each := lanes[A](i.va(s)), lanes[B](i.vb(s)), 4/sizeOf[A]()
	for n := word * each; n < (word+1)*each; n++ {
		sum += int64(a[n]) * int64(b[n])
	}
	return sum
}

func vmsum[A, B element](s *ppc.State, i *instr, _ *Engine) *instr {
	for n, c := range i.vc(s) {
		i.vd(s)[n] = uint32(products[A, B](s, i, n)) + c
	}
	return i.next()
}

func vmsums[T, Sum element](s *ppc.State, i *instr, _ *Engine) *instr {
	for n, c := range i.vc(s) {
		i.vd(s)[n] = uint32(saturate[Sum](s, products[T, T](s, i, n)+int64(Sum(c))))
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
