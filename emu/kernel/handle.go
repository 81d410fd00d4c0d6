package kernel

import (
	"container/heap"
	"iter"
	"sort"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/vfs"
)

const (
	firstHandle     = 0xF8000000
	firstHostHandle = 0x01000000
	currentThread   = 0xFFFFFFFE

	maxHandles = 1 << 16
)

// Handles yields the guest's open handles, in order.
func (k *Kernel) Handles() iter.Seq2[uint32, Object] {
	return func(yield func(uint32, Object) bool) {
		for slot, o := range k.objects.handles {
			if o != nil && !yield(firstHandle+4*uint32(slot), o) {
				return
			}
		}
	}
}

func (k *Kernel) handlesExhausted() bool {
	return k.objects.free.Len() == 0 && len(k.objects.handles) > maxHandles
}

// openHandle gives o the lowest free handle. The caller has checked that there is one.
func (k *Kernel) openHandle(o Object) abi.Handle {
	table := &k.objects
	slot := len(table.handles)
	if table.free.Len() > 0 {
		slot, _ = heap.Pop(&table.free).(int)
		table.handles[slot] = o
	} else {
		table.handles = append(table.handles, o)
	}
	o.Head().handles++
	Retain(o)
	return abi.Handle(firstHandle + 4*slot)
}

// ReturnHandle writes a further handle to o at out.
func (t *Thread) ReturnHandle(out abi.Ptr, o Object) abi.Status {
	t.ProbeOptional(out)
	if t.k.handlesExhausted() {
		return abi.StatusInsufficientResources
	}
	t.WriteOptional(out, uint32(t.k.openHandle(o)))
	return abi.StatusSuccess
}

// ByHandle returns the object that h names for t, or nil.
func (t *Thread) ByHandle(h abi.Handle) Object {
	if h == currentThread {
		return t
	}
	if o := slotOf(t.k.objects.handles, h-firstHandle); o != nil {
		return o
	}
	return slotOf(t.k.objects.host, h-firstHostHandle)
}

// slotOf ignores a handle's two low bits, which NT leaves to its user.
func slotOf(table []Object, offset abi.Handle) Object {
	if slot := int(offset / 4); slot < len(table) {
		return table[slot]
	}
	return nil
}

// ObjectByHandle returns the object of type T that h names.
func ObjectByHandle[T Object](t *Thread, h abi.Handle) (T, abi.Status) {
	o := t.ByHandle(h)
	typed, ok := o.(T)
	switch {
	case o == nil:
		return typed, abi.StatusInvalidHandle
	case !ok:
		return typed, abi.StatusObjectTypeMismatch
	}
	return typed, abi.StatusSuccess
}

// CloseHandle closes a handle on the guest's behalf, which the observer is told of.
func (t *Thread) CloseHandle(h abi.Handle) abi.Status {
	o := slotOf(t.k.objects.handles, h-firstHandle)
	if o == nil {
		return abi.StatusInvalidHandle
	}
	if t.k.observer != nil {
		t.k.observer.Close(t, o, uint32(h))
	}
	t.k.DropHandle(h)
	return abi.StatusSuccess
}

// DropHandle closes an open handle that the guest never saw, or has closed.
func (k *Kernel) DropHandle(h abi.Handle) {
	table := &k.objects
	slot := int(h-firstHandle) / 4
	o := table.handles[slot]
	table.handles[slot] = nil
	heap.Push(&table.free, slot)
	head := o.Head()
	head.handles--
	if head.handles == 0 && k.Named(head.Name) == o {
		delete(table.byName, vfs.Fold(head.Name))
	}
	if c, ok := o.(closer); ok {
		c.closing()
	}
	Release(o)
}

// freeSlots is a heap, lowest first.
type freeSlots struct{ sort.IntSlice }

func (f *freeSlots) Push(x any) {
	slot, _ := x.(int)
	f.IntSlice = append(f.IntSlice, slot)
}

func (f *freeSlots) Pop() any {
	slot := f.IntSlice[f.Len()-1]
	f.IntSlice = f.IntSlice[:f.Len()-1]
	return slot
}
