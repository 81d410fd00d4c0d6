package kernel

// KQUEUE is a dispatcher header, whose state counts the entries, and these.
const (
	queueEntries = 0x10 // a LIST_ENTRY
	queueSize    = 0x28
)

func init() {
	const note = "does not limit how many threads run at once"
	implement(
		partial("KeInitializeQueue", note, proc(keInitializeQueue)),
		full("KeInsertQueue", insertInQueue(listPrevious)),
		full("KeInsertHeadQueue", insertInQueue(listNext)),
		full("KeRemoveQueue", keRemoveQueue),
		full("KeRundownQueue", keRundownQueue),

		partial("NtCreateIoCompletion", note, ntCreateIOCompletion),
		full("NtSetIoCompletion", ntSetIOCompletion),
		full("IoSetIoCompletion", ioSetIOCompletion),
		full("NtRemoveIoCompletion", ntRemoveIOCompletion),
		full("NtQueryIoCompletion", ntQueryIOCompletion),
	)
}

// takeFrom waits until o has an entry. take runs as the wait is satisfied, so
// no other thread can get there first.
func (t *Thread) takeFrom(o Object, timeout timeoutPtr, take func()) status {
	return t.await(&Wait{Objects: []Object{o}, Timeout: t.readTimeout(timeout), take: take})
}

// queue is a KQUEUE, whose entries are the guest's.
type queue struct{ Header }

func (q *queue) Details() map[string]any { return map[string]any{"entries": q.state()} }

func keInitializeQueue(t *Thread, a struct {
	queue       ptr
	concurrency uint32
}) {
	t.writeBytes(a.queue, make([]byte, queueSize))
	t.initializeDispatcher(a.queue, queueHeader, 0)
	t.k.initializeList(a.queue + queueEntries)
	t.byPointer(objectPtr(a.queue))
}

// LIST_ENTRY.
const (
	listNext     = 0
	listPrevious = 4
)

// initializeList makes a LIST_ENTRY an empty list.
func (k *Kernel) initializeList(head ptr) { k.join(head, head) }

func (k *Kernel) join(first, second ptr) {
	k.poke32(first+listNext, uint32(second))
	k.poke32(second+listPrevious, uint32(first))
}

// unlink takes an entry out of its list.
func (k *Kernel) unlink(entry ptr) {
	k.join(ptr(k.peek32(entry+listPrevious)), ptr(k.peek32(entry+listNext)))
}

type queueEntryArgs struct {
	queue objectPtr
	entry ptr
}

// insertInQueue puts the entry on one side of the list's head, and returns the former count.
func insertInQueue(side ptr) func(*Thread, queueEntryArgs) int32 {
	return func(t *Thread, a queueEntryArgs) int32 {
		k, q := t.k, objectAt[*queue](t, a.queue)
		t.write64(a.entry, 0)
		before := q.body() + queueEntries
		after := ptr(k.peek32(before + side))
		if side == listPrevious {
			before, after = after, before
		}
		k.join(before, a.entry)
		k.join(a.entry, after)
		former := q.state()
		q.signal(former + 1)
		return former
	}
}

// keRemoveQueue returns an entry, or the status of a wait that found none.
func keRemoveQueue(t *Thread, a struct {
	queue   objectPtr
	_       uint32 // the processor mode
	timeout timeoutPtr
}) ptr {
	var entry ptr
	q := objectAt[*queue](t, a.queue)
	if s := t.takeFrom(q, a.timeout, func() {
		entry = ptr(t.k.peek32(q.body() + queueEntries))
		t.k.unlink(entry)
		q.setState(q.state() - 1)
	}); s != statusSuccess {
		return ptr(s)
	}
	return entry
}

// keRundownQueue returns the first entry of a ring that no longer has the head in it, or null.
func keRundownQueue(t *Thread, a struct{ queue objectPtr }) ptr {
	q := objectAt[*queue](t, a.queue)
	head := q.body() + queueEntries
	first := ptr(t.k.peek32(head))
	if first == head {
		return 0
	}
	t.k.unlink(head)
	t.k.initializeList(head)
	q.setState(0)
	return first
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
		if a.ioStatusOut != 0 {
			t.write64(a.ioStatusOut, uint64(p.Status)<<32|uint64(p.Information))
		}
	}
	return s
}

var ntQueryIOCompletion = query(func(_ *Thread, c *ioCompletion) any { return uint32(len(c.packets)) })
