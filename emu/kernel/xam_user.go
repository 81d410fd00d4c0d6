package kernel

import "cmp"

// The one user, who is signed in locally in the first slot.
const (
	userName = "User"
	userXUID = 0xE000_0000_0000_0001 // offline ids start with E

	signedInLocally = 1
	userNameSize    = 16
)

func init() {
	const (
		noAccount    = "The user has no online account."
		unrestricted = "No content is restricted."
	)
	implement(
		full("XamUserGetSigninState", func(_ *Thread, a struct{ user uint32 }) uint32 { return signedInLocally * truth(a.user == 0) }),
		full("XamUserGetSigninInfo", xamUserGetSigninInfo),
		full("XamUserGetXUID", xamUserGetXUID),
		full("XamUserGetIndexFromXUID", xamUserGetIndexFromXUID),
		full("XamUserGetName", narrowChars.userName),
		full("XamUserGetGamerTag", func(t *Thread, a userNameArgs) hresult { return wideChars.userName(t, a).hresult() }),

		partial("XamUserCheckPrivilege", noAccount, xamUserCheckPrivilege),
		partial("XamUserAreUsersFriends", noAccount, func(t *Thread, a struct {
			user                        uint32
			_, _, resultOut, overlapped ptr
		}) win32 {
			t.writeOptional(a.resultOut, 0)
			return t.finish(a.overlapped, cmp.Or(checkUser(a.user), errorNotLoggedOn), 0)
		}),
		answers("XamUserIsOnlineEnabled", noAccount, uint32(0)),
		answers("XamUserGetUserFlags", noAccount, uint32(0)),
		answers("XamUserGetUserFlagsFromXUID", noAccount, uint32(0)),
		answers("XamUserIsGuest", noAccount, uint32(0)),
		answers("XamUserGetMembershipTier", noAccount, uint32(0)),
		answers("XamUserGetMembershipTierFromXUID", noAccount, uint32(0)),
		answers("XamUserGetOnlineCountryFromXUID", noAccount, uint32(0)),
		answers("XamUserGetOnlineLanguageFromXUID", noAccount, uint32(0)),
		answers("XamUserIsParentalControlled", unrestricted, uint32(0)),

		partial("XamUserContentRestrictionGetFlags", unrestricted, func(t *Thread, a struct {
			user     uint32
			flagsOut ptr
		}) win32 {
			t.write32(a.flagsOut, 0)
			return checkUser(a.user)
		}),
		partial("XamUserContentRestrictionGetRating", unrestricted, func(t *Thread, a struct {
			user, kind            uint32
			ratingOut, unratedOut ptr
		}) win32 {
			const anyRating = 0x3F
			t.write32(a.ratingOut, anyRating)
			t.write32(a.unratedOut, 0)
			return checkUser(a.user)
		}),
		partial("XamUserContentRestrictionCheckAccess", unrestricted, func(t *Thread, a struct {
			user                               uint32
			_, _, _, _, allowedOut, overlapped ptr
		}) win32 {
			t.write32(a.allowedOut, 1)
			return t.finish(a.overlapped, checkUser(a.user), 0)
		}),
	)
}

func checkUser(user uint32) win32 {
	switch {
	case user >= maxUsers:
		return errorInvalidParameter
	case user != 0:
		return errorNoSuchUser
	}
	return errorSuccess
}

type userQueryArgs struct {
	user      uint32
	flags     flags
	resultOut ptr
}

// answerUser writes what is true of the user, or zeros if that is not who is asked about.
func (t *Thread) answerUser(a userQueryArgs, matches bool, value any) hresult {
	if a.resultOut == 0 {
		return errorInvalidParameter.hresult()
	}
	e, data := checkUser(a.user), packed(value)
	if e == errorSuccess && !matches {
		e = errorNoSuchUser
	}
	if e != errorSuccess {
		clear(data)
	}
	t.writeBytes(a.resultOut, data)
	return e.hresult()
}

func xamUserGetSigninInfo(t *Thread, a userQueryArgs) hresult {
	info := struct {
		XUID           uint64
		_, State, _, _ uint32
		Name           [userNameSize]byte
	}{XUID: userXUID, State: signedInLocally}
	copy(info.Name[:], userName)
	return t.answerUser(a, true, info)
}

func xamUserGetXUID(t *Thread, a userQueryArgs) hresult {
	const offlineID = 1
	return t.answerUser(a, a.flags&offlineID != 0, uint64(userXUID))
}

func xamUserGetIndexFromXUID(t *Thread, a struct {
	xuid    uint64
	flags   flags
	userOut ptr
}) hresult {
	return t.answerUser(userQueryArgs{resultOut: a.userOut}, a.xuid == userXUID, uint32(0))
}

type userNameArgs struct {
	user     uint32
	nameOut  ptr
	capacity uint32
}

func (c charset) userName(t *Thread, a userNameArgs) win32 {
	e, name := checkUser(a.user), toWide(userName)
	if e != errorSuccess {
		name = nil
	}
	t.writeTerminated(a.nameOut, c, a.capacity, name)
	return e
}

func xamUserCheckPrivilege(t *Thread, a struct {
	user, privilege uint32
	grantedOut      ptr
}) win32 {
	t.write32(a.grantedOut, 0)
	if a.user == anyUser {
		return errorSuccess
	}
	return checkUser(a.user)
}
