package eventdiff

import (
	"time"

	"github.com/xeparity/xeparity/harness/internal/event"
)

// order finds out whether a log's lines stand in the order in which things
// happened. The format does not ask for that, but what follows an allocation
// across threads, or counts calls as time, needs it.
type order struct {
	// ordered says that nothing speaks against it, and certain that something speaks for it.
	ordered, certain bool

	// The range of the clock: host_ns if byHost, or else guest_cycle. It is empty if there is none.
	first, last uint64
	byHost      bool

	late       uint64 // lines whose time is before that of an earlier one
	switches   int
	thread     int
	childFirst bool // a thread had events before its thread.create
}

// hostSlack is how long an engine may take between reading its clock and writing the line.
const hostSlack = uint64(time.Millisecond)

// see returns an event's time, or 0.
func (o *order) see(e *event.Event) uint64 {
	if e.Thread != o.thread {
		o.thread, o.switches = e.Thread, o.switches+1
	}
	now, slack := e.HostNS(), hostSlack
	if now != 0 && !o.byHost {
		o.byHost, o.first, o.last = true, now, now
	}
	if !o.byHost {
		now, slack = e.Cycle(), 0
	}
	if now >= o.last {
		o.last = now
	} else if o.last-now > slack {
		o.late, o.first = o.late+1, min(o.first, now)
	}
	return now
}

func (o *order) timed() bool { return o.last > o.first }

// settle decides at the end of the log. One with no clock is in order if its header says what it holds.
func (o *order) settle(events uint64, threads int, declared bool) {
	switch {
	case threads == 1:
		o.certain = true
	case o.timed():
		// The host may set a thread aside at any moment.
		o.certain = o.late == 0 && !o.byHost || o.byHost && o.late <= events/100 && o.switches >= threads
	case declared:
		o.certain = true
	default:
		o.ordered = !o.childFirst && o.switches >= threads
	}
	o.ordered = o.ordered || o.certain
}

// slowestCycle is the most nanoseconds that a guest_cycle is taken to last: a tick of the console's time base.
const slowestCycle = 20

// nanoseconds returns the most that the time between two readings can be.
func (o *order) nanoseconds(from, to uint64) uint64 {
	if o.byHost {
		return to - min(from, to)
	}
	return (to - min(from, to)) * slowestCycle
}

// elapsed returns how many calls the log had by some moment. If its lines are out
// of order, that is an estimate from the clock.
func (l *log) elapsed(at moment) uint64 {
	if l.ordered || !l.timed() {
		return at.calls
	}
	return uint64(float64(l.callCount) * float64(at.time-min(l.first, at.time)) / float64(l.last-l.first))
}

// chronological reports whether elapsed means anything across threads.
func (l *log) chronological() bool { return l.ordered || l.timed() }
