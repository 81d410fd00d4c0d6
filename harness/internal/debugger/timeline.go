// Package debugger serves a machine to GDB. A run is deterministic, so its past
// is reached by running it again from the start.
package debugger

import (
	"context"
	"errors"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

var errReadOnly = errors.New("what has already happened cannot be changed")

// run is a machine that is stopped between two instructions, or has ended.
type run struct {
	*emu.Machine
	turns   *Turns
	advance func(ctx context.Context, limit uint64) (kernel.Stop, error)
	edits   int // how many of the timeline's it has had
}

func (r *run) count() uint64 { return r.Kernel.Counts().Instructions }

// An edit is a change that the debugger made, which each replay must make too.
type edit struct {
	count uint64
	apply func(*emu.Machine)
}

// halt is why the timeline stopped moving.
type halt struct {
	kernel.Stop
	count  uint64
	thread uint32
	// written is set for a watch that the kernel or a device has just written. An
	// instruction's comes before it, which is how GDB expects a PowerPC's.
	written bool
}

// timeline moves along a run. The live machine is the furthest that the run has
// come, and the only one that prints and records.
type timeline struct {
	live   *run
	past   *run // nil in the present
	replay func() (*run, error)
	limit  uint64

	edits       []edit
	breakpoints []uint32
	watches     []mem.Watch
}

// now returns the machine that the debugger sees.
func (tl *timeline) now() *run {
	if tl.past != nil {
		return tl.past
	}
	return tl.live
}

func (tl *timeline) dropPast() {
	if tl.past != nil {
		tl.past.Close()
		tl.past = nil
	}
}

func (tl *timeline) thread(id uint32) *kernel.Thread { return threadOf(tl.now().Machine, id) }

func threadOf(m *emu.Machine, id uint32) *kernel.Thread {
	if i := slices.IndexFunc(m.Kernel.Threads(), func(t *kernel.Thread) bool { return t.ID == id }); i >= 0 {
		return m.Kernel.Threads()[i]
	}
	return nil
}

// edit changes the present.
func (tl *timeline) edit(apply func(*emu.Machine)) error {
	count := tl.live.count()
	if tl.now().count() < count || tl.live.Kernel.Run(count).Final() {
		return errReadOnly
	}
	tl.dropPast()
	apply(tl.live.Machine)
	tl.edits = append(tl.edits, edit{count, apply})
	tl.live.edits++
	return nil
}

// setPoints sets or clears the breakpoints and watches on a machine. written
// hears of the writes that are not an instruction's.
func (tl *timeline) setPoints(m *emu.Machine, on bool, written func(mem.Watch, *kernel.Thread)) {
	for _, addr := range tl.breakpoints {
		m.Space.SetBreakpoint(addr, on)
	}
	for _, w := range tl.watches {
		m.Space.SetWatch(w, on)
	}
	m.Space.OnOverwrite(func(o mem.Overwrite) {
		if t := m.Kernel.Writer(); t == nil || t.Inside() != nil {
			written(o.Watch, t)
		}
	})
}

// scan runs one machine to limit, and tells visit of each breakpoint, watch and
// pause on the way. It stops early if visit returns true, and reports whether it did.
func (tl *timeline) scan(ctx context.Context, r *run, limit uint64, visit func(halt) bool) (h halt, early bool, err error) {
	var write *halt
	tl.setPoints(r.Machine, true, func(w mem.Watch, t *kernel.Thread) {
		write = &halt{Stop: kernel.Stop{Kind: kernel.Watchpoint, Watch: w, Thread: t}, written: true}
		r.Kernel.Interrupt()
	})
	defer tl.setPoints(r.Machine, false, nil)
	for {
		until := limit
		if r.edits < len(tl.edits) {
			until = min(limit, tl.edits[r.edits].count)
		}
		stop, err := r.advance(ctx, until)
		if err == nil {
			err = ctx.Err()
		}
		h = (halt{Stop: stop})
		if write != nil && !stop.Final() {
			h, write = *write, nil
		}
		h.count, h.thread = r.count(), firstID(h.Thread, stop.Thread, r.Kernel.Main())
		if err != nil || stop.Final() {
			return h, false, err
		}
		for ; r.edits < len(tl.edits) && tl.edits[r.edits].count == h.count; r.edits++ {
			tl.edits[r.edits].apply(r.Machine)
			write = nil // a watch is not to see it
		}
		if h.Kind != kernel.Budget && visit(h) {
			return h, true, nil
		}
		if stop.Kind == kernel.Budget && h.count >= limit {
			return h, false, nil
		}
	}
}

func firstID(threads ...*kernel.Thread) uint32 {
	return threads[slices.IndexFunc(threads, func(t *kernel.Thread) bool { return t != nil })].ID
}

// forward is scan along the whole timeline, from the past into the present.
func (tl *timeline) forward(ctx context.Context, limit uint64, visit func(halt) bool) (h halt, early bool, err error) {
	limit = min(limit, tl.limit)
	if present := tl.live.count(); tl.past != nil {
		// It goes one past the present to meet a breakpoint there, which the live machine has already reported.
		h, early, err = tl.scan(ctx, tl.past, min(limit, present+1), func(h halt) bool { return h.count <= present && visit(h) })
		if h.count <= present && !h.Final() {
			return h, early, err
		}
		tl.dropPast()
		all := visit
		visit = func(h halt) bool { return (h.count > present || h.Kind == kernel.Paused) && all(h) }
	}
	return tl.scan(ctx, tl.live, limit, visit)
}

func isPoint(h halt) bool { return h.Kind == kernel.Breakpoint || h.Kind == kernel.Watchpoint }

// resume runs to the next breakpoint or watch.
func (tl *timeline) resume(ctx context.Context) (halt, error) {
	h, _, err := tl.forward(ctx, tl.limit, isPoint)
	return h, err
}

// othersTurn is the kind of the halt at which only a thread that is held could go on.
const othersTurn kernel.StopKind = "another thread's turn"

// resumeOnly is resume while all other threads are held. The schedule cannot
// change, so it also stops where one of them would run.
func (tl *timeline) resumeOnly(ctx context.Context, threads []uint32) (h halt, err error) {
	isHeld := func(id uint32) bool { return !slices.Contains(threads, id) }
	isBlocked := func() bool {
		next := tl.now().Kernel.Current()
		return next != nil && isHeld(next.ID)
	}
	if !isBlocked() {
		tl.pauseAt(isHeld)
		defer tl.pauseAt(nil)
		var early bool
		h, early, err = tl.forward(ctx, tl.limit, func(h halt) bool { return isPoint(h) || isBlocked() })
		if !early || isPoint(h) {
			return h, err
		}
	}
	return halt{Stop: kernel.Stop{Kind: othersTurn}, thread: threads[0]}, nil
}

// step runs one instruction of a thread, and the kernel call that it makes. The
// others keep their turns, or this would be another run. If it is to step
// alone, their breakpoints are passed over, and it may be left waiting in its call.
func (tl *timeline) step(ctx context.Context, thread uint32, alone bool) (halt, error) {
	before := tl.now().turns.lastRetired(thread)
	for {
		r, limit := tl.now(), tl.limit
		if r.Kernel.Current() != nil && r.Kernel.Current().ID == thread {
			limit = r.count() + 1
		} else {
			tl.pauseAt(func(id uint32) bool { return id == thread })
		}
		h, early, err := tl.forward(ctx, limit, func(h halt) bool {
			if h.thread == thread {
				return h.Kind != kernel.Breakpoint
			}
			return h.Kind == kernel.Paused || !alone
		})
		tl.pauseAt(nil)
		t := tl.thread(thread)
		switch moved := tl.now().turns.lastRetired(thread) != before; {
		case err != nil, h.Final(), early && isPoint(h):
			return h, err
		case t == nil:
			return halt{Stop: kernel.Stop{Kind: kernel.Paused}, thread: h.thread}, nil
		case moved && (alone || t.Inside() == nil):
			return halt{Stop: kernel.Stop{Kind: kernel.Paused}, thread: thread}, nil
		case h.count >= tl.limit && h.Kind == kernel.Budget:
			return h, nil
		}
	}
}

func (tl *timeline) pauseAt(picked func(thread uint32) bool) {
	tl.live.turns.pausesAt, tl.now().turns.pausesAt = picked, picked
}
