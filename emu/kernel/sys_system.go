package kernel

func init() {
	const (
		avPack    = 4 // Xenia's
		retailBox = 2
	)
	implement(
		full("HalReturnToFirmware", proc(halReturnToFirmware)),
		full("ExTerminateTitleProcess", proc(exTerminateTitleProcess)),
		full("HalGetCurrentAVPack", always(uint32(avPack))),
		partial("HalSendSMCMessage", "Every reply is zeros.", proc(halSendSMCMessage)),
		full("KeBugCheck", proc(keBugCheck)),
		full("KeBugCheckEx", proc(keBugCheckEx)),
		full("RtlAssert", proc(rtlAssert)),
		full("RtlRip", proc(rtlRip)),
		full("DbgLoadImageSymbols", ignore),
		full("DbgUnLoadImageSymbols", ignore),

		// Memory is always coherent, and the engines see code change by themselves.
		full("KeFlushCacheRange", ignore),
		full("KeSweepDcacheRange", ignore),
		full("KeSweepIcacheRange", ignore),
		full("KeFlushEntireTb", ignore),
		full("KeFlushCurrentEntireTb", ignore),
		// Each thread has its own registers, even one that runs DPCs.
		full("KeSaveFloatingPointState", ignore),
		full("KeRestoreFloatingPointState", ignore),
		full("KeSaveVectorUnitState", ignore),
		full("KeRestoreVectorUnitState", ignore),
		partial("KeEnableFpuExceptions", "The processor never raises them.", proc(keEnableFPUExceptions)),

		full("XeKeysGetConsoleType", func(t *Thread, a struct{ typeOut ptr }) status {
			t.write32(a.typeOut, retailBox)
			return statusSuccess
		}),
	)
}

// halReturnToFirmware ends the title, whether it asks to reboot or to power off.
func halReturnToFirmware(t *Thread, _ struct{ routine uint32 }) { t.endTitle(0) }

func exTerminateTitleProcess(t *Thread, a struct{ exitCode uint32 }) { t.endTitle(a.exitCode) }

func halSendSMCMessage(t *Thread, a struct{ message, replyOut ptr }) {
	const messageSize = 16
	if a.replyOut != 0 {
		t.writeBytes(a.replyOut, make([]byte, messageSize))
	}
}

func keBugCheck(t *Thread, a struct{ code flags }) { t.fault("bug check 0x%08x", a.code) }

func keBugCheckEx(t *Thread, a struct {
	code                         flags
	first, second, third, fourth opaque
}) {
	t.fault("bug check 0x%08x (0x%08x, 0x%08x, 0x%08x, 0x%08x)", a.code, a.first, a.second, a.third, a.fourth)
}

func rtlAssert(t *Thread, a struct {
	assertion, file stringPtr
	line            uint32
	message         stringPtr
}) {
	t.fault("%q failed at %q line %d: %q", t.optionalString(a.assertion), t.optionalString(a.file), a.line, t.optionalString(a.message))
}

func rtlRip(t *Thread, a struct{ function, expression, message stringPtr }) {
	t.fault("%q failed in %q: %q", t.optionalString(a.expression), t.optionalString(a.function), t.optionalString(a.message))
}

func keEnableFPUExceptions(t *Thread, a struct{ enable boolean }) {
	t.k.poke8(t.body()+kthreadFPUExceptions, uint8(truth(a.enable != 0)))
}
