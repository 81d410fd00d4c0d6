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
	files, err := fs.cache.appendFiles(nil, "")
	slices.SortFunc(files, func(a, b CacheFile) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

func (n *Node) appendFiles(files []CacheFile, prefix string) ([]CacheFile, error) {
	children, err := n.Children()
	for _, child := range children {
		if child.IsDir() {
			files, err = child.appendFiles(files, prefix+child.name+"/")
		} else {
			h := sha256.New()
			_, err = io.Copy(h, child.Reader())
			files = append(files, CacheFile{prefix + child.name, child.size, [sha256.Size]byte(h.Sum(nil))})
		}
		if err != nil {
			break
		}
	}
	return files, err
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
	return [sha256.Size]byte(h.Sum(nil))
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
