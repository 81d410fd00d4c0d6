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
		row.Full("DmFreePool", row.Proc(exFreePool)),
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

// exFreePool stops at what the console would stop at with a bug check.
func exFreePool(t *kernel.Thread, a addressArgs) {
	if !t.Kernel().Free(a.address) {
		t.Fault("0x%08x is not an allocated pool block", a.address)
	}
}

func exQueryPoolBlockSize(t *kernel.Thread, a addressArgs) uint32 {
	return t.Kernel().BlockSize(a.address)
}
