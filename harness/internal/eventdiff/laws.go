package eventdiff

import (
	"fmt"
	"slices"
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
)

// An engine chooses its addresses and reads its own clocks, but not freely.

// breach is the times that a log breaks one law at one site.
type breach struct {
	kind   Kind
	call   string
	site   uint32
	field  string
	text   string
	count  int64
	thread *thread // of the first
	index  uint64
	// unless, if not nil, may later turn true and excuse it.
	unless *bool
	// virtual says that it is the virtual address which is aligned. That is a
	// finding only against an engine that aligns the physical one.
	virtual bool
}

func (b *breach) isLike(other *breach) bool {
	return b.kind == other.kind && b.call == other.call && b.virtual == other.virtual
}

func (l *log) breach(t *thread, h *handling, b breach, text func() string) {
	b.call, b.site = h.call, t.site
	if i := slices.IndexFunc(l.breaches, func(old *breach) bool { return old.isLike(&b) && old.site == b.site }); i >= 0 {
		old := l.breaches[i]
		old.count++
		if b.unless == nil {
			old.unless = nil
		}
	} else if len(l.breaches) < MaxFindings {
		b.text, b.count, b.thread, b.index = text(), 1, t, t.total-1
		l.breaches = append(l.breaches, &b)
	}
}

// The addresses from smallPages on lie one page below the physical ones that they stand for.
const smallPages = 0xE0000000

func (l *log) checkAllocation(t *thread, h *handling, base uint32, overlapped *origin.Allocation) {
	field := h.tracker.gives.field.name
	if overlapped != nil && t.size > 0 {
		l.breach(t, h, breach{kind: KindOverlap, field: field}, func() string {
			return fmt.Sprintf("the block of %#x bytes at 0x%08x overlaps the one at 0x%08x, which has not been freed.", t.size, base, overlapped.First)
		})
	}
	n, physical := t.alignment, base
	if base >= smallPages {
		physical += pageSize
	}
	switch {
	case n == 0 || n&(n-1) != 0:
	case physical%n == 0:
		l.alignsPhysical = l.alignsPhysical || base%n != 0
	default:
		l.breach(t, h, breach{kind: KindAlignment, field: field, virtual: base%n == 0}, func() string {
			return fmt.Sprintf("the block at 0x%08x lacks the physical alignment of %#x that was asked for.", base, n)
		})
	}
}

// clocks is what a thread has seen of time.
type clocks struct {
	slept    uint64 // in nanoseconds, in all
	readings []*reading
}

type reading struct {
	clock        string
	value, slept uint64
	moves        bool
}

// A clock must move across a sleep of coarseTick. Across one of fineTick, it may
// stand only if it has been seen to move at other times.
const fineTick, coarseTick = uint64(time.Millisecond), uint64(50 * time.Millisecond)

func (t *thread) slept(nanoseconds uint64) {
	if t.clocks == nil {
		t.clocks = new(clocks)
	}
	t.clocks.slept += nanoseconds
}

func (l *log) checkClock(t *thread, h *handling, fd *field, typ *abi.Type, value uint64) {
	t.slept(0)
	c := t.clocks
	i := slices.IndexFunc(c.readings, func(r *reading) bool { return r.clock == typ.Name })
	if i < 0 {
		i, c.readings = len(c.readings), append(c.readings, &reading{clock: typ.Name})
	}
	last := c.readings[i]
	slept, step := c.slept-last.slept, typ.Extend(value-last.value)
	if last.value == 0 && value != 0 {
		step = 1
	} else if step > 0 {
		last.moves = true
	}
	if slept >= fineTick && step <= 0 {
		b := breach{kind: KindClock, field: fd.name}
		if step == 0 && slept < coarseTick {
			b.unless = &last.moves
		}
		l.breach(t, h, b, func() string {
			return fmt.Sprintf("the clock reads %d after a sleep of %v, and stood at %d before it.", value, time.Duration(slept), last.value)
		})
	}
	last.value, last.slept = value, c.slept
}

// addBreaches reports the laws that one side breaks and the other does not. What
// both do shows only that the logs leave something out.
func (s *study) addBreaches() {
	for side, runs := range s.runs {
		for _, l := range runs {
			for _, b := range l.breaches {
				if l.proves(b) && !slices.ContainsFunc(s.runs[Side(side).Other()], func(other *log) bool { return s.excuses(other, b) }) {
					f, _ := s.found.report(topic{kind: b.kind, call: b.call, site: s.siteOf(b.site), name: b.field}, b.thread, b.count)
					if f != nil {
						f.Text, f.Confirmed = fmt.Sprintf("In %s, %s", l.side, b.text), true
						f.example[side] = spot{l, b.thread, b.index}
					}
				}
			}
		}
	}
}

func (l *log) proves(b *breach) bool {
	return (b.unless == nil || !*b.unless) && (b.kind != KindOverlap || l.ordered)
}

// excuses reports whether a log of the other side shows that a breach is none.
func (s *study) excuses(l *log, b *breach) bool {
	return b.virtual && !l.alignsPhysical || slices.ContainsFunc(l.breaches, func(other *breach) bool {
		return other.isLike(b) && s.siteOf(other.site) == s.siteOf(b.site) && (other.unless == nil || !*other.unless)
	})
}
