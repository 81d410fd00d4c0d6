package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addTimer(table *kernel.Table) {
	table.Add(
		row.Full("KeInitializeTimerEx", row.Proc(keInitializeTimerEx)),
		row.Full("KeSetTimer", keSetTimer),
		row.Full("KeSetTimerEx", keSetTimerEx),
		row.Full("KeCancelTimer", keCancelTimer),
		row.Full("NtCreateTimer", ntCreateTimer),
		row.Full("NtSetTimerEx", SetTimer),
		row.Full("NtCancelTimer", ntCancelTimer),
		row.Full("NtQueryTimer", ntQueryTimer),
	)
}

type initializeTimerArgs struct {
	timer     abi.Ptr
	timerType uint32
}

func keInitializeTimerEx(t *kernel.Thread, a initializeTimerArgs) {
	t.WriteBytes(a.timer, make([]byte, abi.TimerSize))
	t.InitializeDispatcher(a.timer, abi.NotificationTimer+uint8(abi.Bit(a.timerType != 0)), 0)
	t.ByPointer(abi.ObjectPtr(a.timer))
}

func keSetTimer(t *kernel.Thread, a struct {
	timer abi.ObjectPtr
	due   abi.DueTime
	dpc   abi.Ptr
}) uint32 {
	return keSetTimerEx(t, setTimerArgs{a.timer, a.due, 0, a.dpc})
}

type setTimerArgs struct {
	timer  abi.ObjectPtr
	due    abi.DueTime
	period int32
	dpc    abi.Ptr
}

func keSetTimerEx(t *kernel.Thread, a setTimerArgs) uint32 {
	k, m, cpu := t.Kernel(), kernel.ObjectAt[*kernel.Timer](t, a.timer), t.CPU
	k.Poke32(m.Body()+abi.TimerDPC, uint32(a.dpc))
	if a.dpc != 0 {
		t.Probe(a.dpc, abi.DPCSize, mem.Read|mem.Write)
		k.ExpectDPC(a.dpc, cpu)
	}
	return abi.Bit(m.Set(int64(a.due), a.period, func() {
		if now := k.SystemTime(); a.dpc != 0 {
			k.QueueDPC(a.dpc, cpu, uint32(now), uint32(now>>32))
		}
	}))
}

func keCancelTimer(t *kernel.Thread, a struct{ timer abi.ObjectPtr }) uint32 {
	return abi.Bit(kernel.ObjectAt[*kernel.Timer](t, a.timer).Cancel())
}

func ntCreateTimer(t *kernel.Thread, a struct {
	handleOut abi.Ptr
	name      abi.AttributesPtr
	timerType uint32
}) abi.Status {
	if a.timerType > abi.SynchronizationTimer-abi.NotificationTimer {
		return abi.StatusInvalidParameter
	}
	m := &kernel.Timer{}
	return t.CreateNamed(a.handleOut, a.name, m, kernel.TimerType, abi.TimerSize, func() {
		keInitializeTimerEx(t, initializeTimerArgs{m.Body(), a.timerType})
	})
}

// TimerRequest is the arguments of NtSetTimerEx.
type TimerRequest struct {
	Timer     abi.Handle
	Due       abi.TimeoutPtr
	Routine   abi.Ptr
	Mode      uint8
	Context   abi.Opaque
	_         uint32 // whether to wake the console
	Period    int32
	FormerOut abi.Ptr
}

// SetTimer serves NtSetTimerEx.
func SetTimer(t *kernel.Thread, a TimerRequest) abi.Status {
	m, s := kernel.ObjectByHandle[*kernel.Timer](t, a.Timer)
	if s.Failed() {
		return s
	}
	if a.Period < 0 {
		return abi.StatusInvalidParameter
	}
	due := int64(t.Read64(abi.Ptr(a.Due)))
	returnState(m, t, a.FormerOut)
	var call func(t *kernel.Thread, now uint64)
	if a.Routine != 0 {
		call = func(t *kernel.Thread, now uint64) {
			t.Call(uint32(a.Routine), uint32(a.Context), uint32(now), uint32(now>>32))
		}
	}
	m.SetWithAPC(t, due, a.Period, a.Mode, call)
	return abi.StatusSuccess
}

// returnState writes a BOOLEAN that the caller may decline with null.
func returnState(m *kernel.Timer, t *kernel.Thread, out abi.Ptr) {
	if out != 0 {
		t.Write8(out, uint8(abi.Bit(m.SignalState() > 0)))
	}
}

func ntCancelTimer(t *kernel.Thread, a struct {
	timer    abi.Handle
	stateOut abi.Ptr
}) abi.Status {
	m, s := kernel.ObjectByHandle[*kernel.Timer](t, a.timer)
	if !s.Failed() {
		m.Cancel()
		returnState(m, t, a.stateOut)
	}
	return s
}

var ntQueryTimer = query(func(_ *kernel.Thread, m *kernel.Timer) any {
	return struct {
		Remaining uint64
		Signalled bool
	}{m.Remaining(), m.SignalState() > 0}
})
