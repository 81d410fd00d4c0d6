// Package xbdm has the exports of a development kit's debug monitor, to which no debugger is attached.
package xbdm

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

const (
	consoleName  = "Xbox360Name" // as in Xenia
	devkitDevice = `\Device\Devkit`
)

var invalid = abi.ErrorInvalidParameter.HResult()

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	const (
		noDebugger = "No debugger is attached."
		noProfiler = "No profiler is attached."
		zeros      = "The answer is all zeros."

		moduleLoadSize, xbeSize, signatureSize = 292, 276, 280
	)
	table.Add(row.Alike(noDebugger, func(_ *kernel.Thread, a struct{ name abi.Ptr }) abi.HResult { return needs(a.name) },
		"DmRegisterCommandProcessor", "DmRegisterCommandProcessorEx")...)
	table.Add(row.Alike(noDebugger, row.Always(abi.DebugOK), "DmCloseLoadedModules", "DmNotify", "DmSetDumpMode")...)
	table.Add(row.Alike(noProfiler, row.Always(abi.DebugOK), "DmSetProfilingOptions", "DmStopProfiling", "DmPMCInstallAndStart")...)
	table.Add(row.Alike(noProfiler, row.Always(abi.DebugFailed), "DmRegisterPerformanceCounter", "DmIsFastCAPEnabled")...)
	table.Add(row.Alike(noProfiler, row.Ignore, "__CAP_Start_Profiling", "__CAP_End_Profiling", "__CAP_Enter_Function", "__CAP_Exit_Function")...)
	table.Add(
		row.Partial("DmSendNotificationString", noDebugger, func(_ *kernel.Thread, a struct{ text abi.Ptr }) abi.HResult { return needs(a.text) }),
		row.Partial("DmStartProfiling", noProfiler, func(_ *kernel.Thread, a struct{ path abi.Ptr }) abi.HResult { return needs(a.path) }),
		row.Partial("DmOpenNotificationSession", noDebugger, func(t *kernel.Thread, a struct {
			_          uint32
			sessionOut abi.Ptr
		}) abi.HResult {
			return answer(t, a.sessionOut, uint32(0), abi.DebugOK)
		}),
		row.Full("DmIsDebuggerPresent", row.Always(uint32(0))),
		row.Partial("DmPMCGetCounterName", "Every counter has the same name.", func(t *kernel.Thread, _ row.None) abi.Ptr {
			const name = abi.VariablePages + 0xC000
			return abi.Ptr(t.Kernel().Place(name, []byte("no counter")))
		}),
		row.Partial("DmWalkLoadedModules", "The list is always empty.", clearsSecondArgument(moduleLoadSize, abi.DebugEndOfList)),
		row.Partial("DmGetXbeInfo", zeros, clearsSecondArgument(xbeSize, abi.DebugOK)),
		row.Partial("DmFindPdbSignature", "None is found.", clearsSecondArgument(signatureSize, abi.DebugFailed)),
		row.Partial("DmGetConsoleType", "Always a development kit.", answersZero),
		row.Partial("DmGetConsoleDebugMemoryStatus", "There is no further memory.", answersZero),
		row.Partial("DmGetSystemInfo", "Has only the kernel's versions.", dmGetSystemInfo),
		row.Full("DmGetXboxName", dmGetXboxName),
		row.Partial("DmMapDevkitDrive", "The drive starts empty.", dmMapDevkitDrive),

		row.Full("DmGetMemory", func(t *kernel.Thread, a memoryArgs) abi.HResult { return a.move(t, a.buffer, a.address) }),
		row.Full("DmSetMemory", func(t *kernel.Thread, a memoryArgs) abi.HResult { return a.move(t, a.address, a.buffer) }),

		row.Full("DmCaptureStackBackTrace", dmCaptureStackBackTrace),
		row.Full("DmGetThreadList", dmGetThreadList),
		row.Partial("DmGetThreadInfoEx", "Has no name or creation time.", dmGetThreadInfoEx),
		row.Full("DmSuspendThread", onThread((*kernel.Thread).Suspend)),
		row.Full("DmResumeThread", onThread((*kernel.Thread).Resume)),
	)
}

// needs succeeds if the caller gave the argument.
func needs(argument abi.Ptr) abi.HResult {
	if argument == 0 {
		return invalid
	}
	return abi.DebugOK
}

// answer writes a result, which the caller may not decline.
func answer(t *kernel.Thread, out abi.Ptr, value any, result abi.HResult) abi.HResult {
	if out == 0 {
		return invalid
	}
	t.WriteStruct(out, value)
	return result
}

func answersZero(t *kernel.Thread, a struct{ out abi.Ptr }) abi.HResult {
	return answer(t, a.out, uint32(0), abi.DebugOK)
}

func clearsSecondArgument(size int, result abi.HResult) func(*kernel.Thread, struct{ _, out abi.Ptr }) abi.HResult {
	return func(t *kernel.Thread, a struct{ _, out abi.Ptr }) abi.HResult {
		return answer(t, a.out, make([]byte, size), result)
	}
}

// dmGetSystemInfo fills in the base and the current version, after the structure's size.
func dmGetSystemInfo(t *kernel.Thread, a struct{ information abi.Ptr }) abi.HResult {
	if a.information == 0 {
		return invalid
	}
	return answer(t, a.information+4, [...]uint64{abi.KernelVersion, abi.KernelVersion}, abi.DebugOK)
}

func dmGetXboxName(t *kernel.Thread, a struct {
	nameOut abi.Ptr
	size    abi.SizePtr
}) abi.HResult {
	switch {
	case a.nameOut == 0 || a.size == 0:
		return invalid
	case t.Read32(abi.Ptr(a.size)) <= uint32(len(consoleName)):
		return abi.DebugBufferTooSmall
	}
	return answer(t, a.nameOut, []byte(consoleName+"\x00"), abi.DebugOK)
}

func dmMapDevkitDrive(t *kernel.Thread, _ row.None) abi.HResult {
	files := t.Kernel().Files()
	if _, err := files.Find(devkitDevice); err != nil {
		files.MountBlank(devkitDevice)
	}
	for _, drive := range []string{"devkit:", "e:"} {
		_ = files.Link(drive, devkitDevice) // a drive that exists stays as it is
	}
	return abi.ResultOK
}

type memoryArgs struct {
	address  abi.Ptr
	size     uint32
	buffer   abi.Ptr
	movedOut abi.Ptr
}

func (a memoryArgs) move(t *kernel.Thread, to, from abi.Ptr) abi.HResult {
	if to == 0 || from == 0 || a.size == 0 {
		return invalid
	}
	space := t.Kernel().Space()
	if !space.Allows(uint32(from), int(a.size), mem.Read) || !space.Allows(uint32(to), int(a.size), mem.Write) {
		t.WriteOptional(a.movedOut, 0)
		return abi.DebugFailed
	}
	t.Transform(from, to, a.size, func([]byte) {})
	t.WriteOptional(a.movedOut, a.size)
	return abi.DebugOK
}

// dmCaptureStackBackTrace stores return addresses, and zeros after the last.
func dmCaptureStackBackTrace(t *kernel.Thread, a struct {
	count    uint32
	traceOut abi.Ptr
}) abi.HResult {
	const most = 256
	if a.count > most {
		return invalid
	}
	trace := make([]uint32, a.count)
	for i := range copy(trace, t.Backtrace()) {
		trace[i] += 4
	}
	return answer(t, a.traceOut, trace, abi.DebugOK)
}

func dmGetThreadList(t *kernel.Thread, a struct {
	idsOut abi.Ptr
	count  abi.SizePtr
}) abi.HResult {
	var ids []uint32
	for _, thread := range t.Kernel().Threads() {
		ids = append(ids, thread.ID)
	}
	switch {
	case a.idsOut == 0 || a.count == 0:
		return invalid
	case t.Read32(abi.Ptr(a.count)) < uint32(len(ids)):
		return abi.DebugBufferTooSmall
	}
	t.Write32(abi.Ptr(a.count), uint32(len(ids)))
	return answer(t, a.idsOut, ids, abi.DebugOK)
}

// threadInformation is DM_THREADINFOEX.
type threadInformation struct {
	Size, SuspendCount                uint32
	Priority                          int32
	TLS, Start, StackBase, StackLimit uint32
	_                                 [20]byte // its creation time, its stack's slack and its name
	CPU                               uint8
	_                                 [3]byte
}

func dmGetThreadInfoEx(t *kernel.Thread, a struct {
	id             abi.Opaque
	informationOut abi.Ptr
}) abi.HResult {
	o := t.Kernel().ThreadByID(uint32(a.id))
	if o == nil {
		return answer(t, a.informationOut, threadInformation{}, abi.DebugFailed)
	}
	return answer(t, a.informationOut, threadInformation{
		Size: uint32(binary.Size(threadInformation{})), SuspendCount: uint32(t.Kernel().Peek8(o.Body() + abi.KThreadSuspendCount)),
		Priority: o.Priority, TLS: o.TLS, Start: o.Entry, StackBase: o.StackBase, StackLimit: o.StackLimit, CPU: o.CPU,
	}, abi.DebugOK)
}

func onThread(change func(*kernel.Thread) (uint32, abi.Status)) func(*kernel.Thread, struct{ id abi.Opaque }) abi.HResult {
	return func(t *kernel.Thread, a struct{ id abi.Opaque }) abi.HResult {
		target := t.Kernel().ThreadByID(uint32(a.id))
		if target == nil {
			return abi.DebugFailed
		}
		if _, s := change(target); s.Failed() {
			return abi.DebugFailed
		}
		return abi.DebugOK
	}
}
