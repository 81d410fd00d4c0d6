package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addWait(table *kernel.Table) {
	table.Add(
		row.Full("KeWaitForSingleObject", keWaitForSingleObject),
		row.Full("NtWaitForSingleObjectEx", ntWaitForSingleObjectEx),
		row.Full("KeWaitForMultipleObjects", keWaitForMultipleObjects),
		row.Full("NtWaitForMultipleObjectsEx", ntWaitForMultipleObjectsEx),
		row.Full("NtSignalAndWaitForSingleObjectEx", ntSignalAndWaitForSingleObjectEx),
		row.Full("KeDelayExecutionThread", keDelayExecutionThread),
	)
}

func keWaitForSingleObject(t *kernel.Thread, a struct {
	object    abi.ObjectPtr
	_, _      uint32 // the reason and the processor mode
	alertable abi.Boolean
	timeout   abi.TimeoutPtr
}) abi.Status {
	o := t.ByPointer(a.object)
	if o == nil {
		return abi.StatusAbandoned // as in Xenia: the call has no status for it
	}
	return t.WaitOn(o, newWait(t, a.alertable, a.timeout))
}

func ntWaitForSingleObjectEx(t *kernel.Thread, a struct {
	handle    abi.Handle
	_         uint32 // the processor mode
	alertable abi.Boolean
	timeout   abi.TimeoutPtr
}) abi.Status {
	return t.WaitOnHandle(a.handle, newWait(t, a.alertable, a.timeout))
}

// ntSignalAndWaitForSingleObjectEx lets no other thread run between its two halves.
func ntSignalAndWaitForSingleObjectEx(t *kernel.Thread, a struct {
	signal, wait abi.Handle
	_            uint32 // the processor mode
	alertable    abi.Boolean
	timeout      abi.TimeoutPtr
}) abi.Status {
	signal, wait, s := t.ByHandle(a.signal), t.Waitable(a.wait), abi.StatusSuccess
	if signal == nil || wait == nil {
		return abi.StatusInvalidHandle
	}
	switch o := signal.(type) {
	case *kernel.Event:
		o.Set()
	case *kernel.Semaphore:
		_, s = o.Release(1)
	case *kernel.Mutant:
		_, s = o.Release(t)
	default:
		s = abi.StatusObjectTypeMismatch
	}
	if s.Failed() {
		return s
	}
	return t.WaitOn(wait, newWait(t, a.alertable, a.timeout))
}

func keWaitForMultipleObjects(t *kernel.Thread, a struct {
	count     uint32
	objects   abi.Ptr
	waitType  uint32
	_, _      uint32 // the reason and the processor mode
	alertable abi.Boolean
	timeout   abi.TimeoutPtr
}) abi.Status {
	return t.WaitOnMany(a.count, a.objects, a.waitType, newWait(t, a.alertable, a.timeout), func(p uint32) kernel.Object {
		o := t.ByPointer(abi.ObjectPtr(p))
		if o == nil {
			t.ReturnEarly(abi.StatusInvalidParameter)
		}
		return o
	})
}

func ntWaitForMultipleObjectsEx(t *kernel.Thread, a struct {
	count     uint32
	handles   abi.Ptr
	waitType  uint32
	_         uint32 // the processor mode
	alertable abi.Boolean
	timeout   abi.TimeoutPtr
}) abi.Status {
	return t.WaitOnHandles(a.count, a.handles, a.waitType, newWait(t, a.alertable, a.timeout))
}

// newWait returns a wait that has no objects yet.
func newWait(t *kernel.Thread, alertable abi.Boolean, timeout abi.TimeoutPtr) *kernel.Wait {
	return &kernel.Wait{Alertable: alertable != 0, Timeout: t.ReadTimeout(timeout)}
}

func keDelayExecutionThread(t *kernel.Thread, a struct {
	_         uint32 // the processor mode
	alertable abi.Boolean
	interval  abi.TimeoutPtr
}) abi.Status {
	return t.Sleep(newWait(t, a.alertable, a.interval))
}

type queryArgs struct {
	handle         abi.Handle
	informationOut abi.Ptr
}

// query serves an NtQuery call with the struct that describe returns.
func query[T kernel.Object](describe func(*kernel.Thread, T) any) func(*kernel.Thread, queryArgs) abi.Status {
	return func(t *kernel.Thread, a queryArgs) abi.Status {
		o, s := kernel.ObjectByHandle[T](t, a.handle)
		if !s.Failed() {
			t.WriteStruct(a.informationOut, describe(t, o))
		}
		return s
	}
}
