package kernel

import "slices"

const tlsExhausted = 0xFFFFFFFF

func init() {
	implement(
		full("KeTlsAlloc", keTLSAlloc),
		full("KeTlsFree", keTLSFree),
		full("KeTlsGetValue", keTLSGetValue),
		full("KeTlsSetValue", keTLSSetValue),
	)
}

type slotArgs struct{ slot uint32 }

// tlsSlot returns the address of one of t's slots, which follow its static data.
func (t *Thread) tlsSlot(slot uint32) (ptr, bool) {
	return ptr(t.TLS + t.k.title.Image.TLS.DataSize + 4*slot), slot < t.k.tlsSlots()
}

// keTLSAlloc gives the lowest free slot, cleared in every thread.
func keTLSAlloc(t *Thread, _ none) uint32 {
	k, taken := t.k, &t.k.executive.tlsTaken
	slot := slices.Index(*taken, false)
	if slot < 0 {
		if slot = len(*taken); uint32(slot) == k.tlsSlots() {
			return tlsExhausted
		}
		*taken = append(*taken, false)
	}
	(*taken)[slot] = true
	for _, o := range k.threads {
		p, _ := o.tlsSlot(uint32(slot))
		k.poke32(p, 0)
	}
	return uint32(slot)
}

func keTLSFree(t *Thread, a slotArgs) uint32 {
	taken := t.k.executive.tlsTaken
	if uint64(a.slot) >= uint64(len(taken)) || !taken[a.slot] {
		return 0
	}
	taken[a.slot] = false
	return 1
}

func keTLSGetValue(t *Thread, a slotArgs) opaque {
	if p, ok := t.tlsSlot(a.slot); ok {
		return opaque(t.k.peek32(p))
	}
	return 0
}

func keTLSSetValue(t *Thread, a struct {
	slot  uint32
	value opaque
}) uint32 {
	p, ok := t.tlsSlot(a.slot)
	if ok {
		t.k.poke32(p, uint32(a.value))
	}
	return truth(ok)
}
