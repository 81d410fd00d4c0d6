package eventdiff

import (
	"github.com/xeparity/xeparity/harness/internal/eventdiff/align"
)

// differ compares two logs: one of each side, or two runs of one. Either way it
// calls the first Canary and the second Ours.
type differ struct {
	*study
	logs both[*log]
	// learning says that they are of one side, so that whatever differs is timing.
	learning bool
	found    *collector
	counts   *counts
	// trustsStamps says that equal stamps are equal origins.
	trustsStamps bool
	// blamed has the calls that have been reported as one-sided, by roleKey.
	blamed map[uint64]bool

	// The pair of threads that is being walked.
	threads both[*thread]
	cursors both[*cursor]
	row     *Thread
	// inStep says that no timing has come between the two since a call whose place is certain.
	inStep bool
	// endedAt is where canary's thread was when either ended.
	endedAt uint64

	// sameDates says that the current call was given dates, and the same on both sides.
	sameDates bool

	aligner    align.Aligner
	onlyTiming bool // the aligner may pass nothing else for free
	forks      both[cursor]
	bindings   bindings
	splitters  both[splitter]
	failed     []difference
	accepted   []acceptance // in the events that are being compared
	cuts       []cut
	// absent says that a thread which no other made has no partner, and that was accepted.
	absent bool
	// How many divergences, and how many early ends, have been given their context.
	divergences, earlyEnds int
	// later adds those contexts, which takes the cursors, once the walks are over.
	later []func()

	// A cache, emptied when cached grows too large.
	plans  map[both[uint64]]*plan
	recent [1 << recentBits]struct {
		key  both[uint64]
		plan *plan
	}
	cached int
}

func (s *study) newDiffer(logs both[*log]) *differ {
	d := &differ{study: s, logs: logs, found: &s.found, counts: &s.counts, blamed: map[uint64]bool{}, plans: map[both[uint64]]*plan{}}
	if logs[Canary].side == logs[Ours].side {
		d.learning, d.found, d.counts = true, &s.noise.found, &s.noise.counts
	}
	d.aligner.Free = d.isFree
	d.trustsStamps = logs[Canary].certain && logs[Ours].certain && !d.hidesHandles(Canary) && !d.hidesHandles(Ours)
	return d
}

func (d *differ) plan(in both[record]) *plan {
	key := both[uint64]{in[Canary].form(), in[Ours].form()}
	recent := &d.recent[recentPlace(key[Canary]+key[Ours]<<20)]
	if recent.key != key {
		p := d.plans[key]
		if p == nil {
			p = d.newPlan(both[*form]{d.form(d.logs[Canary], in[Canary]), d.form(d.logs[Ours], in[Ours])})
			d.remember(p.size() + p.forms[Canary].size + p.forms[Ours].size)
			d.plans[key] = p
		}
		recent.key, recent.plan = key, p
	}
	return recent.plan
}

func (d *differ) remember(size int) {
	d.cached += cacheOverhead + 2*size
	if d.cached > 4*maxCached {
		clear(d.plans)
		clear(d.recent[:])
		d.cached = 0
	}
}
