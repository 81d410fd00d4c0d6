package kernel

// RTL_CRITICAL_SECTION starts with an auto-reset event, which becomes an
// object only upon contention.
const (
	criticalSpin      = 0x01 // in units of 256
	criticalLockCount = 0x10 // -1 when free; counts entries and waiters
	criticalRecursion = 0x14
	criticalOwner     = 0x18 // a KTHREAD
)

func init() {
	implement(
		full("RtlInitializeCriticalSection", proc(rtlInitializeCriticalSection)),
		full("RtlInitializeCriticalSectionAndSpinCount", rtlInitializeCriticalSectionAndSpinCount),
		full("RtlEnterCriticalSection", proc(rtlEnterCriticalSection)),
		full("RtlTryEnterCriticalSection", rtlTryEnterCriticalSection),
		full("RtlLeaveCriticalSection", proc(rtlLeaveCriticalSection)),
	)
}

type criticalArgs struct{ section ptr }

func rtlInitializeCriticalSection(t *Thread, a criticalArgs) {
	t.initializeDispatcher(a.section, synchronizationEvent, 0)
	t.write32(a.section+criticalLockCount, 0xFFFFFFFF)
	t.write32(a.section+criticalRecursion, 0)
	t.write32(a.section+criticalOwner, 0)
}

func rtlInitializeCriticalSectionAndSpinCount(t *Thread, a struct {
	section   ptr
	spinCount uint32
}) status {
	rtlInitializeCriticalSection(t, criticalArgs{a.section})
	t.write8(a.section+criticalSpin, uint8(min((uint64(a.spinCount)+255)/256, 255)))
	return statusSuccess
}

func rtlEnterCriticalSection(t *Thread, a criticalArgs) {
	if rtlTryEnterCriticalSection(t, a) == 0 {
		t.add32(a.section+criticalLockCount, 1)
		t.waitFor(objectAt[*event](t, objectPtr(a.section)))
		t.ownCriticalSection(a.section)
	}
}

func rtlTryEnterCriticalSection(t *Thread, a criticalArgs) uint32 {
	switch {
	case int32(t.read32(a.section+criticalLockCount)) == -1:
		t.ownCriticalSection(a.section)
	case t.read32(a.section+criticalOwner) == t.Pointer:
		t.add32(a.section+criticalRecursion, 1)
	default:
		return 0
	}
	t.add32(a.section+criticalLockCount, 1)
	return 1
}

func (t *Thread) ownCriticalSection(section ptr) {
	t.write32(section+criticalOwner, t.Pointer)
	t.write32(section+criticalRecursion, 1)
}

func rtlLeaveCriticalSection(t *Thread, a criticalArgs) {
	others := t.add32(a.section+criticalLockCount, -1) >= 0
	if t.add32(a.section+criticalRecursion, -1) != 0 {
		return
	}
	t.write32(a.section+criticalOwner, 0)
	if others {
		objectAt[*event](t, objectPtr(a.section)).handOver()
	}
}
