package kernel

func init() {
	implement(
		full("NtQueueApcThread", ntQueueAPCThread),
		full("KeInitializeApc", proc(keInitializeAPC)),
		full("KeInsertQueueApc", keInsertQueueAPC),
		full("KeRemoveQueueApc", keRemoveQueueAPC),
		full("KiApcNormalRoutineNop", ignore),
		full("KiApcNormalRoutineNop_", ignore),
		full("KeAlertThread", keAlertThread),
		full("KeAlertResumeThread", keAlertResumeThread),
		full("KeTestAlertThread", keTestAlertThread),
	)
}

// kapc is KAPC.
type kapc struct {
	Type                          uint16
	Mode                          uint8
	Inserted                      bool
	Thread                        objectPtr
	Links                         [2]uint32
	KernelRoutine, RundownRoutine uint32
	Call                          apcCall
}

// apcCall is a normal routine, its context and its two arguments.
type apcCall [4]uint32

const (
	apcType     = 18
	apcInserted = 0x03
)

func (c apcCall) run(t *Thread) {
	if c[0] != 0 {
		t.call(c[0], c[1:]...)
	}
}

func ntQueueAPCThread(t *Thread, a struct {
	thread                 handle
	routine                ptr
	context, first, second opaque
}) status {
	target, s := lookup[*Thread](t, a.thread)
	switch {
	case s.failed():
		return s
	case target.exiting:
		return statusUnsuccessful
	case target.queuedAPCs() >= maxQueued:
		return statusNoMemory
	}
	target.queueUserAPC(apc{run: apcCall{uint32(a.routine), uint32(a.context), uint32(a.first), uint32(a.second)}.run})
	return statusSuccess
}

func keInitializeAPC(t *Thread, a struct {
	apc                                          ptr
	thread                                       objectPtr
	kernelRoutine, rundownRoutine, normalRoutine ptr
	mode                                         uint8
	context                                      opaque
}) {
	record := kapc{Type: apcType, Thread: a.thread, KernelRoutine: uint32(a.kernelRoutine), RundownRoutine: uint32(a.rundownRoutine)}
	if a.normalRoutine != 0 {
		record.Mode, record.Call = a.mode, apcCall{uint32(a.normalRoutine), uint32(a.context)}
	}
	t.writeStruct(a.apc, record)
}

func keInsertQueueAPC(t *Thread, a struct {
	apc           ptr
	first, second opaque
}) uint32 {
	var record kapc
	t.readStruct(a.apc, &record)
	target := objectAt[*Thread](t, record.Thread)
	if record.Inserted || target.exiting || target.queuedAPCs() >= maxQueued {
		return 0
	}
	record.Inserted, record.Call[2], record.Call[3] = true, uint32(a.first), uint32(a.second)
	t.writeStruct(a.apc, record)
	target.queueAPC(record.Mode, apc{
		object:  a.apc,
		special: record.Call[0] == 0,
		run:     func(t *Thread) { t.deliverKAPC(a.apc, record) },
		rundown: func(t *Thread) {
			if t.k.poke8(a.apc+apcInserted, 0); record.RundownRoutine != 0 {
				t.call(record.RundownRoutine, uint32(a.apc))
			}
		},
	})
	return 1
}

// deliverKAPC runs the kernel routine, which may free the KAPC and change or
// cancel the call that follows.
func (t *Thread) deliverKAPC(p ptr, record kapc) {
	const scratch = 0x10
	t.k.poke8(p+apcInserted, 0)
	if record.KernelRoutine != 0 {
		t.GPR[1] -= scratch
		call := uint32(t.GPR[1])
		t.writeStruct(ptr(call), record.Call)
		former := t.setIRQL(max(t.irql, apcLevel))
		t.call(record.KernelRoutine, uint32(p), call, call+4, call+8, call+12)
		t.setIRQL(former)
		t.readStruct(ptr(call), &record.Call)
		t.GPR[1] += scratch
	}
	record.Call.run(t)
}

func keRemoveQueueAPC(t *Thread, a struct{ apc ptr }) uint32 {
	var record kapc
	if t.readStruct(a.apc, &record); !record.Inserted {
		return 0
	}
	objectAt[*Thread](t, record.Thread).removeAPC(a.apc)
	t.write8(a.apc+apcInserted, 0)
	return 1
}

// keAlertThread ends an alertable wait, or else the next one. It returns whether an alert was pending.
func keAlertThread(t *Thread, a threadArgs) uint32 {
	target := objectAt[*Thread](t, a.thread)
	former := target.alerted
	if target.wait != nil && target.wait.Alertable {
		target.endWait(statusAlerted)
	} else {
		target.alerted = true
	}
	return truth(former)
}

func keAlertResumeThread(t *Thread, a threadArgs) uint32 {
	keAlertThread(t, a)
	return byThreadPointer((*Thread).unsuspend)(t, a)
}

func keTestAlertThread(t *Thread, a struct{ mode uint8 }) uint32 {
	former := t.alerted
	if t.alerted = false; !former && a.mode != kernelMode {
		t.deliverUserAPCs()
	}
	return truth(former)
}
