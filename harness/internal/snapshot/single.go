package snapshot

import (
	"fmt"

	"github.com/xeparity/xeparity/harness/internal/textfile"
)

// Parse reads one JSON object as tolerantly as a snapshot's files. Its errors start with the line.
func Parse(data []byte) (*Value, error) { return parseFile(textfile.Clean(data)) }

// ReadFile is Parse for a file that is no part of a snapshot.
func ReadFile(path string) (*Value, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	v, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return v, nil
}
