package kernel

import (
	"math"
	"math/bits"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

const (
	// maxIdleDispatches ends a run in which system threads keep waking on
	// timers but no guest instruction will ever run again.
	maxIdleDispatches = 1 << 18
	// maxStuck is how long callbacks may run without waking any of the title's own threads: a minute.
	maxStuck = 60_000 * Millisecond
	// longestTick is the period of the slowest device that never stops, the vertical blank.
	longestTick = 1000 * Millisecond / 60
)

// scheduler decides who runs. Nothing in it depends on where Run stops, so a
// run in many pieces equals a run in one.
type scheduler struct {
	threads []*Thread // all that have not exited, by id
	ready   []*Thread // those not blocked or suspended, by id
	current *Thread
	lastOn  [abi.CPUCount]*Thread

	clock     uint64 // virtual time, in instruction slots
	fraction  uint64 // of the next slot, in instructions, under Config.Speedup
	nextDrift uint64 // the instruction count at which Config.TimeScale next adds to it
	sliceEnd  uint64 // the instruction count at which current's turn ends
	limit     uint64 // the instruction count at which Run returns
	stop      *Stop

	interrupted bool // Run is to return before the next instruction
	stepping    bool // the kernel itself is running one of current's instructions
	inAlarm     bool // an alarm's function is running
	handingOver bool // the thread being woken is being given a lock

	idleDispatches int
	stuckSince     uint64    // when only callbacks were left that could wake the title, or never
	eligible       []*Thread // scratch
}

// Run goes on until the guest has retired limit instructions in all, or stops.
func (k *Kernel) Run(limit uint64) Stop {
	if k.stop != nil && !k.stop.Final() {
		k.stop = nil
	}
	k.limit = limit
	for k.stop == nil {
		if k.current == nil {
			k.dispatch(nil)
		} else {
			k.current.proceed()
		}
	}
	return *k.stop
}

// Interrupt makes Run return Paused before any thread's next instruction. It is
// for an observer, a policy or a watch to call, not another goroutine.
func (k *Kernel) Interrupt() { k.interrupted = true }

// EndTurnAt has the policy pick again once so many instructions have retired in all.
func (k *Kernel) EndTurnAt(count uint64) { k.sliceEnd = min(k.sliceEnd, count) }

// Now returns the machine's virtual time, in slots of ppc.ClockHz.
func (t *Thread) Now() uint64 { return t.k.clock }

// Now returns the virtual time, in slots of ppc.ClockHz.
func (k *Kernel) Now() uint64 { return k.clock }

// Current returns the thread whose turn it is, or nil.
func (k *Kernel) Current() *Thread { return k.current }

// Threads returns the threads that have not exited, by id.
func (k *Kernel) Threads() []*Thread { return k.threads }

// awaitTurn returns, once t may run, how many instructions it may retire
// before the scheduler must look again.
func (t *Thread) awaitTurn() uint64 {
	k := t.k
	for {
		if k.counts.Instructions >= k.nextDrift {
			k.drift()
		}
		if k.timers.next() <= k.clock {
			k.fireTimers()
		}
		switch retired := k.counts.Instructions; {
		case retired >= k.sliceEnd:
			t.reschedule(nil)
		case t.kernelAPCDue():
			t.deliverKernelAPCs()
		case k.interrupted:
			k.interrupted = false
			t.halt(Stop{Kind: Paused, PC: t.PC})
		case retired >= k.limit:
			t.halt(Stop{Kind: Budget, PC: t.PC})
		default:
			return min(k.sliceEnd-retired, k.limit-retired, k.nextDrift-retired, k.untilNextAlarm())
		}
	}
}

// reschedule picks the next thread, and returns when that is t.
func (t *Thread) reschedule(yielding *Thread) {
	t.k.dispatch(yielding)
	if t.k.current != t {
		t.park()
	}
}

// Yield lets any other thread run, whatever its priority.
func (t *Thread) Yield() { t.reschedule(t) }

// Preempt ends the running thread's turn before its next instruction, for a
// change of priority, processor or IRQL that may favour another.
func (k *Kernel) Preempt() {
	if len(k.ready) > 1 {
		k.sliceEnd = 0
	}
}

// dispatch sets current, skipping ahead in time if all threads sleep.
func (k *Kernel) dispatch(yielding *Thread) {
	previous := k.current
	k.current = nil
	k.idleDispatches++
	if len(k.ready) == 0 && k.stuck() {
		k.stop = &Stop{Kind: Deadlock, Reason: "only callbacks have run for a minute"}
		return
	}
	if k.idleDispatches > maxIdleDispatches || len(k.ready) == 0 && !k.idle() {
		k.stop = &Stop{Kind: Deadlock}
		return
	}
	if previous != nil {
		previous.ReadySince = k.counts.Instructions
	}
	t, slice := k.config.Policy.Pick(k.eligibleThreads(yielding), k.counts.Instructions)
	if t != previous {
		// Another thread may have stored to the reserved address.
		t.DropReservation()
	}
	k.current, k.lastOn[t.CPU] = t, t
	k.sliceEnd = k.after(slice)
	if t.Role == "" {
		k.stuckSince = never
	}
}

// stuck, asked while no thread is ready, reports whether the title has long had
// nothing to hope for but ticks such as the vertical blank, which never end.
func (k *Kernel) stuck() bool {
	isTick := func(a *Alarm) bool { return a.period != 0 && a.period <= longestTick && a.due <= k.clock+longestTick }
	for _, a := range k.timers.alarms {
		if !isTick(a) {
			k.stuckSince = never
			return false
		}
	}
	k.stuckSince = min(k.stuckSince, k.clock)
	return k.clock-k.stuckSince >= maxStuck
}

// eligibleThreads leaves out the ready threads whose processor is held at
// dispatch level or above, and the yielding one if any other can run.
func (k *Kernel) eligibleThreads(yielding *Thread) []*Thread {
	var holder [abi.CPUCount]*Thread
	for _, t := range k.ready {
		h := holder[t.CPU]
		if t.irql >= abi.DispatchLevel && (h == nil || t.irql > h.irql || t.irql == h.irql && t == k.lastOn[t.CPU]) {
			holder[t.CPU] = t
		}
	}
	k.eligible = k.eligible[:0]
	for _, t := range k.ready {
		if h := holder[t.CPU]; t != yielding && (h == nil || h == t) {
			k.eligible = append(k.eligible, t)
		}
	}
	if len(k.eligible) == 0 {
		k.eligible = append(k.eligible, yielding)
	}
	return k.eligible
}

// updateReady must follow every change to whether t is blocked, suspended or gone.
func (k *Kernel) updateReady(t *Thread) {
	i, listed := slices.BinarySearchFunc(k.ready, t.ID, func(r *Thread, id uint32) int { return int(r.ID) - int(id) })
	switch runnable := t.runnable(); {
	case runnable && !listed:
		k.ready = slices.Insert(k.ready, i, t)
		t.ReadySince = k.counts.Instructions
		if k.current != nil {
			k.sliceEnd = min(k.sliceEnd, k.after(k.config.Policy.Woken(t, k.current, k.counts.Instructions)))
		}
	case !runnable && listed:
		k.ready = slices.Delete(k.ready, i, i+1)
	}
}

// HandOver signals a lock, and lets the policy know that whoever wakes now holds it.
func (h *Header) HandOver() {
	h.k.handingOver = true
	h.Signal(1)
	h.k.handingOver = false
}

func (t *Thread) runnable() bool { return !t.blocked && t.suspensions == 0 && !t.exited }

// alone reports whether t, which is ready, is the only one.
func (t *Thread) alone() bool { return len(t.k.ready) == 1 }

// after returns the instruction count n from now.
func (k *Kernel) after(n uint64) uint64 { return saturatingAdd(k.counts.Instructions, n) }

func saturatingAdd(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// block gives up the processor until someone calls unblock.
func (t *Thread) block() {
	t.blocked = true
	t.k.updateReady(t)
	t.reschedule(nil)
}

func (t *Thread) unblock() {
	t.blocked = false
	t.k.updateReady(t)
}

// SetPriority changes t's priority, which may end the running thread's turn.
func (t *Thread) SetPriority(priority int32) {
	t.Priority = priority
	t.k.preemptIfOutranked()
}

// ProcessorOf picks the highest in a mask: a thread runs on one processor only.
func ProcessorOf(affinity uint8) uint8 { return uint8(bits.Len8(affinity) - 1) }
