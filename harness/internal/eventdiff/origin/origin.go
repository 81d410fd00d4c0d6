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
//
// The compiler keeps a struct in registers only if it has at most four fields.
type Origin struct {
	Kind Kind
	Giver
	Ordinal
	Offset uint32
}

// Giver is the call that gave something out: its thread, a hash of its export, and its site.
type Giver struct{ TID, Export, Site uint32 }

// Ordinal tells apart what one Giver gave out.
type Ordinal struct {
	// Nth counts, from 1, that thread's calls of the export that gave out something,
	// and NthAtSite those from the same site.
	Nth, NthAtSite uint32
	// Part tells apart what one call gave out.
	Part uint8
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
func (o Origin) Put(b []byte) {
	to := (*[Size]byte)(b)
	binary.LittleEndian.PutUint64(to[:], uint64(o.Kind)|uint64(o.Part)<<8|uint64(o.Offset)<<16)
	binary.LittleEndian.PutUint64(to[6:], uint64(o.Export)|uint64(o.Site)<<32)
	binary.LittleEndian.PutUint64(to[14:], uint64(o.Nth)|uint64(o.NthAtSite)<<32)
	binary.LittleEndian.PutUint32(to[tidAt:], o.TID)
}

const tidAt = Size - 4

// At reads what Put wrote. Nil is the unknown origin.
func At(b []byte) Origin {
	if b == nil {
		return Origin{}
	}
	word := func(at int) uint32 { return binary.LittleEndian.Uint32(b[at:]) }
	return Origin{Kind(b[0]), Giver{word(tidAt), word(6), word(10)}, Ordinal{word(14), word(18), b[1]}, word(2)}
}

// Twins reports whether two origins that Put wrote are the same in all but their
// threads, which are the given ones if they have any. Most are, so it is quick.
func Twins(a, b []byte, tids [2]uint32) bool {
	if a == nil || b == nil || [tidAt]byte(a) != [tidAt]byte(b) || Kind(a[0]) == Stack {
		return false
	}
	return Kind(a[0]) >= Frame || [2]uint32{binary.LittleEndian.Uint32(a[tidAt:]), binary.LittleEndian.Uint32(b[tidAt:])} == tids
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
