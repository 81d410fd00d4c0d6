package kernel

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
)

const (
	minBlockShift = 4
	maxBlock      = mem.PageSize / 2

	// maxPoolBlocks bounds the books on the host.
	maxPoolBlocks = 1 << 20
)

// pool hands out zeroed kernel memory: whole pages, or for small sizes blocks
// cut from a page and aligned to their size. Its books are on the host, out of
// the guest's reach.
type pool struct {
	free  [8][]abi.Ptr // by size class
	sizes map[abi.Ptr]uint32
}

// Allocate returns 0 when memory has run out.
func (k *Kernel) Allocate(size uint32) abi.Ptr {
	if k.pool.sizes == nil {
		k.pool.sizes = map[abi.Ptr]uint32{}
	}
	var p abi.Ptr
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

func (k *Kernel) allocatePages(size uint32) abi.Ptr {
	addr, _ := k.space.Alloc(mem.Request{Heap: mem.Virtual4K, Low: abi.SystemHeap, Size: size, Protection: mem.ReadWrite})
	return abi.Ptr(addr)
}

func (k *Kernel) allocateBlock(size uint32) abi.Ptr {
	class := sizeClass(size)
	free, block := &k.pool.free[class], abi.Ptr(1)<<(class+minBlockShift)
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

// Free frees what Allocate returned, and reports whether p was that.
func (k *Kernel) Free(p abi.Ptr) bool {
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

// AllocatePhysical takes physical memory, and returns 0 if there is none.
func (k *Kernel) AllocatePhysical(size uint32) abi.Ptr {
	addr, _ := k.space.Alloc(mem.Request{Heap: mem.Physical4K, Size: size, TopDown: true, Protection: mem.ReadWrite})
	return abi.Ptr(addr)
}

// BlockSize returns the size that Allocate was asked for when it returned p, if it did.
func (k *Kernel) BlockSize(p abi.Ptr) (uint32, bool) {
	size, ok := k.pool.sizes[p]
	return size, ok
}
