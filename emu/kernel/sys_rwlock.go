package kernel

import "math"

// ERWLOCK.
const (
	lockCount          = 0x00 // -1 when free; counts holders and waiters
	lockWritersWaiting = 0x04
	lockReadersWaiting = 0x08
	lockReaders        = 0x0C
	lockWriterEvent    = 0x10
	lockReaderGate     = 0x20 // a semaphore
	lockSize           = 0x38
)

func init() {
	implement(
		full("ExInitializeReadWriteLock", proc(exInitializeReadWriteLock)),
		full("ExAcquireReadWriteLockExclusive", proc(exAcquireExclusive)),
		full("ExAcquireReadWriteLockShared", proc(exAcquireShared)),
		full("ExTryToAcquireReadWriteLockExclusive", exTryExclusive),
		full("ExTryToAcquireReadWriteLockShared", exTryShared),
		full("ExReleaseReadWriteLock", proc(exReleaseReadWriteLock)),
	)
}

type lockArgs struct{ lock ptr }

// exInitializeReadWriteLock wraps both objects at once, as Xenia does, so that
// the log does not depend on whether the lock is ever contended.
func exInitializeReadWriteLock(t *Thread, a lockArgs) {
	t.writeBytes(a.lock, make([]byte, lockSize))
	t.add32(a.lock+lockCount, -1)
	keInitializeEvent(t, initializeEventArgs{a.lock + lockWriterEvent, synchronizationEvent, 0})
	keInitializeSemaphore(t, initializeSemaphoreArgs{a.lock + lockReaderGate, 0, math.MaxInt32})
	t.byPointer(objectPtr(a.lock + lockReaderGate))
}

func exTryExclusive(t *Thread, a lockArgs) uint32 {
	if int32(t.read32(a.lock+lockCount)) >= 0 {
		return 0
	}
	t.write32(a.lock+lockCount, 0)
	return 1
}

// exTryShared joins other readers only while no writer waits.
func exTryShared(t *Thread, a lockArgs) uint32 {
	held := int32(t.read32(a.lock+lockCount)) >= 0
	if held && (t.read32(a.lock+lockReaders) == 0 || t.read32(a.lock+lockWritersWaiting) != 0) {
		return 0
	}
	t.add32(a.lock+lockCount, 1)
	t.add32(a.lock+lockReaders, 1)
	return 1
}

func exAcquireExclusive(t *Thread, a lockArgs) {
	if exTryExclusive(t, a) == 0 {
		t.queueForLock(a.lock, lockWritersWaiting, lockWriterEvent)
	}
}

func exAcquireShared(t *Thread, a lockArgs) {
	if exTryShared(t, a) == 0 {
		t.queueForLock(a.lock, lockReadersWaiting, lockReaderGate)
	}
}

func (t *Thread) queueForLock(lock, waiting, object ptr) {
	t.add32(lock+lockCount, 1)
	t.add32(lock+waiting, 1)
	t.waitOn(objectAt[Object](t, objectPtr(lock+object)), &Wait{unlogged: true})
}

// exReleaseReadWriteLock takes turns: a writer hands over to all waiting
// readers, and the last reader to one writer.
func exReleaseReadWriteLock(t *Thread, a lockArgs) {
	others := t.add32(a.lock+lockCount, -1) >= 0
	reading, waiting := t.read32(a.lock+lockReaders) != 0, t.read32(a.lock+lockReadersWaiting)
	switch {
	case reading && t.add32(a.lock+lockReaders, -1) != 0, !others:
	case !reading && waiting != 0:
		t.write32(a.lock+lockReadersWaiting, 0)
		t.write32(a.lock+lockReaders, waiting)
		objectAt[*semaphore](t, objectPtr(a.lock+lockReaderGate)).release(int32(waiting))
	default:
		t.add32(a.lock+lockWritersWaiting, -1)
		objectAt[*event](t, objectPtr(a.lock+lockWriterEvent)).set()
	}
}
