package kernel

import "github.com/xeparity/xeparity/emu/mem"

// KDPC. Its two processor bytes hold one more than the number, or 0 for none.
const (
	dpcInserted = 0x02
	dpcTarget   = 0x03
	dpcRoutine  = 0x0C
	dpcContext  = 0x10
	dpcFirst    = 0x14
	dpcSecond   = 0x18
	dpcSize     = 0x1C

	dpcType = 19
)

func init() {
	implement(
		full("KeInitializeDpc", proc(keInitializeDPC)),
		full("KeInsertQueueDpc", keInsertQueueDPC),
		full("KeRemoveQueueDpc", keRemoveQueueDPC),
		partial("KeIpiGenericCall", "The calls are made one after another.", keIPIGenericCall),
	)
}

// dpcQueue is one processor's deferred calls, and the thread that makes them at dispatch level.
type dpcQueue struct {
	worker worker
	queued []ptr
}

func keInitializeDPC(t *Thread, a struct {
	dpc, routine ptr
	context      opaque
}) {
	t.write32(a.dpc, dpcType<<16)
	t.write32(a.dpc+dpcRoutine, uint32(a.routine))
	t.write32(a.dpc+dpcContext, uint32(a.context))
}

func keInsertQueueDPC(t *Thread, a struct {
	dpc           ptr
	first, second opaque
}) uint32 {
	t.probe(a.dpc, dpcSize, mem.Read|mem.Write)
	return truth(t.k.queueDPC(a.dpc, t.CPU, uint32(a.first), uint32(a.second)))
}

// dpcQueueFor returns the queue of the DPC's own processor, or else of cpu.
func (k *Kernel) dpcQueueFor(dpc ptr, cpu uint8) *dpcQueue {
	if target := k.peek8(dpc+dpcTarget) - 1; target < cpuCount {
		cpu = target
	}
	q := &k.executive.dpcs[cpu]
	q.worker.role, q.worker.cpu, q.worker.irql = "DPC", cpu, dispatchLevel
	return q
}

// queueDPC reports false for a DPC that is queued already.
func (k *Kernel) queueDPC(dpc ptr, cpu uint8, first, second uint32) bool {
	q := k.dpcQueueFor(dpc, cpu)
	if k.peek8(dpc+dpcInserted) != 0 || len(q.queued) == maxQueued {
		return false
	}
	k.poke8(dpc+dpcInserted, q.worker.cpu+1)
	k.poke32(dpc+dpcFirst, first)
	k.poke32(dpc+dpcSecond, second)
	if q.queued = append(q.queued, dpc); len(q.worker.queue) == 0 {
		q.worker.post(k, q.drain)
	}
	return true
}

func (q *dpcQueue) drain(t *Thread) {
	k := t.k
	k.poke32(ptr(t.PCR)+pcrDPCActive, 1)
	for len(q.queued) > 0 {
		dpc := q.queued[0]
		q.queued = q.queued[1:]
		k.poke8(dpc+dpcInserted, 0)
		t.call(k.peek32(dpc+dpcRoutine), uint32(dpc), k.peek32(dpc+dpcContext), k.peek32(dpc+dpcFirst), k.peek32(dpc+dpcSecond))
	}
}

func keRemoveQueueDPC(t *Thread, a struct{ dpc ptr }) uint32 {
	cpu := t.read8(a.dpc+dpcInserted) - 1
	if cpu >= cpuCount {
		return 0
	}
	q := &t.k.executive.dpcs[cpu]
	q.queued = without(q.queued, a.dpc)
	t.write8(a.dpc+dpcInserted, 0)
	return 1
}

// keIPIGenericCall calls a function as each processor, and returns the result on the caller's.
func keIPIGenericCall(t *Thread, a struct {
	function ptr
	context  opaque
}) (result opaque) {
	const ipiLevel = 0x78
	home, former := t.CPU, t.setIRQL(ipiLevel)
	for cpu := range uint8(cpuCount) {
		t.moveTo(cpu)
		if r := t.call(uint32(a.function), uint32(a.context)); cpu == home {
			result = opaque(r)
		}
	}
	t.moveTo(home)
	t.setIRQL(former)
	return result
}
