package ppc

// Word is an encoded instruction. Its methods read the fields under the
// architecture's names, whether or not the instruction has them.
type Word uint32

// The bits that suffixes set.
const (
	rcBit          = 1
	linkBit        = 1
	absoluteBit    = 1 << 1
	overflowBit    = 1 << 10
	vectorRcBit    = 1 << 10
	vector128RcBit = 1 << 6
)

// The bits of a conditional branch's BO field.
const (
	BOIgnoreCR  = 16 // do not test the CR bit
	BOIfSet     = 8  // otherwise, branch if it is set, not clear
	BOKeepCTR   = 4  // do not decrement and test CTR
	BOIfCTRZero = 2  // otherwise, branch if it becomes zero, not nonzero
)

// The special registers that a title can reach.
const (
	SprXER           = 1
	SprLR            = 8
	SprCTR           = 9
	SprVRSave        = 256
	SprTimeBase      = 268
	SprTimeBaseUpper = 269
)

// RT is the first register field, which is also RS, FRT, FRS, BT and TO.
func (w Word) RT() uint32 { return uint32(w) >> 21 & 31 }

// RA is the second register field, which is also FRA and BA.
func (w Word) RA() uint32 { return uint32(w) >> 16 & 31 }

// RB is the third register field, which is also FRB, BB, SH and NB.
func (w Word) RB() uint32 { return uint32(w) >> 11 & 31 }

// RC is the fourth register field, FRC.
func (w Word) RC() uint32 { return uint32(w) >> 6 & 31 }

// SI is the signed immediate, which is also the displacement D.
func (w Word) SI() int64 { return int64(int16(w)) }

// UI is the unsigned immediate.
func (w Word) UI() uint64 { return uint64(uint16(w)) }

// DS is the displacement of ld, std and lwa, in bytes.
func (w Word) DS() int64 { return w.SI() &^ 3 }

// LK reports whether a branch sets LR.
func (w Word) LK() bool { return w&linkBit != 0 }

// AA reports whether a branch's target is absolute.
func (w Word) AA() bool { return w&absoluteBit != 0 }

// BO says what a conditional branch tests.
func (w Word) BO() uint32 { return w.RT() }

// BI is the CR bit that it tests: field BI/4, mask LT>>(BI%4).
func (w Word) BI() uint32 { return w.RA() }

// Target returns where the b or bc at addr goes.
func (w Word) Target(addr uint32) uint32 {
	offset := uint32(w.DS())
	if w>>primaryShift == 18 {
		offset = uint32(int32(w<<6)>>6) &^ 3
	}
	if w.AA() {
		return offset
	}
	return addr + offset
}

// BF is the CR or FPSCR field that is written.
func (w Word) BF() uint32 { return uint32(w) >> 23 & 7 }

// BFA is the field that mcrf and mcrfs read.
func (w Word) BFA() uint32 { return uint32(w) >> 18 & 7 }

// L reports whether a comparison is of doublewords.
func (w Word) L() bool { return w>>21&1 != 0 }

// SH64 is a doubleword rotate's count.
func (w Word) SH64() uint32 { return w.RB() | uint32(w)&2<<4 }

// MB is where a word rotate's mask begins.
func (w Word) MB() uint32 { return w.RC() }

// ME is where it ends.
func (w Word) ME() uint32 { return uint32(w) >> 1 & 31 }

// MB64 is the one bound that a doubleword rotate gives its mask.
func (w Word) MB64() uint32 { return w.RC() | uint32(w)&32 }

// SPR is the special register's number.
func (w Word) SPR() uint32 { return w.RA() | w.RB()<<5 }

// FXM selects CR fields, with field 0 at 0x80.
func (w Word) FXM() uint32 { return uint32(w) >> 12 & 0xFF }

// FLM selects FPSCR fields in the same way.
func (w Word) FLM() uint32 { return uint32(w) >> 17 & 0xFF }

// RotateMask returns the 64-bit mask of a rotate instruction.
func RotateMask(op Op, w Word) uint64 {
	begin, end := w.MB64(), uint32(63)
	switch op {
	case Rlwinm, Rlwimi, Rlwnm:
		begin, end = w.MB()+32, w.ME()+32
	case Rldicr, Rldcr:
		begin, end = 0, w.MB64()
	case Rldic, Rldimi:
		end = 63 - w.SH64()
	}
	from, upTo := ^uint64(0)>>begin, ^uint64(0)<<(63-end)
	if begin > end {
		return from | upTo
	}
	return from & upTo
}
