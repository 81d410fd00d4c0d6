// Package textfile reads text files as people's editors and shells save them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's bytes, and refuses one of more than limit.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	// A pipe has no size to go by, so the read is bounded too.
	if info.Size() <= limit {
		buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := buf.ReadFrom(io.LimitReader(f, limit+1)); n <= limit {
			return buf.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%s is over the limit of %d MiB", path, limit>>20)
}

// Clean returns data without a byte-order mark, as UTF-8 if the mark said
// UTF-16, and with CRLF as LF. Other bytes, valid or not, stay as they are.
func Clean(data []byte) []byte {
	// Neither transformer can fail: bad UTF-16 becomes U+FFFD.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// Decode is Clean for a file of lines, in which a lone CR ends one too.
func Decode(data []byte) string { return strings.ReplaceAll(string(Clean(data)), "\r", "\n") }
