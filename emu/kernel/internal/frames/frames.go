// Package frames finds a guest function's caller from the function table
// (.pdata) and the code itself, as the console's kernel does. It only reads.
package frames

import (
	"sort"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Memory reads a big-endian value of up to 8 bytes, or 0 where there is none.
type Memory func(addr, size uint32) uint64

func (m Memory) word(addr uint32) uint32 { return uint32(m(addr, 4)) }

// Function is an entry of a function table.
type Function struct {
	Entry            uint32 // the entry's own address
	Begin, Body, End uint32 // Body is where the prologue ends
	// Handler and its Data are 0 for a function that has none.
	Handler, Data uint32

	// restores marks the routines that epilogues share.
	restores bool
}

const entrySize = 8

// Read returns the function that an entry describes.
func Read(m Memory, entry uint32) Function {
	const restoreRoutine, withHandler = 2, 3
	begin, bits := m.word(entry), m.word(entry+4)
	f := Function{Entry: entry, Begin: begin, Body: begin + bits&0xFF*4, End: begin + bits>>8&0x3FFFFF*4}
	f.restores = bits>>30 == restoreRoutine
	if bits>>30 == withHandler {
		f.Handler, f.Data = m.word(begin-8), m.word(begin-4)
	}
	return f
}

// Find searches a table of size bytes for the function that holds pc. A leaf function has no entry.
func Find(m Memory, table, size, pc uint32) (Function, bool) {
	after := sort.Search(int(size/entrySize), func(i int) bool { return m.word(table+entrySize*uint32(i)) > pc })
	if after == 0 {
		return Function{}, false
	}
	f := Read(m, table+entrySize*uint32(after-1))
	return f, pc < f.End
}

// Step takes s from f, where the instruction at pc has yet to finish, to its
// caller: r1 is the frame that f established, lr the return address, and the
// registers that calls preserve are the caller's. It reports whether pc is
// between the prologue and an epilogue, where f's handler applies.
func (f Function) Step(m Memory, pc uint32, s *ppc.State) (inBody bool) {
	const loadReturnAddress = 0x8181FFF8 // lwz r12,-8(r1)
	if f.restores {
		// The one that ends a function is jumped to, not called.
		if m.word(f.End-12) == loadReturnAddress {
			s.LR = m(uint32(s.GPR[1])-8, 4)
		}
		return false
	}
	if pc >= f.Body && f.entering(m, pc) {
		return false
	}
	p := trace(m, f.Begin, min(pc, f.Body))
	popped := f.popped(m, pc)
	if p.framed && !popped {
		s.GPR[1] = m(uint32(s.GPR[1]), 4)
	}
	p.restore(m, s)
	return pc >= f.Body && !popped
}

// entering reports whether pc is about to build the frame. A __finally block
// has a second prologue, for when it is reached without an exception.
func (f Function) entering(m Memory, pc uint32) bool {
	const longestPrologue = 24 * 4
	for at := pc; at < f.End && at-pc < longestPrologue; at += 4 {
		w := ppc.Word(m.word(at))
		if op := ppc.Decode(w); branches(op) || op == ppc.Stwu && w.RT() == 1 {
			return buildsFrame(op, w)
		}
	}
	return false
}

func branches(op ppc.Op) bool {
	return op == ppc.B || op == ppc.Bc || op == ppc.Bclr || op == ppc.Bcctr
}

// popped reports whether pc is in an epilogue that has already freed the frame.
func (f Function) popped(m Memory, pc uint32) bool {
	const longestEpilogue = 64 * 4
	for at := pc - 4; at >= f.Body && pc-at <= longestEpilogue; at -= 4 {
		w := ppc.Word(m.word(at))
		switch op := ppc.Decode(w); {
		case (op == ppc.Addi || op == ppc.Lwz) && w.RT() == 1:
			return true
		case branches(op) && !w.LK():
			return false
		}
	}
	return false
}

// GuessLeaf is for code with no function table. It takes pc to be in a leaf
// that returns to lr if nothing reads lr between that call's target and pc.
func GuessLeaf(m Memory, lr, pc uint32) (leaf, framed bool) {
	const longestLeaf = 4 << 10
	call := ppc.Word(m.word(lr - 4))
	start := call.Target(lr - 4)
	if ppc.Decode(call) != ppc.B || !call.LK() || pc-start > longestLeaf || start < lr && lr <= pc {
		return false, false
	}
	for at := start; at < pc; at += 4 {
		w := ppc.Word(m.word(at))
		op := ppc.Decode(w)
		if op == ppc.Mfspr && w.SPR() == ppc.SprLR {
			return false, false
		}
		framed = framed || buildsFrame(op, w)
	}
	return true, framed
}

func buildsFrame(op ppc.Op, w ppc.Word) bool {
	return (op == ppc.Stwu || op == ppc.Stwux || op == ppc.Stdu) && w.RA() == 1
}
