package kernel

import (
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/ppc"
)

// XAM exports its own copy of some Win32 calls. Titles link theirs in, but
// plug-ins and programs built without Microsoft's kit use these.

func init() {
	printText := proc(func(t *Thread, a struct{ text stringPtr }) { t.k.print([]byte(t.readString(a.text))) })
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
		full("RtlSetLastNTError", func(t *Thread, a struct{ status flags }) win32 {
			e := win32(dosError(status(a.status)))
			t.setLastError(e)
			return e
		}),

		full("GetSystemTimeAsFileTime", proc(keQuerySystemTime)),
		full("QueryPerformanceCounter", func(t *Thread, a struct{ countOut ptr }) uint32 {
			t.write64(a.countOut, t.k.clock/ppc.ClocksPerTimeBase)
			return 1
		}),
		full("QueryPerformanceFrequency", func(t *Thread, a struct{ frequencyOut ptr }) uint32 {
			t.write64(a.frequencyOut, timeBaseHz)
			return 1
		}),
		full("GetTickCount", func(t *Thread, _ none) uint32 { return uint32(t.k.clock / millisecond) }),

		full("lstrlenA", narrowChars.length),
		full("lstrlenW", wideChars.length),
		full("GetModuleHandleA", getModuleHandle),
		full("CloseHandle", closeWin32Handle),
	)
}

func getLastError(t *Thread, _ none) uint32 { return t.k.peek32(t.body() + kthreadLastError) }

func setLastError(t *Thread, a struct{ code uint32 }) { t.setLastError(win32(a.code)) }

func closeWin32Handle(t *Thread, a struct{ handle handle }) uint32 {
	return t.succeeded(t.closeHandle(a.handle))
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

// length takes null for an empty string.
func (c charset) length(t *Thread, a struct{ text ptr }) uint32 {
	if a.text == 0 {
		return 0
	}
	return uint32(len(t.readText(a.text, c)))
}
