package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addUI(table *kernel.Table) {
	const (
		focused = "The button that has the focus is chosen at once."
		closes  = "The screen closes at once."
	)
	table.Add(
		row.Partial("XamShowMessageBoxUI", focused, xamShowMessageBoxUI),
		row.Partial("XamShowMessageBoxUIEx", focused, xamShowMessageBoxUIEx),
		row.Partial("XamShowKeyboardUI", "The default text is accepted at once.", xamShowKeyboardUI),
		row.Partial("XamShowDeviceSelectorUI", "The hard disk is chosen at once.", xamShowDeviceSelectorUI),
		row.Full("XamShowDirtyDiscErrorUI", row.Proc(func(t *kernel.Thread, _ row.None) { t.Fault("the title gave up on reading its disc") })),
		row.Answers("XamIsUIActive", "Every screen closes at once.", uint32(0)),
	)
	table.Add(row.Alike(closes, showSignIn, "XamShowSigninUI", "XamShowSigninUIp")...)
	table.Add(row.Alike(closes, showScreen,
		"XamShowAchievementsUI", "XamShowFriendsUI", "XamShowFriendRequestUI", "XamShowGameInviteUI", "XamShowGamerCardUI",
		"XamShowGamerCardUIForXUID", "XamShowMarketplaceUI", "XamShowMessagesUI", "XamShowPlayerReviewUI", "XamShowPlayersUI",
		"XamShowMessageComposeUI", "XamShowNuiTroubleshooterUI")...)
}

func showScreen(t *kernel.Thread, _ row.None) abi.Win32 { return dismiss(t, 0, 0, 0) }

func showSignIn(t *kernel.Thread, _ row.None) abi.Win32 {
	showUI(t.Kernel())
	broadcast(t.Kernel(), notifySignIn, 1)
	return abi.ErrorSuccess
}

// dismiss closes a system screen with the word that is its result.
func dismiss(t *kernel.Thread, resultOut abi.Ptr, result uint32, overlapped abi.Ptr) abi.Win32 {
	t.WriteOptional(resultOut, result)
	showUI(t.Kernel())
	return finish(t, overlapped, abi.ErrorSuccess, 0)
}

func xamShowMessageBoxUI(t *kernel.Thread, a struct {
	user                  uint32
	title, text           abi.WidePtr
	buttonCount           uint32
	_                     abi.Ptr // their labels
	focus                 uint32
	flags                 abi.Flags
	resultOut, overlapped abi.Ptr
}) abi.Win32 {
	return dismiss(t, a.resultOut, a.focus, a.overlapped)
}

func xamShowMessageBoxUIEx(t *kernel.Thread, a struct {
	user                     uint32
	title, text              abi.WidePtr
	buttonCount              uint32
	_                        abi.Ptr // their labels
	focus                    uint32
	flags                    abi.Flags
	_, resultOut, overlapped abi.Ptr
}) abi.Win32 {
	return dismiss(t, a.resultOut, a.focus, a.overlapped)
}

func xamShowKeyboardUI(t *kernel.Thread, a struct {
	user                        uint32
	flags                       abi.Flags
	initial, title, description abi.WidePtr
	textOut                     abi.Ptr
	capacity                    uint32
	overlapped                  abi.Ptr
}) abi.Win32 {
	if a.textOut == 0 {
		return abi.ErrorInvalidParameter
	}
	var text []uint16
	if a.initial != 0 {
		text = t.ReadWide(a.initial)
	}
	t.WriteTerminated(a.textOut, abi.WideChars, a.capacity, text)
	return dismiss(t, 0, 0, a.overlapped)
}

func xamShowDeviceSelectorUI(t *kernel.Thread, a struct {
	user, contentType     uint32
	flags                 abi.Flags
	bytes                 uint64
	deviceOut, overlapped abi.Ptr
}) abi.Win32 {
	return dismiss(t, a.deviceOut, hardDisk, a.overlapped)
}
