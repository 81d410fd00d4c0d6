package fpu

import (
	"math"

	"github.com/xeparity/xeparity/emu/ppc"
)

const one = bias << fractionBits

// Negate flips the sign of anything but a NaN, as subtraction does to its operand.
func Negate(x uint64) uint64 {
	if isNaN(x) {
		return x
	}
	return x ^ SignBit
}

// Add returns a + b.
func (f *Status) Add(a, b uint64, p *Precision) (uint64, bool) {
	if f.plain() && p.tame(a) && p.tame(b) {
		r, lack := twoSum(value(a), value(b))
		if x, ok := f.settle(r, lack, p); ok {
			return x, true
		}
	}
	return f.multiplyAdd(a, one, b, p)
}

// Multiply returns a * c.
func (f *Status) Multiply(a, c uint64, p *Precision) (uint64, bool) {
	if f.plain() && p.tame(a) && p.tame(c) {
		r, lack := twoProduct(value(a), value(c))
		if x, ok := f.settle(r, lack, p); ok {
			return x, true
		}
	}
	// Adding a zero of the product's own sign changes nothing in any mode.
	return f.multiplyAdd(a, c, (a^c)&SignBit, p)
}

// MultiplyAdd returns a*c + b, rounded once.
func (f *Status) MultiplyAdd(a, c, b uint64, p *Precision) (uint64, bool) {
	if f.plain() && p.tame(a) && p.tame(c) && p.tame(b) {
		r, lack := fusedSum(value(a), value(c), value(b))
		if x, ok := f.settle(r, lack, p); ok {
			return x, true
		}
	}
	return f.multiplyAdd(a, c, b, p)
}

// NegatedMultiplyAdd returns -(a*c + b), rounded before it is negated.
func (f *Status) NegatedMultiplyAdd(a, c, b uint64, p *Precision) (uint64, bool) {
	x, ok := f.MultiplyAdd(a, c, b, p)
	if !ok || isNaN(x) {
		return x, ok
	}
	if isZero(x) {
		*f ^= classC
	} else {
		*f ^= (ppc.LT | ppc.GT) << fpccShift
	}
	return x ^ SignBit, true
}

func (f *Status) multiplyAdd(a, c, b uint64, p *Precision) (uint64, bool) {
	sign := (a ^ c) & SignBit
	infinite := isInfinite(a) || isInfinite(c)
	switch {
	case infinite && (isZero(a) || isZero(c)):
		return f.propagate(VXIMZ, p, b)
	case isNaN(a) || isNaN(b) || isNaN(c):
		return f.propagate(0, p, a, b, c)
	case infinite && b == sign^SignBit|infinity:
		return f.propagate(VXISI, p)
	case infinite:
		return f.deliver(sign|infinity, p)
	case isInfinite(b):
		return f.deliver(b, p)
	case p.given(a).given(b).given(c) != p:
		// Where it would divide as for doubles, the console adds and multiplies
		// to a NaN, and raises nothing.
		return f.deliver(defaultNaN, p)
	}
	return f.round(sum(product(unpack(a), unpack(c)), unpack(b).widen(), *f&RN), p)
}

// Divide returns a / b.
func (f *Status) Divide(a, b uint64, p *Precision) (uint64, bool) {
	if f.plain() && p.tame(a) && p.tame(b) && !isZero(b) {
		r := value(a) / value(b)
		lack := math.Float64bits(math.FMA(-r, value(b), value(a))) ^ b&SignBit
		if x, ok := f.settle(r, value(lack), p); ok {
			return x, true
		}
	}
	sign := (a ^ b) & SignBit
	switch {
	case isNaN(a) || isNaN(b):
		return f.propagate(0, p, a, b)
	case isInfinite(a) && isInfinite(b):
		return f.propagate(VXIDI, p)
	case isZero(a) && isZero(b):
		return f.propagate(VXZDZ, p)
	case isInfinite(a):
		return f.deliver(sign|infinity, p)
	case isInfinite(b):
		return f.deliver(sign, p)
	case isZero(b):
		return f.exceptional(ZX, sign|infinity, p)
	}
	return f.round(quotient(unpack(a), unpack(b)), p.given(a).given(b))
}

// given returns the precision in which the console divides or takes a root.
// The architecture is silent on a finite operand outside a single's range; with
// one, the single forms round as the double ones do.
func (p *Precision) given(operand uint64) *Precision {
	if !Single.tame(operand) {
		return Double
	}
	return p
}

// SquareRoot returns the root of b.
func (f *Status) SquareRoot(b uint64, p *Precision) (uint64, bool) {
	switch {
	case isNaN(b):
		return f.propagate(0, p, b)
	case isZero(b), b == infinity:
		return f.deliver(b, p)
	case b&SignBit != 0:
		return f.propagate(VXSQRT, p)
	}
	return f.round(root(unpack(b)), p.given(b))
}

// Compare returns a CR field, and sets FPCC to it. An ordered comparison also
// objects to quiet NaNs.
func (f *Status) Compare(a, b uint64, ordered bool) uint8 {
	x, y := value(a), value(b)
	result := flag(x < y)*ppc.LT | flag(x > y)*ppc.GT | flag(x == y)*ppc.EQ
	if result == 0 {
		result = unordered
		signalling := isSignalling(a) || isSignalling(b)
		f.Raise(uint32(flag(signalling)*VXSNAN | flag(ordered && (!signalling || *f&VE == 0))*VXVC))
	}
	*f = *f&^FPCC | result<<fpccShift
	return uint8(result)
}

// Select returns c if a is at least zero, and otherwise b.
func Select(a, c, b uint64) uint64 {
	if value(a) >= 0 {
		return c
	}
	return b
}
