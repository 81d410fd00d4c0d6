package fpu

import (
	"math"

	"github.com/xeparity/xeparity/emu/ppc"
)

// The quick path. For operands far from the ends of the range, the host's
// IEEE arithmetic gives the nearest double, and error-free transformations give
// the sign of what it lost. Every product stands in a float64 conversion, which
// is how Go is told not to fuse it into a later addition.

// tameExp bounds the exponents at which no step of those transformations can
// overflow or underflow.
const tameExp = 300

func (p *Precision) tame(x uint64) bool {
	return x<<1>>(fractionBits+1)-p.minTame <= p.maxTame-p.minTame || isZero(x)
}

// plain reports whether rounding is to nearest with no exception enabled.
func (f *Status) plain() bool { return *f&(Enables|RN) == 0 }

func value(x uint64) float64 { return math.Float64frombits(x) }

// twoSum returns the rounded sum and exactly what it lacks (Knuth).
func twoSum(a, b float64) (sum, lack float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// twoProduct is twoSum for a product.
func twoProduct(a, c float64) (product, lack float64) {
	product = float64(a * c)
	return product, math.FMA(a, c, -product)
}

// fusedSum returns a*c + b rounded once, and a value with the sign of what it
// lacks (Boldo and Muller).
func fusedSum(a, c, b float64) (result, lack float64) {
	product, low := twoProduct(a, c)
	if low == 0 {
		return twoSum(product, b)
	}
	result = math.FMA(a, c, b)
	addend, addendLack := twoSum(b, low)
	sum, sumLack := twoSum(product, addend)
	return result, (sum - result) + sumLack + addendLack
}

// settle delivers the host's result r, which lacks something with the sign of
// lack. It declines, changing nothing, where a single needs more care.
func (f *Status) settle(r, lack float64, p *Precision) (x uint64, ok bool) {
	x = math.Float64bits(r)
	var inexact, increased bool
	if p == Single {
		const half = 1 << (singleSlack - 1)
		lost := x & (2*half - 1)
		if uint(exponentField(x)-(bias-126)) >= 126+127 && !isZero(x) || lost%half == 0 && lack != 0 {
			return 0, false
		}
		inexact, increased = lost != 0, lost|x>>singleSlack&1 > half
		x = (x + half - 1 + x>>singleSlack&1) &^ (2*half - 1)
	} else {
		inexact = lack != 0
		increased = (math.Float64bits(lack)^x)&SignBit != 0
	}

	s := *f &^ (FR | FI | FPRF)
	if inexact {
		s |= FI | XX | flag(s&XX == 0)*FX | flag(increased)*FR
	}
	if isZero(x) {
		*f = s | class(x, p)
	} else {
		*f = s | ppc.GT<<fpccShift<<(x>>63)
	}
	return x, true
}

func flag(b bool) Status {
	if b {
		return 1
	}
	return 0
}
