// Package network has the exports for XNet and Winsock.
package network

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addNet(table)
	addSocket(table)
}
