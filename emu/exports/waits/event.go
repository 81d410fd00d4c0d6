package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addEvent(table *kernel.Table) {
	table.Add(
		row.Full("KeInitializeEvent", row.Proc(keInitializeEvent)),
		row.Full("KeSetEvent", byEventPointer((*kernel.Event).Set)),
		row.Full("KeSetEventBoostPriority", byEventPointer((*kernel.Event).Set)),
		row.Full("KePulseEvent", byEventPointer((*kernel.Event).Pulse)),
		row.Full("KeResetEvent", byEventPointer((*kernel.Event).Reset)),
		row.Full("NtCreateEvent", ntCreateEvent),
		row.Full("NtSetEvent", byEventHandle((*kernel.Event).Set)),
		row.Full("NtPulseEvent", byEventHandle((*kernel.Event).Pulse)),
		row.Full("NtClearEvent", ntClearEvent),
		row.Full("NtQueryEvent", ntQueryEvent),
	)
}

type initializeEventArgs struct {
	event     abi.Ptr
	eventType uint32
	signaled  abi.Boolean
}

// keInitializeEvent wraps the event at once, as Xenia does.
func keInitializeEvent(t *kernel.Thread, a initializeEventArgs) {
	t.InitializeDispatcher(a.event, uint8(abi.Bit(a.eventType != abi.NotificationEvent)), abi.Bit(a.signaled != 0))
	t.ByPointer(abi.ObjectPtr(a.event))
}

func ntCreateEvent(t *kernel.Thread, a struct {
	handleOut abi.Ptr
	name      abi.AttributesPtr
	eventType uint32
	signaled  abi.Boolean
}) abi.Status {
	if a.eventType > abi.SynchronizationEvent {
		return abi.StatusInvalidParameter
	}
	e := &kernel.Event{}
	return t.CreateNamed(a.handleOut, a.name, e, kernel.EventType, abi.DispatcherSize, func() {
		t.InitializeDispatcher(e.Body(), uint8(a.eventType), abi.Bit(a.signaled != 0))
	})
}

type eventPointerArgs struct{ event abi.ObjectPtr }

func byEventPointer(change func(*kernel.Event) int32) func(*kernel.Thread, eventPointerArgs) int32 {
	return func(t *kernel.Thread, a eventPointerArgs) int32 {
		return change(kernel.ObjectAt[*kernel.Event](t, a.event))
	}
}

type eventHandleArgs struct {
	event     abi.Handle
	formerOut abi.Ptr
}

func byEventHandle(change func(*kernel.Event) int32) func(*kernel.Thread, eventHandleArgs) abi.Status {
	return func(t *kernel.Thread, a eventHandleArgs) abi.Status {
		t.ProbeOptional(a.formerOut)
		e, s := kernel.ObjectByHandle[*kernel.Event](t, a.event)
		if !s.Failed() {
			t.WriteOptional(a.formerOut, uint32(change(e)))
		}
		return s
	}
}

func ntClearEvent(t *kernel.Thread, a struct{ event abi.Handle }) abi.Status {
	return byEventHandle((*kernel.Event).Reset)(t, eventHandleArgs{event: a.event})
}

var ntQueryEvent = query(func(_ *kernel.Thread, e *kernel.Event) any {
	return [...]uint32{abi.Bit(!e.Manual()), uint32(e.SignalState())}
})
