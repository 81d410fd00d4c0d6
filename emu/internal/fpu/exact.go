package fpu

import (
	"math"
	"math/bits"
)

// Arithmetic on finite numbers, in integers, with enough bits to round once.

// wide is a number with a 128-bit significand: (hi, lo) * 2^scale.
type wide struct {
	negative bool
	scale    int
	hi, lo   uint64
}

// product is exact. It leaves the top bit clear, for a sum's carry.
func product(a, c number) wide {
	hi, lo := bits.Mul64(a.sig>>1, c.sig)
	return wide{a.negative != c.negative, a.exp + c.exp - 125, hi, lo}
}

func (n number) widen() wide { return wide{n.negative, n.exp - 126, n.sig >> 1, 0} }

func (w wide) isZero() bool { return w.hi|w.lo == 0 }

// rescale shifts w right until its scale is the given one.
func (w wide) rescale(scale int) wide {
	shift := scale - w.scale
	if shift >= 64 {
		w.hi, w.lo, shift = 0, w.hi|sticky(w.lo), min(shift-64, 64)
	}
	w.hi, w.lo = w.hi>>shift, w.hi<<(64-shift)|w.lo>>shift|sticky(w.lo<<(64-shift))
	w.scale = scale
	return w
}

func (w wide) narrow() number {
	if w.hi == 0 {
		return normalize(w.negative, w.lo, w.scale)
	}
	n := normalize(w.negative, w.hi, w.scale+64)
	zeros := bits.LeadingZeros64(w.hi)
	n.sig |= w.lo>>(64-zeros) | sticky(w.lo<<zeros)
	return n
}

// sum adds two numbers. The mode decides only the sign of a zero.
func sum(x, y wide, mode Status) number {
	switch {
	case x.isZero():
		x.scale = y.scale
	case y.isZero():
		y.scale = x.scale
	}
	scale := max(x.scale, y.scale)
	x, y = x.rescale(scale), y.rescale(scale)
	var carry uint64
	if x.negative == y.negative {
		x.lo, carry = bits.Add64(x.lo, y.lo, 0)
		x.hi += y.hi + carry
		return x.narrow()
	}
	if x.hi < y.hi || x.hi == y.hi && x.lo < y.lo {
		x, y = y, x
	}
	x.lo, carry = bits.Sub64(x.lo, y.lo, 0)
	x.hi -= y.hi + carry
	if x.isZero() {
		x.negative = mode == toNegative
	}
	return x.narrow()
}

func quotient(a, b number) number {
	q, rest := bits.Div64(a.sig>>1, 0, b.sig)
	return normalize(a.negative != b.negative, q|sticky(rest), a.exp-b.exp-63)
}

// root takes the host's square root, which IEEE 754 fixes, of the significand
// alone, and marks the side on which the true root lies. That is less than half
// a unit away, and any nearby value on that side rounds as it does.
func root(b number) number {
	x := math.Ldexp(float64(b.sig>>11), b.exp&1-fractionBits)
	r := math.Sqrt(x)
	n := unpack(math.Float64bits(r))
	switch rest := math.FMA(-r, r, x); {
	case rest > 0:
		n.sig++
	case rest < 0:
		n.sig--
	}
	return normalize(false, n.sig, n.exp-63+b.exp>>1)
}
