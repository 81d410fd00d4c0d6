// Package cpu looks at the processor as a debugger does: registers by name, and
// the registers and memory that an instruction uses.
package cpu

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"sync"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Value is a register's contents, high half first. Only a vector has a high half.
type Value [2]uint64

// Register is one part of a ppc.State.
type Register struct {
	Name string
	Size int // in bytes: 4, 8 or 16
	Get  func(*ppc.State) Value
	Set  func(*ppc.State, Value)
}

// Format gives a value in hexadecimal, at the register's full width.
func (r *Register) Format(v Value) string {
	if r.Size == vectorSize {
		return fmt.Sprintf("[%08x %08x %08x %08x]", v[0]>>32, uint32(v[0]), v[1]>>32, uint32(v[1]))
	}
	return fmt.Sprintf("0x%0*x", 2*r.Size, v[1])
}

const vectorSize = 16

// Bytes returns the low size bytes of v, most significant first.
func (v Value) Bytes(size int) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, v[0]), v[1])[vectorSize-size:]
}

// WithLow returns v with as many of its low bytes replaced as b holds: at most 16.
func (v Value) WithLow(b []byte) Value {
	var all [vectorSize]byte
	binary.BigEndian.PutUint64(all[:], v[0])
	binary.BigEndian.PutUint64(all[8:], v[1])
	copy(all[vectorSize-len(b):], b)
	return Value{binary.BigEndian.Uint64(all[:]), binary.BigEndian.Uint64(all[8:])}
}

// Registers returns all that a ppc.State holds but its clock.
var Registers = sync.OnceValue(func() []*Register {
	all := []*Register{word("pc", func(s *ppc.State) *uint32 { return &s.PC })}
	for n := range 32 {
		all = append(all, doubleword("r"+strconv.Itoa(n), func(s *ppc.State) *uint64 { return &s.GPR[n] }))
	}
	all = append(all,
		doubleword("lr", func(s *ppc.State) *uint64 { return &s.LR }),
		doubleword("ctr", func(s *ppc.State) *uint64 { return &s.CTR }),
		packed("cr", (*ppc.State).PackedCR, (*ppc.State).SetPackedCR),
		packed("xer", (*ppc.State).XER, (*ppc.State).SetXER),
		doubleword("msr", func(s *ppc.State) *uint64 { return &s.MSR }),
		word("fpscr", func(s *ppc.State) *uint32 { return &s.FPSCR }),
		word("vscr", func(s *ppc.State) *uint32 { return &s.VSCR }),
		word("vrsave", func(s *ppc.State) *uint32 { return &s.VRSave }),
		packed("reservation", reservation, setReservation))
	for n := range 32 {
		all = append(all, doubleword("f"+strconv.Itoa(n), func(s *ppc.State) *uint64 { return &s.FPR[n] }))
	}
	for n := range 128 {
		all = append(all, vector(n))
	}
	return all
})

var byName = sync.OnceValue(func() map[string]*Register {
	index := map[string]*Register{}
	for _, r := range Registers() {
		index[r.Name] = r
	}
	return index
})

// Named returns a register, or nil.
func Named(name string) *Register { return byName()[name] }

func doubleword(name string, field func(*ppc.State) *uint64) *Register {
	return &Register{name, 8, func(s *ppc.State) Value { return Value{1: *field(s)} }, func(s *ppc.State, v Value) { *field(s) = v[1] }}
}

func word(name string, field func(*ppc.State) *uint32) *Register {
	return packed(name, func(s *ppc.State) uint32 { return *field(s) }, func(s *ppc.State, v uint32) { *field(s) = v })
}

func packed(name string, get func(*ppc.State) uint32, set func(*ppc.State, uint32)) *Register {
	return &Register{name, 4, func(s *ppc.State) Value { return Value{1: uint64(get(s))} }, func(s *ppc.State, v Value) { set(s, uint32(v[1])) }}
}

// reservation is the reserved address, which is aligned, plus 1 while it is held.
func reservation(s *ppc.State) uint32 {
	if s.Reserved {
		return s.Reservation | 1
	}
	return s.Reservation
}

func setReservation(s *ppc.State, v uint32) { s.Reservation, s.Reserved = v&^1, v&1 != 0 }

func vector(n int) *Register {
	return &Register{
		"v" + strconv.Itoa(n), vectorSize,
		func(s *ppc.State) Value {
			v := &s.VR[n]
			return Value{uint64(v[0])<<32 | uint64(v[1]), uint64(v[2])<<32 | uint64(v[3])}
		},
		func(s *ppc.State, v Value) {
			s.VR[n] = ppc.Vector{uint32(v[0] >> 32), uint32(v[0]), uint32(v[1] >> 32), uint32(v[1])}
		},
	}
}
