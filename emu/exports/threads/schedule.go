package threads

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

const (
	// A base priority stays among the variable ones. An increment of
	// saturation or more pins it to one end.
	lowestPriority, highestPriority = 1, 15
	saturation                      = 16
	topPriority                     = 31
)

func addSchedule(table *kernel.Table) {
	table.Add(
		row.Full("KeSetBasePriorityThread", keSetBasePriorityThread),
		row.Full("KeQueryBasePriorityThread", keQueryBasePriorityThread),
		row.Full("KeSetPriorityThread", keSetPriorityThread),
		row.Partial("KeSetDisableBoostThread", "No thread is ever boosted.", keSetDisableBoostThread),
		row.Partial("KeBoostPriorityThread", "No thread is ever boosted.", row.Ignore),
		row.Full("KeSetAffinityThread", keSetAffinityThread),
		row.Full("KeSuspendThread", byThreadPointer((*kernel.Thread).Suspend)),
		row.Full("KeResumeThread", byThreadPointer((*kernel.Thread).Resume)),
		row.Full("NtSuspendThread", byThreadHandle((*kernel.Thread).Suspend)),
		row.Full("NtResumeThread", byThreadHandle((*kernel.Thread).Resume)),
		row.Full("NtYieldExecution", ntYieldExecution),
	)
}

type threadArgs struct{ thread abi.ObjectPtr }

func keSetBasePriorityThread(t *kernel.Thread, a struct {
	thread    abi.ObjectPtr
	increment int32
}) int32 {
	target := kernel.ObjectAt[*kernel.Thread](t, a.thread)
	former, increment := priorityIncrement(target), max(-saturation, min(a.increment, saturation))
	t.Kernel().Poke8(target.Body()+abi.KThreadIncrement, uint8(increment))
	target.SetPriority(max(lowestPriority, min(kernel.NormalPriority+increment, highestPriority)))
	return former
}

func priorityIncrement(t *kernel.Thread) int32 {
	return int32(int8(t.Kernel().Peek8(t.Body() + abi.KThreadIncrement)))
}

func keQueryBasePriorityThread(t *kernel.Thread, a threadArgs) int32 {
	return priorityIncrement(kernel.ObjectAt[*kernel.Thread](t, a.thread))
}

func keSetPriorityThread(t *kernel.Thread, a struct {
	thread   abi.ObjectPtr
	priority int32
}) int32 {
	if a.thread == 0 {
		return 0
	}
	target := kernel.ObjectAt[*kernel.Thread](t, a.thread)
	former := target.Priority
	target.SetPriority(max(0, min(a.priority, topPriority)))
	return former
}

func keSetDisableBoostThread(t *kernel.Thread, a struct {
	thread  abi.ObjectPtr
	disable abi.Boolean
}) uint8 {
	p := kernel.ObjectAt[*kernel.Thread](t, a.thread).Body() + abi.KThreadDisableBoost
	former := t.Kernel().Peek8(p)
	t.Kernel().Poke8(p, uint8(a.disable))
	return former
}

// keSetAffinityThread returns a status, where NT's returns the former mask.
func keSetAffinityThread(t *kernel.Thread, a struct {
	thread    abi.ObjectPtr
	affinity  abi.Flags
	formerOut abi.Ptr
}) abi.Status {
	target := kernel.ObjectAt[*kernel.Thread](t, a.thread)
	if a.affinity == 0 || a.affinity&^abi.AllProcessors != 0 {
		return abi.StatusInvalidParameter
	}
	t.WriteOptional(a.formerOut, 1<<target.CPU)
	if cpu := kernel.ProcessorOf(uint8(a.affinity)); cpu != target.CPU && !target.Exited() {
		target.MoveTo(cpu)
		t.Kernel().Preempt()
	}
	return abi.StatusSuccess
}

func byThreadPointer(change func(*kernel.Thread) (uint32, abi.Status)) func(*kernel.Thread, threadArgs) uint32 {
	return func(t *kernel.Thread, a threadArgs) uint32 {
		former, _ := change(kernel.ObjectAt[*kernel.Thread](t, a.thread))
		return former
	}
}

type threadHandleArgs struct {
	thread    abi.Handle
	formerOut abi.Ptr
}

func byThreadHandle(change func(*kernel.Thread) (uint32, abi.Status)) func(*kernel.Thread, threadHandleArgs) abi.Status {
	return func(t *kernel.Thread, a threadHandleArgs) abi.Status {
		t.ProbeOptional(a.formerOut)
		target, s := kernel.ObjectByHandle[*kernel.Thread](t, a.thread)
		if s.Failed() {
			return s
		}
		former, s := change(target)
		if !s.Failed() {
			t.WriteOptional(a.formerOut, former)
		}
		return s
	}
}

// ntYieldExecution always succeeds, as in Xenia: whether another thread was
// ready depends on the schedule, and would make equal runs' logs differ.
func ntYieldExecution(t *kernel.Thread, _ row.None) abi.Status {
	t.Yield()
	return abi.StatusSuccess
}
