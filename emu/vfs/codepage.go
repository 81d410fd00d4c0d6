package vfs

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A console spells names in Windows-1252, and hosts and ZArchives in UTF-8.

// hostName spells a name in UTF-8.
func hostName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	runes := make([]rune, len(name))
	for i := range runes {
		// As on Windows, a byte that the code page leaves out stands for itself.
		runes[i] = charmap.Windows1252.DecodeByte(name[i])
		if runes[i] == utf8.RuneError {
			runes[i] = rune(name[i])
		}
	}
	return string(runes)
}

// respell gives a name in the other of the two encodings, if it has such a form.
func respell(name string) string {
	if !utf8.ValidString(name) {
		return hostName(name)
	}
	narrow, err := charmap.Windows1252.NewEncoder().String(name)
	if err != nil {
		return name
	}
	return narrow
}
