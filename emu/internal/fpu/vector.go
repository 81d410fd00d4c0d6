package fpu

import "math"

// Mode does VMX's arithmetic on one lane. It always rounds to nearest and has
// no status. It is true in non-Java mode, where a denormal operand, and a
// result that is tiny before rounding, become zero.
//
// Lanes are computed as doubles. Those have more than twice a single's bits, so
// that rounding twice is harmless, except after a multiply-add.
type Mode bool

const (
	signBit32    = 1 << 31
	infinity32   = 0xFF << 23
	quietBit32   = 1 << 22
	defaultNaN32 = infinity32 | quietBit32

	smallestNormal32 = 0x1p-126
	// overflows32 is the least magnitude that rounds to a single's infinity.
	overflows32 = 0x1p128 - 0x1p103
)

func isNaN32(x uint32) bool   { return x&^signBit32 > infinity32 }
func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func powerOfTwo(exp int) float64 { return value(uint64(exp+bias) << fractionBits) }

func (m Mode) operand(x uint32) float64 {
	if x&infinity32 == 0 && m {
		x &= signBit32
	}
	return float64(math.Float32frombits(x))
}

// narrow rounds a result that is not a NaN.
func (m Mode) narrow(r float64) uint32 {
	x := math.Float32bits(float32(r))
	if math.Abs(r) < smallestNormal32 && m {
		x &= signBit32
	}
	return x
}

// result rounds r. Hosts differ in their NaNs, so it chooses that itself: the
// first among the operands, made quiet.
func (m Mode) result(r float64, a, b, c uint32) uint32 {
	switch {
	case !math.IsNaN(r):
		return m.narrow(r)
	case isNaN32(a):
		return a | quietBit32
	case isNaN32(b):
		return b | quietBit32
	case isNaN32(c):
		return c | quietBit32
	}
	return defaultNaN32
}

// Lanes is a whole vector. The commonest operations take one, to save calls.
type Lanes = [4]uint32

// Add sets d to a + b.
func (m Mode) Add(d, a, b *Lanes) {
	for n := range d {
		d[n] = m.result(m.operand(a[n])+m.operand(b[n]), a[n], b[n], 0)
	}
}

// Subtract sets d to a - b.
func (m Mode) Subtract(d, a, b *Lanes) {
	for n := range d {
		d[n] = m.result(m.operand(a[n])-m.operand(b[n]), a[n], b[n], 0)
	}
}

// Multiply sets d to a * b.
func (m Mode) Multiply(d, a, b *Lanes) {
	for n := range d {
		d[n] = m.result(m.operand(a[n])*m.operand(b[n]), a[n], b[n], 0)
	}
}

// MultiplyAdd sets d to a*c + b, rounded once, or with sign -1 to -(a*c - b).
func (m Mode) MultiplyAdd(d, a, c, b *Lanes, sign float64) {
	for n := range d {
		r, lack := twoSum(float64(m.operand(a[n])*m.operand(c[n])), float64(sign*m.operand(b[n])))
		// Rounding the double to odd keeps what the second rounding needs to know.
		if x := math.Float64bits(r); math.Abs(lack) > 0 {
			r = value((x - (x^math.Float64bits(lack))>>63) | 1)
		}
		d[n] = m.result(sign*r, a[n], b[n], c[n])
	}
}

// Dot is vmsum3fp128 or vmsum4fp128. No capture pins its last bit: the order of
// the sum, the NaN on overflow and the flushed result are xenia-canary's findings.
func (m Mode) Dot(a, b *Lanes, lanes int) uint32 {
	terms := [4]float64{3: value(SignBit)}
	for n := range lanes {
		if isNaN32(a[n]) || isNaN32(b[n]) {
			return m.result(math.NaN(), a[n], b[n], 0)
		}
		terms[n] = float64(m.operand(a[n]) * m.operand(b[n]))
	}
	r := (terms[0] + terms[2]) + (terms[1] + terms[3])
	if isFinite(r) && math.Abs(r) >= overflows32 {
		return defaultNaN32
	}
	return Mode(true).result(r, 0, 0, 0)
}

// Max is vmaxfp. As in Go, +0 is above -0.
func (m Mode) Max(a, b uint32) uint32 { return m.result(max(m.operand(a), m.operand(b)), a, b, 0) }

// Min is vminfp.
func (m Mode) Min(a, b uint32) uint32 { return m.result(min(m.operand(a), m.operand(b)), a, b, 0) }

// Equal is vcmpeqfp: all ones or all zeros.
func (m Mode) Equal(a, b uint32) uint32 { return -uint32(flag(m.operand(a) == m.operand(b))) }

// Greater is vcmpgtfp.
func (m Mode) Greater(a, b uint32) uint32 { return -uint32(flag(m.operand(a) > m.operand(b))) }

// AtLeast is vcmpgefp.
func (m Mode) AtLeast(a, b uint32) uint32 { return -uint32(flag(m.operand(a) >= m.operand(b))) }

// Bounds is vcmpbfp: the top bit unless a <= b, and the next unless a >= -b.
func (m Mode) Bounds(a, b uint32) uint32 {
	return ^m.AtLeast(b, a)&(1<<31) | ^m.AtLeast(a, b^signBit32)&(1<<30)
}

// Round rounds b to a whole number with one of package math's functions.
func (m Mode) Round(b uint32, whole func(float64) float64) uint32 {
	return m.result(whole(m.operand(b)), b, b, b)
}

// FromFixed returns v / 2^scale.
func FromFixed(v int64, scale uint8) uint32 {
	return math.Float32bits(float32(float64(v) * powerOfTwo(-int(scale))))
}

// ToFixed truncates b * 2^scale, with NaN as 0. A result too big for any word
// stays too big, for the caller to saturate.
func ToFixed(b uint32, scale uint8) int64 {
	const beyondWords = 1 << 40
	if isNaN32(b) {
		return 0
	}
	return int64(max(-beyondWords, min(Mode(true).operand(b)*powerOfTwo(int(scale)), beyondWords)))
}
