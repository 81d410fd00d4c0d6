package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
)

// An event on a thread's stack has its address for an id, so where a stack goes
// must not depend on the schedule. A thread's addresses are therefore used
// again only once the title has waited for it and let go of it, or when they run out.

// AllocateStack places the title's stacks from the bottom, as Xenia does, and the kernel's out of their way.
func (k *Kernel) AllocateStack(size uint32, p mem.Protection, forKernel bool) (uint32, error) {
	request := mem.Request{Heap: mem.Virtual64K, Low: abi.StackRegion, Size: size, Protection: p, TopDown: forKernel}
	if addr, err := k.space.Alloc(request); err == nil {
		return addr, nil
	}
	for len(k.lingering) > 0 {
		k.lingering[0].stopLingering()
	}
	return k.space.Alloc(request)
}

// linger gives up an exiting thread's stack, but not its addresses.
func (t *Thread) linger() {
	_ = t.k.space.Decommit(t.StackLimit, t.StackBase-t.StackLimit) // the guest may have freed it itself
	t.k.lingering = append(t.k.lingering, t)
}

func (t *Thread) stopLingering() {
	if slices.Contains(t.k.lingering, t) {
		t.k.lingering = without(t.k.lingering, t)
		t.freeMemory()
	}
}
