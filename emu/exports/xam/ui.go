package xam

import (
	"fmt"
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/input"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addUI(table *kernel.Table) {
	const (
		focused = "It is answered at once: by --input, or else with the button that has the focus."
		closes  = "The screen closes at once."
	)
	table.Add(
		row.Partial("XamShowMessageBoxUI", focused, xamShowMessageBoxUI),
		row.Partial("XamShowMessageBoxUIEx", focused, xamShowMessageBoxUIEx),
		row.Partial("XamShowKeyboardUI", "It is answered at once: by --input, or else with the default text.", xamShowKeyboardUI),
		row.Partial("XamShowDeviceSelectorUI", "The hard disk is chosen at once, unless --input cancels.", xamShowDeviceSelectorUI),
		row.Full("XamShowDirtyDiscErrorUI", row.Proc(func(t *kernel.Thread, _ row.None) { t.Fault("the title gave up on reading its disc") })),
		row.Answers("XamIsUIActive", "Every screen closes at once.", uint32(0)),
	)
	table.Add(
		row.Partial("XamShowSigninUI", closes, func(t *kernel.Thread, a struct{ users uint32 }) abi.Win32 { return showSignIn(t, a.users) }),
		row.Partial("XamShowSigninUIp", closes, func(t *kernel.Thread, a struct{ user, users uint32 }) abi.Win32 { return showSignIn(t, a.users) }),
		row.Partial("XamShowNuiSigninUI", closes, func(t *kernel.Thread, _ row.None) abi.Win32 { return showSignIn(t, 1) }),
		row.Partial("XamShowSigninUIEx", closes, func(t *kernel.Thread, a struct {
			users, _   uint32
			overlapped abi.Ptr
		}) abi.Win32 {
			return finish(t, a.overlapped, showSignIn(t, a.users), 0)
		}),
		row.Partial("XamShowMarketplaceDownloadItemsUI", closes, xamShowMarketplaceDownloadItemsUI),
	)
	table.Add(row.Alike(closes, showToUser(checkUser), "XamShowMarketplaceUI", "XamShowMarketplaceUIEx", "XamShowForcedNameChangeUI")...)
	table.Add(row.Alike(closes, showToUser(failsAs(abi.ErrorNoSuchUser)), "XamShowAchievementsUI")...)
	table.Add(row.Alike(closes, showToUser(failsAs(abi.ErrorAccessDenied)), "XamShowGamerCardUI", "XamShowEditProfileUI")...)
	table.Add(row.Alike(closes, showScreen,
		"XamShowCreateProfileUI", "XamShowCreateProfileUIEx", "XamShowFriendsUI", "XamShowFriendRequestUI", "XamShowGameInviteUI",
		"XamShowGamerCardUIForXUID", "XamShowMessagesUI", "XamShowPlayerReviewUI", "XamShowPlayersUI",
		"XamShowMessageComposeUI", "XamShowNuiTroubleshooterUI", "XamShowNuiHardwareRequiredUI")...)
}

func showScreen(t *kernel.Thread, _ row.None) abi.Win32 { return dismiss(t, 0, 0, 0) }

// A userCheck gives the error for a user who may not see a screen.
type userCheck func(t *kernel.Thread, user uint32) abi.Win32

func failsAs(e abi.Win32) userCheck {
	return func(t *kernel.Thread, user uint32) abi.Win32 {
		if checkUser(t, user) != abi.ErrorSuccess {
			return e
		}
		return abi.ErrorSuccess
	}
}

func showToUser(check userCheck) func(*kernel.Thread, struct{ user uint32 }) abi.Win32 {
	return func(t *kernel.Thread, a struct{ user uint32 }) abi.Win32 {
		if e := check(t, a.user); e != abi.ErrorSuccess {
			return e
		}
		return dismiss(t, 0, 0, 0)
	}
}

func xamShowMarketplaceDownloadItemsUI(t *kernel.Thread, a struct {
	user, kind            uint32
	offers                abi.Ptr
	count                 uint32
	resultOut, overlapped abi.Ptr
}) abi.Win32 {
	const mostOffers = 6
	switch e := checkUser(t, a.user); {
	case e == abi.ErrorInvalidParameter || a.offers == 0 || a.count > mostOffers:
		return abi.ErrorInvalidParameter
	case e != abi.ErrorSuccess:
		return finish(t, a.overlapped, e, 0)
	}
	return dismiss(t, a.resultOut, uint32(abi.ResultOK), a.overlapped)
}

func showSignIn(t *kernel.Thread, users uint32) abi.Win32 {
	if users != 1 && users != 2 && users != 4 {
		return abi.ErrorInvalidParameter
	}
	showUI(t.Kernel())
	broadcast(t.Kernel(), notifySignIn, abi.Bit(isSignedIn(t, userXUID)))
	return abi.ErrorSuccess
}

// dismiss closes a system screen with the word that is its result.
func dismiss(t *kernel.Thread, resultOut abi.Ptr, result uint32, overlapped abi.Ptr) abi.Win32 {
	t.WriteOptional(resultOut, result)
	showUI(t.Kernel())
	return finish(t, overlapped, abi.ErrorSuccess, 0)
}

// answer takes the input script's answer to a dialog, if it has one.
func answer(t *kernel.Thread, accepted ...input.Action) input.Answer {
	return Player(t.Kernel()).Answer(t.Kernel().Counts().Swaps, accepted...)
}

// cancel closes a system screen as the player's B button does.
func cancel(t *kernel.Thread, overlapped abi.Ptr) abi.Win32 {
	showUI(t.Kernel())
	return finish(t, overlapped, abi.ErrorCancelled, 0)
}

func answerBox(t *kernel.Thread, buttons, focus uint32, resultOut, overlapped abi.Ptr) abi.Win32 {
	switch a := answer(t, input.Choose, input.Cancel); {
	case a.Action == input.Cancel:
		return cancel(t, overlapped)
	case a.Action == input.Choose && a.Button >= buttons:
		t.Abort(fmt.Errorf("%s: there is no button %d, since the message box has %d", a.Where, a.Button, buttons))
	case a.Action == input.Choose:
		focus = a.Button
	}
	return dismiss(t, resultOut, focus, overlapped)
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
	return answerBox(t, a.buttonCount, a.focus, a.resultOut, a.overlapped)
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
	return answerBox(t, a.buttonCount, a.focus, a.resultOut, a.overlapped)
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
	switch typed := answer(t, input.Type, input.Cancel); {
	case typed.Action == input.Cancel:
		return cancel(t, a.overlapped)
	case typed.Action == input.Type:
		text = utf16.Encode([]rune(typed.Text))
	case a.initial != 0:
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
	const unknownFlags = 0x83F00008
	switch {
	case a.overlapped == 0:
		return abi.ErrorInvalidParameter
	case a.user >= maxUsers && a.user != anyUser || a.flags&unknownFlags != 0 || a.deviceOut == 0:
		t.Write32(a.overlapped+abi.OverlappedExtended, uint32(abi.ErrorInvalidParameter))
		return abi.ErrorInvalidParameter
	case answer(t, input.Cancel).Action == input.Cancel:
		return cancel(t, a.overlapped)
	}
	return dismiss(t, a.deviceOut, hardDisk, a.overlapped)
}
