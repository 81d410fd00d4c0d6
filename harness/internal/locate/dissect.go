package locate

import (
	"slices"
	"sort"

	"github.com/xeparity/xeparity/emu/ppc"
)

// maxRun is the most instructions that are tried together, in looking for the fewest that show a difference.
const maxRun = 1024

// bench runs parts of one stride again and again, on the bare engines.
type bench struct {
	*pair
	start ppc.State
}

// takeApart finds the instruction to blame in a stride that differs when it
// runs in one go, but not when it is stepped through. A translator does that if
// it errs across instructions, or treats short budgets differently.
//
// So a small budget cannot end a run early, but a breakpoint can: the engine
// takes it for the end of its block. takeApart finds the earliest end at which
// a run differs, and then the latest start.
func (p *pair) takeApart() *Difference {
	whole := p.sides[Canary].last
	b := &bench{p, whole.first.Before}
	length := b.shortest(whole.budget)
	skip := length - min(length, maxRun)
	steps := b.trace(skip, length-skip+1) // and the one after
	for end := 1; end < len(steps); end++ {
		pc, earliest := steps[end].Before.PC, end
		for earliest > 0 && steps[earliest-1].Before.PC != pc { // or the breakpoint would come a lap early
			earliest--
		}
		if earliest == end || !b.differsBefore(pc, skip+uint64(earliest)) {
			continue
		}
		start := end - 1
		for !b.differsBefore(pc, skip+uint64(start)) && start > earliest {
			start--
		}
		return p.difference(whole.count+skip+uint64(end)-1, steps[start:end])
	}
	// No part shows it, so blame whichever instruction last changed a register that is wrong.
	b.differs(length)
	canary, ours := p.sides[Canary].last.after, p.sides[Ours].last.after
	end := len(steps) - 1
	for i := end; i > 0; i-- {
		if slices.ContainsFunc(differing(canary, ours), func(r ppc.Register) bool { return r.Get(&steps[i-1].Before) != r.Get(&steps[i].Before) }) {
			end = i
			break
		}
	}
	d := p.difference(whole.count+skip+uint64(end)-1, steps[end-1:end])
	d.within = span{whole.count, whole.count + length}
	return d
}

// shortest returns a budget that differs, while one less does not.
func (b *bench) shortest(budget uint64) uint64 {
	if budget > MaxStride {
		return uint64(sort.Search(int(budget-1), func(n int) bool { return b.differs(uint64(n) + 1) })) + 1
	}
	n := uint64(1)
	for n < budget && !b.differs(n) {
		n++
	}
	return n
}

// rewind puts a side at so many instructions into the stride. It steps through
// the last of them, which is known to be right.
func (b *bench) rewind(s *side, skip uint64) {
	s.journal.Restore()
	*s.last.after = b.start
	s.Space.Arm()
	stepped := min(skip, maxRun)
	s.engine.Run(s.last.after, skip-stepped)
	for range stepped {
		s.engine.Run(s.last.after, 1)
	}
}

// differs runs both engines for the stride's first instructions, in one go.
func (b *bench) differs(budget uint64) bool {
	for _, s := range b.sides {
		b.rewind(s, 0)
		s.last.stop = s.engine.Run(s.last.after, budget)
	}
	return b.strideDiffers(mode{})
}

// differsBefore runs both engines in one go, from skip instructions into the stride up to the one at pc.
func (b *bench) differsBefore(pc uint32, skip uint64) bool {
	for _, s := range b.sides {
		b.rewind(s, skip)
		former := s.Space.Breakpoint(pc)
		s.Space.SetBreakpoint(pc, true)
		s.last.stop = s.engine.Run(s.last.after, 2*maxRun)
		if s.last.stop.Kind == ppc.Illegal && s.last.after.PC == pc {
			s.last.stop = ppc.Stop{}
		}
		s.Space.SetBreakpoint(pc, former)
	}
	return b.strideDiffers(mode{})
}

// trace returns n instructions of the stride, after skip others.
func (b *bench) trace(skip, n uint64) []Step {
	s, steps := b.sides[Canary], make([]Step, n)
	b.rewind(s, skip)
	for i := range steps {
		steps[i].read(s.Space, s.last.after)
		s.engine.Run(s.last.after, 1)
	}
	return steps
}
