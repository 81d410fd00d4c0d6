// Package ppctest makes random instructions, and the states that are most
// likely to show a fault in them, for the tests of both engines.
package ppctest

import (
	"math"
	"math/rand/v2"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Words are awkward as integers of 8, 16 or 32 bits, and as shift counts.
var Words = []uint32{
	0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256,
	0x7FFF, 0x8000, 0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFE, 0xFFFFFFFF,
	0xFFFF8000, 0xFFFF7FFF, 0xFFFFFF80, 0x7F7F7F7F, 0x80808080, 0x7FFF7FFF, 0x80008000, 0x00FF00FF, 0x01010101,
}

// Singles are awkward magnitudes of single-precision numbers.
var Singles = []uint32{
	0, 1, 0x00400000, 0x007FFFFF, 0x00800000, 0x00800001, 0x00FFFFFF, 0x01000000, // around the denormals
	0x3EFFFFFF, 0x3F000000, 0x3F7FFFFF, 0x3F800000, 0x3F800001, 0x3FC00000, 0x40200000, 0x40400000, // around 1, and ties
	0x33800000, 0x34000000, 0x4AFFFFFF, 0x4B000000, 0x4B800000, // the last bit
	0x4EFFFFFF, 0x4F000000, 0x4F7FFFFF, 0x4F800000, 0x5F000000, // the ends of integers
	0x1F800000, 0x20000000, 0x5F800000, 0x7E800000, 0x7F000000, 0x7F7FFFFF, // squares and sums that leave the range
	0x7F800000, 0x7F800001, 0x7FA00000, 0x7FC00000, 0x7FC12345, 0x7FFFFFFF, // infinity and NaNs
	0x403F8000, 0x40407FFF, 0x404000FF, 0x38800000, 0x47FFE000, // the ends of Direct3D's formats
}

// Doubles are awkward magnitudes that no single has.
var Doubles = []uint64{
	1, 0x0008000000000000, 0x000FFFFFFFFFFFFF, 0x0010000000000000, 0x0010000000000001, 0x001FFFFFFFFFFFFF,
	0x3FDFFFFFFFFFFFFF, 0x3FEFFFFFFFFFFFFF, 0x3FF0000000000001, 0x3CA0000000000000, 0x3CB0000000000000,
	0x3FF0000010000000, 0x3FF0000030000000, 0x3FF0000010000001, // ties between singles
	0x3690000000000000, 0x380FFFFFF0000000, 0x380FFFFFFFFFFFFF, 0x47EFFFFFF0000000, 0x47EFFFFFEFFFFFFF, // their range
	0x41DFFFFFFFC00000, 0x41DFFFFFFFE00000, 0x41E0000000100000, 0x41E0000000200000, // the ends of integers
	0x432FFFFFFFFFFFFF, 0x4340000000000000, 0x43DFFFFFFFFFFFFF, 0x43E0000000000001,
	0x1FF0000000000000, 0x2000000000000000, 0x5FF0000000000000, 0x7FE0000000000000, 0x7FEFFFFFFFFFFFFF,
	0x7FF0000000000001, 0x7FF4000000000000, 0x7FF8000000000001, 0x7FFFFFFFFFFFFFFF,
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.Uint32N(uint32(len(from)))] }

func oneIn(r *rand.Rand, n uint32) bool { return r.Uint32N(n) == 0 }

// Word returns 32 bits that are awkward half the time.
func Word(r *rand.Rand) uint32 {
	if oneIn(r, 2) {
		return pick(r, Words)
	}
	return r.Uint32()
}

// Integer returns a value for a general register. Its halves often disagree in sign.
func Integer(r *rand.Rand) uint64 {
	low := Word(r)
	if oneIn(r, 3) {
		return uint64(int32(low))
	}
	return uint64(Word(r))<<32 | uint64(low)
}

// Single returns the bits of a single-precision number.
func Single(r *rand.Rand) uint32 {
	x := r.Uint32()
	switch r.Uint32N(4) {
	case 0:
		return x
	case 1:
		return x&(1<<31) | pick(r, Singles)
	}
	// Near 1, where sums keep bits of both terms. A short fraction makes exact results and ties.
	return (x&0x807FFFFF | (115+r.Uint32N(40))<<23) & (math.MaxUint32 << (r.Uint32N(2) * r.Uint32N(24)))
}

// Double returns a value for a floating-point register.
func Double(r *rand.Rand) uint64 {
	x := r.Uint64()
	switch r.Uint32N(8) {
	case 0:
		return x
	case 1:
		return x&(1<<63) | pick(r, Doubles)
	case 2, 3:
		return (x&0x800FFFFFFFFFFFFF | (995+r.Uint64N(96))<<52) & (math.MaxUint64 << (r.Uint32N(2) * r.Uint32N(53)))
	}
	return fpu.Widen(Single(r))
}

// Vector returns a value for a vector register: integers or numbers, sometimes all the same.
func Vector(r *rand.Rand) ppc.Vector {
	lane := Word
	if oneIn(r, 2) {
		lane = Single
	}
	if x := lane(r); oneIn(r, 8) {
		return ppc.Vector{x, x, x, x}
	}
	return ppc.Vector{lane(r), lane(r), lane(r), lane(r)}
}
