package fpu

import "math"

// fraction returns the top bits of a number's fraction.
func (n number) fraction(bits int) uint32 { return uint32(n.sig << 1 >> (64 - bits)) }

// ReciprocalEstimate is fres.
func (f *Status) ReciprocalEstimate(b uint64) (uint64, bool) {
	switch {
	case isNaN(b):
		return f.propagate(0, Single, b)
	case isInfinite(b):
		return f.deliver(b&SignBit, Single)
	case isZero(b):
		return f.exceptional(ZX, b|infinity, Single)
	}
	n := unpack(b)
	return f.round(number{n.negative, -n.exp - 1, 1<<63 | uint64(Reciprocals[n.fraction(7)])<<(63-12)}, Single)
}

// ReciprocalRootEstimate is frsqrte.
func (f *Status) ReciprocalRootEstimate(b uint64) (uint64, bool) {
	switch {
	case isNaN(b):
		return f.propagate(0, Double, b)
	case isZero(b):
		return f.exceptional(ZX, b|infinity, Double)
	case b&SignBit != 0:
		return f.propagate(VXSQRT, Double)
	case b == infinity:
		return f.deliver(0, Double)
	}
	n := unpack(b)
	top := ReciprocalRoots[uint32(n.exp&1)<<3|n.fraction(3)]
	return f.deliver(uint64(bias-1-n.exp>>1)<<fractionBits|uint64(top)<<(fractionBits-8), Double)
}

// Reciprocal is vrefp.
func (m Mode) Reciprocal(b uint32) uint32 {
	x := m.operand(b)
	if x == 0 || !isFinite(x) {
		return m.result(1/x, b, b, b)
	}
	n := unpack(math.Float64bits(x))
	line := VectorReciprocals[n.fraction(5)]
	sig := 1<<23 + line.Start - line.Fall*(n.fraction(14)%512)
	return m.narrow(math.Copysign(float64(sig)*powerOfTwo(-n.exp-24), x))
}

// ReciprocalRoot is vrsqrtefp.
func (m Mode) ReciprocalRoot(b uint32) uint32 {
	x := m.operand(b)
	if x <= 0 || !isFinite(x) {
		return m.result(1/math.Sqrt(x), b, b, b)
	}
	n := unpack(math.Float64bits(x))
	line := VectorReciprocalRoots[uint32(n.exp&1)<<4|n.fraction(4)]
	sig := line.Start - line.Fall*(n.fraction(14)%1024)
	return m.narrow(float64(sig) * powerOfTwo(-n.exp>>1-25))
}

// The logarithm and the exponential work on fractions of 11 bits.
const (
	logBits = 11
	logMask = 1<<logBits - 1
)

// bulge is by how much log2(1+x) exceeds x, as six straight lines that need no
// multiplier. Read from the other end, it is how far 2^x falls short of 1+x.
func bulge(x uint32) uint32 {
	switch {
	case x < 128:
		return x / 2
	case x < 384:
		return x/4 + 32
	case x < 768:
		return x/8 + 80
	case x < 1152:
		return 176
	case x < 1536:
		return (logMask-x)/8 + 64
	}
	return (logMask - x) / 4
}

// Log2 is vlogefp.
func (m Mode) Log2(b uint32) uint32 {
	x := m.operand(b)
	if x <= 0 || !isFinite(x) {
		return m.result(math.Log(x), b, b, b)
	}
	n := unpack(math.Float64bits(x))
	fraction := n.fraction(logBits)
	return m.narrow(float64(n.exp<<logBits+int(fraction+bulge(fraction))) / (1 << logBits))
}

// Exp2 is vexptefp. The operand becomes a fixed-point number first, so that a
// tiny negative one gives exactly 1.
func (m Mode) Exp2(b uint32) uint32 {
	const beyondRange, point = 200, 23
	if isNaN32(b) {
		return b | quietBit32
	}
	fixed := int64(max(-beyondRange, min(m.operand(b), beyondRange))*(1<<point)) >> (point - logBits)
	fraction := uint32(fixed & logMask)
	sig := 1<<logBits + fraction - bulge(logMask-fraction)
	return m.narrow(float64(sig) * powerOfTwo(int(fixed>>logBits)-logBits))
}
