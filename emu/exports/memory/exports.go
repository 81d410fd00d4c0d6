// Package memory has the exports for virtual, physical and pool memory.
package memory

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addHeap(table)
	addPhysical(table)
	addPool(table)
	addVirtual(table)
}
