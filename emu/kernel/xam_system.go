package kernel

import "time"

const maxLaunchData = 1020

func init() {
	const (
		american        = "Always English, in the United States."
		english         = 1
		localeUS        = 36
		northAmerica    = 0xFF
		neverIdle       = "The console never dims or switches off."
		endsTheRun      = "Ends the run: no other title starts."
		trayIsClosed    = 2
		notTheDashboard = "No title is the dashboard."
		noCustomMenus   = "There is no guide to add actions to."
	)
	titleID := func(t *Thread, _ none) uint32 { return t.k.title.Image.TitleID }
	launch := proc(func(t *Thread, _ struct{ path stringPtr }) { t.endTitle(0) })
	implement(
		answers("XGetLanguage", american, uint32(english)),
		answers("XamGetLanguage", american, uint32(english)),
		answers("XamGetLocale", american, uint32(localeUS)),
		answers("XamGetLocaleEx", american, uint32(localeUS)),
		answers("XGetGameRegion", "Always North America.", uint32(northAmerica)),
		partial("XamFormatDateString", american, formatTime("01/02/2006")),
		partial("XamFormatTimeString", american, formatTime("15:04")),

		answers("XamGetSystemVersion", "Zero, as in Xenia, so that titles ask for no newer exports.", uint32(0)),
		answers("XamFeatureEnabled", "No optional feature is.", uint32(0)),
		answers("XamIsCurrentTitleDash", notTheDashboard, uint32(0)),
		answers("XamGetDashContext", notTheDashboard, uint32(0)),
		full("XamGetCurrentTitleId", titleID),
		full("XNetLogonGetTitleID", titleID),
		full("XamGetExecutionId", xamGetExecutionID),
		ignored("XamResetInactivity", neverIdle),
		answers("XamEnableInactivityProcessing", neverIdle, errorSuccess),
		ignored("XCustomSetAction", noCustomMenus),
		ignored("XCustomRegisterDynamicActions", noCustomMenus),
		ignored("XCustomUnregisterDynamicActions", noCustomMenus),

		full("XamLoaderTerminateTitle", proc(func(t *Thread, _ none) { t.endTitle(0) })),
		partial("XamLoaderLaunchTitle", endsTheRun, launch),
		partial("XamLoaderLaunchTitleEx", endsTheRun, launch),
		full("XamLoaderSetLaunchData", xamLoaderSetLaunchData),
		full("XamLoaderGetLaunchDataSize", xamLoaderGetLaunchDataSize),
		full("XamLoaderGetLaunchData", xamLoaderGetLaunchData),
		answers("XamLoaderGetDvdTrayState", "The tray is always closed.", uint32(trayIsClosed)),

		partial("XamSwapDisc", "There is one disc, which stands for whichever is asked for.", func(t *Thread, a struct {
			disc uint32
			done objectPtr
		}) win32 {
			objectAt[*event](t, a.done).set()
			return errorSuccess
		}),
		partial("XamAlloc", "There is one heap, and its memory is always zeroed.", xamAlloc),
		full("XamFree", xamFree),
	)
}

type formatTimeArgs struct {
	_         uint32 // the user
	time      ntTime
	stringOut ptr
	capacity  uint32
}

// ntTime counts 100 ns from 1601. A clock chose it, so it is not logged.
type ntTime uint64

func formatTime(layout string) func(*Thread, formatTimeArgs) void {
	return proc(func(t *Thread, a formatTimeArgs) {
		text := time.Unix(int64(a.time/ticksPerSecond)-unixEpoch, 0).UTC().Format(layout)
		t.writeTerminated(a.stringOut, wideChars, a.capacity, toWide(text))
	})
}

func xamGetExecutionID(t *Thread, a struct{ identityOut ptr }) status {
	const executionInfo = 0x00040006
	field := rtlImageXexHeaderField(t, headerFieldArgs{t.k.title.header, executionInfo})
	if field == 0 {
		return statusNotFound
	}
	t.write32(a.identityOut, uint32(field))
	return statusSuccess
}

type launchDataArgs struct {
	data ptr
	size uint32
}

func xamLoaderSetLaunchData(t *Thread, a launchDataArgs) win32 {
	if a.size > maxLaunchData {
		return errorInvalidParameter
	}
	t.k.io.xam.launchData = t.readBytes(a.data, a.size)
	return errorSuccess
}

func xamLoaderGetLaunchDataSize(t *Thread, a struct{ sizeOut ptr }) win32 {
	if a.sizeOut == 0 {
		return errorInvalidParameter
	}
	t.write32(a.sizeOut, uint32(len(t.k.io.xam.launchData)))
	return xamLoaderGetLaunchData(t, launchDataArgs{})
}

func xamLoaderGetLaunchData(t *Thread, a launchDataArgs) win32 {
	data := t.k.io.xam.launchData
	if len(data) == 0 {
		return errorNotFound
	}
	t.writeBytes(a.data, data[:min(uint32(len(data)), a.size)])
	return errorSuccess
}

func xamAlloc(t *Thread, a struct {
	flags    flags
	size     uint32
	blockOut ptr
}) hresult {
	block := t.k.allocate(a.size)
	if t.write32(a.blockOut, uint32(block)); block == 0 {
		return errorOutOfMemory.hresult()
	}
	return resultOK
}

func xamFree(t *Thread, a struct{ block ptr }) hresult {
	if a.block != 0 && !t.k.deallocate(a.block) {
		return errorInvalidParameter.hresult()
	}
	return resultOK
}
