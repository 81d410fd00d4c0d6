package vfs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Hide keeps a host path out of the guest's sight, whether it exists yet or not,
// and with it each directory that holds nothing else. It does nothing for a path
// outside the medium, and must come before any machine uses the medium.
func (m *Medium) Hide(path string) {
	if m == nil || m.Format != Folder {
		return
	}
	folder := resolve(m.path)
	inside, err := filepath.Rel(folder, resolve(path))
	if err == nil && inside != "." && filepath.IsLocal(inside) {
		m.root.hide(folder, strings.Split(inside, string(filepath.Separator)))
	}
}

// resolve makes a path absolute, and follows the links in as much of it as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// hide takes what names lead to out of the host's directory dir, and reports
// whether that is now empty. Listing it also keeps out all that is made later.
func (e *entry) hide(dir string, names []string) (empty bool) {
	entries, err := e.list()
	if err != nil {
		return false // the guest's own look will report it
	}
	path := filepath.Join(dir, names[0])
	entries = slices.DeleteFunc(slices.Clone(entries), func(child *entry) bool {
		return SameName(child.name, names[0]) && sameFile(filepath.Join(dir, child.name), path) &&
			(len(names) == 1 || child.list != nil && child.hide(path, names[1:]))
	})
	e.list = func() ([]*entry, error) { return entries, nil }
	return len(entries) == 0
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
