package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// ThreadRequest is a thread that the guest asks for.
type ThreadRequest struct {
	StackSize uint32  // 0 for the title's
	Startup   abi.Ptr // an optional wrapper, which is given Start and Context
	Start     abi.Ptr
	Context   abi.Opaque
	Flags     abi.Flags // ExCreateThread's
}

// StartThread returns a new thread of the guest's, with one handle.
func (t *Thread) StartThread(r ThreadRequest) (*Thread, abi.Status) {
	affinity := uint8(r.Flags >> 24)
	if affinity&^abi.AllProcessors != 0 {
		return nil, abi.StatusInvalidParameter
	}
	child, s := t.k.newThread(threadOptions{
		entry: uint32(r.Start), stackSize: r.StackSize, affinity: affinity,
		flags: uint32(r.Flags), suspended: r.Flags&abi.CreateSuspended != 0, start: runGuestThread,
	})
	if s.Failed() {
		return nil, s
	}
	if r.Startup != 0 {
		child.enter(uint32(r.Startup), uint32(r.Start), uint32(r.Context))
	} else {
		child.enter(uint32(r.Start), uint32(r.Context))
	}
	if t.k.observer != nil {
		t.k.observer.ThreadCreate(t, child)
	}
	return child, abi.StatusSuccess
}

// runGuestThread first runs the user APCs that were queued before t started, as NT does.
func runGuestThread(t *Thread) uint32 {
	t.notify(threadAttach)
	t.DeliverUserAPCs()
	return t.run()
}

// SetNotification adds or removes an EX_THREAD_REGISTRATION, whose routine hears of each thread that starts or ends.
func (t *Thread) SetNotification(registration abi.Ptr, register bool) {
	list := &t.k.notifications
	*list = without(*list, registration)
	if !register {
		return
	}
	if len(*list) == maxQueued {
		t.Fault("more than %d routines are registered", maxQueued)
	}
	priority, i := int32(t.Read32(registration+abi.RegistrationPriority)), 0
	for i < len(*list) && int32(t.k.Peek32((*list)[i]+abi.RegistrationPriority)) >= priority {
		i++
	}
	*list = slices.Insert(*list, i, registration)
}

// notify tells the registered routines and the DLLs, on t, that it starts or ends.
func (t *Thread) notify(reason uint32) {
	k := t.k
	for _, r := range slices.Clone(k.notifications) {
		t.Call(k.Peek32(r+abi.RegistrationRoutine), uint32(r), t.Pointer, abi.Bit(reason == threadAttach))
	}
	for _, m := range slices.Clone(k.modules) {
		if m.attached {
			t.callDLL(m, reason)
		}
	}
}
