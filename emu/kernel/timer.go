package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Timer is a KTIMER.
type Timer struct {
	Header
	alarm *Alarm // nil unless it is set
	// setter is the thread that gets its APC, or nil if it has none.
	setter    *Thread
	apcQueued bool
}

func (m *Timer) manual() bool { return m.k.Peek8(m.Body()+abi.DispatcherType) == abi.NotificationTimer }

// Details implements Object.
func (m *Timer) Details() map[string]any {
	d := map[string]any{"manual_reset": m.manual(), "signaled": m.SignalState() > 0, "set": m.alarm != nil}
	if m.alarm != nil {
		d["due"], d["period"], d["has_apc"] = m.alarm.due, m.alarm.period, m.setter != nil
	}
	return d
}

func (m *Timer) acquire(*Thread) bool {
	if !m.manual() {
		m.SetSignalState(0)
	}
	return false
}

// Set starts the timer afresh, and reports whether it was running. A time that
// has passed expires at once. expired runs after each signal.
func (m *Timer) Set(timeout int64, milliseconds int32, expired func()) bool {
	k, wasSet := m.k, m.Cancel()
	due, period := max(k.dueTime(timeout), k.clock), uint64(max(milliseconds, 0))*Millisecond
	m.SetSignalState(0)
	k.Poke64(m.Body()+abi.TimerDue, due/NTTick)
	k.Poke32(m.Body()+abi.TimerPeriod, uint32(milliseconds))
	m.alarm = k.Every(due, period, func() {
		if k.known(m.Body()) != Object(m) { // the guest has put its memory to another use
			m.Cancel()
			return
		}
		if period == 0 {
			m.alarm = nil
		}
		m.Signal(1)
		expired()
	})
	k.fireTimers()
	return wasSet
}

// Cancel also takes back an APC that has not run. It reports whether the timer was running.
func (m *Timer) Cancel() bool {
	wasSet := m.alarm != nil
	m.k.Cancel(m.alarm)
	if m.apcQueued {
		m.setter.RemoveAPC(m.Body())
	}
	if m.setter != nil {
		m.setter.timers = without(m.setter.timers, m)
	}
	m.alarm, m.setter, m.apcQueued = nil, nil, false
	return wasSet
}

// Destroy implements Destroyer.
func (m *Timer) Destroy() { m.Cancel() }

// SetWithAPC is Set for a timer that queues call, unless it is nil, to t with the
// system time of each expiry. The timer stops when t exits.
func (m *Timer) SetWithAPC(t *Thread, timeout int64, milliseconds int32, mode uint8, call func(t *Thread, now uint64)) {
	m.Set(timeout, milliseconds, func() {
		if call == nil || m.apcQueued {
			return
		}
		m.apcQueued = true
		now := t.k.SystemTime()
		t.QueueAPC(mode, APC{Object: m.Body(), Run: func(t *Thread) {
			m.apcQueued = false
			call(t, now)
		}})
	})
	if call != nil {
		m.setter, t.timers = t, append(t.timers, m)
	}
}

// Remaining returns the NT ticks until it expires, or 0 if it is not set.
func (m *Timer) Remaining() uint64 {
	if m.alarm == nil {
		return 0
	}
	return (max(m.alarm.due, m.k.clock) - m.k.clock) / NTTick
}
