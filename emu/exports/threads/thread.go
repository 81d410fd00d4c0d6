package threads

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addThread(table *kernel.Table) {
	table.Add(
		row.Full("ExCreateThread", exCreateThread),
		row.Full("ExTerminateThread", row.Proc(exTerminateThread)),
		row.Full("ExRegisterThreadNotification", row.Proc(exRegisterThreadNotification)),
		row.Full("KeGetCurrentProcessType", keGetCurrentProcessType),
		row.Full("KeSetCurrentProcessType", row.Proc(keSetCurrentProcessType)),
		row.Full("KeSetCurrentStackPointers", row.Proc(keSetCurrentStackPointers)),
		row.Full("RtlGetStackLimits", row.Proc(rtlGetStackLimits)),
	)
}

type createThreadArgs struct {
	handleOut abi.Ptr
	stackSize uint32
	idOut     abi.Ptr
	startup   abi.Ptr // the title's own wrapper, which is given start and context
	start     abi.Ptr
	context   abi.Opaque
	flags     abi.Flags
}

func exCreateThread(t *kernel.Thread, a createThreadArgs) abi.Status {
	t.ProbeOptional(a.handleOut)
	t.ProbeOptional(a.idOut)
	child, s := t.StartThread(kernel.ThreadRequest{StackSize: a.stackSize, Startup: a.startup, Start: a.start, Context: a.context, Flags: a.flags})
	if s.Failed() {
		return s
	}
	t.WriteOptional(a.idOut, child.ID)
	switch {
	case a.flags&abi.CreateReturnsObject != 0:
		kernel.Reference(child)
		t.WriteOptional(a.handleOut, child.Pointer)
		t.Kernel().DropHandle(abi.Handle(child.Handle))
	case a.handleOut == 0:
		t.Kernel().DropHandle(abi.Handle(child.Handle))
	default:
		t.Write32(a.handleOut, child.Handle)
	}
	return s
}

func exTerminateThread(t *kernel.Thread, a struct{ exitCode abi.Opaque }) { t.Exit(uint32(a.exitCode)) }

func exRegisterThreadNotification(t *kernel.Thread, a struct {
	registration abi.Ptr
	register     abi.Boolean
}) {
	t.SetNotification(a.registration, a.register != 0)
}

func keGetCurrentProcessType(t *kernel.Thread, _ row.None) uint8 {
	return t.Kernel().Peek8(t.Body() + abi.KThreadProcessType)
}

func keSetCurrentProcessType(t *kernel.Thread, a struct{ process uint8 }) {
	t.Kernel().Poke8(t.Body()+abi.KThreadProcessType, a.process)
}

// keSetCurrentStackPointers moves the thread to a fiber's stack.
func keSetCurrentStackPointers(t *kernel.Thread, a struct {
	stackPointer            abi.Ptr
	_                       uint32 // the current thread
	allocation, base, limit abi.Ptr
}) {
	t.RecordStack(uint32(a.allocation), uint32(a.base), uint32(a.limit))
	t.GPR[1] = uint64(a.stackPointer)
}

func rtlGetStackLimits(t *kernel.Thread, a struct{ limitOut, baseOut abi.Ptr }) {
	t.Write32(a.limitOut, t.Kernel().Peek32(abi.Ptr(t.PCR)+abi.PCRStackLimit))
	t.Write32(a.baseOut, t.Kernel().Peek32(abi.Ptr(t.PCR)+abi.PCRStackBase))
}
