package kernel

// What a title may ask of the online service and the avatar system, which are not there.

const offline = "There is no online service."

func init() {
	const (
		noAvatars                = "There are no avatars."
		noPictures               = "There are no gamer pictures."
		resultNotInParty hresult = 0x807D0003
	)
	implement(
		partial("XamSessionCreateHandle", "Sessions are local, and keep no state.", xamSessionCreateHandle),
		full("XamSessionRefObjByHandle", referenceAs[*session]),
		partial("XamUserCreateStatsEnumerator", offline, func(t *Thread, a struct {
			title              flags
			_, _, _, _, _      opaque // which rows of which leaderboards
			sizeOut, handleOut ptr
		}) win32 {
			const emptyResults = 8
			return t.createEnumerator(enumeration{perCall: 1, sizeOut: a.sizeOut, handleOut: a.handleOut}, emptyResults, nil)
		}),
		answers("XamPartyGetUserList", offline, resultNotInParty),
		answers("XamPartyGetBandwidth", offline, errorFunctionFailed),
		answers("XamPartySendGameInvites", offline, errorFunctionFailed),
		answers("XamPartySetCustomData", offline, errorFunctionFailed),
		answers("XamShowPartyUI", offline, errorFunctionFailed),
		answers("XamShowCommunitySessionsUI", offline, errorFunctionFailed),
		answers("XamShowMarketplaceDownloadItemsUI", offline, errorFunctionFailed),
		partial("XamCreateEnumeratorHandle", "The list is always empty.", func(t *Thread, a struct {
			user                           uint32
			app, openMessage, closeMessage flags
			privateSize, perCall           uint32
			flags                          flags
			handleOut                      ptr
		}) win32 {
			return t.createEnumerator(enumeration{perCall: a.perCall, privateSize: a.privateSize, handleOut: a.handleOut}, 0, nil)
		}),
		answers("XNetLogonGetMachineID", offline, resultNotOnline),
		answers("XampXAuthStartup", offline, resultNotOnline),
		ignored("XampXAuthShutdown", offline),
		answers("XamBackgroundDownloadSetMode", offline, errorSuccess),
		answers("XamQueryLiveHiveW", offline, resultFail),
		answers("XamGetStagingMode", offline, uint32(0)),

		answers("XamAvatarInitialize", noAvatars, resultFail),
		ignored("XamAvatarShutdown", noAvatars),
		answers("XamParseGamerTileKey", noPictures, errorNotFound),
		answers("XamReadTileToTexture", noPictures, errorNotFound),
		answers("XamWriteGamerTile", noPictures, errorFunctionFailed),
	)
}

// session only gives a title a handle to close. Logs have no type for one, and call it an event.
type session struct{ Header }

func (*session) Details() map[string]any { return map[string]any{"session": true} }

func xamSessionCreateHandle(t *Thread, a struct{ handleOut ptr }) win32 {
	h, s := t.k.create(&session{}, EventType, "", dispatcherSize)
	t.write32(a.handleOut, uint32(h))
	return win32(dosError(s))
}

// referenceAs gives the address of an object, which the title releases with ObDereferenceObject.
func referenceAs[T Object](t *Thread, a struct {
	handle    handle
	objectOut ptr
}) win32 {
	o, s := lookup[T](t, a.handle)
	if s.failed() {
		return errorInvalidHandle
	}
	o.Head().reference()
	t.write32(a.objectOut, o.Head().Pointer)
	return errorSuccess
}
