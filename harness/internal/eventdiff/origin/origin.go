// Package origin follows where a log's handles and addresses came from. Engines
// choose the numbers, but the call that gave one out is the same in each.
package origin

import "encoding/binary"

// Kind says what a value refers to.
type Kind uint8

// The kinds.
const (
	Unknown   Kind = iota
	Ambiguous      // it had several origins, and the log does not say when
	Object         // a handle, or the body of its object
	Block          // Offset bytes into an allocation
	Stack          // Offset bytes below the top of the stack of thread TID
	Frame          // Offset bytes above the caller's stack pointer
	Fresh          // what this very call gave out
	Derived        // a physical address; Offset is how far its place in a page is from the virtual one's
)

// Origin is where a value came from. The zero value is unknown.
type Origin struct {
	Kind Kind
	// Part tells apart what one call gave out.
	Part uint8
	// The call that gave it out: its thread, a hash of its export, and its site.
	TID, Export, Site uint32
	// Nth counts, from 1, that thread's calls of the export that gave out something,
	// and NthAtSite those from the same site.
	Nth, NthAtSite uint32
	Offset         uint32
}

// SameCall reports whether two origins, whose threads are partners, are the same
// part of the same call. Either count will do, so that an extra call from one
// site does not rename what all the others give out.
func (o *Origin) SameCall(other *Origin) bool {
	return o.Export == other.Export && o.Part == other.Part &&
		(o.Nth == other.Nth || o.Site == other.Site && o.NthAtSite == other.NthAtSite)
}

// Size is how many bytes Put writes.
const Size = 26

// Put writes o at the start of b.
func (o *Origin) Put(b []byte) {
	b[0], b[1] = byte(o.Kind), o.Part
	for i, word := range [...]uint32{o.TID, o.Export, o.Site, o.Nth, o.NthAtSite, o.Offset} {
		binary.LittleEndian.PutUint32(b[2+4*i:], word)
	}
}

// At reads what Put wrote.
func At(b []byte) Origin {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(b[2+4*i:]) }
	return Origin{Kind(b[0]), b[1], word(0), word(1), word(2), word(3), word(4), word(5)}
}

// MaxKept is how many handles, and how many allocations, are followed at once.
// Those past it have no origin.
const MaxKept = 1 << 17

// life is what is kept of a handle or an allocation, also after its end.
type life struct {
	Origin
	ended bool
	// reused says that something else had its number before.
	reused bool
}

// settled returns the origin if it holds at any time.
func (l *life) settled() Origin {
	if l.reused {
		return Origin{Kind: Ambiguous}
	}
	return l.Origin
}
