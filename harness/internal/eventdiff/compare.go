package eventdiff

import (
	"bytes"
	"math"

	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// compare runs a plan on two records and returns the steps at which they diverge.
func (d *differ) compare(p *plan, canary, ours record) (failed []*step) {
	for _, count := range p.always {
		*count++
	}
	for i := range p.steps {
		s := &p.steps[i]
		if s.test != testDifferent {
			a, b := canary.value(s.places[Canary]), ours.value(s.places[Ours])
			if a == b && a.Type < scan.TypeSID && s.test != testSID ||
				a.Type == scan.TypeText && b.Type == scan.TypeText && bytes.Equal(a.In(canary), b.In(ours)) {
				continue
			}
			if agreed, by := d.agree(p, s.test, both[scan.Value]{a, b}, both[record]{canary, ours}); agreed {
				d.credit(p, s, by)
				continue
			}
		}
		if s.rule != rules.None {
			d.accepted[s.rule]++
			continue
		}
		failed = append(failed, s)
	}
	return failed
}

func (d *differ) credit(p *plan, s *step, by Builtin) {
	if by == "" {
		return
	}
	if s.builtin != by {
		s.builtin, s.count = by, d.counter(by, p.forms[Canary].kind, s.tallied)
	}
	*s.count++
}

// agree reports whether two values pass a test, and the rule that it took, if any.
func (d *differ) agree(p *plan, t test, v both[scan.Value], in both[record]) (bool, Builtin) {
	a, b := v[Canary], v[Ours]
	_, firstIsSID := asObject(a)
	_, secondIsSID := asObject(b)
	if t == testSID && firstIsSID && secondIsSID ||
		(t == testValue || t == testMaybeSID) && a.Type == scan.TypeSID && b.Type == scan.TypeSID {
		switch same, known := d.sameObject(sid.ID(a.Bits), sid.ID(b.Bits)); {
		case known:
			return same, ""
		case t != testValue || d.isCreated(v):
			return true, UnknownObject
		}
	}
	switch {
	case equal(v, in):
		return true, ""
	case t == testClock:
		return true, Clock
	case t == testAddress && isAllocated(a) && isAllocated(b):
		return true, Allocator
	case t == testMirror && p.mirrors(Canary, a, in) && p.mirrors(Ours, b, in):
		return true, ""
	case t == testResult || t == testAddress || t == testMirror:
		return sameWord(a, b), SignExtension
	}
	return false, ""
}

func equal(v both[scan.Value], in both[record]) bool {
	a, b := v[Canary], v[Ours]
	if a.HasText() {
		return a.Type == b.Type && bytes.Equal(a.In(in[Canary]), b.In(in[Ours]))
	}
	return a.Bits == b.Bits && (a.Type == b.Type || a.IsInteger() && b.IsInteger())
}

// isAllocated reports whether an allocator succeeded: each fails with null or -1.
// Aligned calls have the same ordinal, so nothing else is left to compare.
func isAllocated(v scan.Value) bool {
	word, isWord := asWord(v)
	return v.IsInteger() && v.Bits != 0 && (!isWord || word != math.MaxUint32)
}

func sameWord(a, b scan.Value) bool {
	x, xIsWord := asWord(a)
	y, yIsWord := asWord(b)
	return xIsWord && yIsWord && x == y
}

// mirrors reports whether a status is just the low word of its return_value.
func (p *plan) mirrors(side Side, status scan.Value, in both[record]) bool {
	f := p.forms[side]
	n := f.payload.Member(keyReturnValue)
	if n == nil || n.Form != scan.Scalar {
		return false
	}
	result := in[side].value(f.place(n))
	return result.IsInteger() && status.IsInteger() && uint32(result.Bits) == uint32(status.Bits)
}

// identify returns what a SID in one side's log names. A shared-global object
// is one on both sides, even if only one wrapped it.
func (d *differ) identify(side Side, id sid.ID) object {
	o := d.logs[side].objects.find(id)
	if !o.is(isCreated | isShared) {
		if other := d.logs[side.Other()].objects.find(id); other.is(isShared) {
			return other
		}
	}
	return o
}

// creator returns the thread that created an object, if it is paired.
func (d *differ) creator(side Side, o object) *thread {
	if o.is(isCreated) {
		if t := d.logs[side].threads[o.creator()]; t.partner != nil {
			return t
		}
	}
	return nil
}

// sameObject compares two SIDs by identity. known is false if neither has one.
func (d *differ) sameObject(canary, ours sid.ID) (same, known bool) {
	a, b := d.identify(Canary, canary), d.identify(Ours, ours)
	if (a | b).is(isShared) {
		return (a & b).is(isShared) && canary == ours, true
	}
	first, second := d.creator(Canary, a), d.creator(Ours, b)
	if first == nil || second == nil {
		return false, first != nil || second != nil
	}
	return first.partner == second && a.ordinal() == b.ordinal(), true
}

// isCreated reports whether both values name objects that their logs create.
func (d *differ) isCreated(v both[scan.Value]) bool {
	return (d.identify(Canary, sid.ID(v[Canary].Bits)) & d.identify(Ours, sid.ID(v[Ours].Bits))).is(isCreated)
}
