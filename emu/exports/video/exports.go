// Package video has the exports for the display and the GPU.
package video

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addDisplay(table)
	addVideo(table)
}
