package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Event is a KEVENT: a bare dispatcher header.
type Event struct{ Header }

// Manual reports whether it stays set after a wait.
func (e *Event) Manual() bool { return e.k.Peek8(e.Body()+abi.DispatcherType) == abi.NotificationEvent }

// Details implements Object.
func (e *Event) Details() map[string]any {
	return map[string]any{"manual_reset": e.Manual(), "signaled": e.SignalState() > 0}
}

func (e *Event) acquire(*Thread) bool {
	if !e.Manual() {
		e.SetSignalState(0)
	}
	return false
}

// Set signals it, and returns the former state.
func (e *Event) Set() int32 {
	former := e.SignalState()
	e.Signal(1)
	return former
}

// Reset clears it, and returns the former state.
func (e *Event) Reset() int32 {
	former := e.SignalState()
	e.SetSignalState(0)
	return former
}

// Pulse wakes whom Set would and clears it. It returns the former state.
func (e *Event) Pulse() int32 {
	former := e.Set()
	e.Reset()
	return former
}

// SetEventIfAny sets the event that h names, and ignores any other handle.
func (t *Thread) SetEventIfAny(h abi.Handle) {
	if e, s := ObjectByHandle[*Event](t, h); !s.Failed() {
		e.Set()
	}
}
