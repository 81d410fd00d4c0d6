package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addSemaphore(table *kernel.Table) {
	table.Add(
		row.Full("KeInitializeSemaphore", row.Proc(keInitializeSemaphore)),
		row.Partial("KeReleaseSemaphore", "Ignores a release past the limit, where NT raises an exception.", keReleaseSemaphore),
		row.Full("NtCreateSemaphore", ntCreateSemaphore),
		row.Full("NtReleaseSemaphore", ntReleaseSemaphore),
		row.Full("NtQuerySemaphore", ntQuerySemaphore),
	)
}

type initializeSemaphoreArgs struct {
	semaphore    abi.Ptr
	count, limit int32
}

// keInitializeSemaphore leaves the wrapping to the first use, where the log's format has it.
func keInitializeSemaphore(t *kernel.Thread, a initializeSemaphoreArgs) {
	t.InitializeDispatcher(a.semaphore, abi.SemaphoreHeader, uint32(a.count))
	t.Write32(a.semaphore+abi.SemaphoreLimit, uint32(a.limit))
}

// keReleaseSemaphore has no status in which to refuse a release past the limit.
func keReleaseSemaphore(t *kernel.Thread, a struct {
	semaphore abi.ObjectPtr
	_         uint32 // the priority boost
	count     int32
}) int32 {
	former, _ := kernel.ObjectAt[*kernel.Semaphore](t, a.semaphore).Release(a.count)
	return former
}

func ntCreateSemaphore(t *kernel.Thread, a struct {
	handleOut    abi.Ptr
	name         abi.AttributesPtr
	count, limit int32
}) abi.Status {
	if a.limit <= 0 || a.count < 0 || a.count > a.limit {
		return abi.StatusInvalidParameter
	}
	s := &kernel.Semaphore{}
	return t.CreateNamed(a.handleOut, a.name, s, kernel.SemaphoreType, abi.SemaphoreSize, func() {
		keInitializeSemaphore(t, initializeSemaphoreArgs{s.Body(), a.count, a.limit})
	})
}

func ntReleaseSemaphore(t *kernel.Thread, a struct {
	semaphore abi.Handle
	count     int32
	formerOut abi.Ptr
}) abi.Status {
	t.ProbeOptional(a.formerOut)
	sem, s := kernel.ObjectByHandle[*kernel.Semaphore](t, a.semaphore)
	if s.Failed() {
		return s
	}
	former, s := sem.Release(a.count)
	if !s.Failed() {
		t.WriteOptional(a.formerOut, uint32(former))
	}
	return s
}

var ntQuerySemaphore = query(func(_ *kernel.Thread, s *kernel.Semaphore) any { return [...]int32{s.SignalState(), s.Limit()} })
