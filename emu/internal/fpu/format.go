// Package fpu is Xenon's floating-point arithmetic on raw bits, with the
// status that it leaves in FPSCR. No result depends on the host.
package fpu

import "math"

// The parts of a double.
const (
	SignBit = 1 << 63

	fractionBits = 52
	fractionMask = 1<<fractionBits - 1
	infinity     = 0x7FF << fractionBits
	quietBit     = 1 << (fractionBits - 1)
	defaultNaN   = infinity | quietBit
	bias         = 1023

	// singleSlack is how many of the fraction's bits a single lacks.
	singleSlack = fractionBits - 23
	// minSingleExp is the exponent of the least denormal single.
	minSingleExp = -149
)

func exponentField(x uint64) int { return int(x >> fractionBits & 0x7FF) }

func isNaN(x uint64) bool        { return x&^SignBit > infinity }
func isSignalling(x uint64) bool { return isNaN(x) && x&quietBit == 0 }
func isInfinite(x uint64) bool   { return x&^SignBit == infinity }
func isZero(x uint64) bool       { return x&^SignBit == 0 }

// Widen converts a single as lfs does: exactly, and leaving a signalling NaN so.
func Widen(x uint32) uint64 {
	if x>>23&0xFF == 0xFF {
		return uint64(x>>31)<<63 | infinity | uint64(x&(1<<23-1))<<singleSlack
	}
	return math.Float64bits(float64(math.Float32frombits(x)))
}

// Narrow converts a double as stfs does: by picking bits, without rounding.
func Narrow(x uint64) uint32 {
	const lowestNormal = bias - 126
	if exp := exponentField(x); exp < lowestNormal {
		return uint32(x>>63<<31 | (x&fractionMask|1<<fractionBits)>>(singleSlack+lowestNormal-exp))
	}
	return uint32(x>>62<<30 | x>>singleSlack&(1<<30-1))
}
