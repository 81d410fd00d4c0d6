package waits

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addSList(table *kernel.Table) {
	table.Add(
		row.Full("InterlockedPushEntrySList", interlockedPushEntrySList),
		row.Full("InterlockedPopEntrySList", interlockedPopEntrySList),
		row.Full("InterlockedFlushSList", interlockedFlushSList),
	)
}

type slistArgs struct{ list abi.Ptr }

// All three return the entry that was first.

func interlockedPushEntrySList(t *kernel.Thread, a struct{ list, entry abi.Ptr }) abi.Ptr {
	first := t.Read32(a.list)
	t.Write32(a.entry, first)
	t.Write32(a.list, uint32(a.entry))
	t.Write16(a.list+abi.SListDepth, t.Read16(a.list+abi.SListDepth)+1)
	t.Write16(a.list+abi.SListSequence, t.Read16(a.list+abi.SListSequence)+1)
	return abi.Ptr(first)
}

func interlockedPopEntrySList(t *kernel.Thread, a slistArgs) abi.Ptr {
	first := abi.Ptr(t.Read32(a.list))
	if first != 0 {
		t.Write32(a.list, t.Read32(first))
		t.Write16(a.list+abi.SListDepth, t.Read16(a.list+abi.SListDepth)-1)
	}
	return first
}

func interlockedFlushSList(t *kernel.Thread, a slistArgs) abi.Ptr {
	first := abi.Ptr(t.Read32(a.list))
	t.Write32(a.list, 0)
	t.Write16(a.list+abi.SListDepth, 0)
	return first
}
