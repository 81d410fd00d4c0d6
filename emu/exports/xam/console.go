package xam

import (
	"fmt"
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/exports/modules"
	"github.com/xeparity/xeparity/emu/kernel"
)

const maxLaunchData = 1020

func addConsole(table *kernel.Table) {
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
	titleID := func(t *kernel.Thread, _ row.None) uint32 { return t.Kernel().Title().Image.TitleID }
	launch := row.Proc(func(t *kernel.Thread, _ struct{ path abi.StringPtr }) { t.EndTitle(0) })
	table.Add(
		row.Answers("XGetLanguage", american, uint32(english)),
		row.Answers("XamGetLanguage", american, uint32(english)),
		row.Answers("XamGetLocale", american, uint32(localeUS)),
		row.Answers("XamGetLocaleEx", american, uint32(localeUS)),
		row.Answers("XGetGameRegion", "Always North America.", uint32(northAmerica)),
		row.Partial("XamFormatDateString", american, formatTime("01/02/2006")),
		row.Partial("XamFormatTimeString", american, formatTime("15:04")),

		row.Answers("XamGetSystemVersion", "Zero, as in Xenia, so that titles ask for no newer exports.", uint32(0)),
		row.Answers("XamFeatureEnabled", "No optional feature is.", uint32(0)),
		row.Answers("XamIsCurrentTitleDash", notTheDashboard, uint32(0)),
		row.Answers("XamGetDashContext", notTheDashboard, uint32(0)),
		row.Full("XamGetCurrentTitleId", titleID),
		row.Full("XNetLogonGetTitleID", titleID),
		row.Full("XamGetExecutionId", xamGetExecutionID),
		row.Ignored("XamResetInactivity", neverIdle),
		row.Answers("XamEnableInactivityProcessing", neverIdle, abi.ErrorSuccess),
		row.Ignored("XCustomSetAction", noCustomMenus),
		row.Ignored("XCustomRegisterDynamicActions", noCustomMenus),
		row.Ignored("XCustomUnregisterDynamicActions", noCustomMenus),

		row.Full("XamLoaderTerminateTitle", row.Proc(func(t *kernel.Thread, _ row.None) { t.EndTitle(0) })),
		row.Partial("XamLoaderLaunchTitle", endsTheRun, launch),
		row.Partial("XamLoaderLaunchTitleEx", endsTheRun, launch),
		row.Full("XamLoaderSetLaunchData", xamLoaderSetLaunchData),
		row.Full("XamLoaderGetLaunchDataSize", xamLoaderGetLaunchDataSize),
		row.Full("XamLoaderGetLaunchData", xamLoaderGetLaunchData),
		row.Answers("XamLoaderGetDvdTrayState", "The tray is always closed.", uint32(trayIsClosed)),

		row.Partial("XamSwapDisc", "The disc is changed at once. Without --disc, the one disc stands for whichever is asked for.", xamSwapDisc),
		row.Partial("XamAlloc", "There is one heap, and its memory is always zeroed.", xamAlloc),
		row.Full("XamFree", xamFree),
	)
}

func xamSwapDisc(t *kernel.Thread, a struct {
	disc uint32
	done abi.ObjectPtr
}) abi.Win32 {
	if !t.Kernel().Files().SwapDisc(int(a.disc)) {
		t.Abort(fmt.Errorf("the title asks for disc %d, which no --disc gives", a.disc))
	}
	kernel.ObjectAt[*kernel.Event](t, a.done).Set()
	return abi.ErrorSuccess
}

type formatTimeArgs struct {
	_         uint32 // the user
	time      abi.Time
	stringOut abi.Ptr
	capacity  uint32
}

func formatTime(layout string) func(*kernel.Thread, formatTimeArgs) kernel.Void {
	return row.Proc(func(t *kernel.Thread, a formatTimeArgs) {
		text := time.Unix(int64(a.time/abi.TicksPerSecond)-abi.UnixEpoch, 0).UTC().Format(layout)
		t.WriteTerminated(a.stringOut, abi.WideChars, a.capacity, abi.Wide(text))
	})
}

func xamGetExecutionID(t *kernel.Thread, a struct{ identityOut abi.Ptr }) abi.Status {
	const executionInfo = 0x00040006
	field := modules.HeaderField(t, t.Kernel().Title().XEXHeader, executionInfo)
	if field == 0 {
		return abi.StatusNotFound
	}
	t.Write32(a.identityOut, uint32(field))
	return abi.StatusSuccess
}

type launchDataArgs struct {
	data abi.Ptr
	size uint32
}

func xamLoaderSetLaunchData(t *kernel.Thread, a launchDataArgs) abi.Win32 {
	if a.size > maxLaunchData {
		return abi.ErrorInvalidParameter
	}
	xamOf(t.Kernel()).launchData = t.ReadBytes(a.data, a.size)
	return abi.ErrorSuccess
}

func xamLoaderGetLaunchDataSize(t *kernel.Thread, a struct{ sizeOut abi.Ptr }) abi.Win32 {
	if a.sizeOut == 0 {
		return abi.ErrorInvalidParameter
	}
	t.Write32(a.sizeOut, uint32(len(xamOf(t.Kernel()).launchData)))
	return xamLoaderGetLaunchData(t, launchDataArgs{})
}

func xamLoaderGetLaunchData(t *kernel.Thread, a launchDataArgs) abi.Win32 {
	data := xamOf(t.Kernel()).launchData
	if len(data) == 0 {
		return abi.ErrorNotFound
	}
	t.WriteBytes(a.data, data[:min(uint32(len(data)), a.size)])
	return abi.ErrorSuccess
}

func xamAlloc(t *kernel.Thread, a struct {
	flags    abi.Flags
	size     uint32
	blockOut abi.Ptr
}) abi.HResult {
	block := t.Kernel().Allocate(a.size)
	t.Write32(a.blockOut, uint32(block))
	if block == 0 {
		return abi.ErrorOutOfMemory.HResult()
	}
	return abi.ResultOK
}

func xamFree(t *kernel.Thread, a struct{ block abi.Ptr }) abi.HResult {
	if a.block != 0 && !t.Kernel().Free(a.block) {
		return abi.ErrorInvalidParameter.HResult()
	}
	return abi.ResultOK
}
