package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// What the dashboard and its applications ask.

const dashboardID = 0xFFFE07D1

func addDashboard(table *kernel.Table) {
	table.Add(row.Alike("The console is set up.", row.Always(uint32(0)), "XamDoesOmniNeedConfiguration", "XamFirstRunExperienceShouldRun")...)
	table.Add(row.Alike("There is no media library.", row.Always(abi.ResultNotImplemented),
		"EnumerateMediaObjects", "EnumerateMediaObjects_", "EnumerateMediaObjects_0", "EnumerateMediaObjects_1")...)
	table.Add(
		row.Full("XamIsCurrentTitleDash", func(t *kernel.Thread, _ row.None) uint32 {
			return abi.Bit(t.Kernel().Title().Image.TitleID == dashboardID)
		}),
		row.Full("XamIsSystemTitleId", titleIs(func(id uint32) bool { return id == 0 || isSystem(id) || id>>24 == 'X' && id>>16&0xFF != 'A' })),
		row.Full("XamIsXbox1TitleId", titleIs(func(id uint32) bool { return isSystem(id) || id>>24 != 0xFF && id&0x7FFF < 2000 })),
		row.Full("XamIsSystemExperienceTitleId", titleIs(func(id uint32) bool {
			return id>>16 == 'X'<<8|'H' || id>>16 == 'X'<<8|'J' || id == 0x584E07D1 || id == 0x584E07D2
		})),

		row.Full("XamGetDashContext", func(t *kernel.Thread, _ row.None) uint32 { return xamOf(t.Kernel()).dashContext }),
		row.Full("XamSetDashContext", func(t *kernel.Thread, a struct{ context uint32 }) abi.Win32 {
			xamOf(t.Kernel()).dashContext = a.context
			broadcast(t.Kernel(), notifyDashContext, 0)
			return abi.ErrorSuccess
		}),
		row.Full("XamSetActiveDashAppInfo", row.Proc(func(t *kernel.Thread, a struct{ information abi.Ptr }) {
			app := xamOf(t.Kernel()).dashApp[:]
			clear(app)
			if a.information != 0 {
				t.ReadStruct(a.information, app)
			}
		})),
		row.Full("XamGetActiveDashAppInfo", row.Proc(func(t *kernel.Thread, a struct{ informationOut abi.Ptr }) {
			if a.informationOut != 0 {
				t.WriteBytes(a.informationOut, xamOf(t.Kernel()).dashApp[:])
			}
		})),
		row.Answers("XamGetDashBackstackData", "No screen came before.", abi.ErrorSuccess),
		row.Answers("Refresh", "Nothing is drawn.", abi.ErrorSuccess),
		row.Partial("XAutomationpUnbindController", "No controller is ever bound.", func(_ *kernel.Thread, a struct{ user uint32 }) uint32 {
			return abi.Bit(a.user < maxUsers)
		}),
		row.Partial("XamGetCachedTitleName", "The name is empty.", func(t *kernel.Thread, a struct {
			title             abi.Flags
			nameOut, capacity abi.Ptr
		}) abi.Win32 {
			if a.nameOut == 0 || a.capacity == 0 {
				return abi.ErrorInvalidParameter
			}
			t.Write16(a.nameOut, 0)
			t.Write32(a.capacity, uint32(abi.WideChars))
			return abi.ErrorSuccess
		}),
	)
}

// A title's id is two letters for its publisher, or the system's mark, and a number.
func isSystem(id uint32) bool { return id>>16 == dashboardID>>16 }

func titleIs(test func(id uint32) bool) func(*kernel.Thread, struct{ title abi.Flags }) uint32 {
	return func(_ *kernel.Thread, a struct{ title abi.Flags }) uint32 { return abi.Bit(test(uint32(a.title))) }
}
