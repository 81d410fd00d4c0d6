package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/ppc"
)

const maxWaitObjects = 64

// Wait is a thread's wait for any or all of some objects.
type Wait struct {
	Objects   []Object
	All       bool
	Alertable bool
	Timeout   Timeout

	// Unlogged is set for a wait that only some schedules make, and that no diff would step over.
	Unlogged bool
	// Take, if set, runs as the wait is satisfied.
	Take  func()
	alarm *Alarm
	ended bool
	// status is the result, once ended.
	status abi.Status
}

// Timeout is an NT timeout.
type Timeout struct {
	Set bool
	// Ticks are 100 ns each: from now if negative, else since 1601.
	Ticks int64
}

// Nanoseconds returns the length of a timeout that is set and not absolute.
func (t Timeout) Nanoseconds() int64 {
	const perTick = 1_000_000_000 / ppc.ClockHz * NTTick
	return -max(t.Ticks, -(1<<63-1)/perTick) * perTick
}

// ReadTimeout reads an NT timeout, or none for null.
func (t *Thread) ReadTimeout(p abi.TimeoutPtr) Timeout {
	if p == 0 {
		return Timeout{}
	}
	return Timeout{true, int64(t.Read64(abi.Ptr(p)))}
}

// Waiting returns the wait that blocks t, or nil. A sleep has no objects.
func (t *Thread) Waiting() *Wait { return t.wait }

// WaitFor waits for one object, for ever and not alertably.
func (t *Thread) WaitFor(o Object) abi.Status { return t.WaitOn(o, &Wait{}) }

// WaitOn carries out w for one object.
func (t *Thread) WaitOn(o Object, w *Wait) abi.Status {
	w.Objects = []Object{o}
	return t.await(w)
}

// await carries out a wait, and delivers the APCs that interrupt it.
func (t *Thread) await(w *Wait) abi.Status {
	k := t.k
	if k.observer != nil && len(w.Objects) > 0 && !w.Unlogged {
		k.observer.Wait(t, w)
	}
	due := uint64(never)
	if w.Timeout.Set {
		due = k.dueTime(w.Timeout.Ticks)
	}
	for _, o := range w.Objects {
		Retain(o)
	}
	s := t.waitUntil(w, due)
	for _, o := range w.Objects {
		Release(o)
	}
	if s == abi.StatusUserAPC {
		t.DeliverUserAPCs()
	}
	return s
}

// waitUntil starts the wait again each time that it is interrupted without a result.
func (t *Thread) waitUntil(w *Wait, due uint64) abi.Status {
	for {
		t.deliverKernelAPCs()
		s, satisfied := t.trySatisfy(w)
		switch {
		case satisfied:
			return s
		case w.Alertable && t.alerted:
			t.alerted = false
			return abi.StatusAlerted
		case w.Alertable && len(t.userAPCs) > 0:
			return abi.StatusUserAPC
		case due <= t.k.clock:
			return abi.StatusTimeout
		}
		for _, o := range w.Objects {
			o.Head().waiters = append(o.Head().waiters, t)
		}
		t.wait = w
		if due != never {
			w.alarm = t.k.At(due, func() { t.endWait(abi.StatusTimeout) })
		}
		t.block()
		if w.ended {
			return w.status
		}
	}
}

func (t *Thread) trySatisfy(w *Wait) (abi.Status, bool) {
	if !w.All {
		for i, o := range w.Objects {
			if o.signalled(t) {
				if w.Take != nil {
					w.Take()
				}
				if o.acquire(t) {
					return abi.StatusAbandoned + abi.Status(i), true
				}
				return abi.Status(i), true
			}
		}
		return 0, false
	}
	for _, o := range w.Objects {
		if !o.signalled(t) {
			return 0, false
		}
	}
	s := abi.StatusSuccess
	for _, o := range w.Objects {
		if o.acquire(t) {
			s = abi.StatusAbandoned
		}
	}
	return s, true
}

// endWait wakes a waiting thread with its result.
func (t *Thread) endWait(s abi.Status) {
	t.wait.ended, t.wait.status = true, s
	t.interruptWait()
}

// interruptWait wakes a waiting thread to look at its APCs and alerts.
func (t *Thread) interruptWait() {
	w := t.wait
	t.wait = nil
	t.k.Cancel(w.alarm)
	for _, o := range w.Objects {
		h := o.Head()
		i := slices.Index(h.waiters, t)
		h.waiters = slices.Delete(h.waiters, i, i+1)
	}
	t.unblock()
}

// Waitable returns what a wait on a handle waits for, or nil.
func (t *Thread) Waitable(h abi.Handle) Object {
	o := t.ByHandle(h)
	if made, ok := o.(*TitleObject); ok {
		return t.ByPointer(made.waitableAt())
	}
	return o
}

// WaitOnMany waits on the objects that find gives for the words of an array.
func (t *Thread) WaitOnMany(count uint32, array abi.Ptr, waitType uint32, w *Wait, find func(uint32) Object) abi.Status {
	if count == 0 || count > maxWaitObjects || waitType > abi.WaitAny {
		return abi.StatusInvalidParameter
	}
	w.Objects, w.All = make([]Object, count), waitType == abi.WaitAll
	for i := range w.Objects {
		o := find(t.Read32(array + abi.Ptr(4*i)))
		switch {
		case o == nil:
			return abi.StatusInvalidHandle
		case w.All && slices.Contains(w.Objects, o):
			return abi.StatusInvalidParameterMix
		}
		w.Objects[i] = o
	}
	return t.await(w)
}

// WaitOnHandles carries out w for an array of handles.
func (t *Thread) WaitOnHandles(count uint32, handles abi.Ptr, waitType uint32, w *Wait) abi.Status {
	return t.WaitOnMany(count, handles, waitType, w, func(h uint32) Object { return t.Waitable(abi.Handle(h)) })
}

// WaitOnHandle carries out w for one handle.
func (t *Thread) WaitOnHandle(h abi.Handle, w *Wait) abi.Status {
	o := t.Waitable(h)
	if o == nil {
		return abi.StatusInvalidHandle
	}
	return t.WaitOn(o, w)
}

// Sleep yields if it takes no time.
func (t *Thread) Sleep(w *Wait) abi.Status {
	start := t.k.clock
	if s := t.await(w); s != abi.StatusTimeout {
		return s
	}
	if t.k.clock == start {
		t.Yield()
	}
	return abi.StatusSuccess
}
