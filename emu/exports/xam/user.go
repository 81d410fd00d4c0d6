package xam

import (
	"cmp"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The one user, who is signed in locally in the first slot.
const (
	userName = "User"
	userXUID = 0xE000_0000_0000_0001 // offline ids start with E

	noUser = 0xFE // an index that stands for nobody in particular

	signedInLocally = 1
	offlineID       = 1 // the flag that asks for such a XUID
	userNameSize    = 16
)

func addUser(table *kernel.Table) {
	const (
		noAccount    = "The user has no online account."
		unrestricted = "No content is restricted."
	)
	table.Add(
		row.Full("XamUserGetSigninState", func(t *kernel.Thread, a struct{ user uint32 }) uint32 {
			return signedInLocally * abi.Bit(checkUser(t, a.user) == abi.ErrorSuccess)
		}),
		row.Full("XamUserGetSigninInfo", xamUserGetSigninInfo),
		row.Full("XamUserGetXUID", xamUserGetXUID),
		row.Full("XamUserGetIndexFromXUID", xamUserGetIndexFromXUID),
		row.Full("XamUserGetName", func(t *kernel.Thread, a userNameArgs) abi.Win32 { return writeUserName(t, a, abi.NarrowChars) }),
		row.Full("XamUserGetGamerTag", func(t *kernel.Thread, a userNameArgs) abi.HResult {
			if a.nameOut == 0 || a.capacity < userNameSize {
				return invalidArgument
			}
			if e := checkUser(t, a.user); e != abi.ErrorSuccess {
				return e.HResult()
			}
			return writeUserName(t, a, abi.WideChars).HResult()
		}),

		row.Partial("XamUserCheckPrivilege", noAccount, xamUserCheckPrivilege),
		row.Partial("XamUserAreUsersFriends", noAccount, func(t *kernel.Thread, a struct {
			user                        uint32
			_, _, resultOut, overlapped abi.Ptr
		}) abi.Win32 {
			t.WriteOptional(a.resultOut, 0)
			e := finish(t, a.overlapped, cmp.Or(checkUser(t, a.user), abi.ErrorNotLoggedOn), 0)
			if a.overlapped != 0 {
				return abi.ErrorSuccess // it is over, and does not say otherwise
			}
			return e
		}),
		row.Answers("XamUserIsOnlineEnabled", noAccount, uint32(0)),
		row.Answers("XamUserGetUserFlags", noAccount, uint32(0)),
		row.Answers("XamUserGetUserFlagsFromXUID", noAccount, uint32(0)),
		row.Answers("XamUserIsGuest", noAccount, uint32(0)),
		row.Answers("XamUserGetMembershipTier", noAccount, uint32(0)),
		row.Answers("XamUserGetMembershipTierFromXUID", noAccount, uint32(0)),
		row.Partial("XamUserGetOnlineCountryFromXUID", noAccount, unlessSignedIn(unitedStates)),
		row.Partial("XamUserGetOnlineLanguageFromXUID", noAccount, unlessSignedIn(english)),
		row.Answers("XamUserGetCachedUserFlags", noAccount, uint32(0)),
		row.Partial("XamUserGetSubscriptionType", noAccount, func(t *kernel.Thread, a struct {
			user                        uint32
			subscriptionOut, paymentOut abi.Ptr
		}) abi.HResult {
			if a.paymentOut == 0 {
				return invalidArgument
			}
			t.Write32(a.paymentOut, 0)
			return answerUser(t, userQueryArgs{user: a.user, resultOut: a.subscriptionOut}, true, uint32(0))
		}),
		row.Partial("XamUserGetUserTenure", noAccount, func(t *kernel.Thread, a struct{ user uint32 }) abi.HResult {
			if checkUser(t, a.user) != abi.ErrorSuccess {
				return invalidArgument
			}
			return abi.ResultOK
		}),
		row.Answers("XamIsChildAccountSignedIn", unrestricted, uint32(0)),
		row.Partial("XamUserIsUnsafeProgrammingAllowed", unrestricted, func(t *kernel.Thread, a struct {
			user, _    uint32
			allowedOut abi.Ptr
		}) abi.Win32 {
			if a.allowedOut == 0 || a.user >= maxUsers && a.user != anyUser {
				return abi.ErrorInvalidParameter
			}
			t.Write32(a.allowedOut, 1)
			return abi.ErrorSuccess
		}),
		row.Answers("XamUserIsParentalControlled", unrestricted, uint32(0)),

		row.Partial("XamUserContentRestrictionGetFlags", unrestricted, func(t *kernel.Thread, a struct {
			user     uint32
			flagsOut abi.Ptr
		}) abi.Win32 {
			t.Write32(a.flagsOut, 0)
			return checkUser(t, a.user)
		}),
		row.Partial("XamUserContentRestrictionGetRating", unrestricted, func(t *kernel.Thread, a struct {
			user, kind            uint32
			ratingOut, unratedOut abi.Ptr
		}) abi.Win32 {
			const anyRating = 0x3F
			t.Write32(a.ratingOut, anyRating)
			t.Write32(a.unratedOut, 0)
			return checkUser(t, a.user)
		}),
		row.Partial("XamUserContentRestrictionCheckAccess", unrestricted, func(t *kernel.Thread, a struct {
			user                               uint32
			_, _, _, _, allowedOut, overlapped abi.Ptr
		}) abi.Win32 {
			t.Write32(a.allowedOut, 1)
			return finish(t, a.overlapped, checkUser(t, a.user), 0)
		}),
	)
}

func checkUser(t *kernel.Thread, user uint32) abi.Win32 {
	switch {
	case user >= maxUsers:
		return abi.ErrorInvalidParameter
	case user != 0 || console.Of(t.Kernel()).NoUser:
		return abi.ErrorNoSuchUser
	}
	return abi.ErrorSuccess
}

var invalidArgument = abi.ErrorInvalidParameter.HResult()

func isSignedIn(t *kernel.Thread, xuid uint64) bool {
	return xuid == userXUID && checkUser(t, 0) == abi.ErrorSuccess
}

// unlessSignedIn gives the console's own value for a stranger, and none for the user.
func unlessSignedIn(value uint32) func(*kernel.Thread, struct{ xuid uint64 }) uint32 {
	return func(t *kernel.Thread, a struct{ xuid uint64 }) uint32 { return value * abi.Bit(!isSignedIn(t, a.xuid)) }
}

type userQueryArgs struct {
	user      uint32
	flags     abi.Flags
	resultOut abi.Ptr
}

// answerUser writes what is true of the user, or zeros if that is not who is asked about.
func answerUser(t *kernel.Thread, a userQueryArgs, matches bool, value any) abi.HResult {
	if a.resultOut == 0 {
		return invalidArgument
	}
	e, data := checkUser(t, a.user), abi.Pack(value)
	if e == abi.ErrorSuccess && !matches {
		e = abi.ErrorNoSuchUser
	}
	if e != abi.ErrorSuccess {
		clear(data)
	}
	t.WriteBytes(a.resultOut, data)
	return e.HResult()
}

func xamUserGetSigninInfo(t *kernel.Thread, a userQueryArgs) abi.HResult {
	info := struct {
		XUID           uint64
		_, State, _, _ uint32
		Name           [userNameSize]byte
	}{XUID: userXUID, State: signedInLocally}
	copy(info.Name[:], userName)
	if a.flags != 0 && a.flags&offlineID == 0 {
		info.XUID = 0
	}
	a.user = min(a.user, maxUsers-1) // this call knows no bad index, only absent users
	return answerUser(t, a, true, info)
}

func xamUserGetXUID(t *kernel.Thread, a userQueryArgs) abi.HResult {
	return answerUser(t, a, a.flags&offlineID != 0, uint64(userXUID))
}

func xamUserGetIndexFromXUID(t *kernel.Thread, a struct {
	xuid    uint64
	flags   abi.Flags
	userOut abi.Ptr
}) abi.HResult {
	if a.userOut != 0 && !isSignedIn(t, a.xuid) {
		return abi.ErrorNoSuchUser.HResult()
	}
	return answerUser(t, userQueryArgs{resultOut: a.userOut}, true, uint32(0))
}

type userNameArgs struct {
	user     uint32
	nameOut  abi.Ptr
	capacity uint32
}

func writeUserName(t *kernel.Thread, a userNameArgs, c abi.Charset) abi.Win32 {
	e, name := checkUser(t, a.user), abi.Wide(userName)
	if e != abi.ErrorSuccess {
		name = nil
	}
	t.WriteTerminated(a.nameOut, c, a.capacity, name)
	return e
}

func xamUserCheckPrivilege(t *kernel.Thread, a struct {
	user, privilege uint32
	grantedOut      abi.Ptr
}) abi.Win32 {
	t.WriteOptional(a.grantedOut, 0)
	if a.user == anyUser {
		a.user = 0
	}
	return cmp.Or(checkUser(t, a.user), abi.ErrorNotLoggedOn)
}
