package interp

import (
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Tracer is told of an instruction that has retired: a load or a store with its
// access, an sc, or a branch that may be a call or a tail call.
type Tracer func(pc uint32, op ppc.Op, access ppc.Access)

// NewTraced returns an interpreter that tells a tracer what it runs.
func NewTraced(space *mem.Space, tracer Tracer) ppc.Engine {
	e := New(space)
	e.tracer = tracer
	return traced{e}
}

type traced struct{ *Engine }

func (e traced) Run(s *ppc.State, budget uint64) ppc.Stop { return e.start(s, budget, dispatchTraced) }

func (i *instr) isTraced() bool {
	switch i.op {
	case ppc.B, ppc.Bcctr, ppc.Sc:
		return true
	case ppc.Bc, ppc.Bclr:
		return i.suffixed
	}
	return i.op.Family() == ppc.FamilyLoadStore
}

func dispatchTraced(s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64) {
	for ; budget > 0; budget-- {
		if i.shortcut != none {
			i, budget = takeShortcuts(s, i, e, budget)
			if budget == 0 {
				break
			}
		}
		if i.op == ppc.Invalid { // it is yet to be decoded, or is a page's stand-in
			i = e.at(i.pc)
			if i.op == ppc.Invalid && e.fetch(i) && i.isTraced() {
				i.shortcut = none
			}
		}
		if i.isTraced() {
			pc, op, access := i.pc, i.op, i.access(s, e)
			i = i.run(s, i, e)
			if i != nil || op == ppc.Sc {
				e.tracer(pc, op, access)
			}
		} else {
			i = i.run(s, i, e)
		}
		if i == nil {
			break
		}
	}
	return i, budget
}

func (i *instr) access(s *ppc.State, e *Engine) ppc.Access {
	if shape := i.op.Shape(); shape.Extent == ppc.AtAddress { // or there is none, and its size is 0
		return ppc.Access{Addr: i.address(s), Size: uint32(shape.Size), Store: shape.Store}
	}
	word, _ := e.mem.Fetch(i.pc) // it has been fetched before
	return ppc.AccessOf(ppc.Word(word), s)
}
