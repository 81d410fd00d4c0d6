package kernel

func init() {
	implement(
		partial("NtCreateIoCompletion", anyConcurrency, ntCreateIOCompletion),
		full("NtSetIoCompletion", ntSetIOCompletion),
		full("IoSetIoCompletion", ioSetIOCompletion),
		full("NtRemoveIoCompletion", ntRemoveIOCompletion),
		full("NtQueryIoCompletion", ntQueryIOCompletion),
	)
}

// ioCompletion is an I/O completion port.
type ioCompletion struct {
	Header
	packets []completionPacket
}

type completionPacket struct {
	Key, Context opaque
	Status       status
	Information  opaque
}

func (c *ioCompletion) Details() map[string]any {
	var words []Address
	for _, p := range c.packets {
		words = append(words, Address(p.Key), Address(p.Context), Address(p.Status), Address(p.Information))
	}
	return map[string]any{"entries": len(c.packets), "packets": words}
}

// signalled does not trust the count in guest memory, which the guest can change.
func (c *ioCompletion) signalled(*Thread) bool { return len(c.packets) > 0 }

func (c *ioCompletion) post(p completionPacket) status {
	if len(c.packets) == maxQueued {
		return statusInsufficientResources
	}
	c.packets = append(c.packets, p)
	c.signal(int32(len(c.packets)))
	return statusSuccess
}

func ntCreateIOCompletion(t *Thread, a struct {
	handleOut   ptr
	_           uint32 // the access wanted
	name        attributesPtr
	concurrency uint32
}) status {
	c := &ioCompletion{}
	return t.createNamed(a.handleOut, a.name, c, IOCompletionType, queueSize, func() {
		t.initializeDispatcher(c.body(), queueHeader, 0)
	})
}

type postArgs[P handle | objectPtr] struct {
	port         P
	key, context opaque
	status       flags
	information  opaque
}

func (a postArgs[P]) packet() completionPacket {
	return completionPacket{a.key, a.context, status(a.status), a.information}
}

func ntSetIOCompletion(t *Thread, a postArgs[handle]) status {
	c, s := lookup[*ioCompletion](t, a.port)
	if s.failed() {
		return s
	}
	return c.post(a.packet())
}

func ioSetIOCompletion(t *Thread, a postArgs[objectPtr]) status {
	return objectAt[*ioCompletion](t, a.port).post(a.packet())
}

func ntRemoveIOCompletion(t *Thread, a struct {
	port                            handle
	keyOut, contextOut, ioStatusOut ptr
	timeout                         timeoutPtr
}) status {
	c, s := lookup[*ioCompletion](t, a.port)
	if s.failed() {
		return s
	}
	var p completionPacket
	s = t.takeFrom(c, a.timeout, func() {
		p, c.packets = c.packets[0], c.packets[1:]
		c.setState(int32(len(c.packets)))
	})
	if s == statusSuccess {
		t.writeOptional(a.keyOut, uint32(p.Key))
		t.writeOptional(a.contextOut, uint32(p.Context))
		t.setIOStatus(a.ioStatusOut, p.Status, uint32(p.Information))
	}
	return s
}

var ntQueryIOCompletion = query(func(_ *Thread, c *ioCompletion) any { return uint32(len(c.packets)) })
