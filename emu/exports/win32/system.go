package win32

import (
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/exports/objects"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
)

// XAM exports its own copy of some Win32 calls. Titles link theirs in, but
// plug-ins and programs built without Microsoft's kit use these.

func addWin32(table *kernel.Table) {
	printText := row.Proc(func(t *kernel.Thread, a struct{ text abi.StringPtr }) { t.Kernel().Print([]byte(t.ReadString(a.text))) })
	table.Add(
		row.Full("OutputDebugStringA", printText),
		row.Full("RtlOutputDebugString", printText),
		row.Full("OutputDebugStringW", row.Proc(func(t *kernel.Thread, a struct{ text abi.WidePtr }) {
			t.Kernel().Print([]byte(string(utf16.Decode(t.ReadWide(a.text)))))
		})),

		row.Full("GetLastError", GetLastError),
		row.Full("RtlGetLastError", GetLastError),
		row.Full("SetLastError", row.Proc(SetLastError)),
		row.Full("RtlSetLastError", row.Proc(SetLastError)),
		row.Full("RtlSetLastNTError", func(t *kernel.Thread, a struct{ status abi.Flags }) abi.Win32 {
			e := abi.Status(a.status).Win32()
			t.SetLastError(e)
			return e
		}),

		row.Full("GetSystemTimeAsFileTime", row.Proc(func(t *kernel.Thread, a struct{ timeOut abi.Ptr }) { t.Write64(a.timeOut, t.Kernel().SystemTime()) })),
		row.Full("QueryPerformanceCounter", func(t *kernel.Thread, a struct{ countOut abi.Ptr }) uint32 {
			t.Write64(a.countOut, t.Kernel().Now()/ppc.ClocksPerTimeBase)
			return 1
		}),
		row.Full("QueryPerformanceFrequency", func(t *kernel.Thread, a struct{ frequencyOut abi.Ptr }) uint32 {
			t.Write64(a.frequencyOut, kernel.TimeBaseHz)
			return 1
		}),
		row.Full("GetTickCount", func(t *kernel.Thread, _ row.None) uint32 { return uint32(t.Kernel().Now() / kernel.Millisecond) }),

		row.Full("GetModuleHandleA", getModuleHandle),
		row.Full("RtlGetModuleFileName", getModuleFileName),
		row.Full("CloseHandle", CloseHandle),
		row.Full("DuplicateHandle", duplicateHandle),
	)
}

// GetLastError serves the export of that name, and its aliases.
func GetLastError(t *kernel.Thread, _ row.None) uint32 {
	return t.Kernel().Peek32(t.Body() + abi.KThreadLastError)
}

// SetLastError serves the export of that name, and its aliases.
func SetLastError(t *kernel.Thread, a struct{ code uint32 }) { t.SetLastError(abi.Win32(a.code)) }

// CloseHandle serves the export of that name, and its aliases.
func CloseHandle(t *kernel.Thread, a struct{ handle abi.Handle }) uint32 {
	return t.Succeeded(t.CloseHandle(a.handle))
}

func getModuleHandle(t *kernel.Thread, a struct{ name abi.StringPtr }) uint32 {
	const errorModuleNotFound = 126
	m := t.FindModule(a.name)
	if m == nil {
		t.SetLastError(errorModuleNotFound)
		return 0
	}
	return m.Pointer
}

func getModuleFileName(t *kernel.Thread, a struct {
	module   abi.BodyPtr
	pathOut  abi.Ptr
	capacity uint32
}) uint32 {
	m := t.Kernel().ModuleByPointer(a.module)
	if m == nil {
		return t.Succeeded(abi.StatusInvalidHandle)
	}
	path := abi.NarrowChars.Decode([]byte(m.Path))
	t.WriteTerminated(a.pathOut, abi.NarrowChars, a.capacity, path)
	return min(uint32(len(path)), a.capacity)
}

func duplicateHandle(t *kernel.Thread, a struct {
	_         uint32 // the process
	handle    abi.Handle
	_         uint32 // the other process
	handleOut abi.Ptr
	_, _      uint32 // the access, and whether it is inherited
	options   abi.Flags
}) uint32 {
	return t.Succeeded(objects.Duplicate(t, a.handle, a.handleOut, a.options))
}
