package statediff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// pair is two list elements that stand for the same thing. One may be nil.
type pair struct {
	label        string // what goes between the path's brackets
	canary, ours *value
}

func (d *differ) pairElements(at place, a, b []*value) []pair {
	switch {
	case at.is(snapshot.MemoryFile, "heaps"):
		return pairSet("base", a, b)
	case at.is(snapshot.MemoryFile, committedKey):
		return pairSet("start", a, b)
	case at.is(snapshot.MemoryFile, "regions") && allHave("name", a) && allHave("name", b),
		at.is(snapshot.KernelFile, "handle_name_table"):
		return pairSet("name", a, b)
	case at.is(snapshot.VFSFile, cacheKey):
		return pairSet("relpath", a, b)
	case at.is(snapshot.KernelFile, "objects"):
		return pairObjects(d.canary.describeObjects(a), d.ours.describeObjects(b))
	}
	shorter := d.ours
	if len(a) < len(b) {
		shorter = d.canary
	}
	if len(a) != len(b) && (d.Identical || !shorter.omits(at.item("", nil))) {
		d.report(at, Structural, snapshot.Integer(len(a)), snapshot.Integer(len(b)), "the lengths differ")
	}
	return pairInOrder(at.key, a, b)
}

func allHave(key string, items []*value) bool {
	return !slices.ContainsFunc(items, func(v *value) bool { return v.Get(key) == nil })
}

// pairInOrder pairs by position. Lists of different lengths are aligned at their
// equal ends too, so that one lost element does not make all after it differ.
func pairInOrder(key string, a, b []*value) []pair {
	same := func(x, y *value) bool { return fingerprint(key, x, isSkipped) == fingerprint(key, y, isSkipped) }
	longer, shorter := max(len(a), len(b)), min(len(a), len(b))
	gap := shorter // where the shorter list lacks elements
	if longer != shorter {
		head := 0
		for head < shorter && same(a[head], b[head]) {
			head++
		}
		for tail := 1; gap > head && same(a[len(a)-tail], b[len(b)-tail]); tail++ {
			gap--
		}
	}
	widen := func(items []*value) []*value {
		return slices.Concat(items[:gap], make([]*value, longer-len(items)), items[gap:])
	}
	a, b = widen(a), widen(b)
	pairs := make([]pair, longer)
	for i := range pairs {
		pairs[i] = pair{strconv.Itoa(i), a[i], b[i]}
	}
	return pairs
}

// pairSet pairs the elements that have the same value at key.
func pairSet(key string, a, b []*value) []pair {
	identity := func(v *value) string { return fingerprint(key, v.Get(key), nil) }
	m := matcher[*value]{canary: a, ours: b}
	// Equal elements go first, in case a key occurs twice.
	m.match(func(v *value) string { return fingerprint("", v, isSkipped) })
	m.match(identity)
	var pairs []pair
	for _, p := range m.all() {
		id := cmp.Or(p[0], p[1]).Get(key)
		text := id.Text()
		if n, ok := id.Uint(); ok && !isText(key) {
			text = fmt.Sprintf("0x%08x", n)
		}
		pairs = append(pairs, pair{key + "=" + text, p[0], p[1]})
	}
	slices.SortStableFunc(pairs, byLabel)
	return pairs
}

func byLabel(x, y pair) int { return cmp.Compare(x.label, y.label) }

// matcher pairs two lists off in rounds. T is a pointer.
type matcher[T any] struct {
	canary, ours []T // not yet paired
	pairs        [][2]T
}

// match pairs, in order, the elements left whose keys are equal and not empty.
func (m *matcher[T]) match(key func(T) string) {
	waiting := map[string][]int{}
	for i, y := range m.ours {
		if k := key(y); k != "" {
			waiting[k] = append(waiting[k], i)
		}
	}
	taken := make([]bool, len(m.ours))
	var canary, ours []T
	for _, x := range m.canary {
		k := key(x)
		if len(waiting[k]) == 0 {
			canary = append(canary, x)
			continue
		}
		i := waiting[k][0]
		waiting[k], taken[i] = waiting[k][1:], true
		m.pairs = append(m.pairs, [2]T{x, m.ours[i]})
	}
	for i, y := range m.ours {
		if !taken[i] {
			ours = append(ours, y)
		}
	}
	m.canary, m.ours = canary, ours
}

// all returns the pairs, then each element that is left, beside a nil.
func (m *matcher[T]) all() [][2]T {
	pairs := m.pairs
	for _, x := range m.canary {
		pairs = append(pairs, [2]T{0: x})
	}
	for _, y := range m.ours {
		pairs = append(pairs, [2]T{1: y})
	}
	return pairs
}
