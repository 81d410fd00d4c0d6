package eventdiff

import (
	"fmt"
	"math"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/event"
)

// checkEvery is how many events are compared between looks at the context.
const checkEvery = 1 << 12

// walk compares a pair of threads until one ends. Where they part, it finds where
// they meet again.
func (d *differ) walk(threads both[*thread], row *Thread) {
	d.threads, d.row, d.inStep = threads, row, true
	d.cursors = both[*cursor]{d.open(d.logs[Canary], threads[Canary]), d.open(d.logs[Ours], threads[Ours])}
	canary, ours := d.cursors[Canary], d.cursors[Ours]
	for steps := 1; canary.head != nil && ours.head != nil; steps++ {
		if steps%checkEvery == 0 {
			d.aligner.Earn(checkEvery)
			if d.ctx.Err() != nil {
				return
			}
		}
		in := both[record]{canary.head, ours.head}
		p := d.plan(in)
		if p.apart || p.site != nil && in[Canary].lr() != in[Ours].lr() && !d.sameSite(p, in) {
			d.part()
			continue
		}
		if !d.inStep && in[Canary].opens() {
			d.inStep = !d.isTiming(canary)
		}
		if d.inStep {
			if failed := d.compare(p, in); len(failed) > 0 {
				d.differ(p, failed, in)
			}
		} else if d.learning && !p.sameOutcome(in) {
			// The last turn of a poll has its own result, whether or not the two were in step then.
			d.noise.add(d.noise.values, threads, siteKey(p.forms[Canary].export, canary.site())+p.results[Canary].part.id)
		}
		if row.FirstDivergence == nil {
			row.Matched++
		}
		canary.advance()
		ours.advance()
	}
	d.endedAt = canary.index()
	d.end()
}

// sameSite reports whether two call sites that are not equal may pass.
func (d *differ) sameSite(p *plan, in both[record]) bool {
	d.accepted = d.accepted[:0]
	return in[Canary].lr() == 0 || in[Ours].lr() == 0 || d.accepts(p, difference{p.site, p.site.part, whole}, in)
}

// differ deals with the values in which two aligned events differ.
func (d *differ) differ(p *plan, failed []difference, in both[record]) {
	d.found.begin()
	site := d.cursors[Canary].site()
	key := siteKey(p.forms[Canary].export, site)
	if d.timing && !d.learning {
		n := len(failed)
		failed = slices.DeleteFunc(failed, func(at difference) bool { return d.noise.has(d.noise.values, d.threads, key+at.part.id) })
		*d.counts.timing += int64(n - len(failed))
	}
	for i, at := range failed[:min(len(failed), maxFields)] {
		// A log may give one thing in several ways.
		if slices.ContainsFunc(failed[:i], func(earlier difference) bool { return earlier.part.id == at.part.id }) {
			continue
		}
		if d.learning {
			d.noise.add(d.noise.values, d.threads, key+at.part.id)
		}
		f, _ := d.found.report(at.part.topic(site), d.threads[Canary], 1)
		if f != nil {
			f.Text, f.example, f.when = "The values differ.", d.spots(), d.now()
			f.Values = &Sides[Field]{d.value(Canary, p, at, in[Canary]), d.value(Ours, p, at, in[Ours])}
		}
		if d.row.FirstDivergence == nil {
			d.diverge(p, failed, in, d.spots())
		}
	}
}

// spots returns where the cursors are.
func (d *differ) spots() (spots both[spot]) {
	for side, c := range d.cursors {
		spots[side] = spot{c.log, c.thread, c.index()}
	}
	return spots
}

// now returns how many calls the log that the profiles judge has had. With one log a
// side it returns 0, so that the report does not depend on how lines interleave.
func (d *differ) now() uint64 {
	c := d.cursors[d.candidates()]
	switch {
	case !d.timing:
		return 0
	case c.head == nil:
		return c.thread.lastAt
	}
	return c.head.calls()
}

// part deals with two events that are not of one kind, call and site.
func (d *differ) part() {
	if d.passLateDestroy() {
		return
	}
	timing := both[bool]{d.isTiming(d.cursors[Canary]), d.isTiming(d.cursors[Ours])}
	d.onlyTiming = timing[Canary]
	var skip [2]int
	switch {
	case timing[Canary] && timing[Ours]:
		skip = d.realign(0)
	case timing[Canary]:
		skip[Canary] = 1
	case timing[Ours]:
		skip[Ours] = 1
	default:
		skip = d.realign(math.MaxInt32)
	}
	from, marks := d.spots(), both[bookmark]{d.cursors[Canary].bookmark(), d.cursors[Ours].bookmark()}
	d.found.begin()
	reported := false
	if skip == [2]int{1, 1} && !timing[Canary] && d.isMoved() {
		reported = d.moved(from)
	} else {
		// Ours comes first, as what it does in place of a call says more than that call.
		for _, side := range []Side{Ours, Canary} {
			for range skip[side] {
				reported = d.pass(side, from) || reported
			}
		}
	}
	if reported && d.row.FirstDivergence == nil {
		in := both[record]{d.forks[Canary].resume(d.cursors[Canary], marks[Canary]).head, d.forks[Ours].resume(d.cursors[Ours], marks[Ours]).head}
		p := d.plan(in)
		failed := d.compare(p, in)
		if !p.apart {
			failed = append(failed, difference{p.site, p.site.part, whole})
		}
		d.diverge(p, failed, in, from)
	}
}

func (d *differ) realign(maxCost int) [2]int {
	return d.aligner.Find(d.forks[Canary].follow(d.cursors[Canary]), d.forks[Ours].follow(d.cursors[Ours]), maxCost)
}

// isTiming reports whether the runs of one side have differed in a cursor's call.
// What lies inside such a call is timing too.
func (d *differ) isTiming(c *cursor) bool {
	return d.timing && (d.noise.has(d.noise.calls, d.threads, c.key()) || !d.inStep && !c.head.opens() && c.form().call != "")
}

// isFree reports whether passing a call blames nothing new.
func (d *differ) isFree(key uint64) bool {
	return d.timing && d.noise.has(d.noise.calls, d.threads, key) || !d.onlyTiming && d.blamed[roleKey(d.threads[Canary], key)]
}

// pass steps over a call that only one side makes, and reports whether that is a finding.
func (d *differ) pass(side Side, from both[spot]) bool {
	c := d.cursors[side]
	timing, reported := d.isTiming(c), false
	if timing && !d.learning {
		*d.counts.timing++
	} else {
		reported = d.oneSided(side, from)
	}
	if c.head.opens() && (timing || d.learning) {
		d.inStep = false
	}
	c.step(nil)
	return reported
}

func (d *differ) oneSided(side Side, from both[spot]) bool {
	c := d.cursors[side]
	t := topic{kind: both[Kind]{KindMissing, KindExtra}[side], call: c.form().call, site: c.site()}
	if !c.head.opens() || t.call == "" {
		t.event = c.form().kind
	}
	d.blame(c)
	if d.learning {
		t.kind = KindCount
	}
	f, reported := d.found.report(t, c.thread, 1)
	if f != nil {
		f.Text, f.example, f.when = fmt.Sprintf("Only %s %s.", side, t.action()), from, d.now()
		f.example[side].index = c.index()
	}
	return reported
}

func (d *differ) blame(c *cursor) {
	if d.learning {
		d.noise.addCall(d.threads, c)
	} else if len(d.blamed) < maxLearnt {
		d.blamed[roleKey(d.threads[Canary], c.key())] = true
	}
}

// isMoved reports whether both cursors are at the start of a call of one export.
func (d *differ) isMoved() bool {
	canary, ours := d.cursors[Canary], d.cursors[Ours]
	return !d.learning && canary.head.opens() && canary.form().key == ours.form().key && canary.site() != ours.site()
}

// moved steps over one call that the sides make from different places.
func (d *differ) moved(from both[spot]) bool {
	canary, ours := d.cursors[Canary], d.cursors[Ours]
	t := topic{kind: KindSite, call: canary.form().call, site: canary.site(), name: siteField}
	f, reported := d.found.report(t, canary.thread, 1)
	if f != nil {
		f.Text, f.example, f.when = "The sides make the call from different places.", from, d.now()
		f.Values = &Sides[Field]{siteValue(canary.head), siteValue(ours.head)}
		d.found.also(f, topic{call: t.call, site: ours.site()})
	}
	for _, c := range d.cursors {
		d.blame(c)
		c.step(nil)
	}
	return reported
}

// passLateDestroy steps over the closing of a handle to an object that is still in
// use. An engine that logs the object's end instead does so later, or never.
func (d *differ) passLateDestroy() bool {
	for side, c := range d.cursors {
		if c.head == nil || c.form().kind != event.KindHandleDestroy || c.form().field(keyObject) == nil {
			continue
		}
		id, _ := asObject(c.head.value(c.form().field(keyObject).place))
		if c.log.unjoined[id] || d.logs[Side(side).Other()].duplicates {
			*d.counts.counter(LateDestroy, "", "")++
			c.advance()
			return true
		}
	}
	return false
}

// end deals with what one thread has left when the other has ended.
func (d *differ) end() {
	for passed := true; passed; {
		passed = d.passLateDestroy()
	}
	short := Canary
	if d.cursors[Canary].head != nil {
		short = Ours
	}
	long, ended := d.cursors[short.Other()], d.threads[short]
	if long.head == nil {
		return
	}
	d.noise.cut = d.noise.cut || d.learning && !d.logs[short].finished
	for long.head != nil && d.isTiming(long) {
		long.step(nil)
	}
	switch {
	case long.head == nil:
	case d.learning:
		d.noise.add(d.noise.ends, d.threads, 0)
		d.endEarly(short)
	default:
		d.row.EndedEarly = &EarlyEnd{short, ended.calls.end()}
		if d.mayEnd(d.logs[short], d.threads) {
			ended.owes = true
			d.cuts = append(d.cuts, cut{d.row, short, d.spots(), long.form().kind})
		} else if d.endEarly(short) {
			d.divergeAtEnd(cut{d.row, short, d.spots(), long.form().kind})
		}
	}
}

// cut is an early end that a log's having been cut accounts for, unless the thread stood still.
type cut struct {
	row   *Thread
	short Side
	spots both[spot]
	next  string // the kind of the other thread's next event
}

func (d *differ) endEarly(short Side) bool {
	d.found.begin()
	f, reported := d.found.report(d.threadTopic(KindEnd, d.threads[short]), d.threads[short], 1)
	if f != nil {
		f.Text, f.example = fmt.Sprintf("The thread ends early in %s, and goes on in %s.", short, short.Other()), d.spots()
	}
	return reported
}

// threadTopic is that of a finding about a whole thread, which is placed at its last call.
func (s *study) threadTopic(kind Kind, t *thread) topic {
	return topic{kind: kind, call: t.calls.end().Call, site: s.siteOf(t.site), role: t.role + 1}
}
