package vfs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// CacheFile describes a file in the cache.
type CacheFile struct {
	Path   string // from the cache's root, with forward slashes
	Size   int64
	SHA256 [sha256.Size]byte
}

// CacheListing returns every file under cache:, as the guest now sees it, sorted by path.
func (fs *FS) CacheListing() ([]CacheFile, error) {
	files, err := fs.cache.Files()
	if err != nil {
		return nil, err
	}
	var listing []CacheFile
	for _, f := range files {
		if f.Data == nil {
			continue
		}
		h := sha256.New()
		if _, err := io.Copy(h, io.NewSectionReader(f.Data, 0, f.Size)); err != nil {
			return nil, err
		}
		listing = append(listing, CacheFile{f.Path, f.Size, [sha256.Size]byte(h.Sum(nil))})
	}
	slices.SortFunc(listing, func(a, b CacheFile) int { return strings.Compare(a.Path, b.Path) })
	return listing, nil
}

// Hash covers the links and all that the guest has changed. It reads nothing
// from the host, and is the same whatever has been looked at.
func (fs *FS) Hash() [sha256.Size]byte {
	h := sha256.New()
	for _, l := range fs.links {
		fmt.Fprintf(h, "link %q %q\n", l.name, l.target)
	}
	for _, d := range fs.devices {
		d.root.describeChanges(h)
	}
	for _, number := range slices.Sorted(maps.Keys(fs.discs)) {
		if disc := fs.discs[number]; disc != fs.title {
			fmt.Fprintf(h, "disc %d\n", number)
			disc.describeChanges(h)
		}
	}
	return [sha256.Size]byte(h.Sum(nil))
}

// Changed reports whether the guest has changed a node or anything below it.
func (n *Node) Changed() bool {
	return n.changed || len(n.removed) > 0 || slices.ContainsFunc(n.children, (*Node).Changed)
}

// Written lists what the guest has made or changed on its drives, in a directory for each.
func (fs *FS) Written() (files []File, err error) {
	for _, d := range fs.devices {
		if d.drive != "" && d.root.Changed() && err == nil {
			files, err = d.root.appendFiles(append(files, File{Path: d.drive}), d.drive+"/", true)
		}
	}
	return files, err
}

func (n *Node) describeChanges(w io.Writer) {
	if n.changed {
		fmt.Fprintf(w, "node %q %d %d %d %d\n", n.Path(), n.kind, n.size, n.baseSize, n.meta)
		for _, i := range slices.Sorted(maps.Keys(n.blocks)) {
			fmt.Fprintf(w, "block %d %s\n", i, n.blocks[i][:])
		}
	}
	for _, name := range n.removed {
		fmt.Fprintf(w, "removed %q %q\n", n.Path(), name)
	}
	for _, child := range n.children {
		child.describeChanges(w)
	}
}
