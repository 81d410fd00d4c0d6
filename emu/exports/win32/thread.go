package win32

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/exports/waits"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The Win32 calls for threads, and for what they wait on.

const (
	infinite              = 0xFFFFFFFF
	waitFailed abi.Status = 0xFFFFFFFF
)

func addWin32Thread(table *kernel.Table) {
	sleep := func(t *kernel.Thread, a struct{ milliseconds, alertable uint32 }) abi.Status {
		return t.Sleep(win32Wait(a.milliseconds, a.alertable))
	}
	table.Add(
		row.Full("CreateThread", createWin32Thread),
		row.Full("XapipCreateThread", xapipCreateThread),
		row.Full("ExitThread", row.Proc(func(t *kernel.Thread, a struct{ exitCode abi.Opaque }) { t.Exit(uint32(a.exitCode)) })),
		row.Full("ResumeThread", resumeWin32Thread),
		row.Full("GetCurrentThreadId", func(t *kernel.Thread, _ row.None) uint32 { return t.ID }),

		row.Full("CreateEventA", createWin32Event),
		row.Full("SetEvent", ChangeEvent((*kernel.Event).Set)),
		row.Full("ResetEvent", ChangeEvent((*kernel.Event).Reset)),
		row.Full("CreateMutexA", createWin32Mutex),
		row.Full("OpenMutexA", openMutex),
		row.Full("ReleaseMutex", func(t *kernel.Thread, a struct{ mutex abi.Handle }) uint32 {
			m, s := kernel.ObjectByHandle[*kernel.Mutant](t, a.mutex)
			if !s.Failed() {
				_, s = m.Release(t)
			}
			return t.Succeeded(s)
		}),

		row.Full("CreateWaitableTimerA", createWaitableTimer),
		row.Full("SetWaitableTimer", setWaitableTimer),
		row.Full("CancelWaitableTimer", func(t *kernel.Thread, a struct{ timer abi.Handle }) uint32 {
			m, s := kernel.ObjectByHandle[*kernel.Timer](t, a.timer)
			if !s.Failed() {
				m.Cancel()
			}
			return t.Succeeded(s)
		}),

		row.Full("XapiFormatTimeOut", xapiFormatTimeOut),
		row.Full("SleepEx", sleep),
		row.Full("RtlSleep", sleep),
		row.Full("Sleep", row.Proc(func(t *kernel.Thread, a struct{ milliseconds uint32 }) { t.Sleep(win32Wait(a.milliseconds, 0)) })),
		row.Full("WaitForSingleObjectEx", waitForSingleObject),
		row.Full("WaitForSingleObject", func(t *kernel.Thread, a struct {
			object       abi.Handle
			milliseconds uint32
		}) abi.Status {
			return waitForSingleObject(t, win32WaitArgs{object: a.object, milliseconds: a.milliseconds})
		}),
	)
}

func win32Wait(milliseconds, alertable uint32) *kernel.Wait {
	return &kernel.Wait{Alertable: alertable != 0, Timeout: kernel.Timeout{Set: milliseconds != infinite, Ticks: -int64(milliseconds) * abi.TicksPerMillisecond}}
}

type win32WaitArgs struct {
	object                  abi.Handle
	milliseconds, alertable uint32
}

func waitForSingleObject(t *kernel.Thread, a win32WaitArgs) abi.Status {
	return waitResult(t, t.WaitOnHandle(a.object, win32Wait(a.milliseconds, a.alertable)))
}

// WaitForMultipleObjects serves WaitForMultipleObjectsEx and its aliases.
func WaitForMultipleObjects(t *kernel.Thread, a struct {
	count                        uint32
	handles                      abi.Ptr
	all, milliseconds, alertable uint32
}) abi.Status {
	waitType := uint32(abi.WaitAny)
	if a.all != 0 {
		waitType = abi.WaitAll
	}
	return waitResult(t, t.WaitOnHandles(a.count, a.handles, waitType, win32Wait(a.milliseconds, a.alertable)))
}

// waitResult passes on a wait's status, which Win32 numbers as NT does, unless it is a failure.
func waitResult(t *kernel.Thread, s abi.Status) abi.Status {
	if t.Succeeded(s) == 0 {
		return waitFailed
	}
	return s
}

func createWin32Thread(t *kernel.Thread, a struct {
	_         abi.Ptr // security
	stackSize uint32
	start     abi.Ptr
	context   abi.Opaque
	flags     abi.Flags
	idOut     abi.Ptr
}) uint32 {
	return xapipCreateThread(t, createThreadArgs{0, a.stackSize, a.start, a.context, a.flags, anyProcessor, a.idOut})
}

const anyProcessor = -1

type createThreadArgs struct {
	_         abi.Ptr // security
	stackSize uint32
	start     abi.Ptr
	context   abi.Opaque
	flags     abi.Flags
	processor int32
	idOut     abi.Ptr
}

func xapipCreateThread(t *kernel.Thread, a createThreadArgs) uint32 {
	const suspended = 4
	flags := abi.Flags(abi.CreateSuspended * abi.Bit(a.flags&suspended != 0))
	switch {
	case a.processor == anyProcessor:
	case uint32(a.processor) >= abi.CPUCount:
		return t.Succeeded(abi.StatusInvalidParameter)
	default:
		flags |= 1 << 24 << a.processor
	}
	t.ProbeOptional(a.idOut)
	child, s := t.StartThread(kernel.ThreadRequest{StackSize: a.stackSize, Start: a.start, Context: a.context, Flags: flags})
	if t.Succeeded(s) == 0 {
		return 0
	}
	t.WriteOptional(a.idOut, child.ID)
	return child.Handle
}

func resumeWin32Thread(t *kernel.Thread, a struct{ thread abi.Handle }) int32 {
	target, s := kernel.ObjectByHandle[*kernel.Thread](t, a.thread)
	if t.Succeeded(s) == 0 {
		return -1
	}
	former, _ := target.Resume()
	return int32(former)
}

// createWin32Object tells through the last error whether the name was taken.
func createWin32Object(t *kernel.Thread, name abi.StringPtr, o kernel.Object, typ kernel.ObjectType, size uint32, initialize func()) abi.Handle {
	h, s := t.Kernel().OpenOrCreate(t.OptionalString(name), o, typ, size, initialize)
	if s == abi.StatusObjectNameExists {
		t.SetLastError(abi.ErrorAlreadyExists)
	} else {
		t.SetLastError(s.Win32())
	}
	return h
}

func createWin32Event(t *kernel.Thread, a struct {
	_                abi.Ptr // security
	manual, signaled uint32
	name             abi.StringPtr
}) abi.Handle {
	e, kind := &kernel.Event{}, uint8(abi.SynchronizationEvent)
	if a.manual != 0 {
		kind = abi.NotificationEvent
	}
	return createWin32Object(t, a.name, e, kernel.EventType, abi.DispatcherSize, func() {
		t.InitializeDispatcher(e.Body(), kind, abi.Bit(a.signaled != 0))
	})
}

func createWin32Mutex(t *kernel.Thread, a struct {
	_     abi.Ptr // security
	owned uint32
	name  abi.StringPtr
}) abi.Handle {
	m := &kernel.Mutant{}
	return createWin32Object(t, a.name, m, kernel.MutantType, abi.MutantSize, func() {
		t.InitializeMutant(m.Body(), a.owned != 0)
	})
}

// ChangeEvent serves SetEvent, ResetEvent and their aliases.
func ChangeEvent(change func(*kernel.Event) int32) func(*kernel.Thread, struct{ event abi.Handle }) uint32 {
	return func(t *kernel.Thread, a struct{ event abi.Handle }) uint32 {
		e, s := kernel.ObjectByHandle[*kernel.Event](t, a.event)
		if !s.Failed() {
			change(e)
		}
		return t.Succeeded(s)
	}
}

func openMutex(t *kernel.Thread, a struct {
	_, _ uint32 // the access, and whether it is inherited
	name abi.StringPtr
}) abi.Handle {
	name := t.OptionalString(a.name)
	if t.Kernel().Named(name) == nil {
		return abi.Handle(t.Succeeded(abi.StatusObjectNameNotFound))
	}
	h, s := t.Kernel().OpenOrCreate(name, nil, kernel.MutantType, 0, nil)
	t.Succeeded(s)
	return h
}

func createWaitableTimer(t *kernel.Thread, a struct {
	_      abi.Ptr // security
	manual uint32
	name   abi.StringPtr
}) abi.Handle {
	m := &kernel.Timer{}
	return createWin32Object(t, a.name, m, kernel.TimerType, abi.TimerSize, func() {
		t.InitializeDispatcher(m.Body(), abi.NotificationTimer+uint8(abi.Bit(a.manual == 0)), 0)
	})
}

func setWaitableTimer(t *kernel.Thread, a struct {
	timer   abi.Handle
	due     abi.TimeoutPtr
	period  int32
	routine abi.Ptr
	context abi.Opaque
}) uint32 {
	const userMode = 1
	return t.Succeeded(waits.SetTimer(t, waits.TimerRequest{
		Timer: a.timer, Due: a.due, Routine: a.routine, Mode: userMode, Context: a.context, Period: a.period,
	}))
}

// xapiFormatTimeOut returns the address of an NT timeout, or null for none.
func xapiFormatTimeOut(t *kernel.Thread, a struct {
	timeoutOut   abi.Ptr
	milliseconds uint32
}) abi.Ptr {
	timeout := win32Wait(a.milliseconds, 0).Timeout
	if !timeout.Set {
		return 0
	}
	t.Write64(a.timeoutOut, uint64(timeout.Ticks))
	return a.timeoutOut
}
