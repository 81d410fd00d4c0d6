package kernel

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/mem"
)

const (
	// systemHeap is where the kernel's own pages begin, and where those of an
	// allocation that the guest does not place end.
	systemHeap = 0x30000000

	minBlockShift = 4
	maxBlock      = mem.PageSize / 2

	// maxPoolBlocks bounds the books on the host.
	maxPoolBlocks = 1 << 20
)

// pool hands out zeroed kernel memory: whole pages, or for small sizes blocks
// cut from a page and aligned to their size. Its books are on the host, out of
// the guest's reach.
type pool struct {
	free  [8][]ptr // by size class
	sizes map[ptr]uint32
}

// allocate returns 0 when memory has run out.
func (k *Kernel) allocate(size uint32) ptr {
	if k.pool.sizes == nil {
		k.pool.sizes = map[ptr]uint32{}
	}
	var p ptr
	switch {
	case len(k.pool.sizes) == maxPoolBlocks:
	case size > maxBlock:
		p = k.allocatePages(size)
	default:
		p = k.allocateBlock(size)
	}
	if p != 0 {
		k.pool.sizes[p] = size
	}
	return p
}

func (k *Kernel) allocatePages(size uint32) ptr {
	addr, _ := k.space.Alloc(mem.Request{Heap: mem.Virtual4K, Low: systemHeap, Size: size, Protection: mem.ReadWrite})
	return ptr(addr)
}

func (k *Kernel) allocateBlock(size uint32) ptr {
	class := sizeClass(size)
	free, block := &k.pool.free[class], ptr(1)<<(class+minBlockShift)
	if len(*free) == 0 {
		page := k.allocatePages(mem.PageSize)
		if page == 0 {
			return 0
		}
		for p := page + mem.PageSize - block; p >= page; p -= block {
			*free = append(*free, p)
		}
	}
	last := len(*free) - 1
	p := (*free)[last]
	*free = (*free)[:last]
	var zeros [maxBlock]byte
	k.pokeBytes(p, zeros[:block])
	return p
}

func sizeClass(size uint32) int { return bits.Len32((max(size, 1) - 1) >> minBlockShift) }

// deallocate frees what allocate returned, and reports whether p was that.
func (k *Kernel) deallocate(p ptr) bool {
	size, ok := k.pool.sizes[p]
	delete(k.pool.sizes, p)
	switch {
	case !ok:
	case size > maxBlock:
		_, _ = k.space.Release(uint32(p)) // the guest may have freed the pages itself
	default:
		k.pool.free[sizeClass(size)] = append(k.pool.free[sizeClass(size)], p)
	}
	return ok
}

// allocateForDevice takes physical memory, and returns 0 if there is none.
func (k *Kernel) allocateForDevice(size uint32) ptr {
	addr, _ := k.space.Alloc(mem.Request{Heap: mem.Physical4K, Size: size, TopDown: true, Protection: mem.ReadWrite})
	return ptr(addr)
}
