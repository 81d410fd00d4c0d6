package kernel

import "github.com/xeparity/xeparity/emu/mem"

// KTIMER is a dispatcher header and these.
const (
	timerDue    = 0x10
	timerDPC    = 0x20
	timerPeriod = 0x24
	timerSize   = 0x28
)

func init() {
	implement(
		full("KeInitializeTimerEx", proc(keInitializeTimerEx)),
		full("KeSetTimer", keSetTimer),
		full("KeSetTimerEx", keSetTimerEx),
		full("KeCancelTimer", keCancelTimer),
		full("NtCreateTimer", ntCreateTimer),
		full("NtSetTimerEx", ntSetTimerEx),
		full("NtCancelTimer", ntCancelTimer),
		full("NtQueryTimer", ntQueryTimer),
	)
}

type timer struct {
	Header
	alarm *alarm // nil unless it is set
	// setter is the thread that gets its APC, or nil if it has none.
	setter    *Thread
	apcQueued bool
}

func (m *timer) manual() bool { return m.k.peek8(m.body()+dispatcherType) == notificationTimer }

func (m *timer) Details() map[string]any {
	d := map[string]any{"manual_reset": m.manual(), "signaled": m.state() > 0, "set": m.alarm != nil}
	if m.alarm != nil {
		d["due"], d["period"], d["has_apc"] = m.alarm.due, m.alarm.period, m.setter != nil
	}
	return d
}

func (m *timer) acquire(*Thread) bool {
	if !m.manual() {
		m.setState(0)
	}
	return false
}

// set starts the timer afresh, and reports whether it was running. A time that
// has passed expires at once. expired runs after each signal.
func (m *timer) set(timeout int64, milliseconds int32, expired func()) bool {
	k, wasSet := m.k, m.cancel()
	due, period := max(k.dueTime(timeout), k.clock), uint64(max(milliseconds, 0))*millisecond
	m.setState(0)
	k.poke64(m.body()+timerDue, due/ntTick)
	k.poke32(m.body()+timerPeriod, uint32(milliseconds))
	m.alarm = k.every(due, period, func() {
		if k.known(m.body()) != Object(m) { // the guest has put its memory to another use
			m.cancel()
			return
		}
		if period == 0 {
			m.alarm = nil
		}
		m.signal(1)
		expired()
	})
	k.fireTimers()
	return wasSet
}

// cancel also takes back an APC that has not run. It reports whether the timer was running.
func (m *timer) cancel() bool {
	wasSet := m.alarm != nil
	m.k.cancel(m.alarm)
	if m.apcQueued {
		m.setter.removeAPC(m.body())
	}
	if m.setter != nil {
		m.setter.timers = without(m.setter.timers, m)
	}
	m.alarm, m.setter, m.apcQueued = nil, nil, false
	return wasSet
}

func (m *timer) destroy() { m.cancel() }

type initializeTimerArgs struct {
	timer     ptr
	timerType uint32
}

func keInitializeTimerEx(t *Thread, a initializeTimerArgs) {
	t.writeBytes(a.timer, make([]byte, timerSize))
	t.initializeDispatcher(a.timer, notificationTimer+uint8(truth(a.timerType != 0)), 0)
	t.byPointer(objectPtr(a.timer))
}

func keSetTimer(t *Thread, a struct {
	timer objectPtr
	due   timeout
	dpc   ptr
}) uint32 {
	return keSetTimerEx(t, setTimerArgs{a.timer, a.due, 0, a.dpc})
}

type setTimerArgs struct {
	timer  objectPtr
	due    timeout
	period int32
	dpc    ptr
}

func keSetTimerEx(t *Thread, a setTimerArgs) uint32 {
	k, m, cpu := t.k, objectAt[*timer](t, a.timer), t.CPU
	k.poke32(m.body()+timerDPC, uint32(a.dpc))
	if a.dpc != 0 {
		t.probe(a.dpc, dpcSize, mem.Read|mem.Write)
		k.dpcQueueFor(a.dpc, cpu).worker.hire(k)
	}
	return truth(m.set(int64(a.due), a.period, func() {
		if now := k.systemTime(); a.dpc != 0 {
			k.queueDPC(a.dpc, cpu, uint32(now), uint32(now>>32))
		}
	}))
}

func keCancelTimer(t *Thread, a struct{ timer objectPtr }) uint32 {
	return truth(objectAt[*timer](t, a.timer).cancel())
}

func ntCreateTimer(t *Thread, a struct {
	handleOut ptr
	name      attributesPtr
	timerType uint32
}) status {
	if a.timerType > synchronizationTimer-notificationTimer {
		return statusInvalidParameter
	}
	m := &timer{}
	return t.createNamed(a.handleOut, a.name, m, TimerType, timerSize, func() {
		keInitializeTimerEx(t, initializeTimerArgs{m.body(), a.timerType})
	})
}

func ntSetTimerEx(t *Thread, a struct {
	timer     handle
	due       timeoutPtr
	routine   ptr
	mode      uint8
	context   opaque
	_         uint32 // whether to wake the console
	period    int32
	formerOut ptr
}) status {
	m, s := lookup[*timer](t, a.timer)
	if s.failed() {
		return s
	}
	if a.period < 0 {
		return statusInvalidParameter
	}
	due := int64(t.read64(ptr(a.due)))
	m.returnState(t, a.formerOut)
	m.set(due, a.period, func() {
		if a.routine == 0 || m.apcQueued {
			return
		}
		m.apcQueued = true
		now := t.k.systemTime()
		t.queueAPC(a.mode, apc{object: m.body(), run: func(t *Thread) {
			m.apcQueued = false
			t.call(uint32(a.routine), uint32(a.context), uint32(now), uint32(now>>32))
		}})
	})
	if a.routine != 0 {
		m.setter, t.timers = t, append(t.timers, m)
	}
	return statusSuccess
}

// returnState writes a BOOLEAN that the caller may decline with null.
func (m *timer) returnState(t *Thread, out ptr) {
	if out != 0 {
		t.write8(out, uint8(truth(m.state() > 0)))
	}
}

func ntCancelTimer(t *Thread, a struct {
	timer    handle
	stateOut ptr
}) status {
	m, s := lookup[*timer](t, a.timer)
	if !s.failed() {
		m.cancel()
		m.returnState(t, a.stateOut)
	}
	return s
}

var ntQueryTimer = query(func(t *Thread, m *timer) any {
	var remaining uint64
	if m.alarm != nil {
		remaining = (max(m.alarm.due, t.k.clock) - t.k.clock) / ntTick
	}
	return struct {
		Remaining uint64
		Signalled bool
	}{remaining, m.state() > 0}
})
