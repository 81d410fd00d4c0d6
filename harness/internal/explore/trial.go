package explore

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cpu"
	"github.com/xeparity/xeparity/harness/internal/explain"
)

// A point is just after a thread's nth run of an instruction. Unlike a count of
// all threads' instructions, it stays put when the schedule before it changes.
type point struct{ thread, pc, nth uint32 }

// A trial is a schedule whose preemptions are points.
type trial struct {
	order    []uint32
	points   []point
	patience uint64
}

// generator draws numbers in a way that no version of Go changes.
type generator struct{ *rand.PCG }

func (d generator) below(n int) int { return int(d.Uint64() % uint64(n)) }

func shuffle[T any](d generator, s []T) {
	for i := range s {
		j := d.below(i + 1)
		s[i], s[j] = s[j], s[i]
	}
}

// pointCounts are drawn from. Most bugs need one preemption, and each more may undo it.
var pointCounts = [...]int{1, 1, 1, 1, 1, 2, 2, 2, 3, 4}

// draw returns the trial that has a number.
func (e *Explorer) draw(number uint64) trial {
	d := generator{rand.NewPCG(e.options.Seed, number*0x9E3779B97F4A7C15)}
	t := trial{order: slices.Clone(e.profile.threads), patience: e.fullPatience()}
	shuffle(d, t.order)
	// Little patience preempts anywhere, which makes up for what the profile
	// missed but shrinks badly, so it comes late. A guest with no end needs it,
	// or one thread that spins would take the whole run.
	const period, patient = 1000, 850
	if number%period >= patient || e.Reference.Kind == kernel.Budget {
		t.patience = max(t.patience>>d.below(bits.Len64(t.patience)/2), 1)
	}
	// Of every 16 schedules one has no points, and three stage a cycle of locks if there is any.
	const round, staged = 16, 3
	switch cycles, place := e.profile.cycles, number%round; {
	case place == 0:
	case place > round-1-staged && len(cycles) > 0:
		t.stage(d, cycles[d.below(len(cycles))])
	default:
		t.addPoints(d, e.profile, number-number/round)
	}
	return t
}

// addPoints draws a few. The first is from the site whose turn it is, so that none is left out.
func (t *trial) addPoints(d generator, from *profile, turn uint64) {
	for range pointCounts[d.below(len(pointCounts))] {
		if p, ok := from.draw(d, turn); ok {
			t.points = append(t.points, p)
		}
		turn = d.Uint64()
	}
	// A thread usually has to get to its point before the others are past theirs.
	if len(t.points) > 0 && d.below(3) > 0 {
		t.promote(t.points[0].thread)
	}
}

// stage brings each thread of a cycle up to its first lock, and only then has each take it.
func (t *trial) stage(d generator, cycle []nesting) {
	cycle = slices.Clone(cycle)
	shuffle(d, cycle)
	for _, n := range cycle {
		t.points = append(t.points, n.outer.before, n.inner.before)
		if d.below(2) == 0 {
			t.promote(n.thread())
		}
	}
}

func (t *trial) promote(thread uint32) {
	t.order = append([]uint32{thread}, slices.DeleteFunc(t.order, func(id uint32) bool { return id == thread })...)
}

// fullPatience lets a thread wait out all the work of the others.
func (e *Explorer) fullPatience() uint64 { return e.Reference.Count + e.Reference.Count/4 + 1000 }

// try runs a trial, and returns it as a schedule with its outcome.
func (e *Explorer) try(ctx context.Context, t trial, config emu.Config, describe bool) (*Finding, error) {
	f := &Finding{Schedule: kernel.Schedule{Order: t.order, Patience: t.patience}}
	policy := f.Schedule.Policy()
	config.Policy = policy
	m, err := e.boot(config)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	ahead := slices.Clone(t.points) // each counts down
	for _, p := range ahead {
		m.Space.SetBreakpoint(p.pc, true)
	}
	for {
		stop, err := m.Run(ctx, e.limit)
		if err != nil || stop.Kind != kernel.Breakpoint {
			f.Outcome, f.Reliefs = e.outcomeOf(m, stop, describe && err == nil), policy.Reliefs
			return f, err
		}
		var reached bool
		ahead, reached = pass(ahead, stop)
		if !reached {
			continue
		}
		preemption := kernel.Preemption{Thread: stop.Thread.ID, Count: m.Kernel.Counts().Instructions + 1}
		policy.Add(m.Kernel, preemption)
		f.Schedule.Preemptions = append(f.Schedule.Preemptions, preemption)
		if describe {
			f.Places = append(f.Places, describePoint(m.Machine, stop))
		}
		m.Space.SetBreakpoint(stop.PC, slices.ContainsFunc(ahead, func(p point) bool { return p.pc == stop.PC }))
	}
}

// pass counts a breakpoint's hit, and takes out the points that it reaches.
func pass(ahead []point, stop kernel.Stop) (left []point, reached bool) {
	left = ahead[:0]
	for _, p := range ahead {
		if p.pc == stop.PC && p.thread == stop.Thread.ID {
			p.nth--
		}
		if p.nth > 0 {
			left = append(left, p)
		}
	}
	return left, len(left) < len(ahead)
}

func describePoint(m *emu.Machine, stop kernel.Stop) string {
	x, word := explain.New(m), cpu.WordAt(m.Space, stop.PC)
	if sites := stop.Thread.Backtrace(); ppc.Decode(word) == ppc.Sc && len(sites) > 1 {
		return fmt.Sprintf("thread %d, after its call to %s at %s", stop.Thread.ID, cmp.Or(x.Name(stop.PC), "the kernel"), x.Place(sites[1]))
	}
	return fmt.Sprintf("thread %d, after `%s` at %s", stop.Thread.ID, ppc.DisassembleNamed(word, stop.PC, x.Name), x.Place(stop.PC))
}

// shrink takes from a trial all that its outcome does not need.
func (e *Explorer) shrink(ctx context.Context, number uint64) (*Finding, error) {
	best := e.draw(number)
	found, err := e.try(ctx, best, e.options.Config(), false)
	improves := func(change func(*trial)) bool {
		t := trial{slices.Clone(best.order), slices.Clone(best.points), best.patience}
		if err != nil {
			return false
		}
		change(&t)
		var f *Finding
		f, err = e.try(ctx, t, e.options.Config(), false)
		if err != nil || f.Kind != found.Kind || !e.changed(f.Outcome) {
			return false
		}
		best = t
		return true
	}
	// Running out of patience preempts too, so first do without that.
	if best.patience < e.fullPatience() {
		improves(func(t *trial) { t.patience = e.fullPatience() })
	}
	for before := -1; before != len(best.points)+len(best.order); {
		before = len(best.points) + len(best.order)
		for i := len(best.points) - 1; i >= 0; i-- {
			improves(func(t *trial) { t.points = slices.Delete(t.points, i, i+1) })
		}
		for size := len(best.order); size > 0; size /= 2 {
			for i := len(best.order) - size; i >= 0; i -= size {
				improves(func(t *trial) { t.order = slices.Delete(t.order, i, i+size) })
			}
		}
	}
	if best.patience < kernel.DefaultPatience {
		improves(func(t *trial) { t.patience = 0 })
	}
	if err != nil {
		return nil, err
	}
	found, err = e.try(ctx, best, e.options.Config(), true)
	if err == nil {
		found.Number = number
	}
	return found, err
}
