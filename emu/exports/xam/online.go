package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// What a title may ask of the online service, which is not there.

const offline = "There is no online service."

func addOnline(table *kernel.Table) {
	const resultNotInParty abi.HResult = 0x807D0003
	table.Add(
		row.Partial("XamSessionCreateHandle", "Sessions are local, and keep no state.", xamSessionCreateHandle),
		row.Full("XamSessionRefObjByHandle", referenceAs[*session]),
		row.Partial("XamUserCreateStatsEnumerator", offline, func(t *kernel.Thread, a struct {
			title              abi.Flags
			_, _, _, _, _      abi.Opaque // which rows of which leaderboards
			sizeOut, handleOut abi.Ptr
		}) abi.Win32 {
			const emptyResults = 8
			return createEnumerator(t, enumeration{perCall: 1, sizeOut: a.sizeOut, handleOut: a.handleOut}, emptyResults, nil)
		}),
		row.Answers("XamPartyGetUserList", offline, resultNotInParty),
		row.Answers("XamPartyGetBandwidth", offline, abi.ErrorFunctionFailed),
		row.Answers("XamPartySendGameInvites", offline, abi.ErrorFunctionFailed),
		row.Answers("XamPartySetCustomData", offline, abi.ErrorFunctionFailed),
		row.Answers("XamShowPartyUI", offline, abi.ErrorFunctionFailed),
		row.Answers("XamShowCommunitySessionsUI", offline, abi.ErrorFunctionFailed),
		row.Partial("XamCreateEnumeratorHandle", "The list is always empty.", func(t *kernel.Thread, a struct {
			user                           uint32
			app, openMessage, closeMessage abi.Flags
			privateSize, perCall           uint32
			flags                          abi.Flags
			handleOut                      abi.Ptr
		}) abi.Win32 {
			p := protocol{uint32(a.app), uint32(a.openMessage), uint32(a.closeMessage), a.user, a.perCall, uint32(a.flags)}
			return createEnumerator(t, enumeration{perCall: a.perCall, privateSize: a.privateSize, handleOut: a.handleOut, protocol: p}, 0, nil)
		}),
		row.Answers("XNetLogonGetMachineID", offline, resultNotOnline),
		row.Answers("XampXAuthStartup", offline, resultNotOnline),
		row.Ignored("XampXAuthShutdown", offline),
		row.Answers("XamBackgroundDownloadSetMode", offline, abi.ErrorSuccess),
		row.Answers("XamQueryLiveHiveW", offline, abi.ResultFail),
		row.Partial("XamGetOnlineSchema", "The schema is empty.", xamGetOnlineSchema),
		row.Answers("XampXAuthGetTitleBuffer", offline, abi.Ptr(0)),
		row.Ignored("XampWebInstrumentationSetProfileCounts", offline),
		row.Answers("XamGetStagingMode", offline, uint32(0)),
	)
}

// xamGetOnlineSchema returns the address of a schema's address and size.
func xamGetOnlineSchema(t *kernel.Thread, _ row.None) abi.Ptr {
	const at, size = abi.VariablePages + 0xD000, 0x2C
	return abi.Ptr(t.Kernel().Place(at, [...]uint32{at + 8, size, 0, 0, 0, size, size, size, 4, size, 0, size << 16, 0x18}))
}

// session only gives a title a handle to close. Logs have no type for one, and call it an event.
type session struct{ kernel.Header }

func (*session) Details() map[string]any { return map[string]any{"session": true} }

func xamSessionCreateHandle(t *kernel.Thread, a struct{ handleOut abi.Ptr }) abi.Win32 {
	h, s := t.Kernel().CreateObject(&session{}, kernel.EventType, "", abi.DispatcherSize)
	t.Write32(a.handleOut, uint32(h))
	return s.Win32()
}

// referenceAs gives the address of an object, which the title releases with ObDereferenceObject.
func referenceAs[T kernel.Object](t *kernel.Thread, a struct {
	handle    abi.Handle
	objectOut abi.Ptr
}) abi.Win32 {
	o, s := kernel.ObjectByHandle[T](t, a.handle)
	if s.Failed() {
		return abi.ErrorInvalidHandle
	}
	kernel.Reference(o)
	t.Write32(a.objectOut, o.Head().Pointer)
	return abi.ErrorSuccess
}
