// Package textfile reads text files as people's editors and shells save them.
package textfile

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean returns data without a byte-order mark, as UTF-8 if the mark said
// UTF-16, and with LF line ends. Other bytes, valid or not, stay as they are.
func Clean(data []byte) []byte {
	// Neither transformer can fail: bad UTF-16 becomes U+FFFD.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}
