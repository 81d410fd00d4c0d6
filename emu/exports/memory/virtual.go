package memory

import (
	"errors"
	"math/bits"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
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

func addVirtual(table *kernel.Table) {
	table.Add(
		row.Full("NtAllocateVirtualMemory", ntAllocateVirtualMemory),
		row.Full("NtFreeVirtualMemory", ntFreeVirtualMemory),
		row.Full("NtProtectVirtualMemory", ntProtectVirtualMemory),
		row.Full("NtQueryVirtualMemory", ntQueryVirtualMemory),
		row.Full("NtAllocateEncryptedMemory", ntAllocateEncryptedMemory),
		row.Full("NtFreeEncryptedMemory", ntFreeEncryptedMemory),
	)
}

// protectionOf accepts one kind of access, with any caching.
func protectionOf(word abi.Flags) (mem.Protection, bool) {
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

func returnRange(t *kernel.Thread, base abi.Ptr, size abi.SizePtr, r pageRange) abi.Status {
	t.Write32(base, r.base)
	t.Write32(abi.Ptr(size), r.size)
	return abi.StatusSuccess
}

func ntAllocateVirtualMemory(t *kernel.Thread, a struct {
	base             abi.Ptr
	size             abi.SizePtr
	kind, protection abi.Flags
}) abi.Status {
	if a.base == 0 || a.size == 0 {
		return abi.StatusInvalidParameter
	}
	base, size := t.Read32(a.base), t.Read32(abi.Ptr(a.size))
	if int32(size) < 0 { // titles pass such sizes, and run in Xenia, which negates them
		size = -size
	}
	t.ProbeOptional(a.base)
	t.ProbeOptional(abi.Ptr(a.size))
	protection, ok := protectionOf(a.protection)
	switch action := a.kind & (memCommit | memReserve | memReset); {
	case size == 0 || action == 0 || action&memReset != 0 && (action != memReset || base == 0):
		return abi.StatusInvalidParameter
	case !ok:
		return abi.StatusInvalidPageProtection
	}
	place := allocateAt
	if base == 0 {
		place = allocateAnywhere
	}
	r, s := place(t.Kernel(), pageRange{base, size}, a.kind, protection)
	if s.Failed() {
		return s
	}
	return returnRange(t, a.base, a.size, r)
}

func allocateAnywhere(k *kernel.Kernel, r pageRange, kind abi.Flags, protection mem.Protection) (pageRange, abi.Status) {
	heap, end := mem.Virtual4K, uint32(abi.SystemHeap)
	if kind&memLargePages != 0 {
		heap, end = mem.Virtual64K, abi.StackRegion
	}
	base, err := k.Space().Alloc(mem.Request{
		Heap: heap, Size: r.size, Align: granularity, High: end - 1,
		TopDown: kind&memTopDown != 0, Protection: protection, Uncommitted: kind&memCommit == 0,
	})
	if err != nil {
		return r, abi.StatusNoMemory
	}
	return pageRange{base, roundUp(r.size, heap.PageSize)}, abi.StatusSuccess
}

func allocateAt(k *kernel.Kernel, r pageRange, kind abi.Flags, protection mem.Protection) (pageRange, abi.Status) {
	r, ok := virtualPages(r.base, r.size)
	if !ok {
		return r, abi.StatusInvalidParameter
	}
	if kind&memReserve != 0 {
		r = pageRange{r.base &^ (granularity - 1), r.size + r.base%granularity}
		ok = k.Space().Reserve(r.base, r.size, protection) == nil
	}
	switch {
	case kind&memReset != 0: // pages are never short, so none is discarded
		ok = k.Space().Allows(r.base, int(r.size), 0)
	case kind&memCommit != 0 && ok:
		ok = r.base >= abi.NullGuard && k.Space().Commit(r.base, r.size, protection) == nil
	}
	if !ok {
		return r, abi.StatusConflictingAddresses
	}
	return r, abi.StatusSuccess
}

func ntFreeVirtualMemory(t *kernel.Thread, a struct {
	base abi.Ptr
	size abi.SizePtr
	kind abi.Flags
}) abi.Status {
	size, action := t.Read32(abi.Ptr(a.size)), a.kind&(memDecommit|memRelease)
	r, ok := virtualPages(t.Read32(a.base), size)
	region, _ := t.Kernel().Space().QueryPage(r.base)
	whole := pageRange{region.AllocationBase, region.AllocationSize}
	switch {
	case !ok || action != memDecommit && action != memRelease:
		return abi.StatusInvalidParameter
	case region.State == mem.Free || r.base < abi.NullGuard:
		return abi.StatusMemoryNotAllocated
	case size == 0 && r.base != whole.base:
		return abi.StatusFreeVMNotAtBase
	case size == 0:
		r = whole
	}
	free := t.Kernel().Space().Decommit
	if action == memRelease {
		free = t.Kernel().Space().ReleasePart
	}
	if free(r.base, r.size) != nil {
		return abi.StatusUnableToFreeVM
	}
	return returnRange(t, a.base, a.size, r)
}

func ntProtectVirtualMemory(t *kernel.Thread, a struct {
	base       abi.Ptr
	size       abi.SizePtr
	protection abi.Flags
	formerOut  abi.Ptr
}) abi.Status {
	if a.base == 0 || a.size == 0 {
		return abi.StatusInvalidParameter
	}
	t.ProbeOptional(a.formerOut)
	size := t.Read32(abi.Ptr(a.size))
	r, inHeap := virtualPages(t.Read32(a.base), size)
	protection, ok := protectionOf(a.protection)
	switch {
	case !inHeap || size == 0 || r.base < abi.NullGuard:
		return abi.StatusInvalidParameter
	case !ok:
		return abi.StatusInvalidPageProtection
	}
	former, err := t.Kernel().Space().Protect(r.base, r.size, protection)
	if errors.Is(err, mem.ErrNotCommitted) {
		return abi.StatusNotCommitted
	} else if err != nil {
		return abi.StatusConflictingAddresses
	}
	t.WriteOptional(a.formerOut, uint32(former))
	return returnRange(t, a.base, a.size, r)
}

// memoryInformation is MEMORY_BASIC_INFORMATION.
type memoryInformation struct {
	Base, AllocationBase, AllocationProtection, Size, State, Protection, Type uint32
}

func ntQueryVirtualMemory(t *kernel.Thread, a struct{ address, informationOut abi.Ptr }) abi.Status {
	t.Kernel().MapOnDemand(uint32(a.address))
	r, ok := t.Kernel().Space().Query(uint32(a.address))
	if !ok {
		return abi.StatusInvalidParameter
	}
	info := memoryInformation{r.Base, r.AllocationBase, uint32(r.AllocationProtection), r.Size, memCommit, uint32(r.Protection), memPrivate}
	switch r.State {
	case mem.Free:
		info.State, info.Protection, info.Type = memFree, uint32(mem.NoAccess), 0
	case mem.Reserved:
		info.State = memReserve
	}
	t.WriteStruct(a.informationOut, info)
	return abi.StatusSuccess
}

// Encrypted memory is ordinary memory at the top of the first image heap.
const (
	encryptedRegion = 0x8C000000
	maxEncrypted    = 16 << 20
)

func ntAllocateEncryptedMemory(t *kernel.Thread, a struct {
	_       uint32 // whose memory it is
	size    uint32
	baseOut abi.Ptr
}) abi.Status {
	if a.size == 0 || a.size > maxEncrypted {
		return abi.StatusInvalidParameter
	}
	base, err := t.Kernel().Space().Alloc(mem.Request{Heap: mem.Image64K, Low: encryptedRegion, Size: a.size, Protection: mem.ReadWrite})
	if err != nil {
		return abi.StatusNoMemory
	}
	t.Write32(a.baseOut, base)
	return abi.StatusSuccess
}

func ntFreeEncryptedMemory(t *kernel.Thread, a struct {
	_    uint32 // whose memory it is
	base abi.Ptr
}) abi.Status {
	if a.base < encryptedRegion || !mem.Image64K.Contains(uint32(a.base)) {
		return abi.StatusInvalidParameter
	}
	if _, err := t.Kernel().Space().Release(uint32(a.base)); err != nil {
		return abi.StatusMemoryNotAllocated
	}
	return abi.StatusSuccess
}
