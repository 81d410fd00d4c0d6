package threads

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addAPC(table *kernel.Table) {
	table.Add(
		row.Full("NtQueueApcThread", ntQueueAPCThread),
		row.Full("KeInitializeApc", row.Proc(keInitializeAPC)),
		row.Full("KeInsertQueueApc", keInsertQueueAPC),
		row.Full("KeRemoveQueueApc", keRemoveQueueAPC),
		row.Full("KiApcNormalRoutineNop", row.Ignore),
		row.Full("KiApcNormalRoutineNop_", row.Ignore),
		row.Full("KeAlertThread", keAlertThread),
		row.Full("KeAlertResumeThread", keAlertResumeThread),
		row.Full("KeTestAlertThread", keTestAlertThread),
	)
}

// kapc is KAPC.
type kapc struct {
	Type                          uint16
	Mode                          uint8
	Inserted                      bool
	Thread                        abi.ObjectPtr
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

func (c apcCall) run(t *kernel.Thread) {
	if c[0] != 0 {
		t.Call(c[0], c[1:]...)
	}
}

func ntQueueAPCThread(t *kernel.Thread, a struct {
	thread                 abi.Handle
	routine                abi.Ptr
	context, first, second abi.Opaque
}) abi.Status {
	target, s := kernel.ObjectByHandle[*kernel.Thread](t, a.thread)
	switch {
	case s.Failed():
		return s
	case target.Exiting():
		return abi.StatusUnsuccessful
	case target.APCsFull():
		return abi.StatusNoMemory
	}
	target.QueueUserAPC(kernel.APC{Run: apcCall{uint32(a.routine), uint32(a.context), uint32(a.first), uint32(a.second)}.run})
	return abi.StatusSuccess
}

func keInitializeAPC(t *kernel.Thread, a struct {
	apc                                          abi.Ptr
	thread                                       abi.ObjectPtr
	kernelRoutine, rundownRoutine, normalRoutine abi.Ptr
	mode                                         uint8
	context                                      abi.Opaque
}) {
	record := kapc{Type: apcType, Thread: a.thread, KernelRoutine: uint32(a.kernelRoutine), RundownRoutine: uint32(a.rundownRoutine)}
	if a.normalRoutine != 0 {
		record.Mode, record.Call = a.mode, apcCall{uint32(a.normalRoutine), uint32(a.context)}
	}
	t.WriteStruct(a.apc, record)
}

func keInsertQueueAPC(t *kernel.Thread, a struct {
	apc           abi.Ptr
	first, second abi.Opaque
}) uint32 {
	var record kapc
	t.ReadStruct(a.apc, &record)
	if record.Thread == 0 {
		return 0
	}
	target := kernel.ObjectAt[*kernel.Thread](t, record.Thread)
	if record.Inserted || target.Exiting() || target.APCsFull() {
		return 0
	}
	record.Inserted, record.Call[2], record.Call[3] = true, uint32(a.first), uint32(a.second)
	t.WriteStruct(a.apc, record)
	target.QueueAPC(record.Mode, kernel.APC{
		Object:  a.apc,
		Special: record.Call[0] == 0,
		Run:     func(t *kernel.Thread) { deliverKAPC(t, a.apc, record) },
		Rundown: func(t *kernel.Thread) {
			t.Kernel().Poke8(a.apc+apcInserted, 0)
			if record.RundownRoutine != 0 {
				t.Call(record.RundownRoutine, uint32(a.apc))
			}
		},
	})
	return 1
}

// deliverKAPC runs the kernel routine, which may free the KAPC and change or
// cancel the call that follows.
func deliverKAPC(t *kernel.Thread, p abi.Ptr, record kapc) {
	t.Kernel().Poke8(p+apcInserted, 0)
	if record.KernelRoutine != 0 {
		t.WithStack(uint32(binary.Size(record.Call)), func(room abi.Ptr) {
			call := uint32(room)
			t.WriteStruct(room, record.Call)
			former := t.SetIRQL(max(t.IRQL(), abi.APCLevel))
			t.Call(record.KernelRoutine, uint32(p), call, call+4, call+8, call+12)
			t.SetIRQL(former)
			t.ReadStruct(room, &record.Call)
		})
	}
	record.Call.run(t)
}

func keRemoveQueueAPC(t *kernel.Thread, a struct{ apc abi.Ptr }) uint32 {
	var record kapc
	t.ReadStruct(a.apc, &record)
	if !record.Inserted || record.Thread == 0 {
		return 0
	}
	kernel.ObjectAt[*kernel.Thread](t, record.Thread).RemoveAPC(a.apc)
	t.Write8(a.apc+apcInserted, 0)
	return 1
}

func keAlertThread(t *kernel.Thread, a threadArgs) uint32 {
	return abi.Bit(kernel.ObjectAt[*kernel.Thread](t, a.thread).Alert())
}

func keAlertResumeThread(t *kernel.Thread, a threadArgs) uint32 {
	keAlertThread(t, a)
	return byThreadPointer((*kernel.Thread).Resume)(t, a)
}

func keTestAlertThread(t *kernel.Thread, a struct{ mode uint8 }) uint32 {
	former := t.TakeAlert()
	if !former && a.mode != abi.KernelMode {
		t.DeliverUserAPCs()
	}
	return abi.Bit(former)
}
