// Package cases is the file of recorded calls: its format, its replay on our own
// engines, and the C header that replays it on anyone else's code.
package cases

import (
	"github.com/xeparity/xeparity/emu/ppc"
)

// Case is one call of a function, with all that it needs and all that it does.
type Case struct {
	// Before has the function's address as its PC, and After the address in Before's LR.
	Before, After ppc.State
	MadeUp        bool   // the run did not make this call
	Length        uint32 // in instructions
	// StackLow is how far below Before's r1 it wrote. No caller sees those bytes.
	StackLow uint32
	// Reads are the bytes that it read before writing them, and Writes what it left.
	Reads, Writes []Span
	Calls         []Call
	// Paths are those that it ran, each once, by their order in the file.
	Paths []uint32
}

// Span is a run of bytes of guest memory.
type Span struct {
	Addr  uint32
	Bytes []byte
	// Float is 4 or 8 if it holds floats of that size.
	Float uint8
}

// Call is a call of an import, and the kernel's answer.
type Call struct {
	Thunk uint32
	Args  []Arg // from r3 on
	// Given are the bytes that the function had written, of those that the import reads.
	Given  []Span
	Result uint64
	// Writes are the bytes that changed under the function, and that it read again.
	Writes []Span
}

// Arg is the low word of an argument, of which only the bits in Mask count.
type Arg struct{ Value, Mask uint32 }

// Function is a function or an import's thunk.
type Function struct {
	Start, End uint32
	Name       string
}

// Path is the instructions from Start up to and with the branch at Site, which went on to Next.
type Path struct {
	Start, Site, Next uint32
	Edge              Edge
}

// Edge says whether a path's branch could have gone elsewhere.
type Edge uint32

// The kinds of branch.
const (
	NoEdge Edge = iota
	Conditional
	JumpTable
)

// A file is the magic and then records: a tag, a size and that many bytes. Numbers are
// big-endian, and 32 bits unless Writer says otherwise. Readers skip a tag that they
// do not know, and what follows the last field that they know.
const (
	magic = "xeparity cases 1"

	tagCode     = "CODE"
	tagFunction = "FUNC"
	tagPath     = "PATH"
	tagCase     = "CASE"
	tagEnd      = "END."
)

// registers gives each its number in a file, which the C header knows too.
var registers = func() (all []ppc.Register) {
	for _, file := range []struct{ first, count ppc.Register }{{ppc.RegR0, 32}, {ppc.RegF0, 32}, {ppc.RegV0, 128}} {
		for n := range file.count {
			all = append(all, file.first+n)
		}
	}
	return append(all, ppc.RegLR, ppc.RegCTR, ppc.RegMSR, ppc.RegCR, ppc.RegXER, ppc.RegFPSCR, ppc.RegVSCR, ppc.RegVRSave)
}()
