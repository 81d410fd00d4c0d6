package memory

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addPhysical(table *kernel.Table) {
	table.Add(
		row.Full("MmAllocatePhysicalMemory", mmAllocatePhysicalMemory),
		row.Full("MmAllocatePhysicalMemoryEx", mmAllocatePhysicalMemoryEx),
		row.Full("MmFreePhysicalMemory", row.Proc(mmFreePhysicalMemory)),
		row.Partial("MmGetPhysicalAddress", "Returns 0 for virtual memory, which has no physical pages.", mmGetPhysicalAddress),
		row.Partial("MmMapIoSpace", "Returns the address that it is given.", mmMapIoSpace),
		row.Partial("MmUnmapIoSpace", "MmMapIoSpace maps nothing.", row.Ignore),
		row.Full("MmIsAddressValid", mmIsAddressValid),
		row.Full("MmQueryAddressProtect", mmQueryAddressProtect),
		row.Full("MmSetAddressProtect", row.Proc(mmSetAddressProtect)),
		row.Full("MmQueryAllocationSize", mmQueryAllocationSize),
		row.Partial("MmQueryStatistics", "Counts no page tables, cache or system memory.", mmQueryStatistics),
		row.Partial("DmQueryTitleMemoryStatistics", "Counts no page tables or cache.", dmQueryTitleMemoryStatistics),
		row.Full("MmLockUnlockBufferPages", row.Ignore), // no page ever moves
		row.Partial("MmPersistPhysicalMemoryAllocation", "No other title is launched to inherit it.", row.Ignore),
		row.Partial("KeGetImagePageTableEntry", "Returns Xenia's stand-in, made from the page's number.", keGetImagePageTableEntry),
		row.Full("MmCreateKernelStack", mmCreateKernelStack),
		row.Full("MmDeleteKernelStack", mmDeleteKernelStack),
	)
}

type addressArgs struct{ address abi.Ptr }

func mmAllocatePhysicalMemory(t *kernel.Thread, a struct {
	_          uint32 // whose memory it is
	size       uint32
	protection abi.Flags
}) abi.Ptr {
	return mmAllocatePhysicalMemoryEx(t, physicalArgs{size: a.size, protection: a.protection, highest: mem.PhysicalSize})
}

type physicalArgs struct {
	_               uint32 // whose memory it is
	size            uint32
	protection      abi.Flags
	lowest, highest abi.Opaque // physical addresses
	alignment       uint32
}

func mmAllocatePhysicalMemoryEx(t *kernel.Thread, a physicalArgs) abi.Ptr {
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
	inHeap := func(physical abi.Opaque) uint32 {
		return heap.Base + min(max(uint32(physical), start)-start, heap.Size-1)
	}
	addr, _ := t.Kernel().Space().Alloc(mem.Request{
		Heap: heap, Size: a.size, Align: 1 << bits.Len32(max(a.alignment, 1)-1),
		Low: inHeap(a.lowest), High: inHeap(a.highest), TopDown: true, Protection: protection,
	})
	return abi.Ptr(addr)
}

func mmFreePhysicalMemory(t *kernel.Thread, a struct {
	_       uint32 // whose memory it is
	address abi.Ptr
}) {
	if _, physical := mem.ToPhysical(uint32(a.address)); physical {
		_, _ = t.Kernel().Space().Release(uint32(a.address)) // it has no result in which to refuse
	}
}

func mmGetPhysicalAddress(_ *kernel.Thread, a addressArgs) abi.Ptr {
	if physical, ok := mem.ToPhysical(uint32(a.address)); ok {
		return abi.Ptr(physical)
	}
	return 0
}

func mmMapIoSpace(_ *kernel.Thread, a struct {
	_       uint32 // whose memory it is
	address abi.Ptr
}) abi.Ptr {
	return a.address
}

func mmIsAddressValid(t *kernel.Thread, a addressArgs) uint32 {
	t.Kernel().MapOnDemand(uint32(a.address))
	return abi.Bit(t.Kernel().Space().Allows(uint32(a.address), 1, mem.Read))
}

func mmQueryAddressProtect(t *kernel.Thread, a addressArgs) uint32 {
	r, _ := t.Kernel().Space().QueryPage(uint32(a.address))
	return uint32(r.Protection)
}

// mmSetAddressProtect leaves images alone: only the hypervisor may change their pages.
func mmSetAddressProtect(t *kernel.Thread, a struct {
	address    abi.Ptr
	size       uint32
	protection abi.Flags
}) {
	addr := uint32(a.address)
	if p, ok := protectionOf(a.protection); ok && addr >= abi.NullGuard && !isImageAddress(addr) {
		_, _ = t.Kernel().Space().Protect(addr, a.size, p) // it has no result in which to refuse
	}
}

func isImageAddress(addr uint32) bool {
	return mem.Image64K.Contains(addr) || mem.Image4K.Contains(addr)
}

func keGetImagePageTableEntry(_ *kernel.Thread, a addressArgs) uint32 {
	const smallPage = 0x40000000
	addr := uint32(a.address)
	if !isImageAddress(addr) {
		return 0
	}
	h, _ := mem.HeapOf(addr)
	return (addr-h.Base)/h.PageSize | smallPage*abi.Bit(h == mem.Image4K)
}

func mmQueryAllocationSize(t *kernel.Thread, a addressArgs) uint32 {
	r, _ := t.Kernel().Space().QueryPage(uint32(a.address))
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

const statisticsSize = 104

func mmQueryStatistics(t *kernel.Thread, a struct{ statistics abi.Ptr }) abi.Status {
	switch {
	case a.statistics == 0:
		return abi.StatusInvalidParameter
	case t.Read32(a.statistics) != statisticsSize:
		return abi.StatusBufferTooSmall
	}
	t.WriteStruct(a.statistics, countPages(t.Kernel()))
	return abi.StatusSuccess
}

func countPages(k *kernel.Kernel) memoryStatistics {
	const totalPages, virtualBytes = mem.PhysicalSize / mem.PageSize, 0x2FFE0000
	s := memoryStatistics{Size: statisticsSize, TotalPages: totalPages, HighestPage: totalPages - 1}
	used := uint32(0)
	for r := range k.Space().Regions() {
		count := &s.Title.Virtual
		switch physical, isPhysical := mem.ToPhysical(r.Base); {
		case isPhysical && physical == 0:
			count = &s.KernelPages
		case isPhysical:
			count = &s.Title.Physical
		case isImageAddress(r.Base):
			count = &s.Title.Image
		case r.Base >= abi.StackRegion:
			count = &s.Title.Stack
		case r.Base >= abi.SystemHeap && mem.Virtual4K.Contains(r.Base):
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
	return s
}

// dmQueryTitleMemoryStatistics fills in a DM_MEMORY_STATISTICS.
func dmQueryTitleMemoryStatistics(t *kernel.Thread, a struct{ statistics abi.Ptr }) abi.HResult {
	const size = 48
	if t.Read32(a.statistics) != size {
		return abi.ErrorInvalidParameter.HResult()
	}
	s := countPages(t.Kernel()).Title
	total := s.Available + s.Stack + s.Pool + s.Virtual + s.Image + s.Physical
	t.WriteStruct(a.statistics, [size / 4]uint32{size, total, s.Available, s.Stack, 0, 0, s.Pool, s.Virtual, s.Image, 0, s.Physical})
	return abi.DebugOK
}

// mmCreateKernelStack returns the top of a stack, as fibers use. The caller
// finds the limit by subtracting the size.
func mmCreateKernelStack(t *kernel.Thread, a struct{ size uint32 }) abi.Ptr {
	limit, err := t.Kernel().AllocateStack(a.size, mem.ReadWrite, false)
	if err != nil {
		return 0
	}
	return abi.Ptr(limit + a.size)
}

func mmDeleteKernelStack(t *kernel.Thread, a struct{ base, limit abi.Ptr }) abi.Status {
	if a.limit < abi.StackRegion || !mem.Virtual64K.Contains(uint32(a.limit)) {
		return abi.StatusUnsuccessful
	}
	if _, err := t.Kernel().Space().Release(uint32(a.limit)); err != nil {
		return abi.StatusUnsuccessful
	}
	return abi.StatusSuccess
}
