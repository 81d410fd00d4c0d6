package kernel

import (
	"errors"
	"math/bits"

	"github.com/xeparity/xeparity/emu/mem"
)

// The kinds of allocation and release, which also name a region's state.
const (
	memCommit     = 0x00001000
	memReserve    = 0x00002000
	memDecommit   = 0x00004000
	memRelease    = 0x00008000
	memFree       = 0x00010000
	memPrivate    = 0x00020000
	memReset      = 0x00080000
	memTopDown    = 0x00100000
	memLargePages = 0x20000000
	mem16MBPages  = 0x80000000
)

// granularity is the alignment of every reservation.
const granularity = 64 << 10

func init() {
	implement(
		full("NtAllocateVirtualMemory", ntAllocateVirtualMemory),
		full("NtFreeVirtualMemory", ntFreeVirtualMemory),
		full("NtProtectVirtualMemory", ntProtectVirtualMemory),
		full("NtQueryVirtualMemory", ntQueryVirtualMemory),
		full("NtAllocateEncryptedMemory", ntAllocateEncryptedMemory),
		full("NtFreeEncryptedMemory", ntFreeEncryptedMemory),
	)
}

// protectionOf accepts one kind of access, with any caching.
func protectionOf(word flags) (mem.Protection, bool) {
	const access, caching = 0xFF, 0x600
	return mem.Protection(word & (access | caching)), bits.OnesCount32(uint32(word&access)) == 1
}

// pageRange is whole pages of a virtual heap.
type pageRange struct{ base, size uint32 }

// virtualPages returns the pages that cover a range.
func virtualPages(base, size uint32) (pageRange, bool) {
	h, _ := mem.HeapOf(base)
	if h != mem.Virtual4K && h != mem.Virtual64K || size > h.Base+h.Size-base {
		return pageRange{}, false
	}
	first := base &^ (h.PageSize - 1)
	return pageRange{first, roundUp(base+size, h.PageSize) - first}, true
}

func roundUp(n, unit uint32) uint32 { return (n + unit - 1) &^ (unit - 1) }

func (t *Thread) returnRange(base ptr, size sizePtr, r pageRange) status {
	t.write32(base, r.base)
	t.write32(ptr(size), r.size)
	return statusSuccess
}

func ntAllocateVirtualMemory(t *Thread, a struct {
	base             ptr
	size             sizePtr
	kind, protection flags
}) status {
	base, size := t.read32(a.base), t.read32(ptr(a.size))
	protection, ok := protectionOf(a.protection)
	switch action := a.kind & (memCommit | memReserve | memReset); {
	case size == 0 || action == 0 || action&memReset != 0 && (action != memReset || base == 0):
		return statusInvalidParameter
	case !ok:
		return statusInvalidPageProtection
	}
	place := t.k.allocateAt
	if base == 0 {
		place = t.k.allocateAnywhere
	}
	r, s := place(pageRange{base, size}, a.kind, protection)
	if s.failed() {
		return s
	}
	return t.returnRange(a.base, a.size, r)
}

func (k *Kernel) allocateAnywhere(r pageRange, kind flags, protection mem.Protection) (pageRange, status) {
	heap, end := mem.Virtual4K, uint32(systemHeap)
	if kind&memLargePages != 0 {
		heap, end = mem.Virtual64K, stackRegion
	}
	base, err := k.space.Alloc(mem.Request{
		Heap: heap, Size: r.size, Align: granularity, High: end - 1,
		TopDown: kind&memTopDown != 0, Protection: protection, Uncommitted: kind&memCommit == 0,
	})
	if err != nil {
		return r, statusNoMemory
	}
	return pageRange{base, roundUp(r.size, heap.PageSize)}, statusSuccess
}

func (k *Kernel) allocateAt(r pageRange, kind flags, protection mem.Protection) (pageRange, status) {
	r, ok := virtualPages(r.base, r.size)
	if !ok {
		return r, statusInvalidParameter
	}
	if kind&memReserve != 0 {
		r = pageRange{r.base &^ (granularity - 1), r.size + r.base%granularity}
		ok = k.space.Reserve(r.base, r.size, protection) == nil
	}
	switch {
	case kind&memReset != 0: // pages are never short, so none is discarded
		ok = k.space.Allows(r.base, int(r.size), 0)
	case kind&memCommit != 0 && ok:
		ok = r.base >= nullGuard && k.space.Commit(r.base, r.size, protection) == nil
	}
	if !ok {
		return r, statusConflictingAddresses
	}
	return r, statusSuccess
}

func ntFreeVirtualMemory(t *Thread, a struct {
	base ptr
	size sizePtr
	kind flags
}) status {
	size, action := t.read32(ptr(a.size)), a.kind&(memDecommit|memRelease)
	r, ok := virtualPages(t.read32(a.base), size)
	region, _ := t.k.space.QueryPage(r.base)
	whole := pageRange{region.AllocationBase, region.AllocationSize}
	switch {
	case !ok || action != memDecommit && action != memRelease:
		return statusInvalidParameter
	case region.State == mem.Free || r.base < nullGuard:
		return statusMemoryNotAllocated
	case size == 0 && r.base != whole.base:
		return statusFreeVMNotAtBase
	case size == 0:
		r = whole
	}
	free := t.k.space.Decommit
	if action == memRelease {
		free = t.k.space.ReleasePart
	}
	if free(r.base, r.size) != nil {
		return statusUnableToFreeVM
	}
	return t.returnRange(a.base, a.size, r)
}

func ntProtectVirtualMemory(t *Thread, a struct {
	base       ptr
	size       sizePtr
	protection flags
	formerOut  ptr
}) status {
	size := t.read32(ptr(a.size))
	r, inHeap := virtualPages(t.read32(a.base), size)
	protection, ok := protectionOf(a.protection)
	switch {
	case !inHeap || size == 0 || r.base < nullGuard:
		return statusInvalidParameter
	case !ok:
		return statusInvalidPageProtection
	}
	former, err := t.k.space.Protect(r.base, r.size, protection)
	if errors.Is(err, mem.ErrNotCommitted) {
		return statusNotCommitted
	} else if err != nil {
		return statusConflictingAddresses
	}
	t.writeOptional(a.formerOut, uint32(former))
	return t.returnRange(a.base, a.size, r)
}

// memoryInformation is MEMORY_BASIC_INFORMATION.
type memoryInformation struct {
	Base, AllocationBase, AllocationProtection, Size, State, Protection, Type uint32
}

func ntQueryVirtualMemory(t *Thread, a struct{ address, informationOut ptr }) status {
	r, ok := t.k.space.Query(uint32(a.address))
	if !ok {
		return statusInvalidParameter
	}
	info := memoryInformation{r.Base, r.AllocationBase, uint32(r.AllocationProtection), r.Size, memCommit, uint32(r.Protection), memPrivate}
	switch r.State {
	case mem.Free:
		info.State, info.Protection, info.Type = memFree, uint32(mem.NoAccess), 0
	case mem.Reserved:
		info.State = memReserve
	}
	t.writeStruct(a.informationOut, info)
	return statusSuccess
}

// Encrypted memory is ordinary memory at the top of the first image heap.
const (
	encryptedRegion = 0x8C000000
	maxEncrypted    = 16 << 20
)

func ntAllocateEncryptedMemory(t *Thread, a struct {
	_       uint32 // whose memory it is
	size    uint32
	baseOut ptr
}) status {
	if a.size == 0 || a.size > maxEncrypted {
		return statusInvalidParameter
	}
	base, err := t.k.space.Alloc(mem.Request{Heap: mem.Image64K, Low: encryptedRegion, Size: a.size, Protection: mem.ReadWrite})
	if err != nil {
		return statusNoMemory
	}
	t.write32(a.baseOut, base)
	return statusSuccess
}

func ntFreeEncryptedMemory(t *Thread, a struct {
	_    uint32 // whose memory it is
	base ptr
}) status {
	if a.base < encryptedRegion || !mem.Image64K.Contains(uint32(a.base)) {
		return statusInvalidParameter
	}
	if _, err := t.k.space.Release(uint32(a.base)); err != nil {
		return statusMemoryNotAllocated
	}
	return statusSuccess
}
