package eventdiff

import (
	"encoding/binary"
	"math/bits"

	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// object is what a log says of a SID, if any of its flags is set.
type object uint64

const (
	isCreated object = 1 << (63 - iota) // by a thread; the rest is its number and an ordinal
	isShared                            // the rest is a type and a pointer
	isLock                              // seen in use as a critical section
	isExcused                           // wrapped by an event that the user's rules step over
	isAlias                             // another name for some object

	marks       = isLock | isExcused | isAlias
	objectBits  = 59
	ordinalBits = 39
)

func createdObject(thread uint32, ordinal uint64) object {
	return isCreated | object(thread)<<ordinalBits | object(ordinal)
}

func sharedObject(pointer uint32, t sid.Type) object {
	return isShared | (object(t)<<32|object(pointer))&(1<<objectBits-1)
}

func (o object) rest() uint64     { return uint64(o) & (1<<objectBits - 1) }
func (o object) creator() uint64  { return o.rest() >> ordinalBits }
func (o object) ordinal() uint64  { return o.rest() & (1<<ordinalBits - 1) }
func (o object) pointer() uint32  { return uint32(o) }
func (o object) code() sid.Type   { return sid.Type(o.rest() >> 32) }
func (o object) is(b object) bool { return o&b != 0 }

// objects maps a log's SIDs to objects. There may be more than fit in memory, so
// they are gathered in buckets in the store, and each bucket then becomes a hash
// table there.
type objects struct {
	log     *log
	noted   [1 << bucketBits]store.Stream
	tables  [1 << bucketBits]table
	wrapped store.Stream // the shared-global objects, once each
	// cache holds recent answers, and before build, recent notes.
	cache  [1 << cacheBits]entry
	buffer []byte
}

type entry struct {
	id     sid.ID
	object object
	// birth is the call site that created it, above a hash of which of that site's
	// objects it is. Unlike its ordinal, that survives a difference elsewhere.
	birth uint64
}

func (e entry) site() uint32 { return uint32(e.birth >> 32) }

// table is a hash table with linear probing. It does not wrap around, and ends
// with probeRun empty entries.
type table struct {
	offset int64
	homes  uint64
}

const (
	bucketBits = 8
	cacheBits  = 13
	entrySize  = 24
	probeRun   = 8 // entries that are read at a time
	// unheardOf is what the cache holds for a SID that the log says nothing of.
	unheardOf object = 1
)

// scatter spreads keys evenly over its high bits, even keys that merely count up.
func scatter[K ~uint64](key K) uint64 { return uint64(key^key>>32) * 0x9e3779b97f4a7c15 }

func bucketOf(id sid.ID) uint64 { return scatter(id) >> (64 - bucketBits) }

func (t table) home(id sid.ID) uint64 {
	home, _ := bits.Mul64(scatter(id)<<bucketBits, t.homes)
	return home
}

func (o *objects) cached(id sid.ID) *entry { return &o.cache[scatter(id)>>(64-cacheBits)] }

func (e entry) put(b []byte) {
	binary.LittleEndian.PutUint64(b, uint64(e.id))
	binary.LittleEndian.PutUint64(b[8:], uint64(e.object))
	binary.LittleEndian.PutUint64(b[16:], e.birth)
}

func entryAt(b []byte) entry {
	return entry{sid.ID(binary.LittleEndian.Uint64(b)), object(binary.LittleEndian.Uint64(b[8:])), binary.LittleEndian.Uint64(b[16:])}
}

func (o *objects) note(e entry) {
	if recent := o.cached(e.id); *recent != e {
		*recent = e
		e.put(o.noted[bucketOf(e.id)].Reserve(&o.log.store, entrySize))
	}
}

// build makes the tables, after the last note.
func (o *objects) build() {
	clear(o.cache[:])
	merged := map[sid.ID]entry{}
	var slots []byte
	for bucket := range o.noted {
		for b := range o.log.store.Entries(&o.noted[bucket], entrySize) {
			e := entryAt(b)
			merged[e.id] = o.merge(merged[e.id], e)
		}
		if len(merged) == 0 {
			continue
		}
		t := table{homes: 2 * uint64(len(merged))}
		slots = append(slots[:0], make([]byte, (int(t.homes)+len(merged)+probeRun)*entrySize)...)
		end := int(t.homes) * entrySize
		for id, e := range merged {
			at := int(t.home(id)) * entrySize
			for entryAt(slots[at:]).object != 0 {
				at += entrySize
			}
			e.put(slots[at:])
			end = max(end, at+entrySize)
			if e.object.is(isShared) {
				e.put(o.wrapped.Reserve(&o.log.store, entrySize))
			}
		}
		t.offset = o.log.store.Put(slots[:end+probeRun*entrySize])
		o.tables[bucket] = t
		clear(merged)
	}
}

// merge joins two notes on one SID. The result does not depend on their order:
// shared-global outranks per-thread, and the lowest tid's first create the others.
func (o *objects) merge(old, e entry) entry {
	kept := (old.object | e.object) & marks
	a, b := old.object&^marks, e.object&^marks
	if a != 0 && (b == 0 || !b.is(isShared) && (a.is(isShared) || o.precedes(a, b))) {
		e = old
	}
	e.object |= kept
	return e
}

func (o *objects) precedes(a, b object) bool {
	if a.creator() == b.creator() {
		return a.ordinal() < b.ordinal()
	}
	return o.log.threads[a.creator()].tid < o.log.threads[b.creator()].tid
}

// find returns what the log says of a SID.
func (o *objects) find(id sid.ID) entry {
	recent := o.cached(id)
	if recent.id != id || recent.object == 0 {
		*recent = o.search(id)
	}
	return *recent
}

func (o *objects) search(id sid.ID) entry {
	t := o.tables[bucketOf(id)]
	for at := t.offset + int64(t.home(id))*entrySize; t.homes > 0; at += probeRun * entrySize {
		for run := o.log.store.Read(at, probeRun*entrySize, &o.buffer); len(run) > 0; run = run[entrySize:] {
			switch e := entryAt(run); {
			case e.object == 0:
				return entry{id: id, object: unheardOf}
			case e.id == id:
				return e
			}
		}
	}
	return entry{id: id, object: unheardOf}
}
