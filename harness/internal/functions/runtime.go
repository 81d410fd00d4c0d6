package functions

import (
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Routine names one of the C runtime's functions that a recompiler must treat apart.
type Routine string

// These two leave and re-enter functions other than by a call.
const (
	Setjmp  Routine = "setjmp"
	Longjmp Routine = "longjmp"
)

// A helper saves or restores the registers from first to last, and can be entered at each.
type helper struct {
	family      string
	first, last int
	file        ppc.Register
	store       bool
	stride      uint32 // the bytes of code for one register
	tail        uint32 // those that deal with LR, before the return
}

var helpers = []helper{
	{"savegprlr", 14, 31, ppc.RegR0, true, 4, 4},
	{"restgprlr", 14, 31, ppc.RegR0, false, 4, 8},
	{"savefpr", 14, 31, ppc.RegF0, true, 4, 0},
	{"restfpr", 14, 31, ppc.RegF0, false, 4, 0},
	{"savevmx", 14, 31, ppc.RegV0, true, 8, 0},
	{"restvmx", 14, 31, ppc.RegV0, false, 8, 0},
	{"savevmx", 64, 127, ppc.RegV0, true, 8, 0},
	{"restvmx", 64, 127, ppc.RegV0, false, 8, 0},
}

func (h helper) routine() Routine { return Routine(fmt.Sprintf("%s_%d", h.family, h.first)) }

func (h helper) size() uint32 { return uint32(h.last-h.first+1)*h.stride + h.tail + wordSize }

// moved returns the register that w loads or stores, and its base register.
func moved(w ppc.Word) (r ppc.Register, base uint32, store bool) {
	op := ppc.Decode(w)
	if op.Family() != ppc.FamilyLoadStore {
		return ppc.NoRegister, 0, false
	}
	return op.Operands()[0].Register(w), w.RA(), op.Shape().Store
}

func (h helper) at(c *code, addr uint32) bool {
	if c.kind(addr+h.size()-wordSize) != flow.Return {
		return false
	}
	for n := h.first; n <= h.last; n++ {
		addr += h.stride
		if r, _, store := moved(c.word(addr - wordSize)); r != h.file+ppc.Register(n) || store != h.store {
			return false
		}
	}
	return true
}

func (a *analysis) findRoutines() map[Routine]uint32 {
	found := map[Routine]uint32{}
	note := func(r Routine, addr uint32) {
		if found[r] == 0 {
			found[r] = addr
		}
	}
	for _, f := range a.functions {
		if r := a.jumpRoutine(f); r != "" {
			note(r, f.Start)
		}
		// Several helpers may share one entry of the unwind table.
		for at := f.Start; at < f.End; {
			size := f.End - at
			for _, h := range helpers {
				if h.at(a.code, at) {
					note(h.routine(), at)
					size = h.size()
				}
			}
			at += size
		}
	}
	return found
}

// jumpRoutine recognises setjmp and longjmp, which move r1 and all the registers
// that calls preserve to or from a buffer. A switch of fibers does both, and is neither.
func (a *analysis) jumpRoutine(f Function) Routine {
	const (
		preserved = 0xFFFFC002 // r1, and r14 to r31
		longest   = 2 << 10
	)
	if f.End-f.Start > longest {
		return ""
	}
	var stored, loaded uint32
	for at := f.Start; at < f.End; at += wordSize {
		switch r, base, store := moved(a.word(at)); {
		case r < ppc.RegR0 || r >= ppc.RegR0+32 || base == 1:
		case store:
			stored |= 1 << (r - ppc.RegR0)
		default:
			loaded |= 1 << (r - ppc.RegR0)
		}
	}
	switch saves, restores := stored&preserved == preserved, loaded&preserved == preserved; {
	case saves && !restores:
		return Setjmp
	case restores && !saves:
		return Longjmp
	}
	return ""
}

// routineSymbols names the routines, and each way into a helper, as Microsoft's library does.
func (p *Program) routineSymbols() (symbols []image.Symbol) {
	for _, r := range []Routine{Setjmp, Longjmp} {
		if addr := p.Routines[r]; addr != 0 {
			symbols = append(symbols, image.Symbol{Name: string(r), Addr: addr})
		}
	}
	for _, h := range helpers {
		addr := p.Routines[h.routine()]
		for n := h.first; n <= h.last && addr != 0; n++ {
			offset := uint32(n-h.first) * h.stride
			symbols = append(symbols, image.Symbol{Name: fmt.Sprintf("__%s_%d", h.family, n), Addr: addr + offset, Size: h.size() - offset})
		}
	}
	return symbols
}

// IsHelper reports whether f only saves or restores registers for its callers.
func (p *Program) IsHelper(f *Function) bool {
	for r, addr := range p.Routines {
		if f.Contains(addr) && !strings.HasSuffix(string(r), "jmp") {
			return true
		}
	}
	return false
}
