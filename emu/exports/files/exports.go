// Package files has the exports for files, directories, links and volumes.
package files

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addFile(table)
	addFileDirectory(table)
	addFileInfo(table)
	addFileTransfer(table)
	addDriver(table)
	addLink(table)
	addWin32File(table)
	addWin32Path(table)
	addVolume(table)
}
