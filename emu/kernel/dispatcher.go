package kernel

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
)

// dispatcherKind says how a header in the guest's own memory becomes an object.
type dispatcherKind struct {
	objectType ObjectType
	new        func() Object
}

// dispatcherKinds is indexed by the type byte.
var dispatcherKinds = [256]dispatcherKind{
	abi.NotificationEvent:    {EventType, func() Object { return &Event{} }},
	abi.SynchronizationEvent: {EventType, func() Object { return &Event{} }},
	abi.MutantHeader:         {MutantType, func() Object { return &Mutant{} }},
	abi.QueueHeader:          {IOCompletionType, func() Object { return &Queue{} }},
	abi.SemaphoreHeader:      {SemaphoreType, func() Object { return &Semaphore{} }},
	abi.NotificationTimer:    {TimerType, func() Object { return &Timer{} }},
	abi.SynchronizationTimer: {TimerType, func() Object { return &Timer{} }},
}

// maxObjects bounds wrapped objects, which nothing else does: the guest never says that it is done with one.
const maxObjects = 1 << 20

func (k *Kernel) dispatcherKindAt(p abi.Ptr) (dispatcherKind, bool) {
	kind := dispatcherKinds[k.Peek8(p+abi.DispatcherType)]
	return kind, kind.new != nil && k.space.Allows(uint32(p), abi.DispatcherSize, mem.Read|mem.Write)
}

// known returns the object at p, unless there is none or the guest has
// initialised its memory afresh, which wipes the stamp or changes the type.
func (k *Kernel) known(p abi.Ptr) Object {
	o := k.objects.byPointer[p]
	if o == nil || !o.Head().Wrapped {
		return o
	}
	if k.peek64(p+abi.DispatcherStamp) != abi.XeniaStamp<<32|uint64(p) || dispatcherKinds[k.Peek8(p+abi.DispatcherType)].objectType != o.Head().Type {
		return nil
	}
	return o
}

// ByPointer returns the object at p, wrapping a dispatcher header on first
// touch. It returns nil for a header of no known type.
func (t *Thread) ByPointer(object abi.ObjectPtr) Object {
	k, p := t.k, abi.Ptr(object)
	if o := k.known(p); o != nil {
		return o
	}
	t.Probe(p, abi.DispatcherSize, mem.Read|mem.Write)
	kind, ok := k.dispatcherKindAt(p)
	if !ok {
		return nil
	}
	if former := k.objects.byPointer[p]; former != nil {
		Release(former)
	}
	if len(k.objects.live) >= maxObjects {
		t.Fault("the title has used more than %d objects", maxObjects)
	}
	o := kind.new()
	o.Head().Pointer, o.Head().Wrapped = uint32(p), true
	k.register(o, kind.objectType)
	Retain(o)
	// The stamp holds the pointer where Xenia's holds a handle. Taking no
	// handle keeps all later ones the same whichever thread comes first.
	k.Poke64(p+abi.DispatcherStamp, abi.XeniaStamp<<32|uint64(p))
	k.announce(o)
	return o
}

// ObjectAt returns the object of type T at p. The Ke calls do not check that it
// is one, so as in Xenia a call on anything else does nothing, and returns 0.
func ObjectAt[T Object](t *Thread, p abi.ObjectPtr) T {
	typed, ok := t.ByPointer(p).(T)
	if !ok {
		t.ReturnEarly(0)
	}
	return typed
}

// InitializeDispatcher writes a fresh, unstamped header.
func (t *Thread) InitializeDispatcher(p abi.Ptr, headerType uint8, state uint32) {
	t.Write32(p+abi.DispatcherType, uint32(headerType)<<24)
	t.Write32(p+abi.DispatcherState, state)
	t.Write32(p+abi.DispatcherStamp, uint32(p+abi.DispatcherStamp))
	t.Write32(p+abi.DispatcherOwner, uint32(p+abi.DispatcherStamp))
}

// SignalState returns the state in the dispatcher header.
func (h *Header) SignalState() int32 { return int32(h.k.Peek32(h.Body() + abi.DispatcherState)) }

// SetSignalState changes that state, and wakes nobody.
func (h *Header) SetSignalState(n int32) { h.k.Poke32(h.Body()+abi.DispatcherState, uint32(n)) }

// signalled and acquire make every object waitable as a notification event is;
// a type with other rules has its own.
func (h *Header) signalled(*Thread) bool { return h.SignalState() > 0 }

// acquire takes what a satisfied wait takes, and reports whether it was abandoned.
func (h *Header) acquire(*Thread) bool { return false }

// waitable is how a wait sees an object.
type waitable interface {
	signalled(t *Thread) bool
	acquire(t *Thread) (abandoned bool)
}

// Signal sets the state and satisfies, oldest first, every wait that now can be.
func (h *Header) Signal(state int32) {
	h.SetSignalState(state)
	if t := h.k.current; t != nil && t.inside != nil && !h.k.inAlarm {
		h.SignalledBy, h.SignalledAt = t.ID, t.Site()
	}
	for i := 0; i < len(h.waiters) && h.SignalState() > 0; {
		waiter := h.waiters[i]
		if s, ok := waiter.trySatisfy(waiter.wait); ok {
			waiter.endWait(s)
		} else {
			i++
		}
	}
}
