// Package rtl has the exports for the run-time library: strings, formatting, errors and exceptions.
package rtl

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addBytes(table)
	addError(table)
	addException(table)
	addPrint(table)
	addString(table)
	addRandom(table)
	addWin32String(table)
}

type service struct {
	pool   [len(firstPool)]uint32 // RtlRandom's
	filter abi.Ptr                // for unhandled exceptions
}

// NewService returns one machine's run-time library.
func NewService() kernel.Service { return &service{pool: firstPool} }

func (*service) Start(*kernel.Kernel) {}

func (s *service) Describe(d map[string]any) {
	if s.pool != firstPool || s.filter != 0 {
		d["random_pool"], d["exception_filter"] = s.pool[:], kernel.Address(s.filter)
	}
}
