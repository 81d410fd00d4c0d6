package vfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// OpenFolder makes a medium of a host folder. The guest sees only regular
// files and directories, and only through links that stay inside the folder.
// Each directory is listed once, when it is first used.
func OpenFolder(dir string) (*Medium, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s: not a folder", dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Medium{Format: Folder, root: hostPath{root, "."}.directory([]fs.FileInfo{info}), path: dir, host: []hostFile{root}}, nil
}

// hostPath is a file or directory inside a folder.
type hostPath struct {
	root *os.Root
	path string
}

// directory makes the entry of the last of a chain of directories.
func (h hostPath) directory(chain []fs.FileInfo) *entry {
	return &entry{name: filepath.Base(h.path), list: sync.OnceValues(func() ([]*entry, error) {
		listing, err := fs.ReadDir(h.root.FS(), filepath.ToSlash(h.path))
		if err != nil {
			return nil, h.explain(err)
		}
		var entries []*entry
		for _, item := range listing {
			if e := h.child(item.Name(), chain); e != nil {
				entries = append(entries, e)
			}
		}
		return sortEntries(entries), nil
	})}
}

// child returns nil for what the guest must not see: a link that dangles,
// leads outside or loops, a pipe or device, or a name that no path can reach.
func (h hostPath) child(name string, chain []fs.FileInfo) *entry {
	h.path = filepath.Join(h.path, name)
	info, err := h.root.Stat(h.path)
	switch {
	case err != nil || strings.Contains(name, separator):
		return nil
	case info.Mode().IsRegular():
		return &entry{name: name, size: info.Size(), data: h}
	case info.IsDir() && !slices.ContainsFunc(chain, func(above fs.FileInfo) bool { return os.SameFile(above, info) }):
		return h.directory(append(slices.Clip(chain), info))
	}
	return nil
}

// ReadAt opens the file afresh, so that no guest can use up the host's descriptors.
func (h hostPath) ReadAt(p []byte, off int64) (int, error) {
	f, err := h.root.Open(h.path)
	if err != nil {
		return 0, h.explain(err)
	}
	defer f.Close()
	n, err := f.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		err = h.explain(fmt.Errorf("%s shrank during the run", h.path))
	}
	return n, err
}

func (h hostPath) explain(err error) error { return fmt.Errorf("%s: %w", h.root.Name(), err) }
