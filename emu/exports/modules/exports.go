// Package modules has the exports for loading executables and looking into them.
package modules

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addImage(table)
	addModule(table)
}
