package kernel

import "slices"

const waitAll = 0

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
	return t.waitOn([]Object{objectAt[Object](t, a.object)}, false, a.alertable, a.timeout)
}

func ntWaitForSingleObjectEx(t *Thread, a struct {
	handle    handle
	_         uint32 // the processor mode
	alertable boolean
	timeout   timeoutPtr
}) status {
	o := t.waitable(a.handle)
	if o == nil {
		return statusInvalidHandle
	}
	return t.waitOn([]Object{o}, false, a.alertable, a.timeout)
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
	return t.waitOn([]Object{wait}, false, a.alertable, a.timeout)
}

func keWaitForMultipleObjects(t *Thread, a struct {
	count     uint32
	objects   ptr
	waitType  uint32
	_, _      uint32 // the reason and the processor mode
	alertable boolean
	timeout   timeoutPtr
}) status {
	return t.waitOnMany(a.count, a.objects, a.waitType, a.alertable, a.timeout, func(p uint32) Object {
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
	return t.waitOnMany(a.count, a.handles, a.waitType, a.alertable, a.timeout, func(h uint32) Object {
		return t.waitable(handle(h))
	})
}

func (t *Thread) waitOnMany(count uint32, array ptr, waitType uint32, alertable boolean, timeout timeoutPtr, find func(uint32) Object) status {
	if count == 0 || count > maxWaitObjects || waitType > 1 {
		return statusInvalidParameter
	}
	objects := make([]Object, count)
	for i := range objects {
		objects[i] = find(t.read32(array + ptr(4*i)))
		switch {
		case objects[i] == nil:
			return statusInvalidHandle
		case waitType == waitAll && slices.Contains(objects[:i], objects[i]):
			return statusInvalidParameterMix
		}
	}
	return t.waitOn(objects, waitType == waitAll, alertable, timeout)
}

func (t *Thread) waitOn(objects []Object, all bool, alertable boolean, timeout timeoutPtr) status {
	return t.await(&Wait{Objects: objects, All: all, Alertable: alertable != 0, Timeout: t.readTimeout(timeout)})
}

func keDelayExecutionThread(t *Thread, a struct {
	_         uint32 // the processor mode
	alertable boolean
	interval  timeoutPtr
}) status {
	return t.sleep(t.readTimeout(a.interval), a.alertable != 0)
}

// sleep yields if it takes no time.
func (t *Thread) sleep(timeout Timeout, alertable bool) status {
	start := t.k.clock
	if s := t.await(&Wait{Alertable: alertable, Timeout: timeout}); s != statusTimeout {
		return s
	}
	if t.k.clock == start {
		t.yield()
	}
	return statusSuccess
}
