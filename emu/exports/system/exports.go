// Package system has the exports for time, configuration, the hardware and the kernel's variables.
package system

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addAbsent(table)
	addConfig(table)
	addSystem(table)
	addTime(table)
	addVariables(table)
}
