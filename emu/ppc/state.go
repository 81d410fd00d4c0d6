// Package ppc describes the Xenon processor: its registers, its one
// instruction table, and the contract that both engines keep.
package ppc

// Vector is a VMX register. Word 0 is the most significant, the one that a
// store puts at the lowest address.
type Vector [4]uint32

// The bits of one condition-register field.
const (
	LT = 8
	GT = 4
	EQ = 2
	SO = 1
)

// The bits of VSCR.
const (
	Saturated = 1
	NonJava   = 1 << 16
)

// State is one thread's registers. It has a single form, so two engines agree
// exactly when their states are ==.
type State struct {
	GPR [32]uint64
	LR  uint64
	CTR uint64
	CR  [8]uint8 // one four-bit field each

	// XER, taken apart. The three flags are 0 or 1.
	SO, OV, CA uint8
	ByteCount  uint8

	PC uint32

	// Clock is virtual time in instruction slots. An engine adds one for each
	// instruction that it retires; the kernel sets it before each run.
	Clock uint64

	MSR    uint64
	FPSCR  uint32
	VSCR   uint32
	VRSave uint32

	// Reservation is the address that lwarx or ldarx reserved while Reserved
	// is set, and 0 otherwise. The kernel drops it when another thread runs.
	Reservation uint32
	Reserved    bool

	// ClockShift makes an instruction slot 1<<ClockShift times as short as usual. The kernel sets it with Clock.
	ClockShift uint8

	FPR [32]uint64 // raw bits
	VR  [128]Vector
}

// Virtual time. One instruction takes 10 ns, and the time base runs at 50 MHz.
const (
	ClockHz           = 100_000_000
	ClocksPerTimeBase = 2
)

// TimeBase is what mftb reads.
func (s *State) TimeBase() uint64 { return s.Clock >> s.ClockShift / ClocksPerTimeBase }

// PackedCR returns the condition register as mfcr does.
func (s *State) PackedCR() uint32 {
	var cr uint32
	for _, field := range s.CR {
		cr = cr<<4 | uint32(field)
	}
	return cr
}

// SetPackedCR sets all eight fields.
func (s *State) SetPackedCR(cr uint32) {
	for i := range s.CR {
		s.CR[i] = uint8(cr >> (28 - 4*i) & 15)
	}
}

// XER returns the register as mfxer does.
func (s *State) XER() uint32 {
	return uint32(s.SO)<<31 | uint32(s.OV)<<30 | uint32(s.CA)<<29 | uint32(s.ByteCount)
}

// SetXER sets the register as mtxer does.
func (s *State) SetXER(xer uint32) {
	s.SO, s.OV, s.CA = uint8(xer>>31), uint8(xer>>30&1), uint8(xer>>29&1)
	s.ByteCount = uint8(xer & 0x7F)
}

// DropReservation makes the next conditional store fail.
func (s *State) DropReservation() { s.Reserved, s.Reservation = false, 0 }
