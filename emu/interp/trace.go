package interp

import (
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Traced is an instruction that has retired: a load or a store with its access,
// an sc, or a branch that may be a call or a tail call.
type Traced struct {
	PC   uint32
	Op   ppc.Op
	Size uint8 // 0 if it has no access
	Addr uint32
}

// Tracer is told what an engine has run, before Run returns.
type Tracer interface {
	// Retired has instructions in the order in which they ran. The slice lasts only for the call.
	Retired([]Traced)
	// Repeated stands for further runs of one, in a loop that changes nothing.
	Repeated(pc uint32, times uint64)
}

// traceBatch is the most instructions that run before the tracer hears of them.
const traceBatch = 1 << 10

// NewTraced returns an interpreter that tells a tracer what it runs.
func NewTraced(space *mem.Space, tracer Tracer) ppc.Engine {
	e := New(space)
	e.tracer, e.trace, e.spins = tracer, new([traceBatch]Traced), newSpins(e, dispatchTraced, tracedPatience)
	return traced{e}
}

type traced struct{ *Engine }

func (e traced) Run(s *ppc.State, budget uint64) (stop ppc.Stop) {
	batch := func(s *ppc.State, budget uint64) ppc.Stop { return e.start(s, min(budget, traceBatch), dispatchTraced) }
	for end := s.Clock + budget; s.Clock != end && stop.Kind == ppc.Budget; {
		stop = e.spins.Run(s, end-s.Clock, batch)
	}
	return stop
}

func (i *instr) isTraced() bool {
	switch i.op {
	case ppc.B, ppc.Bcctr, ppc.Sc:
		return true
	case ppc.Bc, ppc.Bclr:
		return i.suffixed
	}
	return i.op.Family() == ppc.FamilyLoadStore
}

func (e *Engine) note(retired Traced) {
	e.trace[e.traced%traceBatch] = retired
	e.traced++
}

func dispatchTraced(s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64) {
	e.traced = 0
	for ; budget > 0; budget-- {
		if i.shortcut != none {
			i, budget = takeShortcuts[tracing](s, i, e, budget)
			if budget == 0 {
				break
			}
		}
		if i.op == ppc.Invalid { // it is yet to be decoded, or is a page's stand-in
			i = e.at(i.pc)
			if i.op == ppc.Invalid && e.fetch(i) && i.isTraced() && i.op.Family() == ppc.FamilyBranch {
				i.shortcut = none
			}
		}
		if i.isTraced() {
			retired := Traced{i.pc, i.op, i.op.Shape().Size, i.address(s)}
			if i.op.Shape().Extent != ppc.AtAddress {
				access := i.access(s, e)
				retired.Addr, retired.Size = access.Addr, uint8(access.Size)
			}
			i = i.run(s, i, e)
			if i != nil || retired.Op == ppc.Sc {
				e.note(retired)
			}
		} else {
			i = i.run(s, i, e)
		}
		if i == nil {
			break
		}
	}
	e.tracer.Retired(e.trace[:e.traced])
	return i, budget
}

// traceSkipped tells the tracer, if there is one, of so many instructions of a spin from one of its phases on.
func (e *Engine) traceSkipped(phases []phase, first int, count uint64) {
	if e.tracer == nil {
		return
	}
	laps, rest := count/uint64(len(phases)), int(count%uint64(len(phases)))
	for n := range phases {
		if i := phases[(first+n)%len(phases)].instr; i.isTraced() {
			e.tracer.Repeated(i.pc, laps+uint64(bit(n < rest)))
		}
	}
}

func (i *instr) access(s *ppc.State, e *Engine) ppc.Access {
	if shape := i.op.Shape(); shape.Extent == ppc.AtAddress { // or there is none, and its size is 0
		return ppc.Access{Addr: i.address(s), Size: uint32(shape.Size), Store: shape.Store}
	}
	word, _ := e.mem.Fetch(i.pc) // it has been fetched before
	return ppc.AccessOf(ppc.Word(word), s)
}
