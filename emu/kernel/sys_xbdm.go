package kernel

// Debug builds of titles import from the debug monitor. It acts as one with no debugger attached.

func init() {
	const (
		xbdmSuccess = uint32(0x02DA0000)
		xbdmFailure = uint32(0x82DA0000)
		nobody      = "no debugger is attached"
		refused     = "fails: there is no debug monitor"
	)
	implement(full("DmIsDebuggerPresent", always(uint32(0))))
	for _, name := range []string{
		"DmRegisterCommandProcessor", "DmRegisterCommandProcessorEx", "DmSendNotificationString", "DmCloseLoadedModules",
	} {
		implement(partial(name, nobody, always(xbdmSuccess)))
	}
	for _, name := range []string{
		"DmCaptureStackBackTrace", "DmFindPdbSignature", "DmGetThreadInfoEx", "DmGetXbeInfo", "DmGetXboxName", "DmGetSystemInfo",
		"DmMapDevkitDrive", "DmSetProfilingOptions", "DmStartProfiling", "DmStopProfiling", "DmWalkLoadedModules",
		"DmRegisterPerformanceCounter", "DmGetConsoleDebugMemoryStatus",
	} {
		implement(partial(name, refused, always(xbdmFailure)))
	}
}
