package memory

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addPool(table *kernel.Table) {
	table.Add(
		row.Full("ExAllocatePool", exAllocatePool),
		row.Full("ExAllocatePoolWithTag", exAllocatePoolWithTag),
		row.Full("ExAllocatePoolTypeWithTag", exAllocatePoolWithTag),
		row.Full("DmAllocatePool", exAllocatePool),
		row.Full("DmAllocatePoolWithTag", exAllocatePoolWithTag),
		row.Full("DmFreePool", func(t *kernel.Thread, a addressArgs) abi.HResult {
			exFreePool(t, a)
			return abi.DebugOK
		}),
		row.Full("ExFreePool", row.Proc(exFreePool)),
		row.Full("ExQueryPoolBlockSize", exQueryPoolBlockSize),
	)
}

func exAllocatePool(t *kernel.Thread, a struct{ size uint32 }) abi.Ptr {
	return t.Kernel().Allocate(a.size)
}

func exAllocatePoolWithTag(t *kernel.Thread, a struct {
	size uint32
	tag  abi.Flags
}) abi.Ptr {
	return t.Kernel().Allocate(a.size)
}

// exFreePool ignores what is no block, as Xenia does.
func exFreePool(t *kernel.Thread, a addressArgs) { t.Kernel().Free(a.address) }

func exQueryPoolBlockSize(t *kernel.Thread, a addressArgs) uint32 {
	size, _ := t.Kernel().BlockSize(a.address)
	return size
}
