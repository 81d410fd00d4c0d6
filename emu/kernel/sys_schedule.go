package kernel

import "math/bits"

const (
	// A base priority stays among the variable ones. An increment of
	// saturation or more pins it to one end.
	lowestPriority, highestPriority = 1, 15
	saturation                      = 16
	topPriority                     = 31

	maxSuspensions = 127
	allProcessors  = 1<<cpuCount - 1
)

func init() {
	implement(
		full("KeSetBasePriorityThread", keSetBasePriorityThread),
		full("KeQueryBasePriorityThread", keQueryBasePriorityThread),
		full("KeSetPriorityThread", keSetPriorityThread),
		partial("KeSetDisableBoostThread", "No thread is ever boosted.", keSetDisableBoostThread),
		partial("KeBoostPriorityThread", "No thread is ever boosted.", ignore),
		full("KeSetAffinityThread", keSetAffinityThread),
		full("KeSuspendThread", byThreadPointer((*Thread).suspend)),
		full("KeResumeThread", byThreadPointer((*Thread).unsuspend)),
		full("NtSuspendThread", byThreadHandle((*Thread).suspend)),
		full("NtResumeThread", byThreadHandle((*Thread).unsuspend)),
		full("NtYieldExecution", ntYieldExecution),
	)
}

type threadArgs struct{ thread objectPtr }

func keSetBasePriorityThread(t *Thread, a struct {
	thread    objectPtr
	increment int32
}) int32 {
	target := objectAt[*Thread](t, a.thread)
	former, increment := target.priorityIncrement(), max(-saturation, min(a.increment, saturation))
	t.k.poke8(target.body()+kthreadIncrement, uint8(increment))
	target.setPriority(max(lowestPriority, min(normalPriority+increment, highestPriority)))
	return former
}

func (t *Thread) priorityIncrement() int32 {
	return int32(int8(t.k.peek8(t.body() + kthreadIncrement)))
}

func keQueryBasePriorityThread(t *Thread, a threadArgs) int32 {
	return objectAt[*Thread](t, a.thread).priorityIncrement()
}

func keSetPriorityThread(t *Thread, a struct {
	thread   objectPtr
	priority int32
}) int32 {
	target := objectAt[*Thread](t, a.thread)
	former := target.Priority
	target.setPriority(max(0, min(a.priority, topPriority)))
	return former
}

func (t *Thread) setPriority(priority int32) {
	t.Priority = priority
	t.k.preemptIfOutranked()
}

func keSetDisableBoostThread(t *Thread, a struct {
	thread  objectPtr
	disable boolean
}) uint8 {
	p := objectAt[*Thread](t, a.thread).body() + kthreadDisableBoost
	former := t.k.peek8(p)
	t.k.poke8(p, uint8(a.disable))
	return former
}

// keSetAffinityThread returns a status, where NT's returns the former mask.
func keSetAffinityThread(t *Thread, a struct {
	thread    objectPtr
	affinity  flags
	formerOut ptr
}) status {
	target := objectAt[*Thread](t, a.thread)
	if a.affinity == 0 || a.affinity&^allProcessors != 0 {
		return statusInvalidParameter
	}
	t.writeOptional(a.formerOut, 1<<target.CPU)
	if cpu := processorOf(uint8(a.affinity)); cpu != target.CPU && !target.exited {
		target.moveTo(cpu)
		t.k.preempt()
	}
	return statusSuccess
}

// processorOf picks the highest in a mask: a thread runs on one processor only.
func processorOf(affinity uint8) uint8 { return uint8(bits.Len8(affinity) - 1) }

// suspend and unsuspend return the former count.

func (t *Thread) suspend() (uint32, status) {
	former := t.suspendCount
	switch {
	case t.exited:
		return former, statusThreadIsTerminating
	case former == maxSuspensions:
		return former, statusSuspendCountExceeded
	}
	t.setSuspensions(former + 1)
	return former, statusSuccess
}

func (t *Thread) unsuspend() (uint32, status) {
	former := t.suspendCount
	t.setSuspensions(max(former, 1) - 1)
	return former, statusSuccess
}

func byThreadPointer(change func(*Thread) (uint32, status)) func(*Thread, threadArgs) uint32 {
	return func(t *Thread, a threadArgs) uint32 {
		former, _ := change(objectAt[*Thread](t, a.thread))
		return former
	}
}

type threadHandleArgs struct {
	thread    handle
	formerOut ptr
}

func byThreadHandle(change func(*Thread) (uint32, status)) func(*Thread, threadHandleArgs) status {
	return func(t *Thread, a threadHandleArgs) status {
		target, s := lookup[*Thread](t, a.thread)
		if s.failed() {
			return s
		}
		former, s := change(target)
		if !s.failed() {
			t.writeOptional(a.formerOut, former)
		}
		return s
	}
}

// ntYieldExecution always succeeds, as in Xenia: whether another thread was
// ready depends on the schedule, and would make equal runs' logs differ.
func ntYieldExecution(t *Thread, _ none) status {
	t.yield()
	return statusSuccess
}
