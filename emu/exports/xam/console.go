package xam

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/exports/memory"
	"github.com/xeparity/xeparity/emu/exports/modules"
	"github.com/xeparity/xeparity/emu/kernel"
)

const maxLaunchData = 1020

func addConsole(table *kernel.Table) {
	const (
		neverIdle     = "The console never dims or switches off."
		endsTheRun    = "Ends the run: no other title starts."
		gameDisc      = "A game disc is always in the drive, with no title id."
		trayIsClosed  = 2
		noCustomMenus = "There is no guide to add actions to."
	)
	titleID := func(t *kernel.Thread, _ row.None) uint32 { return t.Kernel().Title().Image.TitleID }
	launch := row.Proc(func(t *kernel.Thread, _ struct{ path abi.StringPtr }) { t.EndTitle(0) })
	table.Add(
		row.Answers("XamGetSystemVersion", "Zero, as in Xenia, so that titles ask for no newer exports.", uint32(0)),
		row.Answers("XamFeatureEnabled", "No optional feature is.", uint32(0)),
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
		row.Partial("XamContentLaunchImage", endsTheRun, launchContent),
		row.Partial("XamContentLaunchImageInternal", endsTheRun, launchContent),
		row.Partial("XamContentLaunchImageInternalEx", endsTheRun, launchContent),
		row.Partial("XamContentLaunchImageFromFileInternal", endsTheRun, launchContent),
		row.Partial("XamLoaderGetMediaInfo", gameDisc, row.Proc(xamLoaderGetMediaInfo)),
		row.Partial("XamLoaderGetMediaInfoEx", gameDisc, row.Proc(func(t *kernel.Thread, a struct{ typeOut, titleOut, flagsOut abi.Ptr }) {
			xamLoaderGetMediaInfo(t, mediaInfoArgs{a.typeOut, a.titleOut})
			t.WriteOptional(a.flagsOut, 0)
		})),
		row.Full("XamLoaderSetLaunchData", xamLoaderSetLaunchData),
		row.Full("XamLoaderGetLaunchDataSize", xamLoaderGetLaunchDataSize),
		row.Full("XamLoaderGetLaunchData", xamLoaderGetLaunchData),
		row.Answers("XamLoaderGetDvdTrayState", "The tray is always closed.", uint32(trayIsClosed)),

		row.Partial("XamSwapDisc", "The disc is changed at once. Without --disc, the one disc stands for whichever is asked for.", xamSwapDisc),
		row.Partial("XamAlloc", "There is one heap, and its memory is always zeroed.", xamAlloc),
		row.Full("XamFree", xamFree),
	)
}

func launchContent(t *kernel.Thread, _ row.None) abi.Win32 {
	t.EndTitle(0)
	return abi.ErrorSuccess
}

type mediaInfoArgs struct{ typeOut, titleOut abi.Ptr }

func xamLoaderGetMediaInfo(t *kernel.Thread, a mediaInfoArgs) {
	const gameDisc = 1
	t.WriteOptional(a.typeOut, gameDisc)
	t.WriteOptional(a.titleOut, 0)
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
	if a.block != 0 && !memory.FreeBlock(t.Kernel(), a.block) {
		return invalidArgument
	}
	return abi.ResultOK
}
