package kernel

func init() {
	implement(
		full("KfRaiseIrql", kfRaiseIRQL),
		full("KeRaiseIrqlToDpcLevel", keRaiseIRQLToDPCLevel),
		full("KfLowerIrql", proc(kfLowerIRQL)),
		full("KeEnterCriticalRegion", proc(func(t *Thread, _ none) { t.addCriticalRegions(1) })),
		full("KeLeaveCriticalRegion", proc(func(t *Thread, _ none) { t.addCriticalRegions(-1) })),
		full("KfAcquireSpinLock", kfAcquireSpinLock),
		full("KfReleaseSpinLock", proc(kfReleaseSpinLock)),
		full("KeAcquireSpinLockAtRaisedIrql", proc(acquireSpinLock)),
		full("KeTryToAcquireSpinLockAtRaisedIrql", trySpinLock),
		full("KeReleaseSpinLockFromRaisedIrql", proc(releaseSpinLock)),
	)
}

type irqlArgs struct{ irql uint8 }

func kfRaiseIRQL(t *Thread, a irqlArgs) uint8 { return t.setIRQL(a.irql) }
func kfLowerIRQL(t *Thread, a irqlArgs)       { t.setIRQL(a.irql) }

func keRaiseIRQLToDPCLevel(t *Thread, _ none) uint8 { return t.setIRQL(max(t.irql, dispatchLevel)) }

// addCriticalRegions also keeps the KTHREAD's count, which runs downward.
func (t *Thread) addCriticalRegions(n int32) {
	t.criticalRegions += n
	t.k.poke32(t.body()+kthreadAPCDisable, uint32(-t.criticalRegions))
	t.applySuspension()
}

// A spin lock is a word that holds its owner's PCR.
type spinLockArgs struct{ lock ptr }

func trySpinLock(t *Thread, a spinLockArgs) uint32 {
	if t.read32(a.lock) != 0 {
		return 0
	}
	t.write32(a.lock, t.PCR)
	return 1
}

// acquireSpinLock spins rather than waits: it keeps its processor, and sees a
// release that the guest makes with a plain store.
func acquireSpinLock(t *Thread, a spinLockArgs) {
	for trySpinLock(t, a) == 0 {
		if t.read32(a.lock) == t.PCR {
			t.fault("this thread already holds the spin lock at 0x%08x", a.lock)
		}
		t.stall(microsecond)
		t.yield()
	}
}

func releaseSpinLock(t *Thread, a spinLockArgs) { t.write32(a.lock, 0) }

func kfAcquireSpinLock(t *Thread, a spinLockArgs) uint8 {
	former := keRaiseIRQLToDPCLevel(t, none{})
	acquireSpinLock(t, a)
	return former
}

func kfReleaseSpinLock(t *Thread, a struct {
	lock ptr
	irql uint8
}) {
	releaseSpinLock(t, spinLockArgs{a.lock})
	t.setIRQL(a.irql)
}
