package eventdiff

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/eventdiff/profile"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// candidates returns the side whose profiles are judged. The other, which has at
// least as many runs, is the reference.
func (s *study) candidates() Side {
	if len(s.runs[Ours]) > len(s.runs[Canary]) {
		return Canary
	}
	return Ours
}

// profiles returns that of each log, in the order of runs.
func (s *study) profiles(local bool, values func(call string, site uint32) bool) (profiles both[[]*profile.Profile]) {
	all := slices.Concat(s.runs[Canary], s.runs[Ours])
	made := make([]*profile.Profile, len(all))
	store.Rethrow(parallel.Each(len(all), runtime.GOMAXPROCS(0), func(i int) error {
		return store.Guarded(func() error {
			made[i] = s.newProfile(all[i], local, values)
			return nil
		})
	}))
	return both[[]*profile.Profile]{made[:len(s.runs[Canary])], made[len(s.runs[Canary]):]}
}

// addProfiles lets the site profiles judge. With one log a side and every call
// compared, they only confirm what the walk has found, and tell a thread that
// stands still from one that was cut off.
func (d *differ) addProfiles(r *Result) {
	chronological := !slices.ContainsFunc(d.study.logs, func(l *log) bool { return !l.chronological() })
	mayStall := d.timing || d.absent || slices.ContainsFunc(d.cuts, func(c cut) bool {
		at := c.spots[c.short]
		return at.log.callCount > profile.LeastStall && (!at.log.ordered || at.log.callCount-at.thread.lastAt > profile.LeastStall)
	})
	if mayStall && !chronological && d.logs[Canary].callCount > profile.LeastStall {
		r.Notes = append(r.Notes, "A log has no times, and its lines are not in the order of events, so a thread that stands still cannot be told from one that was cut off.")
	}
	side := d.candidates()
	if d.timing || len(d.found.listed()) > 0 {
		suspect := map[topic]bool{}
		for _, f := range d.found.listed() {
			if f.topic.kind == KindValue {
				suspect[topic{call: f.topic.call, site: f.topic.site}] = true
			}
		}
		profiles := d.profiles(!d.timing || !chronological, func(call string, site uint32) bool {
			return d.timing || suspect[topic{call: call, site: site}]
		})
		for run, anomalies := range profile.Judge(profiles[side], profiles[side.Other()]) {
			for _, a := range anomalies {
				d.addAnomaly(d.runs[side][run], a)
			}
		}
		// Unless the walk is left out, it has seen the results.
		peers := d.options.BySite && len(profiles[Canary]) == len(profiles[Ours])
		for _, a := range profile.Converse(profiles[side], profiles[side.Other()], peers) {
			if t, _, _ := d.describeAnomaly(side.Other(), a, nil); d.found.byTopic[t] == nil {
				d.addAnomaly(d.runs[side.Other()][0], a)
			}
		}
		if slices.ContainsFunc(slices.Concat(profiles[:]...), func(p *profile.Profile) bool { return p.Full }) {
			r.Notes = append(r.Notes, fmt.Sprintf("A log has more than %d call sites, and the profiles watch only the first.", profile.MaxSites))
		}
		if d.timing && chronological {
			d.addStalls(side.Other(), profiles)
		}
	}
	if !d.timing && mayStall && chronological {
		profiles := d.profiles(false, nil)
		d.addStalls(Canary, profiles)
		d.addStalls(Ours, profiles)
	}
}

// addStalls reports the threads that stand still in every run of a side.
func (d *differ) addStalls(side Side, profiles both[[]*profile.Profile]) {
	groupOf := func(a profile.Anomaly) int { return a.Reference.Thread.Group }
	stalls := profile.Stalls(profiles[side][0], profiles[side.Other()])
	for _, p := range profiles[side][1:] {
		also := profile.Stalls(p, profiles[side.Other()])
		stalls = slices.DeleteFunc(stalls, func(a profile.Anomaly) bool {
			return !slices.ContainsFunc(also, func(b profile.Anomaly) bool { return groupOf(a) == groupOf(b) })
		})
	}
	for _, a := range stalls {
		if d.timing || a.At.Thread == nil && d.absent || a.At.Thread != nil && a.At.Thread.Owes {
			d.addAnomaly(d.runs[side][0], a)
		}
	}
}

// addAnomaly makes a finding of an anomaly in a log, or confirms the walk's.
func (d *differ) addAnomaly(l *log, a profile.Anomaly) {
	var spots both[spot]
	place := func(in *log, mark profile.Mark) {
		if mark.Thread != nil {
			spots[in.side] = spot{in, in.byTID[mark.Thread.TID], mark.Index}
		}
	}
	place(l, a.At)
	place(d.runs[l.side.Other()][0], a.Reference)
	on := spots[l.side].thread
	if on == nil {
		on = spots[l.side.Other()].thread
	}
	t, count, text := d.describeAnomaly(l.side, a, on)
	if d.confirm(t, a) || !d.timing && a.Kind != profile.Stall && a.Kind != profile.Early {
		return
	}
	var values *Sides[Field]
	if a.Field != nil {
		values = anomalyValues(l.side, a)
		if d.acceptsValues(a, on, values) {
			return
		}
	}
	d.found.begin()
	f, reported := d.found.report(t, on, int64(count))
	if f != nil {
		f.Text, f.Values, f.example, f.Confirmed = text, values, spots, true
	}
	if f != nil && (d.timing || a.Kind == profile.Stall) {
		f.when = cmp.Or(a.At.Time, a.Reference.Time)
		if a.Kind == profile.Spin {
			f.when = max(l.callCount-a.Got, a.Expected)
		}
	}
	if reported && a.Kind == profile.Stall {
		d.standsStill(l, on)
	}
}

// standsStill turns a thread's early end into a divergence.
func (d *differ) standsStill(l *log, t *thread) {
	if i := slices.IndexFunc(d.cuts, func(c cut) bool { return c.short == l.side && c.spots[c.short].thread.group == t.group }); i >= 0 {
		d.divergeAtEnd(d.cuts[i])
	}
}

// confirm marks the findings that an anomaly bears out, and reports whether there are any.
func (d *differ) confirm(t topic, a profile.Anomaly) bool {
	var known []*found
	if a.Kind == profile.NewSite || a.Kind == profile.MissingSite || a.Kind == profile.Count {
		known = d.found.atSite[topic{event: t.event, call: t.call, site: t.site}]
	}
	if f := d.found.byTopic[t]; f != nil && f.Count > 0 && a.Kind != profile.Stall {
		known = append(slices.Clip(known), f)
	}
	for _, f := range known {
		f.Confirmed = true
	}
	return len(known) > 0
}

// describeAnomaly returns an anomaly's topic, its count and its Text.
func (s *study) describeAnomaly(side Side, a profile.Anomaly, on *thread) (t topic, count uint64, text string) {
	t = topic{event: a.Site.Kind, call: a.Site.Call, site: a.Site.LR}
	only := both[Kind]{KindMissing, KindExtra}
	other := side.Other()
	switch a.Kind {
	case profile.NewSite:
		t.kind = only[side]
		return t, a.Got, fmt.Sprintf("Only %s %s.", side, t.action())
	case profile.MissingSite:
		t.kind = only[other]
		return t, a.Expected, fmt.Sprintf("Only %s %s.", other, t.action())
	case profile.NewValue:
		text = fmt.Sprintf("In %s it has a value that it never has in %s.", side, other)
		if a.Argument != nil {
			text = fmt.Sprintf("In %s it has a value that it never has in %s with the same %s.", side, other, partOf(a.Argument).name)
		}
		return partOf(a.Field).topic(t.site), a.Got, text
	case profile.MissingValue:
		return partOf(a.Field).topic(t.site), a.Got, fmt.Sprintf("In %s it has a value that it never has in %s.", other, side)
	case profile.Count:
		t.kind = KindCount
		return t, max(a.Got, a.Expected) - min(a.Got, a.Expected), fmt.Sprintf("The total is %d in %s, and %d in %s.", a.Got, side, a.Expected, other)
	case profile.Early:
		t.kind = KindTimeout
		return t, a.Got, fmt.Sprintf("In %s its time is up after less than a quarter of it, and never in %s.", side, other)
	case profile.Outrun:
		t.kind = KindOutrun
		return t, 1, fmt.Sprintf("In %s its waits get %d ahead of the signals from 0x%08x, and at most %d in %s.", side, a.Got, a.Signal.LR, a.Expected, other)
	case profile.Spin:
		// Where in its loop the log leaves it is chance, so the finding is about what it does not reach.
		t = topic{kind: KindSpin, event: a.Signal.Kind, call: a.Signal.Call, site: a.Signal.LR, role: on.role + 1}
		return t, 1, fmt.Sprintf("In %s the thread keeps calling, but has not come here for %d calls; in %s it takes at most %d.", side, a.Got, other, a.Expected)
	}
	t.kind, t.role = KindStall, on.role+1
	what := "stands still"
	if a.Site.Call == "" && a.Site.Kind == "" {
		what = "never starts"
	}
	return t, 1, fmt.Sprintf("In %s the thread %s while the others make %d calls; in %s it goes on after at most %d.", side, what, a.Got, other, a.Expected)
}

func partOf(f *profile.Field) *part {
	p, _ := f.About.(*part)
	return p
}

func anomalyValues(side Side, a profile.Anomaly) *Sides[Field] {
	if a.Kind == profile.MissingValue {
		side = side.Other()
	}
	var values both[Field]
	values[side], values[side.Other()] = partOf(a.Field).field(a.Value), partOf(a.Field).field(a.Others)
	if a.Argument != nil {
		values[side].Note = fmt.Sprintf("with %s %v", partOf(a.Argument).name, a.Given)
	}
	return &Sides[Field]{values[Canary], values[Ours]}
}

func (d *differ) acceptsValues(a profile.Anomaly, on *thread, values *Sides[Field]) bool {
	place := on.place(a.Site.LR)
	place.Values = func() (canary, ours any) { return values.Canary.Value, values.Ours.Value }
	rule := d.options.Rules.First(partOf(a.Field).rules, &place)
	// Unless the walk has been left out, it has counted them.
	if rule != rules.None && (d.options.BySite || d.counts.accepted[rule] == 0) {
		d.counts.accepted[rule] += int64(a.Got)
	}
	return rule != rules.None
}
