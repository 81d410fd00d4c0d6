package xam

import (
	"cmp"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The one user, who is signed in locally in the first slot.
const (
	userName = "User"
	userXUID = 0xE000_0000_0000_0001 // offline ids start with E

	signedInLocally = 1
	userNameSize    = 16
)

func addUser(table *kernel.Table) {
	const (
		noAccount    = "The user has no online account."
		unrestricted = "No content is restricted."
	)
	table.Add(
		row.Full("XamUserGetSigninState", func(_ *kernel.Thread, a struct{ user uint32 }) uint32 { return signedInLocally * abi.Bit(a.user == 0) }),
		row.Full("XamUserGetSigninInfo", xamUserGetSigninInfo),
		row.Full("XamUserGetXUID", xamUserGetXUID),
		row.Full("XamUserGetIndexFromXUID", xamUserGetIndexFromXUID),
		row.Full("XamUserGetName", func(t *kernel.Thread, a userNameArgs) abi.Win32 { return writeUserName(t, a, abi.NarrowChars) }),
		row.Full("XamUserGetGamerTag", func(t *kernel.Thread, a userNameArgs) abi.HResult {
			return writeUserName(t, a, abi.WideChars).HResult()
		}),

		row.Partial("XamUserCheckPrivilege", noAccount, xamUserCheckPrivilege),
		row.Partial("XamUserAreUsersFriends", noAccount, func(t *kernel.Thread, a struct {
			user                        uint32
			_, _, resultOut, overlapped abi.Ptr
		}) abi.Win32 {
			t.WriteOptional(a.resultOut, 0)
			return finish(t, a.overlapped, cmp.Or(checkUser(a.user), abi.ErrorNotLoggedOn), 0)
		}),
		row.Answers("XamUserIsOnlineEnabled", noAccount, uint32(0)),
		row.Answers("XamUserGetUserFlags", noAccount, uint32(0)),
		row.Answers("XamUserGetUserFlagsFromXUID", noAccount, uint32(0)),
		row.Answers("XamUserIsGuest", noAccount, uint32(0)),
		row.Answers("XamUserGetMembershipTier", noAccount, uint32(0)),
		row.Answers("XamUserGetMembershipTierFromXUID", noAccount, uint32(0)),
		row.Answers("XamUserGetOnlineCountryFromXUID", noAccount, uint32(0)),
		row.Answers("XamUserGetOnlineLanguageFromXUID", noAccount, uint32(0)),
		row.Answers("XamUserIsParentalControlled", unrestricted, uint32(0)),

		row.Partial("XamUserContentRestrictionGetFlags", unrestricted, func(t *kernel.Thread, a struct {
			user     uint32
			flagsOut abi.Ptr
		}) abi.Win32 {
			t.Write32(a.flagsOut, 0)
			return checkUser(a.user)
		}),
		row.Partial("XamUserContentRestrictionGetRating", unrestricted, func(t *kernel.Thread, a struct {
			user, kind            uint32
			ratingOut, unratedOut abi.Ptr
		}) abi.Win32 {
			const anyRating = 0x3F
			t.Write32(a.ratingOut, anyRating)
			t.Write32(a.unratedOut, 0)
			return checkUser(a.user)
		}),
		row.Partial("XamUserContentRestrictionCheckAccess", unrestricted, func(t *kernel.Thread, a struct {
			user                               uint32
			_, _, _, _, allowedOut, overlapped abi.Ptr
		}) abi.Win32 {
			t.Write32(a.allowedOut, 1)
			return finish(t, a.overlapped, checkUser(a.user), 0)
		}),
	)
}

func checkUser(user uint32) abi.Win32 {
	switch {
	case user >= maxUsers:
		return abi.ErrorInvalidParameter
	case user != 0:
		return abi.ErrorNoSuchUser
	}
	return abi.ErrorSuccess
}

type userQueryArgs struct {
	user      uint32
	flags     abi.Flags
	resultOut abi.Ptr
}

// answerUser writes what is true of the user, or zeros if that is not who is asked about.
func answerUser(t *kernel.Thread, a userQueryArgs, matches bool, value any) abi.HResult {
	if a.resultOut == 0 {
		return abi.ErrorInvalidParameter.HResult()
	}
	e, data := checkUser(a.user), abi.Pack(value)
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
	return answerUser(t, a, true, info)
}

func xamUserGetXUID(t *kernel.Thread, a userQueryArgs) abi.HResult {
	const offlineID = 1
	return answerUser(t, a, a.flags&offlineID != 0, uint64(userXUID))
}

func xamUserGetIndexFromXUID(t *kernel.Thread, a struct {
	xuid    uint64
	flags   abi.Flags
	userOut abi.Ptr
}) abi.HResult {
	return answerUser(t, userQueryArgs{resultOut: a.userOut}, a.xuid == userXUID, uint32(0))
}

type userNameArgs struct {
	user     uint32
	nameOut  abi.Ptr
	capacity uint32
}

func writeUserName(t *kernel.Thread, a userNameArgs, c abi.Charset) abi.Win32 {
	e, name := checkUser(a.user), abi.Wide(userName)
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
	t.Write32(a.grantedOut, 0)
	if a.user == anyUser {
		return abi.ErrorSuccess
	}
	return checkUser(a.user)
}
