// Package vfstest writes disc images, packages and ZArchives for tests. It shares
// no code with the readers, and lays each format out in order where they compute
// offsets. Bad input panics.
package vfstest

import (
	"encoding/binary"
	"io/fs"
	"path"
	"slices"
	"strings"
)

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

// Node is a file, or a directory if Data is nil.
type Node struct {
	Name     string
	Data     []byte
	Children []Node
}

// Tree reads all that is in a directory.
func Tree(files fs.FS, dir string) (nodes []Node) {
	for _, item := range must(fs.ReadDir(files, dir)) {
		n := Node{Name: item.Name()}
		if item.IsDir() {
			n.Children = Tree(files, path.Join(dir, n.Name))
		} else {
			n.Data = append([]byte{}, must(fs.ReadFile(files, path.Join(dir, n.Name)))...)
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pad(data []byte, unit int) []byte { return append(data, make([]byte, -len(data)&(unit-1))...) }

const (
	sector      = 2048
	volumeStart = 32 * sector
	volumeMagic = "MICROSOFT*XBOX*MEDIA"
)

// Disc returns a plain XISO.
func Disc(root []Node) []byte { return discAfter(34, root) }

// discAfter leaves the sectors before first empty, but for the volume descriptor.
func discAfter(first int, root []Node) []byte {
	image := disc(make([]byte, first*sector))
	extent := image.directory(root)
	copy(image[volumeStart:], append([]byte(volumeMagic), extent...))
	copy(image[volumeStart+sector-len(volumeMagic):], volumeMagic)
	return image
}

type disc []byte

// add stores data, and returns its sector and size.
func (d *disc) add(data []byte) []byte {
	extent := le.AppendUint32(le.AppendUint32(nil, uint32(len(*d)/sector)), uint32(len(data)))
	*d = pad(append(*d, data...), sector)
	return extent
}

func (d *disc) directory(nodes []Node) []byte {
	var table []byte
	d.records(&table, slices.SortedFunc(slices.Values(nodes), func(a, b Node) int {
		return strings.Compare(strings.ToUpper(a.Name), strings.ToUpper(b.Name))
	}))
	return d.add(pad(table, sector))
}

// records appends a balanced tree, and returns the link to it.
func (d *disc) records(table *[]byte, nodes []Node) uint16 {
	if len(nodes) == 0 {
		return 0
	}
	middle := len(nodes) / 2
	n, record := nodes[middle], []byte{0, 0, 0, 0} // its links are filled in below
	if n.Data == nil {
		record = append(append(record, d.directory(n.Children)...), 0x10)
	} else {
		record = append(append(record, d.add(n.Data)...), 0x80)
	}
	record = pad(append(append(record, byte(len(n.Name))), n.Name...), 4)
	if len(*table)%sector+len(record) > sector {
		*table = pad(*table, sector)
	}
	at := len(*table)
	*table = append(*table, record...)
	left, right := d.records(table, nodes[:middle]), d.records(table, nodes[middle+1:])
	le.PutUint32((*table)[at:], uint32(right)<<16|uint32(left))
	return uint16(at / 4)
}
