package interp

import (
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The interpreter serves the JIT's cold code, and profiles it on the way: each
// instruction counts the branches that have led to it, taken or not.

// Arrivals is such a count, and a mark.
type Arrivals uint16

// Marked makes RunToHot stop at an instruction whatever its count.
const Marked Arrivals = 1 << 15

// ArrivalsAt returns the count at an aligned address. A change to its page's code clears it.
func (e *Engine) ArrivalsAt(pc uint32) *Arrivals { return &e.at(pc).arrivals }

// RunToHot is Run, but counts, and also returns, as if the budget were used up, on
// arriving where the count has reached hot. It may pass that by if it came by a short branch forward.
func (e *Engine) RunToHot(s *ppc.State, budget uint64, hot Arrivals) ppc.Stop {
	e.hot = hot
	stop := e.start(s, budget, dispatchToHot)
	e.hot = 0
	return stop
}

// OnIndirect sets the function that RunToHot tells of each jump through CTR
// that goes to another place than it last did.
func (e *Engine) OnIndirect(indirect func(pc, target uint32, isCall bool)) { e.indirect = indirect }

// arrive counts a branch to i, and reports whether that is hot.
func (e *Engine) arrive(i *instr) bool {
	switch {
	case e.hot == 0:
	case i.arrivals >= e.hot:
		return true
	default:
		i.arrivals++
	}
	return false
}

func dispatchToHot(s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64) {
	for budget > 0 {
		if before := budget; i.shortcut != none {
			i, budget = takeShortcuts[plain](s, i, e, budget)
			if budget == 0 || budget != before && i.arrivals >= e.hot {
				break
			}
		}
		ran := i
		if ran.pc%mem.PageSize == 0 { // it may be the stand-in
			ran = e.at(ran.pc)
		}
		i = ran.run(s, ran, e)
		if i == nil {
			break
		}
		budget--
		if ran.op == ppc.Bcctr && i.pc != ran.pc+4 && uint64(i.pc) != ran.imm {
			ran.imm = uint64(i.pc)
			e.indirect(ran.pc, i.pc, ran.suffixed)
		}
		if ran.op.Family() == ppc.FamilyBranch && e.arrive(i) {
			break
		}
	}
	return i, budget
}

// Runs returns about how often RunToHot has run the instruction at an aligned
// address, or at least enough.
func (e *Engine) Runs(pc uint32, enough int) (runs int) {
	const furthest = 4 * wordsPerPage
	for at := pc; runs < enough && pc-at < furthest; at -= 4 {
		i := e.atRecent(at)
		if i == nil && e.pages[at&^(mem.PageSize-1)] != nil {
			i = e.find(at)
		}
		if i == nil || i.op == ppc.Invalid || at != pc && i.op.Family() == ppc.FamilyBranch {
			break
		}
		runs += int(i.arrivals &^ Marked)
	}
	return min(runs, enough)
}
