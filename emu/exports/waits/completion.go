package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addCompletion(table *kernel.Table) {
	table.Add(
		row.Partial("NtCreateIoCompletion", anyConcurrency, ntCreateIOCompletion),
		row.Full("NtSetIoCompletion", ntSetIOCompletion),
		row.Full("IoSetIoCompletion", ioSetIOCompletion),
		row.Full("NtRemoveIoCompletion", ntRemoveIOCompletion),
		row.Full("NtQueryIoCompletion", ntQueryIOCompletion),
	)
}

func ntCreateIOCompletion(t *kernel.Thread, a struct {
	handleOut   abi.Ptr
	_           uint32 // the access wanted
	name        abi.AttributesPtr
	concurrency uint32
}) abi.Status {
	c := &kernel.IOCompletion{}
	return t.CreateNamed(a.handleOut, a.name, c, kernel.IOCompletionType, abi.QueueSize, func() {
		t.InitializeDispatcher(c.Body(), abi.QueueHeader, 0)
	})
}

type postArgs[P abi.Handle | abi.ObjectPtr] struct {
	port         P
	key, context abi.Opaque
	status       abi.Flags
	information  abi.Opaque
}

func (a postArgs[P]) packet() kernel.CompletionPacket {
	return kernel.CompletionPacket{Key: a.key, Context: a.context, Status: abi.Status(a.status), Information: a.information}
}

func ntSetIOCompletion(t *kernel.Thread, a postArgs[abi.Handle]) abi.Status {
	c, s := kernel.ObjectByHandle[*kernel.IOCompletion](t, a.port)
	if s.Failed() {
		return s
	}
	return c.Post(a.packet())
}

func ioSetIOCompletion(t *kernel.Thread, a postArgs[abi.ObjectPtr]) abi.Status {
	return kernel.ObjectAt[*kernel.IOCompletion](t, a.port).Post(a.packet())
}

func ntRemoveIOCompletion(t *kernel.Thread, a struct {
	port                            abi.Handle
	keyOut, contextOut, ioStatusOut abi.Ptr
	timeout                         abi.TimeoutPtr
}) abi.Status {
	c, s := kernel.ObjectByHandle[*kernel.IOCompletion](t, a.port)
	if s.Failed() {
		return s
	}
	for _, out := range [...]abi.Ptr{a.keyOut, a.contextOut, a.ioStatusOut} {
		t.ProbeOptional(out)
	}
	var p kernel.CompletionPacket
	s = takeFrom(t, c, a.timeout, func() { p = c.Take() })
	if s == abi.StatusSuccess {
		t.WriteOptional(a.keyOut, uint32(p.Key))
		t.WriteOptional(a.contextOut, uint32(p.Context))
		t.WriteIOStatus(a.ioStatusOut, p.Status, uint32(p.Information))
	}
	return s
}

var ntQueryIOCompletion = query(func(_ *kernel.Thread, c *kernel.IOCompletion) any { return uint32(c.Len()) })
