// Package objects has the exports for handles, references and object types.
package objects

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addObject(table)
	addTitleObject(table)
}
