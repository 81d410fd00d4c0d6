package kernel

import (
	"container/heap"
	"math"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Virtual time, in the clock's instruction slots.
const (
	Millisecond = ppc.ClockHz / 1000
	Microsecond = Millisecond / 1000
	NTTick      = ppc.ClockHz / abi.TicksPerSecond

	// never is a time that does not come, over 1,400 years away.
	never = 1 << 62

	// BootTime is the system time at which every run starts, in NT ticks since
	// 1601: 2010-01-01 00:00 UTC.
	BootTime = 129_067_776_000_000_000
)

// TimeBaseHz is the rate of the time base, which is also the performance counter.
const TimeBaseHz = ppc.ClockHz / ppc.ClocksPerTimeBase

// SystemTime returns the time of day, in NT ticks since 1601.
func (k *Kernel) SystemTime() uint64 { return BootTime + k.clock/NTTick }

// dueTime converts an NT timeout, relative if negative, to the clock.
func (k *Kernel) dueTime(timeout int64) uint64 {
	ticks, from := -uint64(timeout), k.clock
	if timeout >= 0 {
		ticks, from = max(uint64(timeout), BootTime)-BootTime, 0
	}
	return min(from+min(ticks, never/NTTick+1)*NTTick, never)
}

// An Alarm calls a function at a virtual time, between instructions and on no
// thread: the function may wake threads and post work, but never block.
type Alarm struct {
	due, period uint64
	order       uint64 // breaks ties
	index       int    // in the queue, or -1
	fire        func()
}

// At sets an alarm.
func (k *Kernel) At(due uint64, fire func()) *Alarm { return k.Every(due, 0, fire) }

// Every sets an alarm that repeats. While all threads sleep, one that woke
// nobody is left out until somebody wakes, and then fires once: so it must not
// count its calls.
func (k *Kernel) Every(first, period uint64, fire func()) *Alarm {
	a := &Alarm{due: first, period: period, index: -1, fire: fire}
	k.timers.add(a)
	return a
}

// Cancel stops an alarm, which may be nil, and reports whether it was still set.
func (k *Kernel) Cancel(a *Alarm) bool {
	if a == nil {
		return false
	}
	set := a.index >= 0 || a.period != 0
	if a.index >= 0 {
		heap.Remove(&k.timers, a.index)
	}
	a.period = 0
	return set
}

func (k *Kernel) fireTimers() {
	for k.timers.next() <= k.clock {
		k.repeat(k.fireNext())
	}
}

func (k *Kernel) fireNext() *Alarm {
	a, _ := heap.Pop(&k.timers).(*Alarm)
	k.inAlarm = true
	a.fire()
	k.inAlarm = false
	return a
}

// repeat sets a periodic alarm again, dropping all but the last period missed.
func (k *Kernel) repeat(a *Alarm) {
	if a.period != 0 {
		a.due += max(1, (k.clock-a.due)/a.period) * a.period
		k.timers.add(a)
	}
}

// idle skips time until a thread is ready, and reports whether one ever is.
func (k *Kernel) idle() bool {
	var fired []*Alarm
	for len(k.ready) == 0 {
		if len(k.timers.alarms) == 0 {
			return false
		}
		k.clock = max(k.clock, k.timers.next())
		if a := k.fireNext(); a.period != 0 {
			fired = append(fired, a)
		}
	}
	for _, a := range fired {
		k.repeat(a)
	}
	k.fireTimers()
	return true
}

// timerQueue is a heap of alarms, soonest first.
type timerQueue struct {
	alarms []*Alarm
	added  uint64
}

func (q *timerQueue) add(a *Alarm) {
	if a.due < never {
		q.added++
		a.order = q.added
		heap.Push(q, a)
	}
}

func (q *timerQueue) next() uint64 {
	if len(q.alarms) == 0 {
		return math.MaxUint64
	}
	return q.alarms[0].due
}

func (q *timerQueue) Len() int { return len(q.alarms) }

func (q *timerQueue) Less(i, j int) bool {
	a, b := q.alarms[i], q.alarms[j]
	return a.due < b.due || a.due == b.due && a.order < b.order
}

func (q *timerQueue) Swap(i, j int) {
	q.alarms[i], q.alarms[j] = q.alarms[j], q.alarms[i]
	q.alarms[i].index, q.alarms[j].index = i, j
}

func (q *timerQueue) Push(x any) {
	a, _ := x.(*Alarm)
	a.index = len(q.alarms)
	q.alarms = append(q.alarms, a)
}

func (q *timerQueue) Pop() any {
	last := len(q.alarms) - 1
	a := q.alarms[last]
	q.alarms, a.index = q.alarms[:last], -1
	return a
}

// Stall lets time pass while t keeps its processor.
func (t *Thread) Stall(slots uint64) {
	t.k.clock = min(t.k.clock+slots, never-1)
	t.k.fireTimers()
}

// engineClock returns the time as engines count it, one for each instruction.
func (k *Kernel) engineClock() uint64 { return k.clock<<k.config.Speedup | k.fraction }

func (t *Thread) setClock() { t.Clock, t.ClockShift = t.k.engineClock(), t.k.config.Speedup }

// account adds what t has retired since setClock to the machine's clock and count.
func (t *Thread) account() {
	k := t.k
	if retired := t.Clock - k.engineClock(); retired != 0 {
		k.counts.Instructions += retired
		k.clock += (k.fraction + retired) >> k.config.Speedup
		k.fraction, k.idleDispatches = t.Clock&(1<<k.config.Speedup-1), 0
	}
}

// untilNextAlarm returns how many instructions may retire before an alarm, of which none is due yet.
func (k *Kernel) untilNextAlarm() uint64 {
	return min(k.timers.next()-k.clock, math.MaxUint64>>k.config.Speedup)<<k.config.Speedup - k.fraction
}

// driftPeriod is how many instructions lie between two steps of a scaled clock.
// Engines count one slot an instruction, so the rest is added at fixed counts,
// which no pause can move.
const driftPeriod = 4096

func (k *Kernel) drift() {
	k.nextDrift += driftPeriod
	k.clock = min(k.clock+driftPeriod*uint64(k.config.TimeScale-100)/100, never-1)
}
