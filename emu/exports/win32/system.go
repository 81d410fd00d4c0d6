package win32

import (
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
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

		row.Full("lstrlenA", stringLength(abi.NarrowChars)),
		row.Full("lstrlenW", stringLength(abi.WideChars)),
		row.Full("GetModuleHandleA", getModuleHandle),
		row.Full("CloseHandle", CloseHandle),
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

// stringLength takes null for an empty string.
func stringLength(c abi.Charset) func(*kernel.Thread, struct{ text abi.Ptr }) uint32 {
	return func(t *kernel.Thread, a struct{ text abi.Ptr }) uint32 {
		if a.text == 0 {
			return 0
		}
		return uint32(len(t.ReadText(a.text, c)))
	}
}
