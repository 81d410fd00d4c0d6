package system

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addSystem(table *kernel.Table) {
	const (
		avPack    = 8 // HDMI
		retailBox = 2
	)
	table.Add(
		row.Full("HalReturnToFirmware", row.Proc(halReturnToFirmware)),
		row.Full("ExTerminateTitleProcess", row.Proc(exTerminateTitleProcess)),
		row.Full("HalGetCurrentAVPack", row.Always(uint32(avPack))),
		row.Partial("HalSendSMCMessage", "Every reply is zeros.", row.Proc(halSendSMCMessage)),
		row.Full("KeBugCheck", row.Proc(keBugCheck)),
		row.Full("KeBugCheckEx", row.Proc(keBugCheckEx)),
		row.Full("RtlAssert", row.Proc(rtlAssert)),
		row.Full("RtlRip", row.Proc(rtlRip)),
		row.Full("DbgLoadImageSymbols", row.Ignore),
		row.Full("DbgUnLoadImageSymbols", row.Ignore),

		// Memory is always coherent, and the engines see code change by themselves.
		row.Full("KeFlushCacheRange", row.Ignore),
		row.Full("KeSweepDcacheRange", row.Ignore),
		row.Full("KeSweepIcacheRange", row.Ignore),
		row.Full("KeFlushEntireTb", row.Ignore),
		row.Full("KeFlushCurrentEntireTb", row.Ignore),
		// Each thread has its own registers, even one that runs DPCs.
		row.Full("KeSaveFloatingPointState", row.Ignore),
		row.Full("KeRestoreFloatingPointState", row.Ignore),
		row.Full("KeSaveVectorUnitState", row.Ignore),
		row.Full("KeRestoreVectorUnitState", row.Ignore),
		row.Partial("KeEnableFpuExceptions", "The processor never raises them.", row.Proc(keEnableFPUExceptions)),

		row.Full("XeKeysGetConsoleType", func(t *kernel.Thread, a struct{ typeOut abi.Ptr }) abi.Status {
			t.Write32(a.typeOut, retailBox)
			return abi.StatusSuccess
		}),
	)
}

// halReturnToFirmware ends the title, whether it asks to reboot or to power off.
func halReturnToFirmware(t *kernel.Thread, _ struct{ routine uint32 }) { t.EndTitle(0) }

func exTerminateTitleProcess(t *kernel.Thread, a struct{ exitCode uint32 }) { t.EndTitle(a.exitCode) }

func halSendSMCMessage(t *kernel.Thread, a struct{ message, replyOut abi.Ptr }) {
	const messageSize = 16
	if a.replyOut != 0 {
		t.WriteBytes(a.replyOut, make([]byte, messageSize))
	}
}

func keBugCheck(t *kernel.Thread, a struct{ code abi.Flags }) { t.Fault("bug check 0x%08x", a.code) }

func keBugCheckEx(t *kernel.Thread, a struct {
	code                         abi.Flags
	first, second, third, fourth abi.Opaque
}) {
	t.Fault("bug check 0x%08x (0x%08x, 0x%08x, 0x%08x, 0x%08x)", a.code, a.first, a.second, a.third, a.fourth)
}

func rtlAssert(t *kernel.Thread, a struct {
	assertion, file abi.StringPtr
	line            uint32
	message         abi.StringPtr
}) {
	t.Fault("%q failed at %q line %d: %q", t.OptionalString(a.assertion), t.OptionalString(a.file), a.line, t.OptionalString(a.message))
}

func rtlRip(t *kernel.Thread, a struct{ function, expression, message abi.StringPtr }) {
	t.Fault("%q failed in %q: %q", t.OptionalString(a.expression), t.OptionalString(a.function), t.OptionalString(a.message))
}

func keEnableFPUExceptions(t *kernel.Thread, a struct{ enable abi.Boolean }) {
	t.Kernel().Poke8(t.Body()+abi.KThreadFPUExceptions, uint8(abi.Bit(a.enable != 0)))
}
