package system

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Where Xenia's canary has its variables.
const (
	bootEnumerationEnd = abi.VariablePages + 0x250
	debugMonitorData   = abi.VariablePages + 0x2000
	certMonitorData    = abi.VariablePages + 0x3000
	hardwareInfo       = abi.VariablePages + 0x4000
	gameRegion         = abi.VariablePages + 0x5000
	titleModule        = abi.VariablePages + 0x6000
	loadedImageName    = abi.VariablePages + 0x7000
	loadedCommandLine  = abi.VariablePages + 0x8000
	kernelVersion      = abi.VariablePages + 0x9000
	timeStampBundle    = abi.VariablePages + 0xA000
)

// maxImageName is the room for the title's path, without its terminator.
const maxImageName = 0xFF

func addVariables(table *kernel.Table) {
	const hasHardDisk = 0x20
	const version = uint64(abi.KernelVersion)
	table.Add(
		row.FixedVariable("KeDebugMonitorData", debugMonitorData, uint32(0)),
		row.FixedVariable("KeCertMonitorData", certMonitorData, uint32(0)),
		row.FixedVariable("XboxHardwareInfo", hardwareInfo, [...]uint32{hasHardDisk, abi.CPUCount << 24}),
		row.FixedVariable("ExConsoleGameRegion", gameRegion, ^uint32(0)),
		row.FixedVariable("XboxKrnlVersion", kernelVersion, version),
		row.FixedVariable("XboxKrnlBaseVersion", kernelVersion, version),
		row.FixedVariable("UsbdBootEnumerationDoneEvent", bootEnumerationEnd, [...]uint32{abi.NotificationEvent << 24, 1}),
		row.Variable("XexExecutableModuleHandle", func(k *kernel.Kernel) uint32 { return k.Place(titleModule, k.Title().Pointer) }),
		row.Variable("ExLoadedImageName", func(k *kernel.Kernel) uint32 {
			return k.Place(loadedImageName, []byte(k.Title().Path)[:min(len(k.Title().Path), maxImageName)])
		}),
		// As in Xenia, the command line does not depend on what the user calls the file.
		row.FixedVariable("ExLoadedCommandLine", loadedCommandLine, []byte(`"default.xex"`)),
		row.Variable("KeTimeStampBundle", startTimeStamps),
	)
}

// startTimeStamps keeps the bundle current to the millisecond, as the clock interrupt does.
func startTimeStamps(k *kernel.Kernel) uint32 {
	update := func() {
		ms := k.Now() / kernel.Millisecond
		ticks := ms * (kernel.Millisecond / kernel.NTTick)
		k.Poke64(timeStampBundle, ticks)
		k.Poke64(timeStampBundle+8, kernel.BootTime+ticks)
		k.Poke32(timeStampBundle+16, uint32(ms))
	}
	update()
	k.Every((k.Now()/kernel.Millisecond+1)*kernel.Millisecond, kernel.Millisecond, update)
	return timeStampBundle
}
