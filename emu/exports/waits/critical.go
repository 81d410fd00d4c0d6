package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addCritical(table *kernel.Table) {
	table.Add(
		row.Full("RtlInitializeCriticalSection", row.Proc(rtlInitializeCriticalSection)),
		row.Full("RtlInitializeCriticalSectionAndSpinCount", rtlInitializeCriticalSectionAndSpinCount),
		row.Acquiring(kernel.CriticalSection, row.Full("RtlEnterCriticalSection", row.Proc(rtlEnterCriticalSection))),
		row.Full("RtlTryEnterCriticalSection", rtlTryEnterCriticalSection),
		row.Full("RtlLeaveCriticalSection", row.Proc(rtlLeaveCriticalSection)),
	)
}

type criticalArgs struct{ section abi.Ptr }

func rtlInitializeCriticalSection(t *kernel.Thread, a criticalArgs) {
	t.InitializeDispatcher(a.section, abi.SynchronizationEvent, 0)
	t.Write32(a.section+abi.CriticalLockCount, 0xFFFFFFFF)
	t.Write32(a.section+abi.CriticalRecursion, 0)
	t.Write32(a.section+abi.CriticalOwner, 0)
}

func rtlInitializeCriticalSectionAndSpinCount(t *kernel.Thread, a struct {
	section   abi.Ptr
	spinCount uint32
}) abi.Status {
	rtlInitializeCriticalSection(t, criticalArgs{a.section})
	t.Write8(a.section+abi.CriticalSpin, uint8(min((uint64(a.spinCount)+255)/256, 255)))
	return abi.StatusSuccess
}

func rtlEnterCriticalSection(t *kernel.Thread, a criticalArgs) {
	if rtlTryEnterCriticalSection(t, a) == 0 {
		t.Add32(a.section+abi.CriticalLockCount, 1)
		t.WaitFor(kernel.ObjectAt[*kernel.Event](t, abi.ObjectPtr(a.section)))
		ownCriticalSection(t, a.section)
	}
}

func rtlTryEnterCriticalSection(t *kernel.Thread, a criticalArgs) uint32 {
	switch {
	case a.section == 0: // titles pass null, and Xenia lets them through
		return 1
	case int32(t.Read32(a.section+abi.CriticalLockCount)) == -1:
		ownCriticalSection(t, a.section)
	case t.Read32(a.section+abi.CriticalOwner) == t.Pointer:
		t.Add32(a.section+abi.CriticalRecursion, 1)
	default:
		return 0
	}
	t.Add32(a.section+abi.CriticalLockCount, 1)
	return 1
}

func ownCriticalSection(t *kernel.Thread, section abi.Ptr) {
	t.Write32(section+abi.CriticalOwner, t.Pointer)
	t.Write32(section+abi.CriticalRecursion, 1)
}

func rtlLeaveCriticalSection(t *kernel.Thread, a criticalArgs) {
	if a.section == 0 {
		return
	}
	others := t.Add32(a.section+abi.CriticalLockCount, -1) >= 0
	if t.Add32(a.section+abi.CriticalRecursion, -1) != 0 {
		return
	}
	t.Write32(a.section+abi.CriticalOwner, 0)
	if others {
		kernel.ObjectAt[*kernel.Event](t, abi.ObjectPtr(a.section)).HandOver()
	}
}
