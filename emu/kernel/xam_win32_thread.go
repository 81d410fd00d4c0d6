package kernel

// The Win32 calls for threads, and for what they wait on.

const (
	infinite          = 0xFFFFFFFF
	waitFailed status = 0xFFFFFFFF
)

func init() {
	sleep := func(t *Thread, a struct{ milliseconds, alertable uint32 }) status {
		return t.sleep(win32Wait(a.milliseconds, a.alertable))
	}
	implement(
		full("CreateThread", createWin32Thread),
		full("ExitThread", proc(exTerminateThread)),
		full("ResumeThread", resumeWin32Thread),
		full("GetCurrentThreadId", func(t *Thread, _ none) uint32 { return t.ID }),

		full("CreateEventA", createWin32Event),
		full("SetEvent", changeWin32Event((*event).set)),
		full("ResetEvent", changeWin32Event((*event).reset)),
		full("CreateMutexA", createWin32Mutex),
		full("ReleaseMutex", func(t *Thread, a struct{ mutex handle }) uint32 {
			return t.succeeded(ntReleaseMutant(t, releaseMutantArgs{mutant: a.mutex}))
		}),

		full("SleepEx", sleep),
		full("RtlSleep", sleep),
		full("Sleep", proc(func(t *Thread, a struct{ milliseconds uint32 }) { t.sleep(win32Wait(a.milliseconds, 0)) })),
		full("WaitForSingleObjectEx", waitForSingleObject),
		full("WaitForSingleObject", func(t *Thread, a struct {
			object       handle
			milliseconds uint32
		}) status {
			return waitForSingleObject(t, win32WaitArgs{object: a.object, milliseconds: a.milliseconds})
		}),
	)
}

func win32Wait(milliseconds, alertable uint32) *Wait {
	return &Wait{Alertable: alertable != 0, Timeout: Timeout{Set: milliseconds != infinite, Ticks: -int64(milliseconds) * ticksPerMillisecond}}
}

type win32WaitArgs struct {
	object                  handle
	milliseconds, alertable uint32
}

func waitForSingleObject(t *Thread, a win32WaitArgs) status {
	return t.waitResult(t.waitOnHandle(a.object, win32Wait(a.milliseconds, a.alertable)))
}

func waitForMultipleObjects(t *Thread, a struct {
	count                        uint32
	handles                      ptr
	all, milliseconds, alertable uint32
}) status {
	waitType := uint32(waitAny)
	if a.all != 0 {
		waitType = waitAll
	}
	return t.waitResult(t.waitOnHandles(a.count, a.handles, waitType, win32Wait(a.milliseconds, a.alertable)))
}

// waitResult passes on a wait's status, which Win32 numbers as NT does, unless it is a failure.
func (t *Thread) waitResult(s status) status {
	if t.succeeded(s) == 0 {
		return waitFailed
	}
	return s
}

func createWin32Thread(t *Thread, a struct {
	_         ptr // security
	stackSize uint32
	start     ptr
	context   opaque
	flags     flags
	idOut     ptr
}) uint32 {
	const suspended = 4
	child, s := t.startThread(createThreadArgs{
		stackSize: a.stackSize, idOut: a.idOut, start: a.start, context: a.context,
		flags: flags(createSuspended * truth(a.flags&suspended != 0)),
	})
	if t.succeeded(s) == 0 {
		return 0
	}
	return child.Handle
}

func resumeWin32Thread(t *Thread, a struct{ thread handle }) int32 {
	target, s := lookup[*Thread](t, a.thread)
	if t.succeeded(s) == 0 {
		return -1
	}
	former, _ := target.unsuspend()
	return int32(former)
}

// createWin32Object tells through the last error whether the name was taken.
func (t *Thread) createWin32Object(name stringPtr, o Object, typ ObjectType, size uint32, initialize func()) handle {
	h, s := t.k.openOrCreate(t.optionalString(name), o, typ, size, initialize)
	if s == statusObjectNameExists {
		t.setLastError(errorAlreadyExists)
	} else {
		t.setLastError(win32(dosError(s)))
	}
	return h
}

func createWin32Event(t *Thread, a struct {
	_                ptr // security
	manual, signaled uint32
	name             stringPtr
}) handle {
	e, kind := &event{}, uint8(synchronizationEvent)
	if a.manual != 0 {
		kind = notificationEvent
	}
	return t.createWin32Object(a.name, e, EventType, dispatcherSize, func() {
		t.initializeDispatcher(e.body(), kind, truth(a.signaled != 0))
	})
}

func createWin32Mutex(t *Thread, a struct {
	_     ptr // security
	owned uint32
	name  stringPtr
}) handle {
	m := &mutant{}
	return t.createWin32Object(a.name, m, MutantType, mutantSize, func() {
		keInitializeMutant(t, initializeMutantArgs{m.body(), boolean(truth(a.owned != 0))})
	})
}

func changeWin32Event(change func(*event) int32) func(*Thread, struct{ event handle }) uint32 {
	return func(t *Thread, a struct{ event handle }) uint32 {
		return t.succeeded(byEventHandle(change)(t, eventHandleArgs{event: a.event}))
	}
}
