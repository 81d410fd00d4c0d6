package kernel

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/mem"
)

func init() {
	implement(
		full("MmAllocatePhysicalMemory", mmAllocatePhysicalMemory),
		full("MmAllocatePhysicalMemoryEx", mmAllocatePhysicalMemoryEx),
		full("MmFreePhysicalMemory", proc(mmFreePhysicalMemory)),
		partial("MmGetPhysicalAddress", "Returns 0 for virtual memory, which has no physical pages.", mmGetPhysicalAddress),
		partial("MmMapIoSpace", "Returns the address that it is given.", mmMapIoSpace),
		partial("MmUnmapIoSpace", "MmMapIoSpace maps nothing.", ignore),
		full("MmIsAddressValid", mmIsAddressValid),
		full("MmQueryAddressProtect", mmQueryAddressProtect),
		full("MmSetAddressProtect", proc(mmSetAddressProtect)),
		full("MmQueryAllocationSize", mmQueryAllocationSize),
		partial("MmQueryStatistics", "Counts no page tables, cache or system memory.", mmQueryStatistics),
		full("MmLockUnlockBufferPages", ignore), // no page ever moves
		partial("MmPersistPhysicalMemoryAllocation", "No other title is launched to inherit it.", ignore),
		partial("KeGetImagePageTableEntry", "Returns Xenia's stand-in, made from the page's number.", keGetImagePageTableEntry),
		full("MmCreateKernelStack", mmCreateKernelStack),
		full("MmDeleteKernelStack", proc(mmDeleteKernelStack)),
	)
}

type addressArgs struct{ address ptr }

func mmAllocatePhysicalMemory(t *Thread, a struct {
	_          uint32 // whose memory it is
	size       uint32
	protection flags
}) ptr {
	return mmAllocatePhysicalMemoryEx(t, physicalArgs{size: a.size, protection: a.protection, highest: mem.PhysicalSize})
}

type physicalArgs struct {
	_               uint32 // whose memory it is
	size            uint32
	protection      flags
	lowest, highest opaque // physical addresses
	alignment       uint32
}

func mmAllocatePhysicalMemoryEx(t *Thread, a physicalArgs) ptr {
	heap := mem.Physical4K
	if a.protection&memLargePages != 0 {
		heap = mem.Physical64K
	} else if a.protection&mem16MBPages != 0 {
		heap = mem.Physical16M
	}
	protection, ok := protectionOf(a.protection)
	if !ok || protection.Access() == 0 || a.alignment > mem.PhysicalSize {
		return 0
	}
	start, _ := mem.ToPhysical(heap.Base)
	inHeap := func(physical opaque) uint32 { return heap.Base + min(max(uint32(physical), start)-start, heap.Size-1) }
	addr, _ := t.k.space.Alloc(mem.Request{
		Heap: heap, Size: a.size, Align: 1 << bits.Len32(max(a.alignment, 1)-1),
		Low: inHeap(a.lowest), High: inHeap(a.highest), TopDown: true, Protection: protection,
	})
	return ptr(addr)
}

func mmFreePhysicalMemory(t *Thread, a struct {
	_       uint32 // whose memory it is
	address ptr
}) {
	if _, physical := mem.ToPhysical(uint32(a.address)); physical {
		_, _ = t.k.space.Release(uint32(a.address)) // it has no result in which to refuse
	}
}

func mmGetPhysicalAddress(_ *Thread, a addressArgs) ptr {
	if physical, ok := mem.ToPhysical(uint32(a.address)); ok {
		return ptr(physical)
	}
	return 0
}

func mmMapIoSpace(_ *Thread, a struct {
	_       uint32 // whose memory it is
	address ptr
}) ptr {
	return a.address
}

func mmIsAddressValid(t *Thread, a addressArgs) uint32 {
	return truth(t.k.space.Allows(uint32(a.address), 1, mem.Read))
}

func mmQueryAddressProtect(t *Thread, a addressArgs) uint32 {
	r, _ := t.k.space.QueryPage(uint32(a.address))
	return uint32(r.Protection)
}

// mmSetAddressProtect leaves images alone: only the hypervisor may change their pages.
func mmSetAddressProtect(t *Thread, a struct {
	address    ptr
	size       uint32
	protection flags
}) {
	addr := uint32(a.address)
	if p, ok := protectionOf(a.protection); ok && addr >= nullGuard && !isImageAddress(addr) {
		_, _ = t.k.space.Protect(addr, a.size, p) // it has no result in which to refuse
	}
}

func isImageAddress(addr uint32) bool {
	return mem.Image64K.Contains(addr) || mem.Image4K.Contains(addr)
}

func keGetImagePageTableEntry(_ *Thread, a addressArgs) uint32 {
	const smallPage = 0x40000000
	addr := uint32(a.address)
	if !isImageAddress(addr) {
		return 0
	}
	h, _ := mem.HeapOf(addr)
	return (addr-h.Base)/h.PageSize | smallPage*truth(h == mem.Image4K)
}

func mmQueryAllocationSize(t *Thread, a addressArgs) uint32 {
	r, _ := t.k.space.QueryPage(uint32(a.address))
	return r.AllocationSize
}

// memoryStatistics is MM_STATISTICS, which counts 4 KiB pages.
type memoryStatistics struct {
	Size, TotalPages, KernelPages uint32
	Title, System                 struct {
		Available, VirtualBytes, ReservedBytes                         uint32
		Physical, Pool, Stack, Image, Heap, Virtual, PageTables, Cache uint32
	}
	HighestPage uint32
}

func mmQueryStatistics(t *Thread, a struct{ statistics ptr }) status {
	const size, totalPages, virtualBytes = 104, mem.PhysicalSize / mem.PageSize, 0x2FFE0000
	switch {
	case a.statistics == 0:
		return statusInvalidParameter
	case t.read32(a.statistics) != size:
		return statusBufferTooSmall
	}
	s := memoryStatistics{Size: size, TotalPages: totalPages, HighestPage: totalPages - 1}
	used := uint32(0)
	for r := range t.k.space.Regions() {
		count := &s.Title.Virtual
		switch physical, isPhysical := mem.ToPhysical(r.Base); {
		case isPhysical && physical == 0:
			count = &s.KernelPages
		case isPhysical:
			count = &s.Title.Physical
		case isImageAddress(r.Base):
			count = &s.Title.Image
		case r.Base >= stackRegion:
			count = &s.Title.Stack
		case r.Base >= systemHeap && mem.Virtual4K.Contains(r.Base):
			count = &s.Title.Pool
		default:
			s.Title.ReservedBytes += r.Size
		}
		if r.State == mem.Committed {
			*count += r.Size / mem.PageSize
			used += r.Size / mem.PageSize
		}
	}
	s.Title.Available, s.Title.VirtualBytes = totalPages-min(used, totalPages), virtualBytes
	t.writeStruct(a.statistics, s)
	return statusSuccess
}

// mmCreateKernelStack returns the top of a stack, as fibers use. The caller
// finds the limit by subtracting the size.
func mmCreateKernelStack(t *Thread, a struct{ size uint32 }) ptr {
	limit, err := t.k.allocateStack(a.size, mem.ReadWrite, false)
	if err != nil {
		return 0
	}
	return ptr(limit + a.size)
}

func mmDeleteKernelStack(t *Thread, a struct{ base, limit ptr }) {
	if a.limit >= stackRegion && mem.Virtual64K.Contains(uint32(a.limit)) {
		_, _ = t.k.space.Release(uint32(a.limit)) // it has no result in which to refuse
	}
}
