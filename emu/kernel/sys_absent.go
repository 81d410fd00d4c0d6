package kernel

// These exports belong to parts of the console that this machine lacks. Each
// answers as the console does when that part has nothing to offer.

func init() {
	implement(full("DmIsDebuggerPresent", always(uint32(0))))
	const (
		noCache     = "The machine has no cache."
		xbdmSuccess = uint32(0x02DA0000)
		xbdmFailure = uint32(0x82DA0000)
	)
	implement(answers("KeLockL2", noCache, uint32(0)), ignored("KeUnlockL2", noCache))
	implementAll("The routine is never called: the run ends with the title.", ignore,
		"ExRegisterTitleTerminateNotification", "HalRegisterPowerDownNotification")
	implementAll("The routine is never called: nothing happens that it would be told of.", ignore,
		"KeRegisterDriverNotification", "KeRegisterSwapNotification", "HalRegisterSMCNotification")
	implementAll("There is no boot animation or disc tray.", ignore, "AniBlockOnAnimation", "AniTerminateAnimation", "HalOpenCloseODDTray")
	implementAll("There are no background threads.", always(uint32(0)), "KeQueryBackgroundProcessors", "KeSetBackgroundProcessors")
	implementAll("No beta feature is on.", always(uint32(0)), "ExIsBetaFeatureEnabled")
	implementAll("Nobody collects traces.", always(statusSuccess),
		"EtxProducerRegister", "EtxProducerUnregister", "EtxProducerLog", "EtxProducerLogV", "EtxProducerLogXwpp", "EtxProducerLogXwppV")
	implementAll("Fails: there is no key vault.", always(statusNotFound), "XeKeysGetKey", "XeKeysGetConsoleID", "XeKeysGetConsoleCertificate", "XeKeysHmacSha")
	implementAll("Fails: there is no key vault.", always(uint32(0)),
		"XeKeysGetKeyProperties", "XeKeysConsolePrivateKeySign", "XeKeysConsoleSignatureVerification", "XeKeysObfuscate", "XeKeysUnObfuscate")
	implementAll("No debugger is attached.", always(xbdmSuccess),
		"DmRegisterCommandProcessor", "DmRegisterCommandProcessorEx", "DmSendNotificationString", "DmCloseLoadedModules")
	implementAll("No profiler is attached.", ignore, "__CAP_Start_Profiling", "__CAP_End_Profiling", "__CAP_Enter_Function", "__CAP_Exit_Function")
	implementAll("Fails: there is no debug monitor.", always(xbdmFailure),
		"DmCaptureStackBackTrace", "DmFindPdbSignature", "DmGetThreadInfoEx", "DmGetXbeInfo", "DmGetXboxName", "DmGetSystemInfo",
		"DmMapDevkitDrive", "DmSetProfilingOptions", "DmStartProfiling", "DmStopProfiling", "DmWalkLoadedModules",
		"DmRegisterPerformanceCounter", "DmGetConsoleDebugMemoryStatus", "DmIsFastCAPEnabled")
}
