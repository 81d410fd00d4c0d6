package waits

import (
	"math"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addRWLock(table *kernel.Table) {
	table.Add(
		row.Full("ExInitializeReadWriteLock", row.Proc(exInitializeReadWriteLock)),
		row.Acquiring(kernel.ReadWriteLock, row.Full("ExAcquireReadWriteLockExclusive", row.Proc(exAcquireExclusive))),
		row.Acquiring(kernel.ReadWriteLock, row.Full("ExAcquireReadWriteLockShared", row.Proc(exAcquireShared))),
		row.Full("ExTryToAcquireReadWriteLockExclusive", exTryExclusive),
		row.Full("ExTryToAcquireReadWriteLockShared", exTryShared),
		row.Full("ExReleaseReadWriteLock", row.Proc(exReleaseReadWriteLock)),
	)
}

type lockArgs struct{ lock abi.Ptr }

// exInitializeReadWriteLock wraps both objects at once, as Xenia does, so that
// the log does not depend on whether the lock is ever contended.
func exInitializeReadWriteLock(t *kernel.Thread, a lockArgs) {
	t.WriteBytes(a.lock, make([]byte, abi.RWLockSize))
	t.Add32(a.lock+abi.RWLockCount, -1)
	keInitializeEvent(t, initializeEventArgs{a.lock + abi.RWLockWriterEvent, abi.SynchronizationEvent, 0})
	keInitializeSemaphore(t, initializeSemaphoreArgs{a.lock + abi.RWLockReaderGate, 0, math.MaxInt32})
	t.ByPointer(abi.ObjectPtr(a.lock + abi.RWLockReaderGate))
}

func exTryExclusive(t *kernel.Thread, a lockArgs) uint32 {
	if int32(t.Read32(a.lock+abi.RWLockCount)) >= 0 {
		return 0
	}
	t.Write32(a.lock+abi.RWLockCount, 0)
	return 1
}

// exTryShared joins other readers only while no writer waits.
func exTryShared(t *kernel.Thread, a lockArgs) uint32 {
	held := int32(t.Read32(a.lock+abi.RWLockCount)) >= 0
	if held && (t.Read32(a.lock+abi.RWLockReaders) == 0 || t.Read32(a.lock+abi.RWLockWritersWaiting) != 0) {
		return 0
	}
	t.Add32(a.lock+abi.RWLockCount, 1)
	t.Add32(a.lock+abi.RWLockReaders, 1)
	return 1
}

func exAcquireExclusive(t *kernel.Thread, a lockArgs) {
	if exTryExclusive(t, a) == 0 {
		queueForLock(t, a.lock, abi.RWLockWritersWaiting, abi.RWLockWriterEvent)
	}
}

func exAcquireShared(t *kernel.Thread, a lockArgs) {
	if exTryShared(t, a) == 0 {
		queueForLock(t, a.lock, abi.RWLockReadersWaiting, abi.RWLockReaderGate)
	}
}

func queueForLock(t *kernel.Thread, lock, waiting, object abi.Ptr) {
	t.Add32(lock+abi.RWLockCount, 1)
	t.Add32(lock+waiting, 1)
	t.WaitOn(kernel.ObjectAt[kernel.Object](t, abi.ObjectPtr(lock+object)), &kernel.Wait{Unlogged: true})
}

// exReleaseReadWriteLock takes turns: a writer hands over to all waiting
// readers, and the last reader to one writer.
func exReleaseReadWriteLock(t *kernel.Thread, a lockArgs) {
	others := t.Add32(a.lock+abi.RWLockCount, -1) >= 0
	reading, waiting := t.Read32(a.lock+abi.RWLockReaders) != 0, t.Read32(a.lock+abi.RWLockReadersWaiting)
	switch {
	case reading && t.Add32(a.lock+abi.RWLockReaders, -1) != 0, !others:
	case !reading && waiting != 0:
		t.Write32(a.lock+abi.RWLockReadersWaiting, 0)
		t.Write32(a.lock+abi.RWLockReaders, waiting)
		kernel.ObjectAt[*kernel.Semaphore](t, abi.ObjectPtr(a.lock+abi.RWLockReaderGate)).Release(int32(waiting))
	default:
		t.Add32(a.lock+abi.RWLockWritersWaiting, -1)
		kernel.ObjectAt[*kernel.Event](t, abi.ObjectPtr(a.lock+abi.RWLockWriterEvent)).Set()
	}
}
