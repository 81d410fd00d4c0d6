// Package threads has the exports for threads, their priorities and levels, APCs and DPCs.
package threads

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addAPC(table)
	addDPC(table)
	addIRQL(table)
	addSchedule(table)
	addTLS(table)
	addThread(table)
}
