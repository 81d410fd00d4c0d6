package memory

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

// XAM's heaps. All their blocks come from the pool, and so are zeroed.

// processHeap is a handle, and memory that a run-time library may look at.
const processHeap = abi.VariablePages + 0xB000

func addHeap(table *kernel.Table) {
	const oneHeap = "All heaps are one, and its memory is always zeroed."
	table.Add(row.Alike(oneHeap, rtlAllocateHeap, "RtlAllocateHeap", "RtlAllocateHeapSlowly")...)
	table.Add(row.Alike(oneHeap, rtlFreeHeap, "RtlFreeHeap", "RtlFreeHeapSlowly")...)
	table.Add(row.Alike("A heap needs no lock here.", row.Always(uint32(1)), "RtlLockHeap", "RtlUnlockHeap")...)
	table.Add(
		row.Full("GetProcessHeap", row.Always(abi.Ptr(processHeap))),
		row.Answers("RtlCreateHeap", oneHeap, abi.Ptr(processHeap)),
		row.Answers("RtlDestroyHeap", "Its blocks stay allocated.", abi.Ptr(0)),
		row.Partial("RtlReAllocateHeap", "A block that changes size always moves.", rtlReAllocateHeap),
		row.Full("RtlSizeHeap", rtlSizeHeap),
		row.Partial("RtlValidateHeap", "Checks only that the block is one.", func(t *kernel.Thread, a blockArgs) uint8 {
			return uint8(abi.Bit(a.block == 0 || rtlSizeHeap(t, a) >= 0))
		}),

		row.Partial("LocalAlloc", "Every block is fixed.", localAlloc),
		row.Full("LocalFree", localFree),
		row.Partial("XamAllocEx", oneHeap, xamAllocEx),
		row.Full("XamAllocSize", exQueryPoolBlockSize),
		row.Partial("XMemAlloc", oneHeap, xMemAlloc),
		row.Full("XMemFree", row.Proc(func(t *kernel.Thread, a addressArgs) { FreeBlock(t.Kernel(), a.address) })),
		row.Full("XMemSize", func(t *kernel.Thread, a addressArgs) uint32 {
			if size, ok := t.Kernel().BlockSize(a.address); ok {
				return size
			}
			return mmQueryAllocationSize(t, a)
		}),

		row.Full("IsBadReadPtr", isBad(mem.Read)),
		row.Full("IsBadWritePtr", isBad(mem.Write)),
	)
}

// A heap call's flags.
const (
	heapRaises  = 0x04
	heapInPlace = 0x10
)

type allocateArgs struct {
	heap  abi.Ptr
	flags abi.Flags
	size  uint32
}

type blockArgs struct {
	_     abi.Ptr
	_     abi.Flags
	block abi.Ptr
}

func rtlAllocateHeap(t *kernel.Thread, a allocateArgs) abi.Ptr {
	block := t.Kernel().Allocate(a.size)
	if block == 0 && a.flags&heapRaises != 0 {
		t.RaiseStatus(abi.StatusNoMemory, fmt.Sprintf("there is no room for %d bytes", a.size))
	}
	return block
}

func rtlFreeHeap(t *kernel.Thread, a blockArgs) uint8 {
	return uint8(abi.Bit(a.block == 0 || t.Kernel().Free(a.block)))
}

func rtlSizeHeap(t *kernel.Thread, a blockArgs) int32 {
	if size, ok := t.Kernel().BlockSize(a.block); ok {
		return int32(size)
	}
	return -1
}

func rtlReAllocateHeap(t *kernel.Thread, a struct {
	heap  abi.Ptr
	flags abi.Flags
	block abi.Ptr
	size  uint32
}) abi.Ptr {
	k := t.Kernel()
	former, ok := k.BlockSize(a.block)
	switch {
	case !ok, a.flags&heapInPlace != 0 && a.size > former:
		return 0
	case a.size == former, a.flags&heapInPlace != 0:
		return a.block
	}
	moved := rtlAllocateHeap(t, allocateArgs{a.heap, a.flags, a.size})
	if moved == 0 {
		return 0
	}
	for p, n := range kernel.Pieces(a.block, min(former, a.size)) {
		k.Space().Poke(uint32(moved+p-a.block), t.ReadBytes(p, n))
	}
	k.Free(a.block)
	return moved
}

func localAlloc(t *kernel.Thread, a struct {
	flags abi.Flags
	size  uint32
}) abi.Ptr {
	block := t.Kernel().Allocate(a.size)
	if block == 0 {
		t.Succeeded(abi.StatusNoMemory)
	}
	return block
}

// localFree returns null, or what it could not free.
func localFree(t *kernel.Thread, a addressArgs) abi.Ptr {
	if a.address == 0 || t.Kernel().Free(a.address) {
		return 0
	}
	t.SetLastError(abi.ErrorInvalidHandle)
	return a.address
}

// allocatePhysical takes the protection and the alignment from XMemAlloc's attributes.
func allocatePhysical(t *kernel.Thread, size uint32, attributes abi.Flags) abi.Ptr {
	const readOnly, readWrite, noCache, writeCombine = 0x2, 0x4, 0x200, 0x400
	protection := [...]abi.Flags{readOnly, readWrite | noCache, readWrite, readWrite | writeCombine}[attributes>>28&3]
	return mmAllocatePhysicalMemoryEx(t, physicalArgs{
		size: size, protection: protection, highest: mem.PhysicalSize, alignment: 1 << (attributes >> 24 & 0xF),
	})
}

func xMemAlloc(t *kernel.Thread, a struct {
	size       uint32
	attributes abi.Flags
}) abi.Ptr {
	const physical = 1 << 31
	if a.attributes&physical != 0 {
		return allocatePhysical(t, a.size, a.attributes)
	}
	return t.Kernel().Allocate(a.size)
}

func xamAllocEx(t *kernel.Thread, a struct {
	attributes, flags abi.Flags
	size              uint32
	blockOut          abi.Ptr
}) abi.HResult {
	const physical = 1 << 30
	t.Probe(a.blockOut, 4, mem.Write)
	var block abi.Ptr
	if a.flags&physical != 0 {
		block = allocatePhysical(t, a.size, a.attributes)
	} else {
		block = t.Kernel().Allocate(a.size)
	}
	t.Write32(a.blockOut, uint32(block))
	if block == 0 {
		return abi.ErrorOutOfMemory.HResult()
	}
	return abi.ResultOK
}

// FreeBlock frees pool or physical memory, and reports whether p was either.
func FreeBlock(k *kernel.Kernel, p abi.Ptr) bool {
	if _, physical := mem.ToPhysical(uint32(p)); physical {
		_, err := k.Space().Release(uint32(p))
		return err == nil
	}
	return k.Free(p)
}

type rangeArgs struct {
	address abi.Ptr
	size    uint32
}

func isBad(access mem.Access) func(*kernel.Thread, rangeArgs) uint32 {
	return func(t *kernel.Thread, a rangeArgs) uint32 {
		t.Kernel().MapOnDemand(uint32(a.address))
		return abi.Bit(a.size != 0 && !t.Kernel().Space().Allows(uint32(a.address), int(a.size), access))
	}
}
