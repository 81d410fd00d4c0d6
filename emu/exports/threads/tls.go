package threads

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

const tlsExhausted = 0xFFFFFFFF

func addTLS(table *kernel.Table) {
	table.Add(
		row.Full("KeTlsAlloc", keTLSAlloc),
		row.Full("KeTlsFree", keTLSFree),
		row.Full("KeTlsGetValue", keTLSGetValue),
		row.Full("KeTlsSetValue", keTLSSetValue),
	)
}

// tlsState says which slots are taken.
type tlsState struct{ taken []bool }

// NewService returns one machine's thread-local slots.
func NewService() kernel.Service { return &tlsState{} }

func (*tlsState) Start(*kernel.Kernel) {}

func (s *tlsState) Describe(d map[string]any) { d["tls_slots"] = s.taken }

type slotArgs struct{ slot uint32 }

// keTLSAlloc gives the lowest free slot, cleared in every thread.
func keTLSAlloc(t *kernel.Thread, _ row.None) uint32 {
	k, taken := t.Kernel(), &kernel.ServiceOf[*tlsState](t.Kernel()).taken
	slot := slices.Index(*taken, false)
	if slot < 0 {
		slot = len(*taken)
		if uint32(slot) == k.TLSSlots() {
			return tlsExhausted
		}
		*taken = append(*taken, false)
	}
	(*taken)[slot] = true
	for _, o := range k.Threads() {
		p, _ := o.TLSSlot(uint32(slot))
		k.Poke32(p, 0)
	}
	return uint32(slot)
}

func keTLSFree(t *kernel.Thread, a slotArgs) uint32 {
	taken := kernel.ServiceOf[*tlsState](t.Kernel()).taken
	if uint64(a.slot) >= uint64(len(taken)) || !taken[a.slot] {
		return 0
	}
	taken[a.slot] = false
	return 1
}

func keTLSGetValue(t *kernel.Thread, a slotArgs) abi.Opaque {
	if p, ok := t.TLSSlot(a.slot); ok {
		return abi.Opaque(t.Kernel().Peek32(p))
	}
	return 0
}

func keTLSSetValue(t *kernel.Thread, a struct {
	slot  uint32
	value abi.Opaque
}) uint32 {
	p, ok := t.TLSSlot(a.slot)
	if ok {
		t.Kernel().Poke32(p, uint32(a.value))
	}
	return abi.Bit(ok)
}
