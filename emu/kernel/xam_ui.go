package kernel

func init() {
	const (
		focused = "The button that has the focus is chosen at once."
		closes  = "The screen closes at once."
	)
	implement(
		partial("XamShowMessageBoxUI", focused, xamShowMessageBoxUI),
		partial("XamShowMessageBoxUIEx", focused, xamShowMessageBoxUIEx),
		partial("XamShowKeyboardUI", "The default text is accepted at once.", xamShowKeyboardUI),
		partial("XamShowDeviceSelectorUI", "The hard disk is chosen at once.", xamShowDeviceSelectorUI),
		full("XamShowDirtyDiscErrorUI", proc(func(t *Thread, _ none) { t.fault("the title gave up on reading its disc") })),
		answers("XamIsUIActive", "Every screen closes at once.", uint32(0)),
	)
	implementAll(closes, showSignIn, "XamShowSigninUI", "XamShowSigninUIp")
	implementAll(closes, showScreen,
		"XamShowAchievementsUI", "XamShowFriendsUI", "XamShowFriendRequestUI", "XamShowGameInviteUI", "XamShowGamerCardUI",
		"XamShowGamerCardUIForXUID", "XamShowMarketplaceUI", "XamShowMessagesUI", "XamShowPlayerReviewUI", "XamShowPlayersUI",
		"XamShowMessageComposeUI", "XamShowNuiTroubleshooterUI")
}

func showScreen(t *Thread, _ none) win32 { return t.dismiss(0, 0, 0) }

func showSignIn(t *Thread, _ none) win32 {
	t.k.showUI()
	t.k.broadcast(notifySignIn, 1)
	return errorSuccess
}

// dismiss closes a system screen with the word that is its result.
func (t *Thread) dismiss(resultOut ptr, result uint32, overlapped ptr) win32 {
	t.writeOptional(resultOut, result)
	t.k.showUI()
	return t.finish(overlapped, errorSuccess, 0)
}

func xamShowMessageBoxUI(t *Thread, a struct {
	user                  uint32
	title, text           widePtr
	buttonCount           uint32
	_                     ptr // their labels
	focus                 uint32
	flags                 flags
	resultOut, overlapped ptr
}) win32 {
	return t.dismiss(a.resultOut, a.focus, a.overlapped)
}

func xamShowMessageBoxUIEx(t *Thread, a struct {
	user                     uint32
	title, text              widePtr
	buttonCount              uint32
	_                        ptr // their labels
	focus                    uint32
	flags                    flags
	_, resultOut, overlapped ptr
}) win32 {
	return t.dismiss(a.resultOut, a.focus, a.overlapped)
}

func xamShowKeyboardUI(t *Thread, a struct {
	user                        uint32
	flags                       flags
	initial, title, description widePtr
	textOut                     ptr
	capacity                    uint32
	overlapped                  ptr
}) win32 {
	if a.textOut == 0 {
		return errorInvalidParameter
	}
	var text []uint16
	if a.initial != 0 {
		text = t.readWide(a.initial)
	}
	t.writeTerminated(a.textOut, wideChars, a.capacity, text)
	return t.dismiss(0, 0, a.overlapped)
}

func xamShowDeviceSelectorUI(t *Thread, a struct {
	user, contentType     uint32
	flags                 flags
	bytes                 uint64
	deviceOut, overlapped ptr
}) win32 {
	return t.dismiss(a.deviceOut, hardDisk, a.overlapped)
}
