package kernel

// KQUEUE is a dispatcher header, whose state counts the entries, and these.
const (
	queueEntries = 0x10 // a LIST_ENTRY
	queueSize    = 0x28
)

const anyConcurrency = "Does not limit how many threads run at once."

func init() {
	implement(
		partial("KeInitializeQueue", anyConcurrency, proc(keInitializeQueue)),
		full("KeInsertQueue", insertInQueue(listPrevious)),
		full("KeInsertHeadQueue", insertInQueue(listNext)),
		full("KeRemoveQueue", keRemoveQueue),
		full("KeRundownQueue", keRundownQueue),
	)
}

// takeFrom waits until o has an entry. take runs as the wait is satisfied, so
// no other thread can get there first.
func (t *Thread) takeFrom(o Object, timeout timeoutPtr, take func()) status {
	return t.waitOn(o, &Wait{Timeout: t.readTimeout(timeout), take: take})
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
