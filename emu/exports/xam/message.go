package xam

import (
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

// XAM's own applications, to which libraries in the title send messages.
const (
	messengerApp = 0xF7
	musicApp     = 0xFA
	gameApp      = 0xFB // presence, achievements and sessions
	onlineApp    = 0xFC
	systemApp    = 0xFE
)

// nextContent asks systemApp for an enumerator's next item.
const nextContent = 0x2000E

const (
	resultNotOnline    abi.HResult = 0x80151802
	resultDisconnected abi.HResult = 0x001510F1
)

func addMessage(table *kernel.Table) {
	const few = "Properties, achievements and local sessions are accepted and forgotten, and no music is played. Most other messages fail."
	table.Add(
		row.Partial("XMsgInProcessCall", few, sendMessage),
		row.Partial("XMsgSystemProcessCall", few, sendMessage),
		row.Partial("XMsgStartIORequest", few, xMsgStartIORequest),
		row.Partial("XMsgStartIORequestEx", few, xMsgStartIORequest),
		row.Answers("XMsgCancelIORequest", "Every request is over before it can be cancelled.", abi.ErrorSuccess),
		row.Full("XMsgCompleteIORequest", xMsgCompleteIORequest),
		row.Full("XamGetOverlappedResult", xamGetOverlappedResult),
		row.Full("XGetOverlappedResult", xamGetOverlappedResult),
		row.Full("XGetOverlappedExtendedError", func(t *kernel.Thread, a struct{ overlapped abi.Ptr }) abi.HResult {
			if abi.Win32(t.Read32(a.overlapped+abi.OverlappedResult)) == abi.ErrorIOPending {
				return abi.HResult(abi.ErrorIOIncomplete)
			}
			return abi.HResult(t.Read32(a.overlapped + abi.OverlappedExtended))
		}),
	)
}

type messageArgs struct {
	app, message abi.Flags
	buffer       abi.Ptr
}

var noSuchApp = abi.ErrorNotFound.HResult()

func sendMessage(t *kernel.Thread, a messageArgs) abi.HResult {
	switch a.app {
	case musicApp:
		return xamOf(t.Kernel()).music.message(t, a)
	case gameApp:
		return gameMessage(t, a)
	case onlineApp:
		return onlineMessage(t, a)
	case systemApp:
		return systemMessage(t, a)
	case messengerApp:
		return abi.ResultFail
	}
	return noSuchApp
}

// word reads one of a message's words, by index.
func (a messageArgs) word(t *kernel.Thread, i int) uint32 { return t.Read32(a.buffer + abi.Ptr(4*i)) }

// answer stores results, at the addresses that a message has from its word i on.
func (a messageArgs) answer(t *kernel.Thread, i int, results ...uint32) abi.HResult {
	for n, value := range results {
		t.WriteOptional(abi.Ptr(a.word(t, i+n)), value)
	}
	return abi.ResultOK
}

func gameMessage(t *kernel.Thread, a messageArgs) abi.HResult {
	const (
		setContext, writeAchievements           = 0xB0006, 0xB0008
		createSession, endSession               = 0xB0010, 0xB0015
		readStatistics, getContext, awardAssets = 0xB0021, 0xB0041, 0xB0071

		onlineFeatures     = 0x1E // presence, statistics, matchmaking and arbitration
		sessionNotLoggedOn = 0x80155209
		maxContexts        = 1 << 10
	)
	contexts := xamOf(t.Kernel()).contexts
	switch m := a.message; {
	case m == setContext && a.buffer != 0 && len(contexts) < maxContexts:
		contexts[a.word(t, 4)] = a.word(t, 5)
	case m == getContext: // or a property, if it has no context
		context := abi.Ptr(a.word(t, 5))
		if context == 0 {
			return invalidArgument
		}
		value, ok := contexts[t.Read32(context)]
		if !ok {
			return invalidArgument
		}
		t.Write32(context+4, value)
	case m == createSession && a.buffer != 0 && a.word(t, 1)&onlineFeatures != 0:
		return sessionNotLoggedOn
	case m == readStatistics:
		return resultNotOnline
	case setContext <= m && m <= writeAchievements, createSession <= m && m <= endSession, m == awardAssets:
	default:
		return abi.ResultFail
	}
	return abi.ResultOK
}

func onlineMessage(t *kernel.Thread, a messageArgs) abi.HResult {
	const (
		getLogonState, getLogonID, getNATType, getService = 0x58003, 0x58004, 0x58006, 0x58007
		startPresence, startOnline                        = 0x58037, 0x58046
	)
	switch a.message {
	case getLogonState:
		return resultDisconnected
	case getLogonID:
		t.WriteOptional(a.buffer, 1)
		return abi.ResultOK
	case startPresence, startOnline:
		return abi.ResultOK
	case getNATType, getService:
		return resultNotOnline
	}
	return abi.ResultFail
}

func systemMessage(t *kernel.Thread, a messageArgs) abi.HResult {
	const (
		getDeviceType, enableGuide, getDeployment, startSensor = 0x20021, 0x21012, 0x22005, 0x2B003

		fixedDisk, opticalDisc = 1, 4
	)
	onDisc := strings.HasPrefix(t.Kernel().Title().Path, vfs.DiscDevice)
	switch a.message {
	case nextContent:
		return enumerateContent(t, a.buffer)
	case getDeviceType: // after a drive's name and a flag
		if onDisc {
			return a.answer(t, 17, opticalDisc)
		}
		return a.answer(t, 17, fixedDisk)
	case getDeployment:
		return a.answer(t, 0, abi.Bit(!onDisc))
	case enableGuide, startSensor:
		return abi.ResultOK
	}
	return abi.ResultFail
}

func xMsgStartIORequest(t *kernel.Thread, a struct {
	app, message       abi.Flags
	overlapped, buffer abi.Ptr
	size               uint32
}) abi.HResult {
	result := sendMessage(t, messageArgs{a.app, a.message, a.buffer})
	t.SetLastError(abi.ErrorSuccess)
	switch {
	case a.overlapped == 0 && result == noSuchApp:
		t.SetLastError(abi.ErrorNotFound)
		return invalidArgument
	case a.overlapped == 0:
		return result
	}
	finishWith(t, a.overlapped, result, 0)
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
