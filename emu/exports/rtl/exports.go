// Package rtl has the exports for the run-time library: strings, formatting, errors and exceptions.
package rtl

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addBytes(table)
	addError(table)
	addException(table)
	addPrint(table)
	addString(table)
}
