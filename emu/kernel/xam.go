package kernel

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/vfs"
)

// win32 is a Win32 error code, which most of XAM returns.
type win32 uint32

const (
	errorSuccess            win32 = 0
	errorFileNotFound       win32 = 2
	errorPathNotFound       win32 = 3
	errorAccessDenied       win32 = 5
	errorInvalidHandle      win32 = 6
	errorOutOfMemory        win32 = 14
	errorNoMoreFiles        win32 = 18
	errorSharingViolation   win32 = 32
	errorInvalidParameter   win32 = 87
	errorDiskFull           win32 = 112
	errorInsufficientBuffer win32 = 122
	errorBadArguments       win32 = 160
	errorAlreadyExists      win32 = 183
	errorIOIncomplete       win32 = 996
	errorIOPending          win32 = 997
	errorDeviceNotConnected win32 = 1167
	errorNotFound           win32 = 1168
	errorNotLoggedOn        win32 = 1245
	errorNoSuchUser         win32 = 1317
	errorFunctionFailed     win32 = 1627
	errorEmpty              win32 = 4306
)

// hresult is a COM result.
type hresult uint32

const (
	resultOK   hresult = 0
	resultFail hresult = 0x80004005
)

func (e win32) hresult() hresult {
	const fromWin32 = 0x80070000
	if e == errorSuccess {
		return resultOK
	}
	return fromWin32 | hresult(e)
}

// xamState is what XAM keeps outside objects and guest memory.
type xamState struct {
	listeners []*listener
	greeted   bool // a listener has had the notifications of start-up

	content  *vfs.Node
	packages []*contentPackage
	mounts   []contentMount
	created  int // packages, ever

	settings   map[settingID]profileValue
	launchData []byte
}

func (s *xamState) describe(d map[string]any) {
	state := fmt.Appendf(nil, "%t %d %v %x", s.greeted, s.created, s.settings, s.launchData)
	for _, p := range s.packages {
		state = fmt.Appendf(state, " %x %x", packed(p.contentData), p.thumbnail)
	}
	d["xam"] = state
}

// XOVERLAPPED.
const (
	overlappedResult   = 0x00
	overlappedLength   = 0x04
	overlappedThread   = 0x08
	overlappedEvent    = 0x0C
	overlappedRoutine  = 0x10
	overlappedExtended = 0x18
)

// finish is how a XAM call with an optional XOVERLAPPED returns. Its work is
// done by now, but with one it says that the work is pending.
func (t *Thread) finish(overlapped ptr, e win32, length uint32) win32 {
	if overlapped == 0 {
		return e
	}
	t.completeOverlapped(overlapped, e, e.hresult(), length)
	return errorIOPending
}

func (t *Thread) completeOverlapped(overlapped ptr, e win32, extended hresult, length uint32) {
	t.write32(overlapped+overlappedResult, uint32(e))
	t.write32(overlapped+overlappedLength, length)
	t.write32(overlapped+overlappedThread, t.Handle)
	t.write32(overlapped+overlappedExtended, uint32(extended))
	t.setEventIfAny(handle(t.read32(overlapped + overlappedEvent)))
	if routine := t.read32(overlapped + overlappedRoutine); routine != 0 {
		t.queueUserAPC(apc{run: func(t *Thread) { t.call(routine, uint32(e), length, uint32(overlapped)) }})
	}
}

func (t *Thread) setEventIfAny(h handle) {
	if e, s := lookup[*event](t, h); !s.failed() {
		e.set()
	}
}

func (t *Thread) setLastError(e win32) { t.k.poke32(t.body()+kthreadLastError, uint32(e)) }

// succeeded turns a status into a Win32 BOOL and last error.
func (t *Thread) succeeded(s status) uint32 {
	if s.failed() {
		t.setLastError(win32(dosError(s)))
	}
	return truth(!s.failed())
}
