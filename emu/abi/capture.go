package abi

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The bounds of a capture.
const (
	MaxPlain = 32      // a longer buffer is hashed
	MaxBytes = 2048    // longer structured data is cut
	MaxText  = 1 << 20 // and so is text of more bytes
)

// Form is how captured memory is logged.
type Form uint8

// The forms.
const (
	AsBytes  Form = iota // in hex
	AsBuffer             // in hex up to MaxPlain, and otherwise as its length and Hash
	AsText               // bytes, up to the first zero
	AsWide               // UTF-16, up to the first zero
)

// Test is a condition on the low word of a result.
type Test uint8

// The tests.
const (
	Always Test = iota
	IfNotNegative
	IfZero
	IfNotZero
)

// Passes applies the test.
func (t Test) Passes(result uint64) bool {
	r := int32(result)
	return t == Always || t == IfNotNegative && r >= 0 || t == IfZero && r == 0 || t == IfNotZero && r != 0
}

// Source is where a size comes from.
type Source uint8

// The sources.
const (
	FromConstant Source = iota // 1
	FromArgument               // the low word of an argument
	FromMemory                 // the word at an argument plus Offset
	FromResult                 // the low word of the result
)

// Operand is a size in bytes: its source's value times Scale.
type Operand struct {
	Source        Source
	Arg           uint8
	Offset, Scale uint32
}

// None is the Via or IfArg of a capture that has none.
const None = 0xFF

// Capture is one step of a capture plan: a piece of guest memory that a call
// reads or writes. Its fields stand in the order in which they apply. It holds
// nothing if a condition fails, a pointer is null or memory cannot be read.
type Capture struct {
	Name string // its key in the log

	When    Test   // the result must pass
	IfArg   uint8  // and this argument's low word
	IfValue uint32 // must be this

	Arg     uint8  // the address is this argument,
	Via     uint8  // then the word at that offset from it,
	At      uint32 // plus this
	Counted bool   // there lies a counted string, which gives the address and the size; zeros do not end it

	Size, Max Operand // otherwise the size is the lesser of these
	Form      Form

	// Resolved says that args_resolved has it, as it has all text that a call
	// takes: the text, or else the first field.
	Resolved bool

	layout   *layout
	repeats  bool
	selector uint8 // the argument that chooses among the layout's cases
}

// IsText reports whether the capture is logged as text.
func (c *Capture) IsText() bool { return c.Form >= AsText }

// Memory is a guest's memory. Peek reports whether it could read all of buf.
type Memory interface {
	Peek(addr uint32, buf []byte) bool
}

// Call is the state that a plan is applied to. Keep one, and reuse it.
type Call struct {
	Memory Memory
	Args   []uint64 // as they were when the call began
	Result uint64

	word  [4]byte
	found []Captured
}

// Captured is what one capture found.
type Captured struct {
	Held       bool   // false for nothing, which is logged as null
	Hashed     bool   // Size and Hash stand for Data
	Data       []byte // text has no terminator
	Size, Hash uint32
}

// Locate returns the range that a capture covers, before text is cut at its terminator.
func (call *Call) Locate(c *Capture) (addr, size uint32, ok bool) {
	if !c.When.Passes(call.Result) || c.IfArg != None && uint32(call.Args[c.IfArg]) != c.IfValue {
		return 0, 0, false
	}
	addr = uint32(call.Args[c.Arg])
	if c.Via != None {
		addr, _ = call.load(addr, uint32(c.Via))
	}
	if c.Counted {
		lengths, _ := call.load(addr, c.At)
		text, ok := call.load(addr, c.At+4)
		return text, lengths >> 16, ok && (text >= NullGuard || lengths>>16 == 0)
	}
	size, hasSize := call.operand(&c.Size)
	limit, hasLimit := call.operand(&c.Max)
	return addr + c.At, min(size, limit), addr >= NullGuard && hasSize && hasLimit
}

func (call *Call) load(base, offset uint32) (uint32, bool) {
	if base < NullGuard || !call.Memory.Peek(base+offset, call.word[:]) {
		return 0, false
	}
	return binary.BigEndian.Uint32(call.word[:]), true
}

func (call *Call) operand(o *Operand) (size uint32, ok bool) {
	n, ok := uint32(1), true
	switch o.Source {
	case FromArgument:
		n = uint32(call.Args[o.Arg])
	case FromMemory:
		n, ok = call.load(uint32(call.Args[o.Arg]), o.Offset)
	case FromResult:
		n = uint32(call.Result)
	}
	return uint32(min(uint64(n)*uint64(o.Scale), 1<<32-1)), ok
}

// TakeAll applies each step of a plan. What it returns is valid until the next time.
func (call *Call) TakeAll(plan []Capture) []Captured {
	for i := range plan {
		if i == len(call.found) {
			call.found = append(call.found, Captured{})
		}
		call.Take(&plan[i], &call.found[i])
	}
	return call.found[:len(plan)]
}

// Take applies a capture. It reuses the room in into.Data.
func (call *Call) Take(c *Capture, into *Captured) {
	*into = Captured{Data: into.Data[:0]}
	addr, size, ok := call.Locate(c)
	switch {
	case !ok:
	case c.Counted:
		into.Held = call.read(addr, size, into)
	case c.IsText():
		into.Held = call.readText(addr, min(size, MaxText), 1<<(c.Form-AsText), into)
	case c.Form == AsBuffer && size > MaxPlain:
		into.Hashed, into.Size = true, size
		into.Held = call.hash(addr, into)
	default:
		into.Held = call.read(addr, min(size, MaxBytes), into)
	}
}

// read appends to into.Data.
func (call *Call) read(addr, size uint32, into *Captured) bool {
	start := len(into.Data)
	into.Data = slices.Grow(into.Data, int(size))[:start+int(size)]
	return size == 0 || call.Memory.Peek(addr, into.Data[start:])
}

// readText reads in pieces that cross no page, as the next may not be there.
func (call *Call) readText(addr, limit, width uint32, into *Captured) bool {
	const piece = 128
	for done := uint32(0); done < limit; {
		size, start := min(piece-(addr+done)%piece, limit-done), int(done&^(width-1))
		if !call.read(addr+done, size, into) {
			return false
		}
		end := start + len(terminated(into.Data[start:], int(width)))
		if end < len(into.Data) {
			into.Data = into.Data[:end]
			break
		}
		done += size
	}
	return true
}

func (call *Call) hash(addr uint32, into *Captured) bool {
	const piece = 32 << 10
	into.Hash = into.Size
	for left := into.Size; left > 0; {
		size := min(left, piece)
		if !call.read(addr, size, into) {
			return false
		}
		into.Hash, into.Data = mix(into.Hash, into.Data), into.Data[:0]
		addr, left = addr+size, left-size
	}
	return true
}

// HashFactor is the multiplier of Hash.
const HashFactor = 0x9E3779B1

// Hash stands for a buffer. It starts as the length. Each big-endian word, and
// then each byte left over, makes it (rotl(hash, 5) ^ value) * HashFactor.
// Every step is one to one, so a change within one word always shows.
func Hash(data []byte) uint32 { return mix(uint32(len(data)), data) }

func mix(h uint32, data []byte) uint32 {
	for ; len(data) >= 4; data = data[4:] {
		h = (bits.RotateLeft32(h, 5) ^ binary.BigEndian.Uint32(data)) * HashFactor
	}
	for _, b := range data {
		h = (bits.RotateLeft32(h, 5) ^ uint32(b)) * HashFactor
	}
	return h
}
