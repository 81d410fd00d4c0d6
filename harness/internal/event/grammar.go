package event

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// grammar is all that a Reader has learnt of its log's lines: a graph whose
// edges are the runs of text between one value and the next.
//
// Inside a payload, or any other container, the graph is a tree, so the path
// taken says exactly which keys the values belong to. Between the members of
// the line itself there is just one state, so any order of them costs only a few
// more edges; keySet tracks which have been seen.
type grammar struct {
	start   edge  // leads to the first edge of a line
	between *fork // the edges that may follow a member of the line
	// kinds has an entry for "", under which payloads that come before their
	// kind are kept.
	kinds  map[string]*kind
	shapes map[shapeKey]*Shape
	size   int // roughly, in bytes
	places int // how long Event.values must be
}

// maxGrammar is the size at which a grammar is dropped and learnt afresh.
const maxGrammar = 16 << 20

// overhead is roughly what an edge or a shape costs besides its text.
const overhead = 600

type kind struct {
	name     string
	role     Role
	payloads edge // leads to the first edge inside a payload
}

type shapeKey struct {
	kind   string
	layout Layout
}

// sequel says what follows an edge's text.
type sequel uint8

const (
	thenValue   sequel = iota // a scalar
	thenPayload               // the text ends with the payload's opening brace
	thenMembers               // with its closing brace
	thenEnd                   // with the newline
)

// headSize is how much of an edge's text is compared without a call.
const headSize = 32

// edge is a run of text that the JSON library has accepted in this place.
type edge struct {
	head, mask [headSize / 8]uint64
	text       string
	then       sequel
	verbatim   bool   // a string that follows is text, whatever it looks like
	keys       keySet // the known keys of the line that are in the text
	place      int32  // of the scalar, in Event.values
	guess      *edge  // the edge of next that followed last time
	next       *fork
	kind       *kind     // if the text holds the line's kind
	template   *template // for thenMembers
}

// noEdge is the first guess. Its head lies outside its mask, so it matches nothing.
var noEdge = &edge{head: [headSize / 8]uint64{1}}

func newEdge(text string) *edge {
	e := &edge{text: text}
	var head, mask [headSize]byte
	for i := range copy(head[:], text) {
		mask[i] = 0xff
	}
	for i := range e.head {
		e.head[i] = binary.LittleEndian.Uint64(head[8*i:])
		e.mask[i] = binary.LittleEndian.Uint64(mask[8*i:])
	}
	return e
}

func origin() edge { return edge{guess: noEdge, next: new(fork)} }

func newGrammar() *grammar {
	return &grammar{start: origin(), between: new(fork), kinds: map[string]*kind{}, shapes: map[shapeKey]*Shape{}, places: registers}
}

func (g *grammar) kind(name string) *kind {
	k := g.kinds[name]
	if k == nil {
		k = &kind{name, roles[name], origin()}
		g.kinds[name] = k
		g.size += overhead + len(name)
	}
	return k
}

// fork is a set of edges, as a tree that looks only at the bytes that tell them
// apart. One edge's text begins another's only where the longer goes on with a
// space or a bracket, which no scalar starts with, so the longer is the right one.
type fork struct {
	// edge is a leaf's edge, or else any one of the edges under the fork.
	edge     *edge
	at       int // where the children first differ
	children []*fork
	labels   *[256]uint8 // for each byte, 1 more than its child's place, or 0
	short    *edge       // the edge that ends just there
}

// find returns the only edge that text may begin with, or else some other.
func (f *fork) find(text []byte) *edge {
	for f.labels != nil && f.at < len(text) && f.labels[text[f.at]] != 0 {
		f = f.child(text[f.at])
	}
	if f.short != nil {
		return f.short
	}
	return f.edge
}

func (f *fork) child(label byte) *fork { return f.children[f.labels[label]-1] }

// add puts e, whose text is new, into the set.
func (f *fork) add(e *edge) {
	near := f.find([]byte(e.text))
	if near == nil {
		f.edge = e
		return
	}
	at := 0
	for at < len(e.text) && at < len(near.text) && e.text[at] == near.text[at] {
		at++
	}
	for f.labels != nil && f.at < at {
		f = f.child(e.text[f.at])
	}
	if f.labels == nil || f.at > at {
		below := *f
		*f = fork{edge: below.edge, at: at, labels: new([256]uint8)}
		f.attach(&below)
	}
	f.attach(&fork{edge: e})
}

func (f *fork) attach(child *fork) {
	if text := child.edge.text; len(text) > f.at {
		f.children = append(f.children, child)
		f.labels[text[f.at]] = uint8(len(f.children)) // JSON has no raw controls, so this fits
	} else {
		f.short = child.edge
	}
}

// keySet is a set of lineKeys, a bit for each.
type keySet uint8

// lineKeys are the keys of a line that mean something to the reader.
var lineKeys = [...]struct {
	name     string
	register int32
}{
	{"kind", regIgnored}, {"payload", regIgnored}, {"tid", regTID}, {"tid_event_idx", regIndex},
	{"guest_cycle", regCycle}, {"host_ns", regHostNS}, {"lr", regLR},
}

const (
	headerKeys   keySet = 0b0011 // the first two
	requiredKeys keySet = 0b1111 // the first four
)

// first returns the name of the first key in the set.
func (s keySet) first() string { return lineKeys[bits.TrailingZeros8(uint8(s))].name }

// holdsText reports whether a key's strings are always text, so that a file or
// object called "0x1A" is not the same as one called "0x1a".
func holdsText(key string) bool {
	return strings.HasSuffix(key, "name") || strings.Contains(key, "path") || key == "module"
}
