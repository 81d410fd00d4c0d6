package kernel

func init() {
	implement(
		full("KeInitializeEvent", proc(keInitializeEvent)),
		full("KeSetEvent", byEventPointer((*event).set)),
		full("KeSetEventBoostPriority", byEventPointer((*event).set)),
		full("KePulseEvent", byEventPointer((*event).pulse)),
		full("KeResetEvent", byEventPointer((*event).reset)),
		full("NtCreateEvent", ntCreateEvent),
		full("NtSetEvent", byEventHandle((*event).set)),
		full("NtPulseEvent", byEventHandle((*event).pulse)),
		full("NtClearEvent", ntClearEvent),
		full("NtQueryEvent", ntQueryEvent),
	)
}

// event is a KEVENT: a bare dispatcher header.
type event struct{ Header }

func (e *event) manual() bool { return e.k.peek8(e.body()+dispatcherType) == notificationEvent }

func (e *event) Details() map[string]any {
	return map[string]any{"manual_reset": e.manual(), "signaled": e.state() > 0}
}

func (e *event) acquire(*Thread) bool {
	if !e.manual() {
		e.setState(0)
	}
	return false
}

// set, reset and pulse return the former state.

func (e *event) set() int32 {
	former := e.state()
	e.signal(1)
	return former
}

func (e *event) reset() int32 {
	former := e.state()
	e.setState(0)
	return former
}

func (e *event) pulse() int32 {
	former := e.set()
	e.reset()
	return former
}

type initializeEventArgs struct {
	event     ptr
	eventType uint32
	signaled  boolean
}

// keInitializeEvent wraps the event at once, as Xenia does.
func keInitializeEvent(t *Thread, a initializeEventArgs) {
	t.initializeDispatcher(a.event, uint8(truth(a.eventType != notificationEvent)), truth(a.signaled != 0))
	t.byPointer(objectPtr(a.event))
}

func ntCreateEvent(t *Thread, a struct {
	handleOut ptr
	name      attributesPtr
	eventType uint32
	signaled  boolean
}) status {
	if a.eventType > synchronizationEvent {
		return statusInvalidParameter
	}
	e := &event{}
	return t.createNamed(a.handleOut, a.name, e, EventType, dispatcherSize, func() {
		t.initializeDispatcher(e.body(), uint8(a.eventType), truth(a.signaled != 0))
	})
}

type eventPointerArgs struct{ event objectPtr }

func byEventPointer(change func(*event) int32) func(*Thread, eventPointerArgs) int32 {
	return func(t *Thread, a eventPointerArgs) int32 { return change(objectAt[*event](t, a.event)) }
}

type eventHandleArgs struct {
	event     handle
	formerOut ptr
}

func byEventHandle(change func(*event) int32) func(*Thread, eventHandleArgs) status {
	return func(t *Thread, a eventHandleArgs) status {
		e, s := lookup[*event](t, a.event)
		if !s.failed() {
			t.writeOptional(a.formerOut, uint32(change(e)))
		}
		return s
	}
}

func ntClearEvent(t *Thread, a struct{ event handle }) status {
	return byEventHandle((*event).reset)(t, eventHandleArgs{event: a.event})
}

var ntQueryEvent = query(func(_ *Thread, e *event) any { return [...]uint32{truth(!e.manual()), uint32(e.state())} })
