package eventdiff

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// Objects, handles and addresses are compared by what they name.

// isFixed reports whether a handle or an address means the same to every engine:
// null and what lies near it, on either side.
func isFixed(kind abi.Kind, v uint32) bool {
	if kind == abi.KindHandle {
		return v == 0 || v >= 0xfffffff0
	}
	return v < abi.NullGuard || v >= 1<<32-abi.NullGuard
}

// The engines keep their threads' stacks in this range, and their own structures from systemHeap on.
const systemHeap, stacksStart, stacksEnd = 0x30000000, 0x70000000, 0x7f000000

// sameLocated compares two handles or addresses, given their stamps.
func (d *differ) sameLocated(kind abi.Kind, v both[uint32], stamps both[origin.Origin]) (bool, Builtin) {
	equal, by := v[Canary] == v[Ours], Allocator
	if equal {
		by = ""
	}
	o := both[origin.Origin]{d.logs[Canary].settled(kind, v[Canary], stamps[Canary]), d.logs[Ours].settled(kind, v[Ours], stamps[Ours])}
	for side := range o {
		if other := Side(side).Other(); d.hidesHandles(other) {
			o[side], stamps[side] = d.asSeenBy(other, o[side]), d.asSeenBy(other, stamps[side])
		}
	}
	a, b := o[Canary].Kind, o[Ours].Kind
	switch {
	case equal && kind == abi.KindOpaque:
		return true, ""
	case d.isLiteral(kind, Canary, v[Canary], a) || d.isLiteral(kind, Ours, v[Ours], b):
		return equal, ""
	case a == origin.Ambiguous || b == origin.Ambiguous || a == origin.Fresh && b == origin.Fresh:
		return true, by
	case a == b && (a == origin.Frame || a == origin.Derived):
		return o[Canary].Offset == o[Ours].Offset, by
	case a != origin.Unknown && b != origin.Unknown:
		return d.sameOrigin(v, o), by
	case kind == abi.KindHandle:
		return d.areBodies(v, o) || d.sameAsUnknown(kind, v, o, stamps), by
	case isInStack(v[Canary], a) && isInStack(v[Ours], b):
		return d.sameInStack(v), by
	case kind == abi.KindOpaque && a == b && min(v[Canary], v[Ours]) < systemHeap && d.logs[Canary].hasOutputs && d.logs[Ours].hasOutputs:
		return false, "" // logs that show every allocation would show these, were they addresses
	}
	return (a == origin.Object || b == origin.Object || d.areCongruent(v)) && d.sameAsUnknown(kind, v, o, stamps), by
}

// hidesHandles reports whether a side's log lacks outputs, which alone show some of the other's handles.
func (d *differ) hidesHandles(side Side) bool {
	return !d.logs[side].hasOutputs && d.logs[side.Other()].reopens > 0
}

// asSeenBy returns an origin in the other log as a side that hides handles would count it.
func (d *differ) asSeenBy(side Side, o origin.Origin) origin.Origin {
	if _, shows := d.logs[side].givers[o.Export]; !shows || o.Kind != origin.Object {
		return o
	}
	before, hidden := slices.BinarySearch(d.logs[side.Other()].reopened[giver{o.TID, o.Export, anySite}], o.Nth)
	if hidden {
		return origin.Origin{}
	}
	if before > 0 {
		o.Nth, o.NthAtSite = o.Nth-uint32(before), 0
	}
	return o
}

// isLiteral reports whether a value equals only itself.
func (d *differ) isLiteral(kind abi.Kind, side Side, v uint32, from origin.Kind) bool {
	return from == origin.Unknown && isFixed(kind, v) ||
		kind != abi.KindHandle && (d.logs[side].inImage(v) || from == origin.Unknown && d.logs[side.Other()].inImage(v))
}

// areBodies reports whether a call gave both sides an object's address in place of a handle, as
// ExCreateThread can. A log without handle.create takes that for a handle, and any other for nothing.
func (d *differ) areBodies(v both[uint32], o both[origin.Origin]) bool {
	known := Canary
	if o[Canary].Kind == origin.Unknown {
		known = Ours
	}
	return min(v[Canary], v[Ours]) >= systemHeap && max(v[Canary], v[Ours]) < stacksStart && d.areCongruent(v) &&
		slices.Contains(d.logs[known].omitsKinds, event.KindHandleCreate)
}

// areCongruent reports whether two addresses could lie equally far into two blocks.
func (d *differ) areCongruent(v both[uint32]) bool {
	alignment := uint32(8)
	if d.logs[Canary].xeniaRS || d.logs[Ours].xeniaRS {
		alignment = 4
	}
	return (v[Canary]-v[Ours])%alignment == 0
}

// settled returns a value's origin. A stamp says what the lines before it showed,
// which holds only if those are what happened before it.
func (l *log) settled(kind abi.Kind, v uint32, stamp origin.Origin) origin.Origin {
	switch {
	case l.certain, l.ordered && stamp.Kind != origin.Unknown, stamp.Kind >= origin.Frame, stamp.Kind == origin.Ambiguous, kind == abi.KindPhysical, v == 0:
		return stamp
	case kind == abi.KindHandle || kind == abi.KindOpaque && l.handles.Settled(v).Kind == origin.Object:
		return l.handles.Settled(v)
	case isFixed(kind, v):
		return origin.Origin{}
	}
	return l.space.Settled(v)
}

// sameOrigin compares two origins that are known.
func (d *differ) sameOrigin(v both[uint32], o both[origin.Origin]) bool {
	a, b := &o[Canary], &o[Ours]
	if a.Kind != b.Kind || a.Kind == origin.Stack {
		stacks := isInStack(0, a.Kind) && isInStack(0, b.Kind)
		return stacks && d.arePartners(both[uint32]{d.owner(Canary, a), d.owner(Ours, b)}) && d.sameInStack(v)
	}
	if a.Offset == b.Offset && a.SameCall(b) && d.arePartners(both[uint32]{a.TID, b.TID}) {
		return true
	}
	if a.Kind == origin.Block && d.learning {
		d.noise.blocks[a.Site], d.noise.blocks[b.Site] = true, true
		return false
	}
	return !d.learning && a.Kind == origin.Block && (d.noise.blocks[a.Site] || d.noise.blocks[b.Site]) ||
		a.Offset == b.Offset && d.areTimed(both[*thread]{d.logs[Canary].byTID[a.TID], d.logs[Ours].byTID[b.TID]}, both[uint32]{a.Site, b.Site})
}

// areTimed reports whether two things came from one site whose calls are a matter
// of timing, so that their counts say nothing.
func (d *differ) areTimed(makers both[*thread], sites both[uint32]) bool {
	site := d.siteOf(sites[Canary])
	return site == d.siteOf(sites[Ours]) && (d.noise.givers[siteKey(makers[Canary].role, site)] || d.noise.givers[siteKey(makers[Ours].role, site)])
}

// owner returns the thread in whose stack an address lies.
func (d *differ) owner(side Side, o *origin.Origin) uint32 {
	if o.Kind == origin.Frame {
		return d.threads[side].tid
	}
	return o.TID
}

func (d *differ) arePartners(tids both[uint32]) bool {
	if tids[Canary] == d.threads[Canary].tid {
		return tids[Ours] == d.threads[Ours].tid
	}
	return d.logs[Canary].byTID[tids[Canary]].group == d.logs[Ours].byTID[tids[Ours]].group
}

func isInStack(v uint32, from origin.Kind) bool {
	return from == origin.Stack || from == origin.Frame || from == origin.Unknown && v >= stacksStart && v < stacksEnd
}

// sameInStack compares two addresses in stacks whose frames cannot be placed. All
// that a thread has in one part of a stack must be equally far apart.
func (d *differ) sameInStack(v both[uint32]) bool {
	pages := uint64(v[Canary]>>16)<<16 | uint64(v[Ours]>>16)
	return d.areCongruent(v) && d.bindings.agree(scatter(uint64(d.threads[Canary].tid)<<32|pages), v[Canary]-v[Ours])
}

// sameAsUnknown compares two values of which at most one has a known origin.
func (d *differ) sameAsUnknown(kind abi.Kind, v both[uint32], o, stamps both[origin.Origin]) bool {
	side := Canary
	if o[Canary].Kind == origin.Unknown {
		side = Ours
	}
	known, other := &o[side], d.logs[side.Other()]
	if known.Kind != origin.Object && known.Kind != origin.Block && known.Kind != origin.Fresh {
		return true
	}
	// Engines round the size of a block in their own ways, but not below a page.
	_, shows := other.givers[known.Export]
	if shows && stamps[side] == *known && !other.handles.Forgot && !other.space.Forgot &&
		(kind == abi.KindHandle || known.Kind != origin.Object && known.Offset < pageSize && other.hasArgs) {
		return false
	}
	// Whatever the other log calls the thing, it must always call it that.
	key := siteKey(uint64(known.TID)<<32|uint64(known.Export), known.Nth<<8|uint32(known.Part))
	if kind == abi.KindHandle {
		key = ^key
	}
	return d.timing || known.Kind == origin.Object && kind != abi.KindHandle || d.bindings.agree(key+uint64(side), v[side.Other()]-known.Offset)
}

// bindings remembers what recent keys have stood for.
type bindings [1 << 14]struct {
	key   uint64
	value uint32
}

// lookup returns what a key, which is a hash, stands for.
func (b *bindings) lookup(key uint64) (uint32, bool) {
	slot := &b[key>>50]
	return slot.value, slot.key == key
}

func (b *bindings) bind(key uint64, value uint32) { b[key>>50].key, b[key>>50].value = key, value }

// agree binds a key that is new, and reports whether it stands for a value.
func (b *bindings) agree(key uint64, value uint32) bool {
	old, bound := b.lookup(key)
	if !bound {
		b.bind(key, value)
	}
	return !bound || old == value
}

// sameObject compares two SIDs.
func (d *differ) sameObject(ids both[sid.ID]) (bool, Builtin) {
	a, b := d.identify(d.logs[Canary], ids[Canary]), d.identify(d.logs[Ours], ids[Ours])
	if a.object.is(isShared) || b.object.is(isShared) {
		if pointers, ok := pointersOf(both[entry]{a, b}, ids); ok {
			return d.sameWrapped(ids, pointers)
		}
	}
	first, second := d.creator(Canary, a.object), d.creator(Ours, b.object)
	if first != nil && second != nil {
		same := first.group == second.group && (a.object.ordinal() == b.object.ordinal() || a.birth == b.birth)
		return same || d.areTimed(both[*thread]{first, second}, both[uint32]{a.site(), b.site()}), ""
	}
	unknown := first == nil && second == nil && !(a.object | b.object).is(isShared)
	return unknown || d.isNameless(Canary, a) || d.isNameless(Ours, b), UnknownObject
}

// isNameless reports whether a SID may stand for any object.
func (d *differ) isNameless(side Side, e entry) bool {
	return e.id == 0 && d.logs[side].xeniaRS || e.object.is(isAlias) && !e.object.is(isCreated|isShared)
}

// pointersOf returns the addresses of two shared-global objects of one type, of
// which one may never have been wrapped.
func pointersOf(entries both[entry], ids both[sid.ID]) (pointers both[uint32], ok bool) {
	if ids[Canary] == ids[Ours] {
		o := entries[Canary].object
		return both[uint32]{o.pointer(), o.pointer()}, (o & entries[Ours].object).is(isShared)
	}
	typ := entries[Canary].object.code()
	if !entries[Canary].object.is(isShared) {
		typ = entries[Ours].object.code()
	}
	for side, id := range ids {
		pointers[side], ok = id.Pointer(typ)
		if !ok {
			break
		}
	}
	return pointers, ok
}

// sameWrapped compares two objects that lie in guest memory. One in the title is
// known by its address, and one on the heap by what it was first matched with.
func (d *differ) sameWrapped(ids both[sid.ID], pointers both[uint32]) (bool, Builtin) {
	equal := pointers[Canary] == pointers[Ours]
	if d.isLiteral(abi.KindObject, Canary, pointers[Canary], origin.Unknown) || d.isLiteral(abi.KindObject, Ours, pointers[Ours], origin.Unknown) {
		return equal, ""
	}
	conflicts, everywhere := 0, !equal && (!d.logs[Canary].hasArgs || !d.logs[Ours].hasArgs)
	keys := both[uint64]{scatter(ids[Canary]), scatter(^ids[Ours])}
	for side, key := range keys {
		other := Side(side).Other()
		if partner, bound := d.bindings.lookup(key); bound && partner != pointers[other] {
			conflicts++
		}
		everywhere = everywhere && d.logs[other].objects.find(ids[side]).object.is(isShared)
	}
	// Once memory has been freed, an address may have passed to another object.
	if everywhere || conflicts == 2 || conflicts == 1 && !d.logs[Canary].recycles && !d.logs[Ours].recycles {
		return false, ""
	}
	d.bindings.bind(keys[Canary], pointers[Ours])
	d.bindings.bind(keys[Ours], pointers[Canary])
	if equal {
		return true, ""
	}
	return true, Allocator
}

// creator returns the thread that created an object, if it has a partner in the other log.
func (d *differ) creator(side Side, o object) *thread {
	if o.is(isCreated) {
		if t := d.logs[side].threads[o.creator()]; t.group.members[d.logs[side.Other()].number] != nil {
			return t
		}
	}
	return nil
}

// areCreated reports whether both SIDs name objects that their logs create.
func (d *differ) areCreated(ids both[sid.ID]) bool {
	return (d.identify(d.logs[Canary], ids[Canary]).object & d.identify(d.logs[Ours], ids[Ours]).object).is(isCreated)
}
