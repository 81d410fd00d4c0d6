// Package vfs is the file system that a guest sees: read-only media from disc
// images, packages and host folders, the devices and links that name them, and an
// overlay in memory that takes every write.
package vfs

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Format is the way in which a medium is stored on the host.
type Format string

// The formats.
const (
	Folder   Format = "folder"
	Disc     Format = "disc"
	STFS     Format = "stfs"
	SVOD     Format = "svod"
	ZArchive Format = "zarchive"
)

// Medium is a read-only tree of files. Many machines may use one at once.
// A nil Medium is empty.
type Medium struct {
	Format Format
	// Package is the header of an STFS or SVOD medium, and otherwise nil.
	Package *Package

	root *entry
	path string
	host []hostFile
}

// hostFile is an open file or folder.
type hostFile interface {
	io.Closer
	Name() string
}

// entry is a file or directory on a medium.
type entry struct {
	name string
	size int64
	data io.ReaderAt              // a file's bytes
	list func() ([]*entry, error) // a directory's entries, through sortEntries; nil for a file
}

// Close releases the host's files.
func (m *Medium) Close() (err error) {
	if m == nil {
		return nil
	}
	for _, f := range m.host {
		err = errors.Join(err, f.Close())
	}
	return err
}

// HostPaths lists the folder, or the files, that the medium is read from.
func (m *Medium) HostPaths() (paths []string) {
	if m == nil {
		return nil
	}
	for _, f := range m.host {
		paths = append(paths, f.Name())
	}
	return paths
}

// IsDisc reports whether the medium is a disc image.
func (m *Medium) IsDisc() bool { return m != nil && m.Format == Disc }

// Find returns what is at a path from the medium's root.
func (m *Medium) Find(path string) (*Node, error) { return m.Root().Find(path) }

// UpdateFor returns the .xexp file that a title update has for the module at a path, or nil.
func (m *Medium) UpdateFor(module string) ([]byte, error) { return m.Root().updateFor(module) }

func (n *Node) updateFor(module string) ([]byte, error) {
	xexp, err := n.Find(module + "p")
	switch {
	case errors.As(err, new(Refusal)), err == nil && xexp.IsDir():
		return nil, nil
	case err != nil:
		return nil, err
	}
	return xexp.Bytes()
}

// Without returns a view of the medium that lacks the files whose names have a
// suffix. It can be read until the medium is closed.
func (m *Medium) Without(suffix string) *Medium {
	return &Medium{Format: m.Format, Package: m.Package, root: m.root.without(Fold(suffix)), path: m.path}
}

func (e *entry) without(suffix string) *entry {
	if e.list == nil {
		return e
	}
	return &entry{name: e.name, list: func() (kept []*entry, err error) {
		entries, err := e.list()
		for _, child := range entries {
			if !strings.HasSuffix(Fold(child.name), suffix) {
				kept = append(kept, child.without(suffix))
			}
		}
		return kept, err
	}}
}

// Enter makes a directory of the root the new root, if there is one of that name.
func (m *Medium) Enter(name string) error {
	entries, err := m.root.list()
	for _, e := range entries {
		if e.list != nil && SameName(e.name, name) {
			m.root, m.path = e, filepath.Join(m.path, e.name)
		}
	}
	return err
}

// Root returns the medium's root under an overlay of its own, outside any machine.
func (m *Medium) Root() *Node { return new(overlay).root(m, "") }

// sortEntries puts entries in the order of a disc's directory. Of names that
// differ only in case it keeps the first in byte order.
func sortEntries(entries []*entry) []*entry {
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(compareNames(a.name, b.name), strings.Compare(a.name, b.name))
	})
	return slices.CompactFunc(entries, func(a, b *entry) bool { return SameName(a.name, b.name) })
}
