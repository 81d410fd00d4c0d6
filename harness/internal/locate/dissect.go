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
	// An engine that learns as it runs may not do the same again, least of all after a breakpoint.
	guess := b.guess(whole.count, whole.budget)
	length := b.shortest(whole.budget)
	if b.differs(length) {
		guess = b.guess(whole.count, length)
	}
	skip, steps := b.traceEnd(length)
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
	return guess
}

// guess blames whichever instruction last changed a register that is wrong, now
// that both sides have run the first instructions of the stride.
func (b *bench) guess(count, length uint64) *Difference {
	canary := b.sides[Canary]
	after, stop := *canary.last.after, canary.last.stop
	wrong := differing(&after, b.sides[Ours].last.after)
	skip, steps := b.traceEnd(length)
	end := len(steps) - 1
	for i := end; i > 0; i-- {
		if slices.ContainsFunc(wrong, func(r ppc.Register) bool { return r.Get(&steps[i-1].Before) != r.Get(&steps[i].Before) }) {
			end = i
			break
		}
	}
	b.rewind(canary, 0)
	canary.engine.Run(canary.last.after, length)
	*canary.last.after, canary.last.stop = after, stop
	d := b.difference(count+skip+uint64(end)-1, steps[end-1:end])
	d.within = span{count, count + length}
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

// traceEnd returns the last of the stride's first instructions and the one after, and how many it has skipped.
func (b *bench) traceEnd(length uint64) (skip uint64, steps []Step) {
	skip = length - min(length, maxRun)
	s, steps := b.sides[Canary], make([]Step, length-skip+1)
	b.rewind(s, skip)
	for i := range steps {
		steps[i].read(s.Space, s.last.after)
		s.engine.Run(s.last.after, 1)
	}
	return skip, steps
}
