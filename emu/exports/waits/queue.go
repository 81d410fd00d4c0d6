package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

const anyConcurrency = "Does not limit how many threads run at once."

func addQueue(table *kernel.Table) {
	table.Add(
		row.Partial("KeInitializeQueue", anyConcurrency, row.Proc(keInitializeQueue)),
		row.Full("KeInsertQueue", insertInQueue(abi.ListPrevious)),
		row.Full("KeInsertHeadQueue", insertInQueue(abi.ListNext)),
		row.Full("KeRemoveQueue", keRemoveQueue),
		row.Full("KeRundownQueue", keRundownQueue),
	)
}

// takeFrom waits until o has an entry. take runs as the wait is satisfied, so
// no other thread can get there first.
func takeFrom(t *kernel.Thread, o kernel.Object, timeout abi.TimeoutPtr, take func()) abi.Status {
	return t.WaitOn(o, &kernel.Wait{Timeout: t.ReadTimeout(timeout), Take: take})
}

func keInitializeQueue(t *kernel.Thread, a struct {
	queue       abi.Ptr
	concurrency uint32
}) {
	t.WriteBytes(a.queue, make([]byte, abi.QueueSize))
	t.InitializeDispatcher(a.queue, abi.QueueHeader, 0)
	t.Kernel().InitializeList(a.queue + abi.QueueEntries)
	t.ByPointer(abi.ObjectPtr(a.queue))
}

type queueEntryArgs struct {
	queue abi.ObjectPtr
	entry abi.Ptr
}

// insertInQueue puts the entry on one side of the list's head, and returns the former count.
func insertInQueue(side abi.Ptr) func(*kernel.Thread, queueEntryArgs) int32 {
	return func(t *kernel.Thread, a queueEntryArgs) int32 {
		k, q := t.Kernel(), kernel.ObjectAt[*kernel.Queue](t, a.queue)
		t.Write64(a.entry, 0)
		before := q.Body() + abi.QueueEntries
		after := abi.Ptr(k.Peek32(before + side))
		if side == abi.ListPrevious {
			before, after = after, before
		}
		k.LinkEntries(before, a.entry)
		k.LinkEntries(a.entry, after)
		former := q.SignalState()
		q.Signal(former + 1)
		return former
	}
}

// keRemoveQueue returns an entry, or the status of a wait that found none.
func keRemoveQueue(t *kernel.Thread, a struct {
	queue   abi.ObjectPtr
	_       uint32 // the processor mode
	timeout abi.TimeoutPtr
}) abi.Ptr {
	var entry abi.Ptr
	q := kernel.ObjectAt[*kernel.Queue](t, a.queue)
	if s := takeFrom(t, q, a.timeout, func() {
		entry = abi.Ptr(t.Kernel().Peek32(q.Body() + abi.QueueEntries))
		t.Kernel().UnlinkEntry(entry)
		q.SetSignalState(q.SignalState() - 1)
	}); s != abi.StatusSuccess {
		return abi.Ptr(s)
	}
	return entry
}

// keRundownQueue returns the first entry of a ring that no longer has the head in it, or null.
func keRundownQueue(t *kernel.Thread, a struct{ queue abi.ObjectPtr }) abi.Ptr {
	q := kernel.ObjectAt[*kernel.Queue](t, a.queue)
	head := q.Body() + abi.QueueEntries
	first := abi.Ptr(t.Kernel().Peek32(head))
	if first == head {
		return 0
	}
	t.Kernel().UnlinkEntry(head)
	t.Kernel().InitializeList(head)
	q.SetSignalState(0)
	return first
}
