package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// XAM's own applications, to which libraries in the title send messages.
const (
	musicApp  = 0xFA
	gameApp   = 0xFB // presence, achievements and sessions
	onlineApp = 0xFC
	systemApp = 0xFE
)

const resultNotOnline abi.HResult = 0x80151802

func addMessage(table *kernel.Table) {
	const few = "Presence, achievements, sessions and music are accepted and forgotten; every other message fails."
	table.Add(
		row.Partial("XMsgInProcessCall", few, sendMessage),
		row.Partial("XMsgSystemProcessCall", few, sendMessage),
		row.Partial("XMsgStartIORequest", few, xMsgStartIORequest),
		row.Partial("XMsgStartIORequestEx", few, xMsgStartIORequest),
		row.Answers("XMsgCancelIORequest", "Every request is over before it can be cancelled.", abi.ErrorSuccess),
		row.Full("XMsgCompleteIORequest", xMsgCompleteIORequest),
		row.Full("XamGetOverlappedResult", xamGetOverlappedResult),
	)
}

type messageArgs struct {
	app, message abi.Flags
	buffer       abi.Ptr
}

func sendMessage(t *kernel.Thread, a messageArgs) abi.HResult {
	const (
		setContext, writeAchievements = 0xB0006, 0xB0008
		createSession, endSession     = 0xB0010, 0xB0015
		startOnline, nextContent      = 0x58046, 0x2000E
	)
	switch m := a.message; {
	case a.app == musicApp:
		return musicMessage(t, a)
	case a.app == gameApp && (setContext <= m && m <= writeAchievements || createSession <= m && m <= endSession):
		return abi.ResultOK
	case a.app == systemApp && m == nextContent:
		return abi.ErrorNoMoreFiles.HResult()
	case a.app == onlineApp && m == startOnline:
		return abi.ResultOK
	case a.app == onlineApp:
		return resultNotOnline
	}
	return abi.ResultFail
}

// musicMessage answers for a player that is idle, and that the title controls.
// A buffer holds the client, and then the addresses for results.
func musicMessage(t *kernel.Thread, a messageArgs) abi.HResult {
	const (
		play, setBehaviour, getStatus = 0x70002, 0x70008, 0x70009
		getVolume, setVolume          = 0x7000B, 0x7000C
		setController, getController  = 0x7001A, 0x7001B
		getBehaviour                  = 0x70029

		fullVolume = 0x3F800000
	)
	var results []uint32
	switch m := a.message; {
	case m == getStatus:
		results = []uint32{0}
	case m == getVolume:
		results = []uint32{fullVolume}
	case m == getController:
		results = []uint32{0, 0}
	case m == getBehaviour:
		results = []uint32{0, 0, 0}
	case play <= m && m <= setBehaviour, m == setVolume, m == setController:
	default:
		return abi.ResultFail
	}
	for i, value := range results {
		t.WriteOptional(abi.Ptr(t.Read32(a.buffer+4+abi.Ptr(4*i))), value)
	}
	return abi.ResultOK
}

func xMsgStartIORequest(t *kernel.Thread, a struct {
	app, message       abi.Flags
	overlapped, buffer abi.Ptr
	size               uint32
}) abi.HResult {
	result := sendMessage(t, messageArgs{a.app, a.message, a.buffer})
	t.SetLastError(abi.ErrorSuccess)
	if a.overlapped == 0 {
		return result
	}
	e := abi.ErrorSuccess
	if result != abi.ResultOK {
		e = abi.ErrorFunctionFailed
	}
	completeOverlapped(t, a.overlapped, e, result, 0)
	return abi.HResult(abi.ErrorIOPending)
}

func xMsgCompleteIORequest(t *kernel.Thread, a struct {
	overlapped       abi.Ptr
	result, extended abi.Flags
	length           uint32
}) abi.Win32 {
	completeOverlapped(t, a.overlapped, abi.Win32(a.result), abi.HResult(a.extended), a.length)
	return abi.ErrorSuccess
}

func xamGetOverlappedResult(t *kernel.Thread, a struct {
	overlapped, lengthOut abi.Ptr
	wait                  uint32
}) abi.Win32 {
	result := func() abi.Win32 { return abi.Win32(t.Read32(a.overlapped + abi.OverlappedResult)) }
	if result() == abi.ErrorIOPending {
		done, s := kernel.ObjectByHandle[*kernel.Event](t, abi.Handle(t.Read32(a.overlapped+abi.OverlappedEvent)))
		if a.wait == 0 || s.Failed() {
			return abi.ErrorIOIncomplete
		}
		t.WaitFor(done)
	}
	t.WriteOptional(a.lengthOut, t.Read32(a.overlapped+abi.OverlappedLength))
	return result()
}
