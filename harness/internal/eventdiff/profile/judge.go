package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// Kind is a sort of anomaly.
type Kind uint8

// The kinds.
const (
	NewSite      Kind = iota // no reference calls the site
	MissingSite              // all do, and the run went past without
	NewValue                 // no reference has Value in Field, or has it as the result for Argument
	MissingValue             // all have that result, and the run went past without
	Count                    // all finish with Expected calls from the site, and the run with Got
	Early                    // Got timeouts came far too soon, and none in a reference
	Outrun                   // the waits got Got ahead of Signal, and at most Expected in a reference
	Stall                    // others made Got calls since the thread's last, against Expected
	Spin                     // the thread goes on calling, and has not reached Signal for Got calls, against Expected
)

// Anomaly is something that a run does and its references do not.
type Anomaly struct {
	Kind         Kind
	Site, Signal *Site
	// At is its first example in the run, and Reference a like place in the first
	// reference. The Thread of either may be nil.
	At, Reference Mark
	Got, Expected uint64

	Field    *Field
	Value    any
	Others   []any // the values that the other party has in its place
	Argument *Field
	Given    any // the argument's value
	// late says that no reference has as many calls from the site as came before Value.
	late bool
}

type judge struct {
	run        *Profile
	references []*Profile
	// horizon is the time at which the run has gone further than the references, and
	// unknown that at which it then does something new.
	horizon, unknown uint64
	// latest has the sites that the run has reached and that references reach last.
	latest    []*Site
	anomalies []Anomaly
}

// Judge returns, for each of some runs, all that sets it apart from the references.
// What timing alone could do counts only if it shows in every one of them.
func Judge(runs, references []*Profile) [][]Anomaly {
	type sign struct {
		kind Kind
		site uint64
	}
	found, shownBy := make([][]Anomaly, len(runs)), map[sign]int{}
	for i, run := range runs {
		found[i] = judgeOne(run, references)
		for _, a := range found[i] {
			if s := (sign{a.Kind, a.Site.key}); shownBy[s] == i {
				shownBy[s]++
			}
		}
	}
	for i := range found {
		found[i] = slices.DeleteFunc(found[i], func(a Anomaly) bool { return a.mayBeTiming() && shownBy[sign{a.Kind, a.Site.key}] < len(runs) })
	}
	return found
}

// Converse returns what every reference does and the runs do not, where Judge would
// take it for right: the fault may be the references'. The anomalies are in the first
// of them. Rare results count only if asked for, since fewer runs are likelier to lack one.
func Converse(runs, references []*Profile, results bool) []Anomaly {
	found := make([][]Anomaly, len(references))
	for i, r := range references {
		found[i] = judgeOne(r, runs)
	}
	return slices.DeleteFunc(found[0], func(a Anomaly) bool {
		same := func(b Anomaly) bool { return a.Kind == b.Kind && a.Site.key == b.Site.key }
		switch {
		case slices.ContainsFunc(found[1:], func(others []Anomaly) bool { return !slices.ContainsFunc(others, same) }):
			return true
		case a.Kind == Early:
			return !slices.ContainsFunc(runs, func(p *Profile) bool { return p.sites[a.Site.key] != nil && p.sites[a.Site.key].timed })
		}
		return a.Kind != Outrun && (!results || a.Kind != NewValue || !a.Field.Result || a.late || a.mayBeTiming())
	})
}

// mayBeTiming reports whether an anomaly is one of how often a site is called, or of whether a wait timed out.
func (a *Anomaly) mayBeTiming() bool {
	return a.Kind == Count || a.Kind == MissingSite || a.Kind == MissingValue || a.Kind == NewValue && a.Field.Result && a.Value == uint64(abi.StatusTimeout)
}

func judgeOne(run *Profile, references []*Profile) []Anomaly {
	j := newJudge(run, references)
	for _, s := range run.ordered {
		j.site(s)
	}
	for _, s := range references[0].ordered {
		if run.sites[s.key] == nil && !run.Full && j.passed(func(r *Profile) (Mark, bool) { return r.firstAt(s.key) }) &&
			!j.mayBeNone(func(r *Profile) uint64 { return r.sites[s.key].count }) {
			j.add(Anomaly{Kind: MissingSite, Site: s, Reference: s.first, Expected: s.count})
		}
	}
	if !run.Local {
		j.outruns()
		j.spins(j.stalls())
	}
	return j.anomalies
}

func newJudge(run *Profile, references []*Profile) *judge {
	j := &judge{run: run, references: references, horizon: math.MaxUint64, unknown: math.MaxUint64}
	if !run.Local {
		j.horizon = 0
		for _, r := range references {
			j.horizon = max(j.horizon, j.horizonOf(r))
		}
	}
	for _, s := range run.ordered {
		if j.all(func(r *Profile) bool { return r.sites[s.key] != nil }) {
			j.latest = append(j.latest, s)
		} else if s.first.Time > j.horizon && j.isNew(s) {
			j.unknown = min(j.unknown, s.first.Time)
		}
	}
	j.keepLatest()
	return j
}

// keepLatest bounds the cost of passed. Of one thread's sites, only the last few matter.
func (j *judge) keepLatest() {
	const perThread, inAll = 4, 256
	first := func(s *Site) Mark { return j.references[0].sites[s.key].first }
	slices.SortStableFunc(j.latest, func(a, b *Site) int { return cmp.Compare(first(b).Index, first(a).Index) })
	kept := map[*Thread]int{}
	j.latest = slices.DeleteFunc(j.latest, func(s *Site) bool {
		kept[first(s).Thread]++
		return kept[first(s).Thread] > perThread
	})
	j.latest = j.latest[:min(len(j.latest), inAll)]
}

// horizonOf returns the time in the run that the end of a reference stands for.
// It goes by the main thread, or if that has come to rest, by the busiest. A run
// has none if it is only a little longer, for how long that thread has done nothing new.
func (j *judge) horizonOf(r *Profile) uint64 {
	var pace *Thread
	for _, t := range r.threads {
		if !t.Exited && t.calls > 0 && r.silence(t) <= 4*t.longest+leastSilence && (pace == nil || t.Main || !pace.Main && t.calls > pace.calls) {
			pace = t
		}
	}
	if pace == nil || r.Finished || j.run.byGroup[pace.Group] == nil {
		return math.MaxUint64
	}
	own, i := j.run.byGroup[pace.Group], pace.calls/sampleEvery+1
	if own.calls > pace.calls+(pace.calls-pace.lastNew)/4 && i < uint64(len(own.samples)) {
		return own.samples[i]
	}
	return math.MaxUint64
}

func (j *judge) add(a Anomaly) { j.anomalies = append(j.anomalies, a) }

func (j *judge) all(holds func(*Profile) bool) bool {
	return !slices.ContainsFunc(j.references, func(r *Profile) bool { return !holds(r) })
}

// mayBeNone reports whether a count varies so much among the references that another run may have none.
func (j *judge) mayBeNone(count func(*Profile) uint64) bool {
	least, most := uint64(math.MaxUint64), uint64(0)
	for _, r := range j.references {
		least, most = min(least, count(r)), max(most, count(r))
	}
	return least < most && (least <= leastRegular || patience*least <= most)
}

func (j *judge) isNew(s *Site) bool {
	return j.all(func(r *Profile) bool { return r.sites[s.key] == nil && !r.Full })
}

func (p *Profile) firstAt(key uint64) (Mark, bool) {
	if s := p.sites[key]; s != nil {
		return s.first, true
	}
	return Mark{}, false
}

// passed reports whether the run has gone past a point that every reference has:
// whether it has reached a site that each of them first calls later.
func (j *judge) passed(point func(*Profile) (Mark, bool)) bool {
	return slices.ContainsFunc(j.latest, func(later *Site) bool {
		return j.all(func(r *Profile) bool {
			at, ok := point(r)
			then := r.sites[later.key].first
			if r.Local {
				return ok && at.leadsTo(then)
			}
			return ok && at.Time < then.Time
		})
	})
}

// leadsTo reports whether one thread comes to both marks, in this order.
func (m Mark) leadsTo(later Mark) bool { return m.Thread == later.Thread && m.Index < later.Index }

func (j *judge) site(s *Site) {
	if j.isNew(s) {
		if s.first.Time <= j.horizon {
			j.add(Anomaly{Kind: NewSite, Site: s, At: s.first, Got: s.count})
		}
		return
	}
	for _, f := range s.fields {
		j.field(s, f)
	}
	j.count(s)
	punctual := j.all(func(r *Profile) bool { return r.sites[s.key] == nil || r.sites[s.key].early.count == 0 })
	if s.early.count > 0 && punctual {
		j.add(Anomaly{Kind: Early, Site: s, At: s.early.first, Got: s.early.count})
	}
}

// count compares the total of a site with which all references finished equally often.
func (j *judge) count(s *Site) {
	model := j.references[0].sites[s.key]
	if model == nil || model.count == s.count || s.last.Time > j.horizon {
		return
	}
	// The turns of a poll may be equal by luck, and one reference cannot show that they vary.
	if model.timesOut || s.timesOut || len(j.references) == 1 && (model.polls || s.polls || model.isPaced() || s.isPaced()) {
		return
	}
	if !j.all(func(r *Profile) bool { return r.sites[s.key] != nil && r.sites[s.key].count == model.count }) {
		return
	}
	finished := j.passed(func(r *Profile) (Mark, bool) { return r.sites[s.key].last, r.hasLeft(r.sites[s.key]) })
	if finished && (s.count > model.count || j.run.hasLeft(s)) || j.movedOn(s) {
		j.add(Anomaly{Kind: Count, Site: s, At: s.last, Reference: model.last, Got: s.count, Expected: model.count})
	}
}

// movedOn reports whether in every log the thread that last called a site then came
// to the same new one. The totals are then those at one point, even if more calls were to follow.
func (j *judge) movedOn(s *Site) bool {
	return slices.ContainsFunc(j.latest, func(later *Site) bool {
		holds := func(p *Profile) bool {
			own := p.sites[s.key]
			return own.first.Thread == own.last.Thread && own.last.leadsTo(p.sites[later.key].first)
		}
		return holds(j.run) && j.all(holds)
	})
}

// isPaced reports whether a site is in a loop that waits for a timeout at each turn.
func (s *Site) isPaced() bool { return s.gap > 0 && !s.unpaced }

// hasLeft reports whether the calls from a site were over before the log was.
func (p *Profile) hasLeft(s *Site) bool {
	t := s.last.Thread
	return p.Local || t.Exited || t.Main && p.Finished || p.Calls-s.last.Time > 2*s.gap
}
