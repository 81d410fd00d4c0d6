package kernel

// SLIST_HEADER starts with the first entry's address.
const (
	slistDepth    = 4
	slistSequence = 6
)

func init() {
	implement(
		full("InterlockedPushEntrySList", interlockedPushEntrySList),
		full("InterlockedPopEntrySList", interlockedPopEntrySList),
		full("InterlockedFlushSList", interlockedFlushSList),
	)
}

type slistArgs struct{ list ptr }

// All three return the entry that was first.

func interlockedPushEntrySList(t *Thread, a struct{ list, entry ptr }) ptr {
	first := t.read32(a.list)
	t.write32(a.entry, first)
	t.write32(a.list, uint32(a.entry))
	t.write16(a.list+slistDepth, t.read16(a.list+slistDepth)+1)
	t.write16(a.list+slistSequence, t.read16(a.list+slistSequence)+1)
	return ptr(first)
}

func interlockedPopEntrySList(t *Thread, a slistArgs) ptr {
	first := ptr(t.read32(a.list))
	if first != 0 {
		t.write32(a.list, t.read32(first))
		t.write16(a.list+slistDepth, t.read16(a.list+slistDepth)-1)
	}
	return first
}

func interlockedFlushSList(t *Thread, a slistArgs) ptr {
	first := ptr(t.read32(a.list))
	t.write32(a.list, 0)
	t.write16(a.list+slistDepth, 0)
	return first
}
