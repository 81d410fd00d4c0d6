package kernel

import "github.com/xeparity/xeparity/emu/abi"

// dpcQueue is one processor's deferred calls, and the thread that makes them at dispatch level.
type dpcQueue struct {
	worker Worker
	queued []abi.Ptr
}

// dpcQueueFor returns the queue of the DPC's own processor, or else of cpu.
func (k *Kernel) dpcQueueFor(dpc abi.Ptr, cpu uint8) *dpcQueue {
	if target := k.Peek8(dpc+abi.DPCTarget) - 1; target < abi.CPUCount {
		cpu = target
	}
	q := &k.dpcs[cpu]
	q.worker.Role, q.worker.CPU, q.worker.IRQL = "DPC", cpu, abi.DispatchLevel
	return q
}

// QueueDPC reports false for a DPC that is queued already.
func (k *Kernel) QueueDPC(dpc abi.Ptr, cpu uint8, first, second uint32) bool {
	q := k.dpcQueueFor(dpc, cpu)
	if k.Peek8(dpc+abi.DPCInserted) != 0 || len(q.queued) == maxQueued {
		return false
	}
	k.Poke8(dpc+abi.DPCInserted, q.worker.CPU+1)
	k.Poke32(dpc+abi.DPCFirst, first)
	k.Poke32(dpc+abi.DPCSecond, second)
	q.queued = append(q.queued, dpc)
	if len(q.worker.queue) == 0 {
		q.worker.Post(k, q.drain)
	}
	return true
}

func (q *dpcQueue) drain(t *Thread) {
	k := t.k
	k.Poke32(abi.Ptr(t.PCR)+abi.PCRDPCActive, 1)
	for len(q.queued) > 0 {
		dpc := q.queued[0]
		q.queued = q.queued[1:]
		k.Poke8(dpc+abi.DPCInserted, 0)
		t.Call(k.Peek32(dpc+abi.DPCRoutine), uint32(dpc), k.Peek32(dpc+abi.DPCContext), k.Peek32(dpc+abi.DPCFirst), k.Peek32(dpc+abi.DPCSecond))
	}
}

// RemoveDPC takes a DPC out of its queue, and reports whether it was in one.
func (t *Thread) RemoveDPC(dpc abi.Ptr) bool {
	cpu := t.Read8(dpc+abi.DPCInserted) - 1
	if cpu >= abi.CPUCount {
		return false
	}
	q := &t.k.dpcs[cpu]
	q.queued = without(q.queued, dpc)
	t.Write8(dpc+abi.DPCInserted, 0)
	return true
}

// ExpectDPC makes the thread that a later QueueDPC will need, for the reason that Worker.Spawn gives.
func (k *Kernel) ExpectDPC(dpc abi.Ptr, cpu uint8) { k.dpcQueueFor(dpc, cpu).worker.Spawn(k) }
