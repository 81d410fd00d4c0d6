package eventdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
)

// TIDMap pairs canary's tids with ours.
type TIDMap map[uint32]uint32

// UnmarshalText adds pairs written as "6=1,15=10".
func (m *TIDMap) UnmarshalText(text []byte) error {
	if *m == nil {
		*m = TIDMap{}
	}
	taken := map[uint32]bool{}
	for _, ours := range *m {
		taken[ours] = true
	}
	for pair := range strings.SplitSeq(string(text), ",") {
		left, right, _ := strings.Cut(pair, "=")
		canary, leftOK := parseTID(left)
		ours, rightOK := parseTID(right)
		if !leftOK || !rightOK {
			return fmt.Errorf("%q is not a pair of tids; write CANARY=OURS, as in 6=1,15=10", pair)
		}
		if _, mapped := (*m)[canary]; mapped || taken[ours] {
			return fmt.Errorf("%q pairs a thread that is paired already", pair)
		}
		(*m)[canary], taken[ours] = ours, true
	}
	return nil
}

func parseTID(text string) (uint32, bool) {
	base := 10
	digits, isHex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	if isHex {
		base = 16
	}
	tid, err := strconv.ParseUint(digits, base, 32)
	return uint32(tid), err == nil
}

// Basis says why two threads were paired.
type Basis string

// The bases, in the order in which they are tried.
const (
	ByMap       Basis = "tid-map"
	ByFirstCall Basis = "first-call"
	BySoleRoot  Basis = "sole-root"
	ByLineage   Basis = "lineage"
)

type pair struct {
	threads both[*thread]
	basis   Basis
}

// group is a thread and its partners in the other logs.
type group struct {
	number  int
	members []*thread // by log.number
	// tids are those in each side's first log, by which rules and reports know it.
	tids [2]*uint32
}

// join puts a thread in a group, or in a new one if that is nil.
func (s *study) join(l *log, t *thread, g *group) {
	if g == nil {
		s.groups++
		g = &group{number: s.groups, members: make([]*thread, len(s.logs))}
	}
	t.group, g.members[l.number] = g, t
	if l == s.runs[l.side][0] || g.tids == [2]*uint32{} {
		g.tids[l.side] = &t.tid
	}
	t.role = uint64(t.entry)
	if !t.created {
		t.role = hashOf(s.firstCall(l, t))
	}
}

// pair pairs the threads of a log with those of one whose own are grouped. It
// returns the pairs in order of the first's tid, and the threads left over that
// have something to compare.
func (s *study) pair(logs both[*log], given TIDMap) ([]pair, both[[]*thread]) {
	p := pairing{study: s, logs: logs}
	for side, l := range logs {
		for _, t := range l.byTID {
			t.partner = nil
		}
		for _, t := range l.threads {
			if s.open(l, t).head != nil {
				p.free[side] = append(p.free[side], t)
			}
		}
		slices.SortFunc(p.free[side], byTID)
	}
	for _, canary := range slices.Sorted(maps.Keys(given)) {
		p.join(logs[Canary].thread(canary), logs[Ours].thread(given[canary]), ByMap)
	}
	p.round(p.without(func(side Side) []*thread { return logs[side].threads }))
	// The leftovers are taken as roots: first those whose parent is no leftover,
	// so that their own children can follow by lineage.
	p.round(p.without(func(side Side) []*thread { return p.free[side] }))
	p.round(p.free)
	slices.SortFunc(p.pairs, func(a, b pair) int { return byTID(a.threads[Canary], b.threads[Canary]) })
	for _, l := range logs {
		for _, t := range l.sorted() {
			if t.group == nil && t.partner != nil {
				s.join(l, t, t.partner.group)
			} else if t.group == nil {
				s.join(l, t, nil)
			}
		}
	}
	return p.pairs, p.free
}

func byTID(a, b *thread) int { return cmp.Compare(a.tid, b.tid) }

// sorted returns all threads that the log names, in ascending tid.
func (l *log) sorted() []*thread { return slices.SortedFunc(maps.Values(l.byTID), byTID) }

// pairing works out which thread of one log is which of the other.
type pairing struct {
	study *study
	logs  both[*log]
	// free is the threads that have something to compare and, as of the last
	// round, no partner; in ascending tid.
	free      both[[]*thread]
	pairs     []pair
	inherited int // how many of pairs have had their children paired
}

func (p *pairing) join(canary, ours *thread, basis Basis) {
	if canary.partner == nil && ours.partner == nil {
		canary.partner, ours.partner = ours, canary
		p.pairs = append(p.pairs, pair{both[*thread]{canary, ours}, basis})
	}
}

// without returns the free threads that are not children of a side's parents.
func (p *pairing) without(parents func(Side) []*thread) (roots both[[]*thread]) {
	for side, free := range p.free {
		children := map[*thread]bool{}
		for _, parent := range parents(Side(side)) {
			for _, child := range parent.children {
				children[child] = true
			}
		}
		for _, t := range free {
			if t.partner == nil && !children[t] {
				roots[side] = append(roots[side], t)
			}
		}
	}
	return roots
}

// round pairs roots, and then the descendants of every pair.
func (p *pairing) round(roots both[[]*thread]) {
	for _, tie := range ties(roots, func(side Side, t *thread) string { return p.study.firstCall(p.logs[side], t) }) {
		p.joinAll(p.closest(tie), ByFirstCall)
	}
	if len(roots[Canary]) == 1 && len(roots[Ours]) == 1 {
		p.joinAll(roots, BySoleRoot)
	}
	for ; p.inherited < len(p.pairs); p.inherited++ {
		parents := p.pairs[p.inherited].threads
		children := both[[]*thread]{parents[Canary].children, parents[Ours].children}
		// Timing may decide how many workers there are, and so which is the k-th child.
		if p.study.timing {
			for _, tie := range ties(children, func(_ Side, t *thread) uint32 { return t.entry }) {
				p.joinAll(tie, ByLineage)
			}
			for side := range children {
				children[side] = unpaired(slices.Clone(children[side]))
			}
		}
		p.joinAll(children, ByLineage)
	}
	for side := range p.free {
		p.free[side] = unpaired(p.free[side])
	}
}

func unpaired(threads []*thread) []*thread {
	return slices.DeleteFunc(threads, func(t *thread) bool { return t.partner != nil })
}

// joinAll pairs the k-th of one list with the k-th of the other.
func (p *pairing) joinAll(threads both[[]*thread], basis Basis) {
	for k := range min(len(threads[Canary]), len(threads[Ours])) {
		p.join(threads[Canary][k], threads[Ours][k], basis)
	}
}

// ties sorts threads into lists that share a key, and keeps their order.
func ties[K comparable](threads both[[]*thread], keyOf func(Side, *thread) K) (lists []both[[]*thread]) {
	places := map[K]int{}
	for side := range threads {
		for _, t := range threads[side] {
			key := keyOf(Side(side), t)
			at, seen := places[key]
			if !seen {
				at, places[key], lists = len(lists), len(lists), append(lists, both[[]*thread]{})
			}
			lists[at][side] = append(lists[at][side], t)
		}
	}
	return lists
}

// Up to maxTied roots with one first call are told apart by their first tieCalls calls.
const maxTied, tieCalls = 64, 64

// closest reorders tied roots so that those which begin alike are paired, unless
// ascending tid does as well.
func (p *pairing) closest(tie both[[]*thread]) both[[]*thread] {
	if n := max(len(tie[Canary]), len(tie[Ours])); n == 1 || n > maxTied {
		return tie
	}
	type match struct {
		threads both[*thread]
		length  int
	}
	var matches []match
	var openings both[[][]uint64]
	for side := range tie {
		for _, t := range tie[side] {
			openings[side] = append(openings[side], p.study.opening(p.logs[side], t, tieCalls))
		}
	}
	gain := 0
	for i, canary := range openings[Canary] {
		for j, ours := range openings[Ours] {
			n := 0
			for n < min(len(canary), len(ours)) && canary[n] == ours[n] {
				n++
			}
			matches = append(matches, match{both[*thread]{tie[Canary][i], tie[Ours][j]}, n})
			if i == j {
				gain -= n
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return b.length - a.length })
	var best both[[]*thread]
	for _, m := range matches {
		if !slices.Contains(best[Canary], m.threads[Canary]) && !slices.Contains(best[Ours], m.threads[Ours]) {
			best[Canary], best[Ours], gain = append(best[Canary], m.threads[Canary]), append(best[Ours], m.threads[Ours]), gain+m.length
		}
	}
	if gain > 0 {
		return best
	}
	return tie
}

// firstCall returns the name of a thread's first kernel.call.
func (s *study) firstCall(l *log, t *thread) string {
	for c := s.open(l, t); c.head != nil; c.advance() {
		if c.head.role() == event.RoleCall {
			return c.form().call
		}
	}
	return ""
}

// opening returns the keys of a thread's first calls.
func (s *study) opening(l *log, t *thread, n int) (keys []uint64) {
	for c := s.open(l, t); c.head != nil && len(keys) < n; c.advance() {
		if c.head.role() == event.RoleCall {
			keys = append(keys, c.key())
		}
	}
	return keys
}
