package fpu

import (
	"math"
	"math/bits"
)

// Precision is the format that a result is rounded to. Registers hold doubles either way.
type Precision struct {
	slack          int // how many low bits of a double's fraction are zero
	minExp, maxExp int
	wrap           int // how far an enabled overflow or underflow moves the exponent

	// Operands of these exponents can take the quick path.
	minTame, maxTame uint64
}

// The two precisions.
var (
	Single = &Precision{singleSlack, -126, 127, 192, bias + minSingleExp, bias + 127}
	Double = &Precision{0, -1022, 1023, 1536, bias - tameExp, bias + tameExp}
)

// number is a finite value: sig * 2^(exp-63). Unless it is zero, the top bit
// of sig is set. The lowest also stands for all the bits that were lost below it.
type number struct {
	negative bool
	exp      int
	sig      uint64
}

func unpack(x uint64) number {
	exp, sig := exponentField(x), x&fractionMask
	if exp == 0 {
		exp = 1
	} else {
		sig |= 1 << fractionBits
	}
	return normalize(x&SignBit != 0, sig, exp-bias-fractionBits)
}

// normalize returns the number sig * 2^scale.
func normalize(negative bool, sig uint64, scale int) number {
	zeros := bits.LeadingZeros64(sig)
	return number{negative, scale + 63 - zeros, sig << zeros}
}

func sticky(lost uint64) uint64 { return min(lost, 1) }

func signOf(negative bool) uint64 {
	if negative {
		return SignBit
	}
	return 0
}

// shorten drops the low bits of n.sig, of which there is at least one, and
// rounds the rest. The flags are FI and FR.
func (n number) shorten(drop int, mode Status) (kept uint64, flags Status) {
	const half = 1 << 63
	lost := sticky(n.sig)
	if drop <= 64 {
		kept, lost = n.sig>>drop, n.sig<<(64-drop)
	}
	switch {
	case lost == 0:
		return kept, 0
	case mode == toNearest && lost|kept&1 > half, roundsOutward(mode, n.negative):
		return kept + 1, FI | FR
	}
	return kept, FI
}

func roundsOutward(mode Status, negative bool) bool {
	return mode == toPositive && !negative || mode == toNegative && negative
}

// setRounding records FI and FR.
func (f *Status) setRounding(flags Status) {
	*f = *f&^(FR|FI) | flags
	if flags != 0 {
		f.Raise(XX)
	}
}

// round delivers n in precision p. PowerPC judges tininess before rounding.
func (f *Status) round(n number, p *Precision) (uint64, bool) {
	if n.sig == 0 {
		return f.deliver(signOf(n.negative), p)
	}
	// Once an exponent has wrapped, only a double's range limits it.
	tiny, limits := n.exp < p.minExp, p
	if tiny && *f&UE != 0 {
		f.Raise(UX)
		n.exp, limits = n.exp+p.wrap, Double
	}
	drop := max(63-fractionBits+p.slack, 63-fractionBits+limits.slack+limits.minExp-n.exp)
	kept, flags := n.shorten(drop, *f&RN)
	scale := n.exp - 63 + drop
	if tiny && flags != 0 {
		f.Raise(UX)
	}
	if bits.Len64(kept)-1+scale > p.maxExp {
		f.Raise(OX)
		if *f&OE == 0 {
			return f.overflow(n.negative, p)
		}
		scale, limits = scale-p.wrap, Double
	}
	x := signOf(n.negative) | math.Float64bits(math.Ldexp(float64(kept), scale))
	f.deliver(x, limits)
	f.setRounding(flags)
	return x, true
}

// overflow delivers infinity or the largest number. The architecture leaves FR
// undefined; the Cell PPU sets it with infinity.
func (f *Status) overflow(negative bool, p *Precision) (uint64, bool) {
	x, flags := uint64(infinity), Status(FI|FR)
	if mode := *f & RN; mode != toNearest && !roundsOutward(mode, negative) {
		x, flags = uint64(p.maxExp+bias+1)<<fractionBits-1<<p.slack, FI
	}
	x |= signOf(negative)
	f.deliver(x, p)
	f.setRounding(flags)
	return x, true
}
