package side

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// offline lists the ways to start a process with no network, the best first. A host may allow neither.
func offline() []syscall.SysProcAttr {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	return []syscall.SysProcAttr{
		{Cloneflags: syscall.CLONE_NEWNET},
		{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUSER, UidMappings: same(os.Getuid()), GidMappings: same(os.Getgid())},
	}
}

// startAsBatch makes the processes that this thread starts batch jobs, until restore is called.
// A thread of theirs that wakes another is then not preempted by it.
func startAsBatch() (restore func()) {
	usual, err := unix.SchedGetAttr(0, 0)
	if err != nil || usual.Policy != unix.SCHED_NORMAL {
		return func() {}
	}
	batch := *usual
	batch.Policy = unix.SCHED_BATCH
	_ = unix.SchedSetAttr(0, &batch, 0) // it only makes a second try less likely
	return func() { _ = unix.SchedSetAttr(0, usual, 0) }
}
