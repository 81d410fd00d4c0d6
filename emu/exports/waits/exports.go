// Package waits has the exports for waits, and the objects and locks that threads wait for.
package waits

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addCompletion(table)
	addCritical(table)
	addEvent(table)
	addMutant(table)
	addQueue(table)
	addRWLock(table)
	addSList(table)
	addSemaphore(table)
	addTimer(table)
	addWait(table)
}
