package vfs

import (
	"slices"
	"strings"
)

// Node is a file, directory or raw partition as one machine sees it: an entry
// of a medium with that machine's changes laid over it.
type Node struct {
	overlay *overlay
	parent  *Node  // nil for a device's root and for a removed node
	name    string // the device's path, for a root
	kind    kind
	meta    Meta
	changed bool // by the guest: its name, meta or contents
	placed  bool // here by the guest
	created bool // by the guest, so it is charged to the overlay

	base     *entry // nil for what the guest made, and for a directory once it is listed
	children []*Node
	removed  []string // the medium's entries that the guest deleted or moved from here

	size     int64
	baseSize int64 // how much of base still shows, after truncations
	blocks   map[int64]*[blockSize]byte
}

type kind uint8

const (
	file kind = iota
	directory
	partition // reads as zeros and forgets what is written
)

// Meta is what a guest may set about a file. Times are NT file times.
type Meta struct {
	Created, Accessed, Written uint64
	Attributes                 uint32
}

// unixEpoch is the time of everything on a medium, so that a copy of a title
// runs as the original does.
const unixEpoch = 116444736000000000

func (o *overlay) node(parent *Node, name string, k kind) *Node {
	return &Node{overlay: o, parent: parent, name: name, kind: k, meta: Meta{Created: unixEpoch, Accessed: unixEpoch, Written: unixEpoch}}
}

func (o *overlay) root(m *Medium, device string) *Node {
	n := o.node(nil, device, directory)
	if m != nil {
		n.base = m.root
	}
	return n
}

// Name returns the last name of the node's path, in the case in which it is stored.
func (n *Node) Name() string { return n.name[strings.LastIndex(n.name, separator)+1:] }

// Path returns the node's path from its device, such as \Device\Cdrom0\default.xex.
func (n *Node) Path() string {
	if n.parent == nil {
		return n.name
	}
	return n.parent.Path() + separator + n.name
}

// Root returns the root of the node's device.
func (n *Node) Root() *Node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// IsDir reports whether the node is a directory.
func (n *Node) IsDir() bool { return n.kind == directory }

// IsPartition reports whether the node is a raw partition of the hard disk.
func (n *Node) IsPartition() bool { return n.kind == partition }

// Size returns a file's length, and 0 for a directory.
func (n *Node) Size() int64 { return n.size }

// Meta returns the node's times and attributes.
func (n *Node) Meta() Meta { return n.meta }

// SetMeta changes the node's times and attributes.
func (n *Node) SetMeta(m Meta) { n.meta, n.changed = m, true }

// Children lists a directory by upper-case name. The caller must not change the list.
func (n *Node) Children() ([]*Node, error) {
	if n.IsDir() && n.base != nil {
		entries, err := n.base.list()
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			child := n.overlay.node(n, e.name, file)
			child.base, child.size, child.baseSize = e, e.size, e.size
			if e.list != nil {
				child.kind = directory
			}
			n.children = append(n.children, child)
		}
		n.base = nil
	}
	return n.children, nil
}

// After lists the children whose names sort after name.
func (n *Node) After(name string) ([]*Node, error) {
	children, err := n.Children()
	i, found := n.search(name)
	if found {
		i++
	}
	return children[i:], err
}

func (n *Node) search(name string) (int, bool) {
	return slices.BinarySearchFunc(n.children, name, func(c *Node, name string) int { return compareNames(c.name, name) })
}

// Place is where a path leads, whether or not something is there.
type Place struct {
	// Node is what is there, or nil.
	Node *Node
	dir  *Node
	name string
}

// Dir returns the directory that holds the place. It is nil for a root.
func (p Place) Dir() *Node { return p.dir }

// Locate follows a path from a directory, and never climbs above it. All but
// the last name must exist.
func (n *Node) Locate(path string) (Place, error) { return n.locate(split(path, 0)) }

func (n *Node) locate(names []string) (Place, error) {
	p := Place{Node: n}
	for _, name := range names {
		if p.Node == nil || !p.Node.IsDir() {
			return Place{}, ErrNoPath
		}
		p = Place{dir: p.Node, name: name}
		children, err := p.dir.Children()
		if err != nil {
			return Place{}, err
		}
		i, found := p.dir.search(name)
		if !found {
			i, found = p.dir.search(respell(name))
		}
		if found {
			p.Node = children[i]
		} else if !validName(name) {
			return Place{}, ErrBadName
		}
	}
	return p, nil
}

// Find returns what is at a path from a directory.
func (n *Node) Find(path string) (*Node, error) { return existing(n.Locate(path)) }

func existing(p Place, err error) (*Node, error) {
	if err == nil && p.Node == nil {
		err = ErrNoName
	}
	return p.Node, err
}
