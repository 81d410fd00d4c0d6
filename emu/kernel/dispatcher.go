package kernel

import "github.com/xeparity/xeparity/emu/mem"

// The dispatcher header, with which every waitable object starts. The signal
// state there is the only copy, since guests read and clear it inline.
const (
	dispatcherType  = 0x0
	dispatcherState = 0x4
	dispatcherStamp = 0x8 // the wait list's links, which the kernel keeps on the host
	dispatcherOwner = 0xC
	dispatcherSize  = 0x10

	stamp = 0x58454E00 // "XEN"
)

// The type byte of a dispatcher header.
const (
	notificationEvent    = 0
	synchronizationEvent = 1
	mutantHeader         = 2
	queueHeader          = 4
	semaphoreHeader      = 5
	threadHeader         = 6
	notificationTimer    = 8
	synchronizationTimer = 9
)

// dispatcherKind says how a header in the guest's own memory becomes an object.
type dispatcherKind struct {
	objectType ObjectType
	new        func() Object
}

// dispatcherKinds is indexed by the type byte.
var dispatcherKinds = [256]dispatcherKind{
	notificationEvent:    {EventType, func() Object { return &event{} }},
	synchronizationEvent: {EventType, func() Object { return &event{} }},
	mutantHeader:         {MutantType, func() Object { return &mutant{} }},
	queueHeader:          {IOCompletionType, func() Object { return &queue{} }},
	semaphoreHeader:      {SemaphoreType, func() Object { return &semaphore{} }},
	notificationTimer:    {TimerType, func() Object { return &timer{} }},
	synchronizationTimer: {TimerType, func() Object { return &timer{} }},
}

// maxObjects bounds wrapped objects, which nothing else does: the guest never says that it is done with one.
const maxObjects = 1 << 20

func (k *Kernel) dispatcherKindAt(p ptr) (dispatcherKind, bool) {
	kind := dispatcherKinds[k.peek8(p+dispatcherType)]
	return kind, kind.new != nil && k.space.Allows(uint32(p), dispatcherSize, mem.Read|mem.Write)
}

// known returns the object at p, unless there is none or the guest has
// initialised its memory afresh, which wipes the stamp or changes the type.
func (k *Kernel) known(p ptr) Object {
	o := k.objects.byPointer[p]
	if o == nil || !o.Head().Wrapped {
		return o
	}
	if k.peek64(p+dispatcherStamp) != stamp<<32|uint64(p) || dispatcherKinds[k.peek8(p+dispatcherType)].objectType != o.Head().Type {
		return nil
	}
	return o
}

// byPointer returns the object at p, wrapping a dispatcher header on first
// touch. It returns nil for a header of no known type.
func (t *Thread) byPointer(object objectPtr) Object {
	k, p := t.k, ptr(object)
	if o := k.known(p); o != nil {
		return o
	}
	t.probe(p, dispatcherSize, mem.Read|mem.Write)
	kind, ok := k.dispatcherKindAt(p)
	if !ok {
		return nil
	}
	if former := k.objects.byPointer[p]; former != nil {
		release(former)
	}
	if len(k.objects.live) >= maxObjects {
		t.fault("the title has used more than %d objects", maxObjects)
	}
	o := kind.new()
	o.Head().Pointer, o.Head().Wrapped = uint32(p), true
	k.register(o, kind.objectType)
	retain(o)
	// The stamp holds the pointer where Xenia's holds a handle. Taking no
	// handle keeps all later ones the same whichever thread comes first.
	k.poke64(p+dispatcherStamp, stamp<<32|uint64(p))
	k.announce(o)
	return o
}

// objectAt returns the object of type T at p. The Ke calls have no status for
// a pointer to anything else, so that is a fault.
func objectAt[T Object](t *Thread, p objectPtr) T {
	typed, ok := t.byPointer(p).(T)
	if !ok {
		t.fault("the object at 0x%08x, of dispatcher type %d, is not of the type that it takes", p, t.k.peek8(ptr(p)))
	}
	return typed
}

// initializeDispatcher writes a fresh, unstamped header.
func (t *Thread) initializeDispatcher(p ptr, headerType uint8, state uint32) {
	t.write32(p+dispatcherType, uint32(headerType)<<24)
	t.write32(p+dispatcherState, state)
	t.write32(p+dispatcherStamp, uint32(p+dispatcherStamp))
	t.write32(p+dispatcherOwner, uint32(p+dispatcherStamp))
}

func (h *Header) state() int32     { return int32(h.k.peek32(h.body() + dispatcherState)) }
func (h *Header) setState(n int32) { h.k.poke32(h.body()+dispatcherState, uint32(n)) }

// signalled and acquire make every object waitable as a notification event is;
// a type with other rules has its own.
func (h *Header) signalled(*Thread) bool { return h.state() > 0 }

// acquire takes what a satisfied wait takes, and reports whether it was abandoned.
func (h *Header) acquire(*Thread) bool { return false }

// waitable is how a wait sees an object.
type waitable interface {
	signalled(t *Thread) bool
	acquire(t *Thread) (abandoned bool)
}

// signal sets the state and satisfies, oldest first, every wait that now can be.
func (h *Header) signal(state int32) {
	h.setState(state)
	if t := h.k.current; t != nil && t.inside != nil && !h.k.ringing {
		h.SignalledBy, h.SignalledAt = t.ID, t.Site()
	}
	for i := 0; i < len(h.waiters) && h.state() > 0; {
		waiter := h.waiters[i]
		if s, ok := waiter.trySatisfy(waiter.wait); ok {
			waiter.endWait(s)
		} else {
			i++
		}
	}
}
