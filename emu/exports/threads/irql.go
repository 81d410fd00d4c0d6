package threads

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addIRQL(table *kernel.Table) {
	table.Add(
		row.Full("KfRaiseIrql", kfRaiseIRQL),
		row.Full("KeRaiseIrqlToDpcLevel", keRaiseIRQLToDPCLevel),
		row.Full("KfLowerIrql", row.Proc(kfLowerIRQL)),
		row.Full("KeEnterCriticalRegion", row.Proc(func(t *kernel.Thread, _ row.None) { t.AddCriticalRegions(1) })),
		row.Full("KeLeaveCriticalRegion", row.Proc(func(t *kernel.Thread, _ row.None) { t.AddCriticalRegions(-1) })),
		row.Acquiring(kernel.SpinLock, row.Full("KfAcquireSpinLock", kfAcquireSpinLock)),
		row.Full("KfReleaseSpinLock", row.Proc(kfReleaseSpinLock)),
		row.Acquiring(kernel.SpinLock, row.Full("KeAcquireSpinLockAtRaisedIrql", row.Proc(acquireSpinLock))),
		row.Acquiring(kernel.SpinLock, row.Full("KeTryToAcquireSpinLockAtRaisedIrql", trySpinLock)),
		row.Full("KeReleaseSpinLockFromRaisedIrql", row.Proc(releaseSpinLock)),
	)
}

type irqlArgs struct{ irql uint8 }

func kfRaiseIRQL(t *kernel.Thread, a irqlArgs) uint8 { return t.SetIRQL(a.irql) }
func kfLowerIRQL(t *kernel.Thread, a irqlArgs)       { t.SetIRQL(a.irql) }

func keRaiseIRQLToDPCLevel(t *kernel.Thread, _ row.None) uint8 {
	return t.SetIRQL(max(t.IRQL(), abi.DispatchLevel))
}

// A spin lock is a word that holds its owner's PCR.
type spinLockArgs struct{ lock abi.Ptr }

func trySpinLock(t *kernel.Thread, a spinLockArgs) uint32 {
	if t.Read32(a.lock) != 0 {
		return 0
	}
	t.Write32(a.lock, t.PCR)
	return 1
}

// acquireSpinLock spins rather than waits: it keeps its processor, and sees a
// release that the guest makes with a plain store.
func acquireSpinLock(t *kernel.Thread, a spinLockArgs) {
	for trySpinLock(t, a) == 0 {
		if t.Read32(a.lock) == t.PCR {
			t.Fault("this thread already holds the spin lock at 0x%08x", a.lock)
		}
		t.Stall(kernel.Microsecond)
		t.Yield()
	}
}

func releaseSpinLock(t *kernel.Thread, a spinLockArgs) { t.Write32(a.lock, 0) }

func kfAcquireSpinLock(t *kernel.Thread, a spinLockArgs) uint8 {
	former := keRaiseIRQLToDPCLevel(t, row.None{})
	acquireSpinLock(t, a)
	return former
}

func kfReleaseSpinLock(t *kernel.Thread, a struct {
	lock abi.Ptr
	irql uint8
}) {
	releaseSpinLock(t, spinLockArgs{a.lock})
	t.SetIRQL(a.irql)
}
