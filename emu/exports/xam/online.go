package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// What a title may ask of the online service and the avatar system, which are not there.

const offline = "There is no online service."

func addOnline(table *kernel.Table) {
	const (
		noAvatars                    = "There are no avatars."
		noPictures                   = "There are no gamer pictures."
		resultNotInParty abi.HResult = 0x807D0003
	)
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
		row.Answers("XamShowMarketplaceDownloadItemsUI", offline, abi.ErrorFunctionFailed),
		row.Partial("XamCreateEnumeratorHandle", "The list is always empty.", func(t *kernel.Thread, a struct {
			user                           uint32
			app, openMessage, closeMessage abi.Flags
			privateSize, perCall           uint32
			flags                          abi.Flags
			handleOut                      abi.Ptr
		}) abi.Win32 {
			return createEnumerator(t, enumeration{perCall: a.perCall, privateSize: a.privateSize, handleOut: a.handleOut}, 0, nil)
		}),
		row.Answers("XNetLogonGetMachineID", offline, resultNotOnline),
		row.Answers("XampXAuthStartup", offline, resultNotOnline),
		row.Ignored("XampXAuthShutdown", offline),
		row.Answers("XamBackgroundDownloadSetMode", offline, abi.ErrorSuccess),
		row.Answers("XamQueryLiveHiveW", offline, abi.ResultFail),
		row.Answers("XamGetStagingMode", offline, uint32(0)),

		row.Answers("XamAvatarInitialize", noAvatars, abi.ResultFail),
		row.Ignored("XamAvatarShutdown", noAvatars),
		row.Answers("XamParseGamerTileKey", noPictures, abi.ErrorNotFound),
		row.Answers("XamReadTileToTexture", noPictures, abi.ErrorNotFound),
		row.Answers("XamWriteGamerTile", noPictures, abi.ErrorFunctionFailed),
	)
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
