package scan

import (
	"cmp"
	"math/bits"
	"strings"
)

// grammar is all that a Scanner has learnt of its log's lines: a graph whose
// edges are the runs of text between one value and the next.
//
// Inside a payload, or any other container, the graph is a tree, so the path
// taken says exactly which keys the values belong to. Between the members of
// the line itself there is just one state, so any order of them costs only a few
// more edges; keySet tracks which have been seen.
type grammar struct {
	// start leads to the first edge of a line. It is the last edge of the line before,
	// so that each has its own guess at the kind that follows.
	start    *edge
	between  *fork // the edges that may follow a member of the line
	betweens int   // how many they are
	// loose says that fewer members are taken for fixed text. That makes more
	// edges in a line, but far fewer in all if the keys come in any order.
	loose bool
	// kinds has an entry for "", under which payloads that come before their
	// kind are kept.
	kinds  map[string]*kind
	shapes map[shapeKey]*Shape
	size   int // roughly, in bytes
	places int // how long Line.values must be
}

// maxGrammar is the size at which a grammar is dropped and learnt afresh.
const maxGrammar = 16 << 20

// maxBetweens is how many edges between members make a grammar better off loose.
const maxBetweens = 200

// overhead is roughly what an edge or a shape costs besides its text.
const overhead = 600

type kind struct {
	name     string
	payloads edge // leads to the first edge inside a payload
}

type shapeKey struct {
	kind   string
	layout Layout
}

// follower says what follows an edge's text.
type follower uint8

const (
	thenValue   follower = iota // a scalar
	thenPayload                 // the text ends with the payload's opening brace
	thenMembers                 // with the comma after the payload
	thenNothing                 // only noEdge has this
	thenEnd                     // with the newline
)

// headSize is how much of an edge's text followWithVectors compares at one go.
const headSize = 32

// edge is a run of text that the JSON library has accepted in this place.
type edge struct {
	head     [headSize]byte // the start of text
	headMask uint32         // a bit for each byte of head that is used
	text     string
	then     follower
	verbatim bool   // a string that follows is text, whatever it looks like
	keys     keySet // the known keys of the line that are in the text
	place    int32  // of the scalar, in Line.values; for thenMembers, how far the text runs past the payload
	guess    *edge  // the edge of next that followed last time
	next     *fork
	kind     *kind     // if the text holds the line's kind
	template *template // if the text closes the payload
}

// noEdge is the first guess, and all that an empty fork holds. No JSON holds its
// text, and a line that does gets nowhere by it.
var noEdge = func() *edge {
	e := newEdge("\x00")
	e.then = thenNothing
	return e
}()

func newEdge(text string) *edge {
	e := &edge{text: text}
	e.headMask = 1<<copy(e.head[:], text) - 1
	return e
}

func origin() edge { return edge{guess: noEdge, next: newFork()} }

func newGrammar(loose bool) *grammar {
	start := origin()
	return &grammar{loose: loose, start: &start, between: newFork(), kinds: map[string]*kind{}, shapes: map[shapeKey]*Shape{}, places: payloadFrom}
}

func (g *grammar) kind(name string) *kind {
	k := g.kinds[name]
	if k == nil {
		k = &kind{name, origin()}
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

func newFork() *fork { return &fork{edge: noEdge} }

// find returns the fork whose candidate is the only edge that text may begin with.
func (f *fork) find(text []byte) *fork {
	for f.labels != nil && f.at < len(text) && f.labels[text[f.at]] != 0 {
		f = f.child(text[f.at])
	}
	return f
}

func (f *fork) candidate() *edge { return cmp.Or(f.short, f.edge) }

func (f *fork) child(label byte) *fork { return f.children[f.labels[label]-1] }

// add puts e, whose text is new, into the set.
func (f *fork) add(e *edge) {
	near := f.find([]byte(e.text)).candidate()
	if near == noEdge {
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

// The keys of a line that mean something to the reader. Each is a bit of a
// keySet, and the place in Line.values of what stands under it.
const (
	keyKind = iota
	keyPayload
	KeyTID
	KeyIndex
	KeyCycle
	KeyHostNS
	KeyLR
	keyIgnored // the place for what stands under any other
	payloadFrom
)

var lineKeys = []string{"kind", "payload", "tid", "tid_event_idx", "guest_cycle", "host_ns", "lr"}

type keySet uint8

const (
	headerKeys   keySet = 1<<keyKind | 1<<keyPayload
	requiredKeys        = headerKeys | 1<<KeyTID | 1<<KeyIndex
)

// HeaderKind is the kind of a line that needs no tid and no index.
const HeaderKind = "schema_version"

// first returns the name of the first key in the set.
func (s keySet) first() string { return lineKeys[bits.TrailingZeros8(uint8(s))] }

// holdsText reports whether a key's strings are always text, so that a file or
// object called "0x1A" is not the same as one called "0x1a".
func holdsText(key string) bool {
	return strings.HasSuffix(key, "name") || strings.Contains(key, "path") || key == "module" || key == "printed"
}

// holdsOnlyText reports whether the same is true of all that lies under a member
// of the payload: captured memory may look like any number.
func holdsOnlyText(key string) bool { return key == "in" || key == "out" }
