package threads

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addDPC(table *kernel.Table) {
	table.Add(
		row.Full("KeInitializeDpc", row.Proc(keInitializeDPC)),
		row.Full("KeInsertQueueDpc", keInsertQueueDPC),
		row.Full("KeRemoveQueueDpc", keRemoveQueueDPC),
		row.Partial("KeIpiGenericCall", "The calls are made one after another.", keIPIGenericCall),
	)
}

func keInitializeDPC(t *kernel.Thread, a struct {
	dpc, routine abi.Ptr
	context      abi.Opaque
}) {
	t.Write32(a.dpc, abi.DPCType<<16)
	t.Write32(a.dpc+abi.DPCRoutine, uint32(a.routine))
	t.Write32(a.dpc+abi.DPCContext, uint32(a.context))
}

func keInsertQueueDPC(t *kernel.Thread, a struct {
	dpc           abi.Ptr
	first, second abi.Opaque
}) uint32 {
	t.Probe(a.dpc, abi.DPCSize, mem.Read|mem.Write)
	return abi.Bit(t.Kernel().QueueDPC(a.dpc, t.CPU, uint32(a.first), uint32(a.second)))
}

func keRemoveQueueDPC(t *kernel.Thread, a struct{ dpc abi.Ptr }) uint32 {
	return abi.Bit(t.RemoveDPC(a.dpc))
}

// keIPIGenericCall calls a function as each processor, and returns the result on the caller's.
func keIPIGenericCall(t *kernel.Thread, a struct {
	function abi.Ptr
	context  abi.Opaque
}) (result abi.Opaque) {
	const ipiLevel = 0x78
	home, former := t.CPU, t.SetIRQL(ipiLevel)
	for cpu := range uint8(abi.CPUCount) {
		t.MoveTo(cpu)
		if r := t.Call(uint32(a.function), uint32(a.context)); cpu == home {
			result = abi.Opaque(r)
		}
	}
	t.MoveTo(home)
	t.SetIRQL(former)
	return result
}
