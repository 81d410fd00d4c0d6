package eventdiff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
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

// pairing works out which thread of one log is which of the other.
type pairing struct {
	byTID both[map[uint32]*thread]
	// free is the threads that have something to compare and, as of the last
	// round, no partner; in ascending tid.
	free      both[[]*thread]
	pairs     []pair
	inherited int // how many of pairs have had their children paired
}

// pairThreads returns the pairs in order of canary's tid, and the threads left
// over. active says whether a thread has any event that must be compared.
func pairThreads(logs both[*log], given TIDMap, active func(Side, *thread) bool) ([]pair, both[[]*thread]) {
	var p pairing
	for side, l := range logs {
		p.byTID[side] = make(map[uint32]*thread, len(l.threads))
		for _, t := range l.threads {
			if p.byTID[side][t.tid] = t; active(Side(side), t) {
				p.free[side] = append(p.free[side], t)
			}
		}
		slices.SortFunc(p.free[side], func(a, b *thread) int { return cmp.Compare(a.tid, b.tid) })
	}
	for _, canary := range slices.Sorted(maps.Keys(given)) {
		p.join(p.thread(Canary, canary), p.thread(Ours, given[canary]), ByMap)
	}
	p.round(p.without(func(side Side) []*thread { return logs[side].threads }))
	// The leftovers are taken as roots: first those whose parent is no leftover,
	// so that their own children can follow by lineage.
	p.round(p.without(func(side Side) []*thread { return p.free[side] }))
	p.round(p.free)
	slices.SortFunc(p.pairs, func(a, b pair) int { return cmp.Compare(a.threads[Canary].tid, b.threads[Canary].tid) })
	return p.pairs, p.free
}

// thread returns a thread that is named, though it may have logged nothing.
func (p *pairing) thread(side Side, tid uint32) *thread {
	t := p.byTID[side][tid]
	if t == nil {
		t = &thread{tid: tid, number: math.MaxUint32}
		p.byTID[side][tid] = t
	}
	return t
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
		children := map[uint32]bool{}
		for _, parent := range parents(Side(side)) {
			for _, tid := range parent.children {
				children[tid] = true
			}
		}
		for _, t := range free {
			if t.partner == nil && !children[t.tid] {
				roots[side] = append(roots[side], t)
			}
		}
	}
	return roots
}

// round pairs roots, and then the descendants of every pair.
func (p *pairing) round(roots both[[]*thread]) {
	waiting := map[string][]*thread{}
	for _, t := range roots[Ours] {
		waiting[t.opening()] = append(waiting[t.opening()], t)
	}
	for _, t := range roots[Canary] {
		if queue := waiting[t.opening()]; len(queue) > 0 {
			p.join(t, queue[0], ByFirstCall)
			waiting[t.opening()] = queue[1:]
		}
	}
	if len(roots[Canary]) == 1 && len(roots[Ours]) == 1 {
		p.join(roots[Canary][0], roots[Ours][0], BySoleRoot)
	}
	for ; p.inherited < len(p.pairs); p.inherited++ {
		parents := p.pairs[p.inherited].threads
		canary, ours := parents[Canary].children, parents[Ours].children
		for k := range min(len(canary), len(ours)) {
			p.join(p.thread(Canary, canary[k]), p.thread(Ours, ours[k]), ByLineage)
		}
	}
	for side := range p.free {
		p.free[side] = slices.DeleteFunc(p.free[side], func(t *thread) bool { return t.partner != nil })
	}
}

// opening returns the name of the thread's first kernel.call.
func (t *thread) opening() string {
	if t.firstCall == nil {
		return ""
	}
	return t.firstCall.name
}
