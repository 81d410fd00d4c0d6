// Package win32 has the exports for XAM's copy of Win32.
package win32

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addWin32(table)
	addWin32Thread(table)
}
