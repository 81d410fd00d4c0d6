package ppc

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strconv"
	"sync"
)

// Register is one part of a State. Together they are all of it but its clock.
type Register uint8

// The registers of a file follow its first: r3 is RegR0 + 3.
const (
	NoRegister Register = iota
	RegPC
	RegR0
	RegLR Register = iota + 31
	RegCTR
	RegCR
	RegXER
	RegMSR
	RegFPSCR
	RegVSCR
	RegVRSave
	RegReservation // the reserved address, which is aligned, plus 1 while it is held
	RegF0
	RegV0        = RegF0 + 32
	NumRegisters = RegV0 + 128
)

// VectorSize is a vector register's size in bytes.
const VectorSize = 16

// registerFiles is the register table. Each row serves all the registers up to the next row.
var registerFiles = [...]registerFile{
	{first: NoRegister, name: "none"},
	wordFile(RegPC, "pc", func(s *State) *uint32 { return &s.PC }),
	doublewordFile(RegR0, "r", GPR, func(s *State, n Register) *uint64 { return &s.GPR[n] }),
	doublewordFile(RegLR, "lr", Number, func(s *State, _ Register) *uint64 { return &s.LR }),
	doublewordFile(RegCTR, "ctr", Number, func(s *State, _ Register) *uint64 { return &s.CTR }),
	packedFile(RegCR, "cr", (*State).PackedCR, (*State).SetPackedCR),
	packedFile(RegXER, "xer", (*State).XER, (*State).SetXER),
	doublewordFile(RegMSR, "msr", Number, func(s *State, _ Register) *uint64 { return &s.MSR }),
	wordFile(RegFPSCR, "fpscr", func(s *State) *uint32 { return &s.FPSCR }),
	wordFile(RegVSCR, "vscr", func(s *State) *uint32 { return &s.VSCR }),
	wordFile(RegVRSave, "vrsave", func(s *State) *uint32 { return &s.VRSave }),
	packedFile(RegReservation, "reservation", reservation, setReservation),
	doublewordFile(RegF0, "f", FPR, func(s *State, n Register) *uint64 { return &s.FPR[n] }),
	{
		RegV0, "v", VR, VectorSize,
		func(s *State, n Register) Value { return s.VR[n].Value() },
		func(s *State, n Register, v Value) { s.VR[n] = v.Vector() },
	},
}

type registerFile struct {
	first Register
	name  string
	kind  OperandKind // Number for a file of one, whose name has no number
	size  int
	get   func(s *State, n Register) Value
	set   func(s *State, n Register, v Value)
}

func doublewordFile(first Register, name string, kind OperandKind, field func(*State, Register) *uint64) registerFile {
	return registerFile{
		first, name, kind, 8,
		func(s *State, n Register) Value { return Value{1: *field(s, n)} },
		func(s *State, n Register, v Value) { *field(s, n) = v[1] },
	}
}

func wordFile(r Register, name string, field func(*State) *uint32) registerFile {
	return packedFile(r, name, func(s *State) uint32 { return *field(s) }, func(s *State, v uint32) { *field(s) = v })
}

func packedFile(r Register, name string, get func(*State) uint32, set func(*State, uint32)) registerFile {
	return registerFile{
		r, name, Number, 4,
		func(s *State, _ Register) Value { return Value{1: uint64(get(s))} },
		func(s *State, _ Register, v Value) { set(s, uint32(v[1])) },
	}
}

func reservation(s *State) uint32 {
	if s.Reserved {
		return s.Reservation | 1
	}
	return s.Reservation
}

func setReservation(s *State, v uint32) { s.Reservation, s.Reserved = v&^1, v&1 != 0 }

func (r Register) file() *registerFile {
	n := len(registerFiles) - 1
	for registerFiles[n].first > r {
		n--
	}
	return &registerFiles[n]
}

// Registers yields every register.
func Registers() iter.Seq[Register] {
	return func(yield func(Register) bool) {
		for r := NoRegister + 1; r < NumRegisters; r++ {
			if !yield(r) {
				return
			}
		}
	}
}

var registersByName = sync.OnceValue(func() map[string]Register {
	index := map[string]Register{}
	for r := range Registers() {
		index[r.String()] = r
	}
	return index
})

// RegisterNamed returns the register with a lower-case name, or NoRegister.
func RegisterNamed(name string) Register { return registersByName()[name] }

// SpecialRegister returns the register that mfspr and mtspr know by a number, or
// NoRegister if it is no part of a State.
func SpecialRegister(spr uint32) Register {
	return map[uint32]Register{SprXER: RegXER, SprLR: RegLR, SprCTR: RegCTR, SprVRSave: RegVRSave}[spr]
}

func (r Register) String() string {
	f := r.file()
	if f.kind == Number {
		return f.name
	}
	return f.name + strconv.Itoa(int(r-f.first))
}

// Kind is GPR, FPR or VR, and Number for a register that is in none of those files.
func (r Register) Kind() OperandKind { return r.file().kind }

// Size is in bytes: 4, 8 or 16.
func (r Register) Size() int { return r.file().size }

// Get reads the register.
func (r Register) Get(s *State) Value {
	f := r.file()
	return f.get(s, r-f.first)
}

// Set writes as much of v as the register holds.
func (r Register) Set(s *State, v Value) {
	f := r.file()
	f.set(s, r-f.first, v)
}

// Format gives a value in hexadecimal, at the register's full width.
func (r Register) Format(v Value) string {
	if r.Kind() == VR {
		return fmt.Sprintf("%08x", v.Vector())
	}
	return fmt.Sprintf("0x%0*x", 2*r.Size(), v[1])
}

// Value is a register's contents, high half first. Only a vector has a high half.
type Value [2]uint64

// Value returns the vector as any register's contents.
func (v Vector) Value() Value {
	return Value{uint64(v[0])<<32 | uint64(v[1]), uint64(v[2])<<32 | uint64(v[3])}
}

// Vector returns the value's four words.
func (v Value) Vector() Vector {
	return Vector{uint32(v[0] >> 32), uint32(v[0]), uint32(v[1] >> 32), uint32(v[1])}
}

// Bytes returns the low size bytes of v, most significant first.
func (v Value) Bytes(size int) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, v[0]), v[1])[VectorSize-size:]
}

// WithLow returns v with as many of its low bytes replaced as b holds: at most 16.
func (v Value) WithLow(b []byte) Value {
	var all [VectorSize]byte
	binary.BigEndian.PutUint64(all[:], v[0])
	binary.BigEndian.PutUint64(all[8:], v[1])
	copy(all[VectorSize-len(b):], b)
	return Value{binary.BigEndian.Uint64(all[:]), binary.BigEndian.Uint64(all[8:])}
}
