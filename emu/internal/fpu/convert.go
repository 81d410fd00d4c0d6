package fpu

// RoundToSingle is frsp.
func (f *Status) RoundToSingle(b uint64) (uint64, bool) {
	switch {
	case isNaN(b):
		x, write := f.propagate(0, Single, b)
		return x >> singleSlack << singleSlack, write
	case isInfinite(b):
		return f.deliver(b, Single)
	case f.plain():
		if x, ok := f.settle(value(b), 0, Single); ok {
			return x, true
		}
	}
	return f.round(unpack(b), Single)
}

// FromInteger is fcfid.
func (f *Status) FromInteger(b int64) (uint64, bool) {
	if r := float64(b); f.plain() && b == b<<11>>11 {
		return f.settle(r, 0, Double)
	}
	magnitude := uint64(b)
	if b < 0 {
		magnitude = -magnitude
	}
	return f.round(normalize(b < 0, magnitude, 0), Double)
}

// ToInteger converts b to a signed integer of 32 or 64 bits, by truncation or
// in the current mode. The architecture leaves the high half of a word
// undefined, and FPRF too; the console extends the sign.
func (f *Status) ToInteger(b uint64, width int, truncate bool) (uint64, bool) {
	mode := *f & RN
	if truncate {
		mode = toZero
	}
	n := unpack(b)
	n.negative = n.negative || isNaN(b)
	limit := uint64(1)<<(width-1) - uint64(flag(!n.negative))

	magnitude, flags := n.sig, Status(0)
	if n.exp < 63 {
		magnitude, flags = n.shorten(63-n.exp, mode)
	}
	fits := n.exp <= 63 && magnitude <= limit
	if !fits {
		magnitude, flags = limit, 0
		f.Raise(uint32(VXCVI | flag(isSignalling(b))*VXSNAN))
	}
	f.setRounding(flags)
	if n.negative {
		magnitude = -magnitude
	}
	return magnitude, fits || *f&VE == 0
}
