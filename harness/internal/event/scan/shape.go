package scan

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shape is what events of one kind with the same payload keys have in common.
type Shape struct {
	// ID counts a Scanner's Shapes. A Scanner that has met very many forgets them,
	// and then makes a new Shape for an old one.
	ID   uint32
	Kind string
	// Class is what the Scanner's classify function gives for Kind.
	Class  uint8
	Layout Layout
	// Slots is how many scalars the payload holds.
	Slots int
	// Named says that slot 0 is under the key "name".
	Named bool
}

// Layout is a payload without its scalars, in a form that does not depend on
// key order. It may be stored, and compared with ==.
type Layout string

// Form tells the nodes of a payload apart.
type Form uint8

// The forms.
const (
	Scalar Form = iota
	List
	Map
)

// Node is a part of a payload.
type Node struct {
	Key  string // under a Map
	Form Form
	Slot int // of a Scalar
	// Children are a List's elements, or a Map's members in CompareKeys order.
	Children []Node
}

// nameKey is the key of a call's name.
const nameKey = "name"

// CompareKeys orders a payload's keys: the name first, since it says most, and
// the others alphabetically.
func CompareKeys(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == nameKey:
		return -1
	case b == nameKey:
		return 1
	}
	return strings.Compare(a, b)
}

// Member returns a Map's member, or nil.
func (n *Node) Member(key string) *Node {
	if i := slices.IndexFunc(n.Children, func(c Node) bool { return c.Key == key }); i >= 0 && n.Form == Map {
		return &n.Children[i]
	}
	return nil
}

// Any returns n as what scalar gives for its slot, or as a []any or a
// map[string]any of such.
func (n *Node) Any(scalar func(slot int) any) any {
	switch n.Form {
	case List:
		list := make([]any, len(n.Children))
		for i := range list {
			list[i] = n.Children[i].Any(scalar)
		}
		return list
	case Map:
		members := map[string]any{}
		for i := range n.Children {
			members[strings.ToValidUTF8(n.Children[i].Key, "\ufffd")] = n.Children[i].Any(scalar)
		}
		return members
	}
	return scalar(n.Slot)
}

// ChildPath returns the path of n's i-th child, given n's own.
func (n *Node) ChildPath(path string, i int) string {
	if n.Form == List {
		return path + "[" + strconv.Itoa(i) + "]"
	}
	return path + "." + n.Children[i].Key
}

// Tree returns the payload, with its slots numbered depth first.
func (l Layout) Tree() *Node {
	rest, slots := string(l), 0
	count := func() int {
		n := binary.LittleEndian.Uint32([]byte(rest[:4]))
		rest = rest[4:]
		return int(n)
	}
	var decode func(n *Node)
	decode = func(n *Node) {
		size := count()
		n.Key, n.Form, rest = rest[:size], Form(rest[size]), rest[size+1:]
		if n.Form == Scalar {
			n.Slot = slots
			slots++
			return
		}
		n.Children = make([]Node, count())
		for i := range n.Children {
			decode(&n.Children[i])
		}
	}
	root := new(Node)
	decode(root)
	return root
}

// template is a payload as one line spells it.
type template struct {
	layout Layout
	order  []int32 // for each slot, its place in Line.values
	named  bool    // slot 0 is under nameKey
	// The kind and shape of the last event that had it.
	kind  *kind
	shape *Shape
}

// newTemplate sorts a payload whose slots are places in Line.values.
func newTemplate(payload *Node) (*template, error) {
	t := new(template)
	layout, err := t.add(nil, payload)
	name := payload.Member(nameKey)
	t.layout, t.named = Layout(layout), name != nil && name.Form == Scalar
	return t, err
}

func (t *template) add(layout []byte, n *Node) (_ []byte, err error) {
	layout = binary.LittleEndian.AppendUint32(layout, uint32(len(n.Key)))
	layout = append(append(layout, n.Key...), byte(n.Form))
	if n.Form == Scalar {
		t.order = append(t.order, int32(n.Slot))
		return layout, nil
	}
	if n.Form == Map {
		slices.SortFunc(n.Children, func(a, b Node) int { return CompareKeys(a.Key, b.Key) })
	}
	layout = binary.LittleEndian.AppendUint32(layout, uint32(len(n.Children)))
	for i := range n.Children {
		if n.Form == Map && i > 0 && n.Children[i].Key == n.Children[i-1].Key {
			return nil, repeatedKey(n.Children[i].Key)
		}
		layout, err = t.add(layout, &n.Children[i])
		if err != nil {
			return nil, err
		}
	}
	return layout, nil
}

func repeatedKey(key string) error { return fmt.Errorf("the key %.60q stands twice", key) }
