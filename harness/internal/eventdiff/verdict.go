package eventdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// The report's own bounds. Findings past them are still counted, and still
// decide the exit code.
const (
	// MaxContexts is how many divergences, early ends and findings come with what lies around them.
	MaxContexts = 500
	// MaxWrapped is how many one-sided objects are listed.
	MaxWrapped = 100
)

// compare does the whole comparison.
func (s *study) compare() *Result {
	logs := both[*log]{s.runs[Canary][0], s.runs[Ours][0]}
	r := &Result{Strict: s.options.Strict, BySite: s.options.BySite, Compared: s.compared()}
	r.Logs, r.Headers = Sides[Log]{s.summary(Canary), s.summary(Ours)}, Sides[[]map[string]any]{s.headers(Canary), s.headers(Ours)}
	pairs, unpaired := s.pair(logs, s.givenPairs(r, logs))
	s.learn(s.runs[Canary])
	s.learn(s.runs[Ours])

	d := s.newDiffer(logs)
	d.walkAll(r, pairs)
	d.addUnpaired(r, unpaired)
	d.addWrapped(r)
	s.addBreaches()
	s.addUnreached()
	d.addProfiles(r)
	s.addUnfinished()
	d.addRows(r)
	d.addFindings(r)
	r.Timing, r.Absorbed = s.noise.list(), s.counts.list()
	r.Rules = s.options.Rules.Uses(s.counts.accepted, rules.Event, rules.Skip)
	if r.Findings != (Findings{}) {
		r.ExitCode = 1
	}
	return r
}

func (s *study) summary(side Side) Log {
	l := s.runs[side][0]
	summary := Log{Events: l.events, Calls: l.callCount, Threads: len(l.threads), CutLine: l.cutLine}
	if len(s.runs[side]) > 1 {
		summary.Runs, summary.Run = len(s.runs[side]), l.run
	}
	return summary
}

func (s *study) headers(side Side) []map[string]any {
	headers := make([]map[string]any, len(s.runs[side]))
	for _, l := range s.runs[side] {
		headers[l.run] = l.header
	}
	return headers
}

func (s *study) compared() Compared {
	c := Compared{Aspects: []Aspect{Calls}}
	for _, aspect := range []struct {
		name Aspect
		in   func(*log) bool
	}{
		{Sites, func(l *log) bool { return l.hasSites }},
		{Arguments, func(l *log) bool { return l.hasArgs }},
		// A log that Options.Until ends at its first call has had no result to leave out.
		{Results, func(l *log) bool { return l.hasResults || l.reachedUntil() && l.callCount == 1 && !l.lacksReturns }},
		{Outputs, func(l *log) bool { return l.hasOutputs }},
	} {
		everywhere := true
		for side, lacking := range []*[]Aspect{&c.Lacking.Canary, &c.Lacking.Ours} {
			if slices.ContainsFunc(s.runs[side], func(l *log) bool { return !aspect.in(l) }) {
				*lacking, everywhere = append(*lacking, aspect.name), false
			}
		}
		if everywhere {
			c.Aspects = append(c.Aspects, aspect.name)
		}
	}
	return c
}

// givenPairs returns the user's pairs, and notes those that name a thread with
// no events. If the log was cut it leaves them out: a mistyped tid would pass for an
// early end, and the other thread would be compared with nothing.
func (s *study) givenPairs(r *Result, logs both[*log]) TIDMap {
	given := maps.Clone(s.options.TIDMap)
	for side, l := range logs {
		for _, canary := range slices.Sorted(maps.Keys(s.options.TIDMap)) {
			tid := both[uint32]{canary, s.options.TIDMap[canary]}[side]
			if t := l.byTID[tid]; t == nil || t.total == 0 {
				r.Notes = append(r.Notes, fmt.Sprintf("--tid-map names thread %d of %s, which has no events.", tid, Side(side)))
				if l.cut || s.timing {
					delete(given, canary)
				}
			}
		}
	}
	return given
}

func (d *differ) walkAll(r *Result, pairs []pair) {
	waits := both[map[*thread]uint64]{d.census(d.logs[Canary]), d.census(d.logs[Ours])}
	r.Threads = make([]Thread, 0, len(pairs))
	for _, p := range pairs {
		canary, ours := p.threads[Canary], p.threads[Ours]
		if canary.total+ours.total == 0 {
			continue
		}
		r.Threads = append(r.Threads, Thread{
			CanaryTID: canary.tid, OursTID: ours.tid, PairedBy: p.basis, CanaryTotal: canary.total, OursTotal: ours.total,
			FloatingCreate: Sides[uint64]{canary.floatingCreates, ours.floatingCreates},
			FloatingWait:   Sides[uint64]{waits[Canary][canary], waits[Ours][ours]},
		})
		if row := &r.Threads[len(r.Threads)-1]; !d.options.BySite {
			d.walk(p.threads, row)
			r.Matched += row.Matched
		}
	}
}

// addRows counts the pairs that have a finding.
func (d *differ) addRows(r *Result) {
	for _, addContext := range d.later {
		addContext()
	}
	for _, c := range d.cuts {
		if c.row.FirstDivergence == nil {
			*d.counts.counter(Prefix, "", "")++
		}
	}
	for i := range r.Threads {
		switch row := &r.Threads[i]; {
		case row.FirstDivergence == nil:
		case row.FirstDivergence.Field == endField:
			r.Findings.EndedEarly++
		default:
			row.EndedEarly = nil
			r.Findings.Diverged++
		}
	}
}

func (d *differ) addUnpaired(r *Result, unpaired both[[]*thread]) {
	for side, threads := range unpaired {
		l, other := d.logs[side], d.logs[Side(side).Other()]
		for _, t := range threads {
			first := d.firstCall(l, t)
			// The rules may leave nothing of it, and canary logs its own start-up as thread 0.
			if d.open(l, t).head == nil || l.xeniaRS && t.tid == 0 && first == "" {
				continue
			}
			// With nothing compared, there is no prefix to accept.
			accepted := d.mayEnd(other, both[*thread]{t, t}) && (r.Matched > 0 || d.options.BySite && len(r.Threads) > 0)
			if accepted {
				*d.counts.counter(Prefix, "", "")++
				d.absent = d.absent || !t.created
			} else {
				accepted = !d.reportUnpaired(r, l, t, first)
			}
			r.Unpaired = append(r.Unpaired, Unpaired{Side(side), t.tid, t.total, first, t.calls.end(), accepted})
		}
	}
}

func (d *differ) reportUnpaired(r *Result, l *log, t *thread, firstCall string) bool {
	f, reported := d.found.report(topic{kind: KindUnpaired, call: firstCall, role: t.role + 1}, t, 1)
	if f != nil {
		f.Text, f.example[l.side] = fmt.Sprintf("Only %s has the thread.", l.side), spot{l, t, 0}
	}
	if reported {
		r.Findings.Unpaired++
	}
	return reported
}

// addWrapped finds the shared-global objects that only one engine wrapped.
func (d *differ) addWrapped(r *Result) {
	// Those on the heap lie elsewhere in each engine, and are compared where they are used.
	onHeap := both[map[uint32]bool]{{}, {}}
	for side, l := range d.logs {
		for b := range l.store.Entries(&l.objects.wrapped, entrySize) {
			if o := entryAt(b).object; !l.inImage(o.pointer()) {
				onHeap[side][uint32(o.code())] = true
			}
		}
	}
	for side, l := range d.logs {
		other := d.logs[Side(side).Other()]
		for b := range l.store.Entries(&l.objects.wrapped, entrySize) {
			e := entryAt(b)
			switch there := other.objects.find(e.id).object; {
			case there.is(isShared) || e.object.is(isExcused) || slices.Contains(other.omitsKinds, event.KindHandleCreate):
			case (there | e.object).is(isLock):
				*d.counts.counter(LoneLock, "", "")++
			case !l.inImage(e.object.pointer()) && onHeap[other.side][uint32(e.object.code())]:
			case other.cut || d.timing:
				*d.counts.counter(Prefix, "", "")++
			default:
				d.reportWrapped(r, Wrapped{Side(side), e.id, e.object.code(), e.object.pointer()})
			}
		}
	}
	r.trimWrapped()
	for _, w := range r.Wrapped {
		if f, _ := d.found.report(topic{kind: KindObject, name: w.Type.String(), site: w.Pointer}, nil, 1); f != nil {
			f.Text = fmt.Sprintf("Only %s wrapped the %s at 0x%08x (%s).", w.Side, w.Type, w.Pointer, w.ID)
		}
	}
}

func (d *differ) reportWrapped(r *Result, w Wrapped) {
	if rule := d.options.Rules.First(d.options.Rules.Finding(string(KindObject), "", ""), &rules.Place{Site: w.Pointer}); rule != rules.None {
		d.counts.accepted[rule]++
		return
	}
	r.Findings.Wrapped++
	r.Wrapped = append(r.Wrapped, w)
	if len(r.Wrapped) == 2*MaxWrapped {
		r.trimWrapped()
	}
}

func (r *Result) trimWrapped() {
	slices.SortFunc(r.Wrapped, func(a, b Wrapped) int {
		return cmp.Or(cmp.Compare(a.Pointer, b.Pointer), cmp.Compare(a.Type, b.Type), cmp.Compare(a.ID, b.ID))
	})
	r.Wrapped = r.Wrapped[:min(len(r.Wrapped), MaxWrapped)]
}

// addUnreached reports the logs that end before Options.Until.
func (s *study) addUnreached() {
	point := s.options.Until
	for _, l := range s.logs {
		if !point.IsZero() && !l.reachedUntil() {
			f, _ := s.found.report(topic{kind: KindUntil, call: point.Export, name: l.side.String()}, nil, 1)
			f.endsLog(l, fmt.Sprintf("The log of %s ends after %d of the %d calls.", l.side, l.untilCalls, point.Count))
		}
	}
}

// addUnfinished reports a log that just stops, where the title ends in all of the
// other side's. Among runs that differ in length, nothing else would tell.
func (s *study) addUnfinished() {
	for _, l := range s.logs {
		isOdd := l.side == s.candidates() || !slices.ContainsFunc(s.runs[l.side], func(run *log) bool { return run.finished })
		if s.timing && isOdd && l.main != nil && !l.cut && !l.finished && s.allFinished(l.side.Other()) && len(s.found.listed()) == 0 {
			f, _ := s.found.report(s.threadTopic(KindEnd, l.main), l.main, 1)
			f.endsLog(l, fmt.Sprintf("The log of %s stops before the title ends, as it does in %s.", l.side, l.side.Other()))
		}
	}
}

// endsLog describes a finding, unless it is nil, by the last calls of a log's main thread.
func (f *found) endsLog(l *log, text string) {
	if t := cmp.Or(l.main, l.threads[0]); f != nil {
		f.Text, f.Confirmed, f.example[l.side] = text, true, spot{l, t, t.total}
	}
}

func (d *differ) addFindings(r *Result) {
	for _, f := range d.found.all {
		if f.when == 0 {
			f.when = cmp.Or(f.example[Ours], f.example[Canary]).index
		}
	}
	list := d.found.ranked(d.timing)
	for _, f := range list {
		if !f.First && f.topic.kind != KindUnpaired && f.topic.kind != KindObject {
			r.Findings.Other++
		}
	}
	r.Unlisted = d.found.overflowed || len(list) > MaxFindings
	if d.found.overflowed {
		r.Findings.Other++
	}
	list = list[:min(len(list), MaxFindings)]
	if i := slices.IndexFunc(list, d.isPastRepeats); i >= 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Finding %d lies past the end of a side's further runs, so timing is not ruled out. Make them as long as its longest, or use --until.", i+1))
	}
	d.addExcerpts(list[:min(len(list), MaxContexts)])
	for _, f := range list {
		f.complete()
		r.Differences = append(r.Differences, f.Finding)
	}
}
