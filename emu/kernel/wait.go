package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/ppc"
)

const maxWaitObjects = 64

// Wait is a thread's wait for any or all of some objects.
type Wait struct {
	Objects   []Object
	All       bool
	Alertable bool
	Timeout   Timeout

	// unlogged is set for a wait that only some schedules make, and that no diff would step over.
	unlogged bool
	// take, if set, runs as the wait is satisfied.
	take  func()
	alarm *alarm
	ended bool
	// status is the result, once ended.
	status status
}

// Timeout is an NT timeout.
type Timeout struct {
	Set bool
	// Ticks are 100 ns each: from now if negative, else since 1601.
	Ticks int64
}

// Nanoseconds returns the length of a timeout that is set and not absolute.
func (t Timeout) Nanoseconds() int64 {
	const perTick = 1_000_000_000 / ppc.ClockHz * ntTick
	return -max(t.Ticks, -(1<<63-1)/perTick) * perTick
}

func (t *Thread) readTimeout(p timeoutPtr) Timeout {
	if p == 0 {
		return Timeout{}
	}
	return Timeout{true, int64(t.read64(ptr(p)))}
}

// Waiting returns the wait that blocks t, or nil. A sleep has no objects.
func (t *Thread) Waiting() *Wait { return t.wait }

// waitFor waits for one object, for ever and not alertably.
func (t *Thread) waitFor(o Object) status { return t.waitOn(o, &Wait{}) }

func (t *Thread) waitOn(o Object, w *Wait) status {
	w.Objects = []Object{o}
	return t.await(w)
}

// await carries out a wait, and delivers the APCs that interrupt it.
func (t *Thread) await(w *Wait) status {
	k := t.k
	if k.observer != nil && len(w.Objects) > 0 && !w.unlogged {
		k.observer.Wait(t, w)
	}
	due := uint64(never)
	if w.Timeout.Set {
		due = k.dueTime(w.Timeout.Ticks)
	}
	for _, o := range w.Objects {
		retain(o)
	}
	s := t.waitUntil(w, due)
	for _, o := range w.Objects {
		release(o)
	}
	if s == statusUserAPC {
		t.deliverUserAPCs()
	}
	return s
}

// waitUntil starts the wait again each time that it is interrupted without a result.
func (t *Thread) waitUntil(w *Wait, due uint64) status {
	for {
		t.deliverKernelAPCs()
		s, satisfied := t.trySatisfy(w)
		switch {
		case satisfied:
			return s
		case w.Alertable && t.alerted:
			t.alerted = false
			return statusAlerted
		case w.Alertable && len(t.userAPCs) > 0:
			return statusUserAPC
		case due <= t.k.clock:
			return statusTimeout
		}
		for _, o := range w.Objects {
			o.Head().waiters = append(o.Head().waiters, t)
		}
		if t.wait = w; due != never {
			w.alarm = t.k.at(due, func() { t.endWait(statusTimeout) })
		}
		if t.block(); w.ended {
			return w.status
		}
	}
}

func (t *Thread) trySatisfy(w *Wait) (status, bool) {
	if !w.All {
		for i, o := range w.Objects {
			if o.signalled(t) {
				if w.take != nil {
					w.take()
				}
				if o.acquire(t) {
					return statusAbandoned + status(i), true
				}
				return status(i), true
			}
		}
		return 0, false
	}
	for _, o := range w.Objects {
		if !o.signalled(t) {
			return 0, false
		}
	}
	s := statusSuccess
	for _, o := range w.Objects {
		if o.acquire(t) {
			s = statusAbandoned
		}
	}
	return s, true
}

// endWait wakes a waiting thread with its result.
func (t *Thread) endWait(s status) {
	t.wait.ended, t.wait.status = true, s
	t.interruptWait()
}

// interruptWait wakes a waiting thread to look at its APCs and alerts.
func (t *Thread) interruptWait() {
	w := t.wait
	t.wait = nil
	t.k.cancel(w.alarm)
	for _, o := range w.Objects {
		h := o.Head()
		i := slices.Index(h.waiters, t)
		h.waiters = slices.Delete(h.waiters, i, i+1)
	}
	t.unblock()
}
