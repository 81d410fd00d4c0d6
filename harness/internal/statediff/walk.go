package statediff

import (
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// compare reports the differences between two values, either of which may be nil.
func (d *differ) compare(at place, a, b *value) {
	switch {
	case d.setAsideOmitted(at, a, b):
	case a == nil || b == nil:
		d.oneSided(at, a, b)
	case a.Kind() == snapshot.Map && b.Kind() == snapshot.Map:
		d.compareMembers(at, a, b)
	case a.Kind() == snapshot.Array && b.Kind() == snapshot.Array:
		for _, p := range d.pairElements(at, d.guestVisible(d.canary, at, a.Items()), d.guestVisible(d.ours, at, b.Items())) {
			d.compare(at.item(p.label, p.canary), p.canary, p.ours)
		}
	default:
		d.compareScalars(at, a, b)
	}
}

func (d *differ) compareMembers(at place, a, b *value) {
	var keys []string
	for _, member := range slices.Concat(a.Items(), b.Items()) {
		keys = append(keys, member.Key())
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if inner := at.member(key); !d.setAside(inner, a.Get(key), b.Get(key)) {
			d.compare(inner, a.Get(key), b.Get(key))
		}
	}
}

// setAside deals with the keys that are not compared as they stand.
func (d *differ) setAside(at place, a, b *value) bool {
	differs := func() bool { return fingerprint(at.key, a, nil) != fingerprint(at.key, b, nil) }
	switch {
	case d.settled[at.file+"/"+at.path], at.is(snapshot.ManifestFile, manifestKey):
	case at.is(snapshot.MemoryFile, symbolsKey, committedKey+"[].name"): // they only name what differs
	case at.shape == waiverKey, at.shape == omittedKey:
		return !d.Identical
	case at.is(snapshot.MemoryFile, contentsKey) && !d.Identical && (listAgainstNull(a, b) || listAgainstNull(b, a)):
		// Only one side was asked for a dump. The regions' hashes cover its bytes.
		d.leaveOut(at, listAgainstNull(b, a))
	case at.is(snapshot.MemoryFile, contentsKey):
		return d.compareDumps(at)
	case d.waived[at.key]:
		if differs() {
			d.report(at, Timing, a, b, "")
		}
	case at.isLabel(), isSkipped(at.key) && !d.Identical:
		if differs() {
			d.Skipped[at.key]++
		}
	default:
		return false
	}
	return true
}

func listAgainstNull(list, none *value) bool {
	return list.Kind() == snapshot.Array && none.Kind() == snapshot.Null
}

func (d *differ) oneSided(at place, a, b *value) {
	switch {
	case at.is(snapshot.ConfigFile, instructionKey) && d.canary.atEntry() != d.ours.atEntry():
		d.report(at, Content, a, b, "only one side was taken at entry")
	case at.isOptional() && !d.Identical:
		d.leaveOut(at, a == nil)
	default:
		d.report(at, Structural, a, b, "missing "+where(a == nil, b == nil))
	}
}

func (d *differ) leaveOut(at place, canaryLacks bool) {
	d.NotCompared[fmt.Sprintf("%s %s, missing %s", at.file, at.shape, where(canaryLacks, !canaryLacks))]++
}

func (d *differ) compareScalars(at place, a, b *value) {
	d.Compared++
	switch x, y := normalize(at.key, a), normalize(at.key, b); {
	case x == y, d.explainedByPages(at):
	case d.movedPCR(at):
		d.report(at, Allocator, a, b, "the PCR has moved, and holds its own address")
	case x.kind != y.kind && a.Kind() != b.Kind():
		d.report(at, Structural, a, b, fmt.Sprintf("%s against %s", x.kind, y.kind))
	case isHash(at.key):
		d.report(at, Hash, a, b, "")
	case commonPrefix(a.Text(), b.Text()) > longestPrefix:
		n := commonPrefix(a.Text(), b.Text())
		around := func(v *value) *value {
			return snapshot.Text("..." + v.Text()[n-excerpt:min(n+excerpt, len(v.Text()))] + "...")
		}
		d.report(at, Content, around(a), around(b), fmt.Sprintf("from character %d", n))
	default:
		if why := d.allocatorChoice(at, a, b); why != "" {
			d.report(at, Allocator, a, b, why)
		} else {
			d.report(at, Content, a, b, "")
		}
	}
}

// Texts that start alike for longer than longestPrefix are shown only for an
// excerpt on either side of where they part.
const longestPrefix, excerpt = 80, 16

func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func (d *differ) report(at place, class Class, a, b *value, detail string) {
	if at.under(snapshot.VFSFile, cacheKey) && class != Timing {
		class = Cache
	}
	d.add(Finding{File: at.file, Path: at.path, Class: class, Canary: Shown{a}, Ours: Shown{b}, Detail: detail})
}
