// Package crypt has the exports for the XeCrypt hashes and ciphers.
package crypt

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addCipher(table)
	addHash(table)
	addKeys(table)
}
