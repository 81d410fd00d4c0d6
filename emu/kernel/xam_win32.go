package kernel

import "unicode/utf16"

// XAM exports its own copy of some Win32 calls. Titles link theirs in, but
// plug-ins and programs built without Microsoft's kit use these.

const (
	infinite          = 0xFFFFFFFF
	waitFailed status = 0xFFFFFFFF
)

func init() {
	printText := proc(func(t *Thread, a struct{ text stringPtr }) { t.k.print([]byte(t.readString(a.text))) })
	sleep := func(t *Thread, a struct{ milliseconds, alertable uint32 }) status {
		return t.sleep(win32Wait(a.milliseconds, a.alertable))
	}
	implement(
		full("OutputDebugStringA", printText),
		full("RtlOutputDebugString", printText),
		full("OutputDebugStringW", proc(func(t *Thread, a struct{ text widePtr }) {
			t.k.print([]byte(string(utf16.Decode(t.readWide(a.text)))))
		})),

		full("GetLastError", getLastError),
		full("RtlGetLastError", getLastError),
		full("SetLastError", proc(setLastError)),
		full("RtlSetLastError", proc(setLastError)),
		full("GetCurrentThreadId", func(t *Thread, _ none) uint32 { return t.ID }),
		full("GetTickCount", func(t *Thread, _ none) uint32 { return uint32(t.k.clock / millisecond) }),
		full("GetModuleHandleA", getModuleHandle),
		full("CloseHandle", closeWin32Handle),
		full("CreateThread", createWin32Thread),
		full("ExitThread", proc(exTerminateThread)),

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

func getLastError(t *Thread, _ none) uint32 { return t.k.peek32(t.body() + kthreadLastError) }

func setLastError(t *Thread, a struct{ code uint32 }) { t.setLastError(win32(a.code)) }

func closeWin32Handle(t *Thread, a struct{ handle handle }) uint32 {
	return t.succeeded(t.closeHandle(a.handle))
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

func getModuleHandle(t *Thread, a struct{ name stringPtr }) uint32 {
	const errorModuleNotFound = 126
	m := t.findModule(a.name)
	if m == nil {
		t.setLastError(errorModuleNotFound)
		return 0
	}
	return m.Pointer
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
