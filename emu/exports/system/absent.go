package system

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// These exports belong to parts of the console that this machine lacks. Each
// answers as the console does when that part has nothing to offer.

func addAbsent(table *kernel.Table) {
	table.Add(row.Full("DmIsDebuggerPresent", row.Always(uint32(0))))
	const (
		noCache     = "The machine has no cache."
		xbdmSuccess = uint32(0x02DA0000)
		xbdmFailure = uint32(0x82DA0000)
	)
	table.Add(row.Answers("KeLockL2", noCache, uint32(0)), row.Ignored("KeUnlockL2", noCache))
	table.Add(row.Alike("The routine is never called: the run ends with the title.", row.Ignore,
		"ExRegisterTitleTerminateNotification", "HalRegisterPowerDownNotification")...)
	table.Add(row.Alike("The routine is never called: nothing happens that it would be told of.", row.Ignore,
		"KeRegisterDriverNotification", "KeRegisterSwapNotification", "HalRegisterSMCNotification")...)
	table.Add(row.Alike("There is no boot animation or disc tray.", row.Ignore, "AniBlockOnAnimation", "AniTerminateAnimation", "HalOpenCloseODDTray")...)
	table.Add(row.Alike("There are no background threads.", row.Always(uint32(0)), "KeQueryBackgroundProcessors", "KeSetBackgroundProcessors")...)
	table.Add(row.Alike("No beta feature is on.", row.Always(uint32(0)), "ExIsBetaFeatureEnabled")...)
	table.Add(row.Alike("Nobody collects traces.", row.Always(abi.StatusSuccess),
		"EtxProducerRegister", "EtxProducerUnregister", "EtxProducerLog", "EtxProducerLogV", "EtxProducerLogXwpp", "EtxProducerLogXwppV")...)
	table.Add(row.Alike("Fails: there is no key vault.", row.Always(abi.StatusNotFound), "XeKeysGetKey", "XeKeysGetConsoleID", "XeKeysGetConsoleCertificate", "XeKeysHmacSha")...)
	table.Add(row.Alike("Fails: there is no key vault.", row.Always(uint32(0)),
		"XeKeysGetKeyProperties", "XeKeysConsolePrivateKeySign", "XeKeysConsoleSignatureVerification", "XeKeysObfuscate", "XeKeysUnObfuscate")...)
	table.Add(row.Alike("No debugger is attached.", row.Always(xbdmSuccess),
		"DmRegisterCommandProcessor", "DmRegisterCommandProcessorEx", "DmSendNotificationString", "DmCloseLoadedModules")...)
	table.Add(row.Alike("No profiler is attached.", row.Ignore, "__CAP_Start_Profiling", "__CAP_End_Profiling", "__CAP_Enter_Function", "__CAP_Exit_Function")...)
	table.Add(row.Alike("Fails: there is no debug monitor.", row.Always(xbdmFailure),
		"DmCaptureStackBackTrace", "DmFindPdbSignature", "DmGetThreadInfoEx", "DmGetXbeInfo", "DmGetXboxName", "DmGetSystemInfo",
		"DmMapDevkitDrive", "DmSetProfilingOptions", "DmStartProfiling", "DmStopProfiling", "DmWalkLoadedModules",
		"DmRegisterPerformanceCounter", "DmGetConsoleDebugMemoryStatus", "DmIsFastCAPEnabled")...)
}
