// Package vfs is the file system that a guest sees: read-only media from disc
// images and host folders, the devices and links that name them, and an
// overlay in memory that takes every write.
package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Medium is a read-only tree of files. Many machines may use one at once.
// A nil Medium is empty.
type Medium struct {
	root   *entry
	path   string
	isDisc bool
	host   io.Closer
}

// entry is a file or directory on a medium.
type entry struct {
	name string
	size int64
	data io.ReaderAt              // a file's bytes
	list func() ([]*entry, error) // a directory's entries, through sortEntries; nil for a file
}

// Close releases the host's files.
func (m *Medium) Close() error {
	if m == nil {
		return nil
	}
	return m.host.Close()
}

// IsDisc reports whether the medium is a disc image.
func (m *Medium) IsDisc() bool { return m != nil && m.isDisc }

// ReadFile returns a whole file of at most limit bytes, given its path from
// the medium's root. For a missing file the error matches fs.ErrNotExist.
func (m *Medium) ReadFile(path string, limit int64) ([]byte, error) {
	n, err := m.mount().Find(path)
	switch {
	case errors.Is(err, ErrNoName), errors.Is(err, ErrNoPath), err == nil && n.IsDir():
		return nil, fmt.Errorf("%s: %w", m.name(path), fs.ErrNotExist)
	case err != nil:
		return nil, err
	case n.Size() > limit:
		return nil, fmt.Errorf("%s: its %d bytes are over the limit of %d", m.name(path), n.Size(), limit)
	}
	return io.ReadAll(n.Reader())
}

// mount returns the medium's root, outside any machine.
func (m *Medium) mount() *Node { return new(overlay).root(m, "") }

// name shows a path on the medium in a message.
func (m *Medium) name(path string) string {
	if m == nil {
		return path
	}
	return m.path + ": " + path
}

// sortEntries puts entries in the order of a disc's directory. Of names that
// differ only in case it keeps the first in byte order.
func sortEntries(entries []*entry) []*entry {
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(compareNames(a.name, b.name), strings.Compare(a.name, b.name))
	})
	return slices.CompactFunc(entries, func(a, b *entry) bool { return SameName(a.name, b.name) })
}
