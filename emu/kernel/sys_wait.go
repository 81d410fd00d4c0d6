package kernel

import "slices"

// The types of a wait on several objects.
const (
	waitAll = iota
	waitAny
)

func init() {
	implement(
		full("KeWaitForSingleObject", keWaitForSingleObject),
		full("NtWaitForSingleObjectEx", ntWaitForSingleObjectEx),
		full("KeWaitForMultipleObjects", keWaitForMultipleObjects),
		full("NtWaitForMultipleObjectsEx", ntWaitForMultipleObjectsEx),
		full("NtSignalAndWaitForSingleObjectEx", ntSignalAndWaitForSingleObjectEx),
		full("KeDelayExecutionThread", keDelayExecutionThread),
	)
}

func keWaitForSingleObject(t *Thread, a struct {
	object    objectPtr
	_, _      uint32 // the reason and the processor mode
	alertable boolean
	timeout   timeoutPtr
}) status {
	return t.waitOn(objectAt[Object](t, a.object), t.newWait(a.alertable, a.timeout))
}

func ntWaitForSingleObjectEx(t *Thread, a struct {
	handle    handle
	_         uint32 // the processor mode
	alertable boolean
	timeout   timeoutPtr
}) status {
	return t.waitOnHandle(a.handle, t.newWait(a.alertable, a.timeout))
}

// waitable returns what a wait on a handle waits for, or nil.
func (t *Thread) waitable(h handle) Object {
	o := t.byHandle(h)
	if made, ok := o.(*titleObject); ok {
		return t.byPointer(made.waitableAt())
	}
	return o
}

// ntSignalAndWaitForSingleObjectEx lets no other thread run between its two halves.
func ntSignalAndWaitForSingleObjectEx(t *Thread, a struct {
	signal, wait handle
	_            uint32 // the processor mode
	alertable    boolean
	timeout      timeoutPtr
}) status {
	signal, wait, s := t.byHandle(a.signal), t.waitable(a.wait), statusSuccess
	if signal == nil || wait == nil {
		return statusInvalidHandle
	}
	switch o := signal.(type) {
	case *event:
		o.set()
	case *semaphore:
		_, s = o.release(1)
	case *mutant:
		_, s = o.release(t)
	default:
		s = statusObjectTypeMismatch
	}
	if s.failed() {
		return s
	}
	return t.waitOn(wait, t.newWait(a.alertable, a.timeout))
}

func keWaitForMultipleObjects(t *Thread, a struct {
	count     uint32
	objects   ptr
	waitType  uint32
	_, _      uint32 // the reason and the processor mode
	alertable boolean
	timeout   timeoutPtr
}) status {
	return t.waitOnMany(a.count, a.objects, a.waitType, t.newWait(a.alertable, a.timeout), func(p uint32) Object {
		return objectAt[Object](t, objectPtr(p))
	})
}

func ntWaitForMultipleObjectsEx(t *Thread, a struct {
	count     uint32
	handles   ptr
	waitType  uint32
	_         uint32 // the processor mode
	alertable boolean
	timeout   timeoutPtr
}) status {
	return t.waitOnHandles(a.count, a.handles, a.waitType, t.newWait(a.alertable, a.timeout))
}

// waitOnMany waits on the objects that find gives for the words of an array.
func (t *Thread) waitOnMany(count uint32, array ptr, waitType uint32, w *Wait, find func(uint32) Object) status {
	if count == 0 || count > maxWaitObjects || waitType > waitAny {
		return statusInvalidParameter
	}
	w.Objects, w.All = make([]Object, count), waitType == waitAll
	for i := range w.Objects {
		o := find(t.read32(array + ptr(4*i)))
		switch {
		case o == nil:
			return statusInvalidHandle
		case w.All && slices.Contains(w.Objects, o):
			return statusInvalidParameterMix
		}
		w.Objects[i] = o
	}
	return t.await(w)
}

func (t *Thread) waitOnHandles(count uint32, handles ptr, waitType uint32, w *Wait) status {
	return t.waitOnMany(count, handles, waitType, w, func(h uint32) Object { return t.waitable(handle(h)) })
}

func (t *Thread) waitOnHandle(h handle, w *Wait) status {
	o := t.waitable(h)
	if o == nil {
		return statusInvalidHandle
	}
	return t.waitOn(o, w)
}

// newWait returns a wait that has no objects yet.
func (t *Thread) newWait(alertable boolean, timeout timeoutPtr) *Wait {
	return &Wait{Alertable: alertable != 0, Timeout: t.readTimeout(timeout)}
}

func keDelayExecutionThread(t *Thread, a struct {
	_         uint32 // the processor mode
	alertable boolean
	interval  timeoutPtr
}) status {
	return t.sleep(t.newWait(a.alertable, a.interval))
}

// sleep yields if it takes no time.
func (t *Thread) sleep(w *Wait) status {
	start := t.k.clock
	if s := t.await(w); s != statusTimeout {
		return s
	}
	if t.k.clock == start {
		t.yield()
	}
	return statusSuccess
}
