package kernel

// XAM's own applications, to which libraries in the title send messages.
const (
	musicApp  = 0xFA
	gameApp   = 0xFB // presence, achievements and sessions
	onlineApp = 0xFC
	systemApp = 0xFE
)

const resultNotOnline hresult = 0x80151802

func init() {
	const few = "Presence, achievements, sessions and music are accepted and forgotten; every other message fails."
	implement(
		partial("XMsgInProcessCall", few, sendMessage),
		partial("XMsgSystemProcessCall", few, sendMessage),
		partial("XMsgStartIORequest", few, xMsgStartIORequest),
		partial("XMsgStartIORequestEx", few, xMsgStartIORequest),
		answers("XMsgCancelIORequest", "Every request is over before it can be cancelled.", errorSuccess),
		full("XMsgCompleteIORequest", xMsgCompleteIORequest),
		full("XamGetOverlappedResult", xamGetOverlappedResult),
	)
}

type messageArgs struct {
	app, message flags
	buffer       ptr
}

func sendMessage(t *Thread, a messageArgs) hresult {
	const (
		setContext, writeAchievements = 0xB0006, 0xB0008
		createSession, endSession     = 0xB0010, 0xB0015
		startOnline, nextContent      = 0x58046, 0x2000E
	)
	switch m := a.message; {
	case a.app == musicApp:
		return t.musicMessage(a)
	case a.app == gameApp && (setContext <= m && m <= writeAchievements || createSession <= m && m <= endSession):
		return resultOK
	case a.app == systemApp && m == nextContent:
		return errorNoMoreFiles.hresult()
	case a.app == onlineApp && m == startOnline:
		return resultOK
	case a.app == onlineApp:
		return resultNotOnline
	}
	return resultFail
}

// musicMessage answers for a player that is idle, and that the title controls.
// A buffer holds the client, and then the addresses for results.
func (t *Thread) musicMessage(a messageArgs) hresult {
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
		return resultFail
	}
	for i, value := range results {
		t.writeOptional(ptr(t.read32(a.buffer+4+ptr(4*i))), value)
	}
	return resultOK
}

func xMsgStartIORequest(t *Thread, a struct {
	app, message       flags
	overlapped, buffer ptr
	size               uint32
}) hresult {
	result := sendMessage(t, messageArgs{a.app, a.message, a.buffer})
	t.setLastError(errorSuccess)
	if a.overlapped == 0 {
		return result
	}
	e := errorSuccess
	if result != resultOK {
		e = errorFunctionFailed
	}
	t.completeOverlapped(a.overlapped, e, result, 0)
	return hresult(errorIOPending)
}

func xMsgCompleteIORequest(t *Thread, a struct {
	overlapped       ptr
	result, extended flags
	length           uint32
}) win32 {
	t.completeOverlapped(a.overlapped, win32(a.result), hresult(a.extended), a.length)
	return errorSuccess
}

func xamGetOverlappedResult(t *Thread, a struct {
	overlapped, lengthOut ptr
	wait                  uint32
}) win32 {
	result := func() win32 { return win32(t.read32(a.overlapped + overlappedResult)) }
	if result() == errorIOPending {
		done, s := lookup[*event](t, handle(t.read32(a.overlapped+overlappedEvent)))
		if a.wait == 0 || s.failed() {
			return errorIOIncomplete
		}
		t.waitFor(done)
	}
	t.writeOptional(a.lengthOut, t.read32(a.overlapped+overlappedLength))
	return result()
}
