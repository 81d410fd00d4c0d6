package kernel

import "slices"

// ExCreateThread's flags. The top byte is an affinity mask.
const (
	createSuspended     = 0x01
	createSystem        = 0x02
	createReturnsObject = 0x80
)

// The kinds of process.
const (
	titleProcess  = 1
	systemProcess = 2
)

func init() {
	implement(
		full("ExCreateThread", exCreateThread),
		full("ExTerminateThread", proc(exTerminateThread)),
		full("ExRegisterThreadNotification", proc(exRegisterThreadNotification)),
		full("KeGetCurrentProcessType", keGetCurrentProcessType),
		full("KeSetCurrentProcessType", proc(keSetCurrentProcessType)),
		full("KeSetCurrentStackPointers", proc(keSetCurrentStackPointers)),
		full("RtlGetStackLimits", proc(rtlGetStackLimits)),
	)
}

type createThreadArgs struct {
	handleOut ptr
	stackSize uint32
	idOut     ptr
	startup   ptr // the title's own wrapper, which is given start and context
	start     ptr
	context   opaque
	flags     flags
}

func exCreateThread(t *Thread, a createThreadArgs) status {
	child, s := t.startThread(a)
	switch {
	case s.failed():
	case a.flags&createReturnsObject != 0:
		child.reference()
		t.writeOptional(a.handleOut, child.Pointer)
		t.k.dropHandle(handle(child.Handle))
	case a.handleOut == 0:
		t.k.dropHandle(handle(child.Handle))
	default:
		t.write32(a.handleOut, child.Handle)
	}
	return s
}

// startThread returns a new thread of the guest's, with one handle.
func (t *Thread) startThread(a createThreadArgs) (*Thread, status) {
	affinity := uint8(a.flags >> 24)
	if affinity&^allProcessors != 0 {
		return nil, statusInvalidParameter
	}
	child, s := t.k.newThread(threadOptions{
		entry: uint32(a.start), stackSize: a.stackSize, affinity: affinity,
		flags: uint32(a.flags), suspended: a.flags&createSuspended != 0, start: runGuestThread,
	})
	if s.failed() {
		return nil, s
	}
	if a.startup != 0 {
		child.enter(uint32(a.startup), uint32(a.start), uint32(a.context))
	} else {
		child.enter(uint32(a.start), uint32(a.context))
	}
	if t.k.observer != nil {
		t.k.observer.ThreadCreate(t, child)
	}
	t.writeOptional(a.idOut, child.ID)
	return child, statusSuccess
}

// runGuestThread first runs the user APCs that were queued before t started, as NT does.
func runGuestThread(t *Thread) uint32 {
	t.notify(threadAttach)
	t.deliverUserAPCs()
	return t.run()
}

func exTerminateThread(t *Thread, a struct{ exitCode opaque }) { t.exit(uint32(a.exitCode)) }

// EX_THREAD_REGISTRATION.
const (
	registrationRoutine  = 0x0
	registrationPriority = 0x4
)

func exRegisterThreadNotification(t *Thread, a struct {
	registration ptr
	register     boolean
}) {
	list := &t.k.executive.notifications
	*list = without(*list, a.registration)
	if a.register == 0 {
		return
	}
	if len(*list) == maxQueued {
		t.fault("more than %d routines are registered", maxQueued)
	}
	priority, i := int32(t.read32(a.registration+registrationPriority)), 0
	for i < len(*list) && int32(t.k.peek32((*list)[i]+registrationPriority)) >= priority {
		i++
	}
	*list = slices.Insert(*list, i, a.registration)
}

// notify tells the registered routines and the DLLs, on t, that it starts or ends.
func (t *Thread) notify(reason uint32) {
	k := t.k
	for _, r := range slices.Clone(k.executive.notifications) {
		t.call(k.peek32(r+registrationRoutine), uint32(r), t.Pointer, truth(reason == threadAttach))
	}
	for _, m := range slices.Clone(k.modules) {
		if m.attached {
			t.callDLL(m, reason)
		}
	}
}

func keGetCurrentProcessType(t *Thread, _ none) uint8 {
	return t.k.peek8(t.body() + kthreadProcessType)
}

func keSetCurrentProcessType(t *Thread, a struct{ process uint8 }) {
	t.k.poke8(t.body()+kthreadProcessType, a.process)
}

// keSetCurrentStackPointers moves the thread to a fiber's stack.
func keSetCurrentStackPointers(t *Thread, a struct {
	stackPointer            ptr
	_                       uint32 // the current thread
	allocation, base, limit ptr
}) {
	t.recordStack(uint32(a.allocation), uint32(a.base), uint32(a.limit))
	t.GPR[1] = uint64(a.stackPointer)
}

func rtlGetStackLimits(t *Thread, a struct{ limitOut, baseOut ptr }) {
	t.write32(a.limitOut, t.k.peek32(ptr(t.PCR)+pcrStackLimit))
	t.write32(a.baseOut, t.k.peek32(ptr(t.PCR)+pcrStackBase))
}
