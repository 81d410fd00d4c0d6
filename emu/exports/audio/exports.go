// Package audio has the exports for the render driver and the XMA decoder.
package audio

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addAudio(table)
	addXMA(table)
}
