package rtl

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addError(table *kernel.Table) {
	table.Add(row.Partial("RtlNtStatusToDosError", "Leaves out the statuses of security, networks and RPC.", rtlNtStatusToDosError))
}

func rtlNtStatusToDosError(_ *kernel.Thread, a struct{ status abi.Flags }) uint32 {
	return uint32(abi.Status(a.status).Win32())
}
