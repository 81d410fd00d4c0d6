package fpu

import "github.com/xeparity/xeparity/emu/ppc"

// Status is FPSCR. Its arithmetic methods return a result and whether to write
// it, which an enabled invalid-operation or zero-divide exception forbids.
// Titles run with MSR's FE bits clear, so no exception ever interrupts.
type Status uint32

// The bits of FPSCR, under the architecture's names.
const (
	FX     = 1 << (31 - iota) // some exception bit went from 0 to 1
	FEX                       // summary: an enabled exception is set
	VX                        // summary: an invalid-operation bit is set
	OX                        // overflow
	UX                        // underflow
	ZX                        // division by zero
	XX                        // inexact
	VXSNAN                    // a signalling NaN
	VXISI                     // infinity - infinity
	VXIDI                     // infinity / infinity
	VXZDZ                     // 0 / 0
	VXIMZ                     // infinity * 0
	VXVC                      // an ordered comparison with a NaN
	FR                        // the last rounding increased the magnitude
	FI                        // the last result was inexact
	classC                    // with FPCC, the last result's class
	_
	_
	_
	_
	reserved
	VXSOFT // set by software
	VXSQRT // the root of a negative number
	VXCVI  // no such integer
	VE     // the enable bits
	OE
	UE
	ZE
	XE
	NI // kept, and changes no result
)

// The fields of FPSCR.
const (
	RN      = 3
	FPCC    = 15 << fpccShift
	FPRF    = classC | FPCC
	Enables = VE | OE | UE | ZE | XE

	fpccShift  = 12
	invalids   = VXSNAN | VXISI | VXIDI | VXZDZ | VXIMZ | VXVC | VXSOFT | VXSQRT | VXCVI
	exceptions = OX | UX | ZX | XX | invalids

	// enableShift is the distance from VX, OX, UX, ZX and XX to their enable bits.
	enableShift = 22

	// unordered is the fourth outcome of a comparison.
	unordered = ppc.SO
)

// The rounding modes in RN.
const (
	toNearest = iota
	toZero
	toPositive
	toNegative
)

// Write replaces the bits under mask, and recomputes the summary bits, which
// cannot be written.
func (f *Status) Write(value, mask uint32) {
	s := (*f&^Status(mask) | Status(value&mask)) &^ (FEX | VX | reserved)
	if s&invalids != 0 {
		s |= VX
	}
	if s>>enableShift&s&Enables != 0 {
		s |= FEX
	}
	*f = s
}

// Raise sets bits, and FX if one of them is an exception that was clear.
func (f *Status) Raise(bits uint32) {
	if bits&exceptions&^uint32(*f) != 0 {
		bits |= FX
	}
	f.Write(bits, bits)
}

// Take returns the four bits of a field and clears the exceptions among them, as mcrfs does.
func (f *Status) Take(field uint32) uint8 {
	shift := 28 - 4*field
	bits := uint8(*f >> shift & 15)
	f.Write(0, 15<<shift&(exceptions|FX))
	return bits
}

// class returns FPRF for a result.
func class(x uint64, p *Precision) Status {
	var c Status
	switch {
	case isNaN(x):
		return classC | unordered<<fpccShift
	case isZero(x):
		return ppc.EQ<<fpccShift | Status(x>>63)*classC
	case isInfinite(x):
		c = unordered << fpccShift
	case exponentField(x)-bias < p.minExp:
		c = classC
	}
	return c | ppc.GT<<fpccShift<<(x>>63)
}

// deliver finishes an operation whose result needed no rounding.
func (f *Status) deliver(x uint64, p *Precision) (uint64, bool) {
	*f = *f&^(FR|FI|FPRF) | class(x, p)
	return x, true
}

// exceptional finishes an operation whose result is x, unless one of the
// exceptions that it raises is enabled.
func (f *Status) exceptional(raised uint32, x uint64, p *Precision) (uint64, bool) {
	f.Raise(raised)
	if raised&invalids != 0 && *f&VE != 0 || raised&ZX != 0 && *f&ZE != 0 {
		*f &^= FR | FI
		return 0, false
	}
	return f.deliver(x, p)
}

// propagate finishes an operation that is invalid or has a NaN operand. The
// result is the first NaN, made quiet. On the console even a single one keeps
// all its payload.
func (f *Status) propagate(raised uint32, p *Precision, operands ...uint64) (uint64, bool) {
	result, found := uint64(defaultNaN), false
	for _, x := range operands {
		if isSignalling(x) {
			raised |= VXSNAN
		}
		if isNaN(x) && !found {
			result, found = x|quietBit, true
		}
	}
	return f.exceptional(raised, result, p)
}
