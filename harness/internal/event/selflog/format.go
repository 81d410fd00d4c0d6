// Package selflog reads the records that an instrumented title prints of itself,
// in any text that holds its debug output.
//
// A number is written five bits to a character, the lowest first, from Digit,
// and its last character from LastDigit. A line is Marker, two numbers of eight
// characters, and chunks. The first number is the batch's state over the line's
// kind; the second counts the lines of kind Alone that were printed before.
//
// A chunk is numbers and then ChunkEnds or ChunkGoesOn. Its first number is a
// stack pointer, over a bit that says that it goes on with that frame's record.
// Its last is the sum of the characters before it. A record starts with its type.
//
// Threads add their chunks to one batch, so the log is always a true start of
// the run. One that finds the batch in use prints a copy of it, and then its
// chunk alone.
package selflog

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
)

// The text. It holds no percent sign, quote or backslash.
const (
	Marker      = "[xep 1] "
	HeaderSize  = len(Marker) + 16
	Digit       = '0'
	LastDigit   = '_'
	ChunkEnds   = '.'
	ChunkGoesOn = '+'
	CheckMask   = 1<<10 - 1
)

// The kinds of line.
const (
	Batch = iota
	Copy
	Alone

	KindBits = 2
	// LengthBits of a batch's state are its length, and the rest its number.
	LengthBits = 13
)

// The types of record, with the numbers that follow.
const (
	RecordReturn = iota // the result, the outputs, and for a Formats export the text
	RecordCall          // the Export's Code, the thread, the site, the arguments and the inputs
	RecordEnter         // the thread, the site, the function, f1, and r3 to r10
	RecordLeave         // the thread, the site, the returning instruction, f1 and r3
	RecordStart         // the thread, its stack's ends, Title.Facts, and each Piece that differs
	RecordEnd           // the main thread's result
)

// What a capture found.
const (
	HoldsNothing = iota
	HoldsHash    // the size and the hash follow
	HoldsBytes   // plus their count; they follow, four to a number
)

// Addresses are changed by these, so that the usual ones are short.
const (
	SiteBias      = 0x82000000
	StackBias     = abi.StackRegion
	StackRotation = 4
)

// Modules are the system modules, in the order in which a Code counts them.
var Modules = []string{abi.Kernel, abi.XAM, abi.XBDM}

// Export is a function of a system module.
type Export struct {
	abi.Export
	// Signature is never nil: an export that has none is taken to have eight arguments.
	*abi.Signature
	Name  string
	Known bool // whether the table has its signature
}

var unknown = &abi.Signature{
	Args:   slices.Repeat([]abi.Arg{{Type: abi.Type{Kind: abi.KindOpaque, Bits: 64}}}, 8),
	Result: abi.Type{Kind: abi.KindOpaque, Bits: 32},
}

// ExportOf returns an export of a system module.
func ExportOf(module string, ordinal uint16) *Export {
	e, ok := abi.ByOrdinal(module, ordinal)
	if !ok {
		e = abi.Export{Module: strings.ToLower(module), Ordinal: ordinal, Name: "ordinal_" + strconv.Itoa(int(ordinal))}
	}
	if s := abi.SignatureOf(e.Name); s != nil {
		return &Export{e, s, e.Name, true}
	}
	return &Export{e, unknown, e.Name, false}
}

const planBits, moduleBits = 6, 2

// Code names the export in a record. Its low bits hash the plan, by which a
// reader knows a title that was instrumented with another table.
func (e *Export) Code() uint32 {
	var plan []byte
	for _, c := range slices.Concat(e.In, e.Out) {
		plan = binary.BigEndian.AppendUint32(append(plan, c.Arg, c.Via, byte(c.Form)), c.At)
	}
	plan = append(plan, byte(len(e.Args)), byte(len(e.In)))
	id := uint32(e.Ordinal)<<moduleBits | uint32(slices.Index(Modules, e.Module))
	return id<<planBits | crc32.ChecksumIEEE(plan)%(1<<planBits)
}

// exportCoded returns nil for a code of no module.
func exportCoded(code uint64) *Export {
	module := int(code >> planBits % (1 << moduleBits))
	if module >= len(Modules) {
		return nil
	}
	return ExportOf(Modules[module], uint16(code>>(planBits+moduleBits)))
}

// Formats reports whether the export prints what its last argument, a format, makes of any further ones.
func (e *Export) Formats() bool { return e.Traits&abi.Prints != 0 && e.Traits&abi.Variadic != 0 }

// Timed reports whether the export has a timeout. Its records then hold the time base, after the inputs and the outputs.
func (e *Export) Timed() bool { return e.Timeout.Place != abi.Absent }

// NewThread returns the output that holds the id of a thread that the export starts, or -1.
func (e *Export) NewThread() int {
	return slices.IndexFunc(e.Out, func(c abi.Capture) bool {
		return e.Start.Place != abi.Absent && c.Type().Kind == abi.KindThreadID
	})
}

// Title is what an instrumented title says of the one that it was made from.
type Title struct {
	Base, Size, Entry uint32
	// Canonical is the SHA-256 of its image with the import records zeroed.
	Canonical [32]byte
	// Skipped are the codes of the exports whose calls are left out.
	Skipped []uint32
}

// Facts returns the title as numbers.
func (t *Title) Facts() []uint32 {
	facts := []uint32{t.Base, t.Size, t.Entry}
	for word := range slices.Chunk(t.Canonical[:], 4) {
		facts = append(facts, binary.BigEndian.Uint32(word))
	}
	return append(append(facts, uint32(len(t.Skipped))), t.Skipped...)
}

// Piece is a range of the image, with its abi.Hash.
type Piece struct{ Addr, Size, Hash uint32 }
