package system

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// These exports belong to parts of the console that this machine lacks. Each
// answers as the console does when that part has nothing to offer.

func addAbsent(table *kernel.Table) {
	const noCache = "The machine has no cache."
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
}
