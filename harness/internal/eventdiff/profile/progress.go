package profile

const (
	// A thread stands still if the others have made grace calls since its last, plus
	// patience times as many as it has ever needed there.
	grace, patience = 500, 4
	// One that never pauses for long anywhere gets leastSilence calls, plus
	// longPatience times its longest pause.
	leastSilence, longPatience = 64, 16
	// A site is part of a thread's loop once it has been called so often.
	leastRegular = 8
)

// LeastStall is the fewest calls of others that can make a stall.
const LeastStall = leastSilence

// Stalls returns the threads of a run that stand still, where the references' go on.
func Stalls(run *Profile, references []*Profile) []Anomaly {
	j := newJudge(run, references)
	j.stalls()
	return j.anomalies
}

func (p *Profile) silence(t *Thread) uint64 { return p.Calls - min(t.Last.Time, p.Calls) }

// stalls returns the groups that it has reported.
func (j *judge) stalls() map[int]bool {
	stalled := map[int]bool{}
	for _, t := range j.run.threads {
		stalled[t.Group] = !t.Exited && j.stall(t)
	}
	// A thread of the kernel's own has no creator whose calls would tell of it.
	for _, t := range j.references[0].threads {
		if t.Root && j.run.byGroup[t.Group] == nil && j.all(func(r *Profile) bool { return r.byGroup[t.Group] != nil }) {
			stalled[t.Group] = j.stall(&Thread{Group: t.Group, Role: t.Role, Owes: true, site: &Site{key: startKey}})
		}
	}
	return stalled
}

func (j *judge) stall(t *Thread) bool {
	silence := j.run.silence(t)
	if !t.Owes {
		silence = min(silence, j.horizon-min(t.Last.Time, j.horizon))
	}
	// The run's own pauses show how its host treats it, but may be part of the fault.
	own, _ := t.site.pauseOf(t.Role)
	here := own / 2
	anywhere, goesOn, busy := t.longest, t.Owes, true
	for _, r := range j.references {
		partner := r.byGroup[t.Group]
		if partner == nil {
			return false
		}
		if pause, left := r.sites[t.site.key].pauseOf(partner.Role); left {
			here, goesOn = max(here, pause), true
		}
		anywhere, busy = max(anywhere, partner.longest), busy && partner.calls >= t.calls+leastSilence
		if partner.site.key == t.site.key && (!t.Owes || partner.calls <= t.calls) {
			// It may be where the thread comes to rest.
			rest := r.silence(partner)
			if rest > leastSilence+patience*partner.longest {
				return false
			}
			here = max(here, rest)
		}
	}
	if !goesOn || silence <= grace+patience*here && (!busy || silence <= leastSilence+longPatience*max(here, anywhere)) {
		return false
	}
	a := Anomaly{Kind: Stall, Site: t.site, At: t.Last, Got: silence, Expected: here}
	a.Reference = Mark{Thread: j.references[0].byGroup[t.Group], Index: t.Last.Index}
	j.add(a)
	return true
}

// pauseOf reports whether a thread of some role has ever gone on from a site.
func (s *Site) pauseOf(role uint64) (calls uint64, left bool) {
	if s != nil {
		for _, p := range s.pauses {
			if p.role == role {
				return p.calls, true
			}
		}
	}
	return 0, false
}

// spins finds the threads that keep calling but get nowhere: they do not reach a
// site that is long overdue, or have left out most of their loop for a long time.
func (j *judge) spins(stalled map[int]bool) {
	type loop struct {
		sites, silent int
		example       Anomaly
	}
	loops := map[int]*loop{}
	for _, s := range j.references[0].ordered {
		group := s.last.Thread.Group
		t := j.run.byGroup[group]
		if t == nil || t.Exited || stalled[group] || j.run.silence(t) > leastSilence+patience*t.longest {
			continue
		}
		a := Anomaly{Kind: Spin, Site: t.site, Signal: s, At: t.Last, Reference: s.first}
		if j.isOverdue(s, &a) {
			stalled[group] = true
			j.add(a)
			continue
		}
		regular, silent := j.isSilent(s, &a)
		if regular && loops[group] == nil {
			loops[group] = new(loop)
		}
		if l := loops[group]; regular {
			l.sites++
			if silent {
				l.silent, l.example = l.silent+1, a
			}
		}
	}
	for _, t := range j.run.threads {
		if l := loops[t.Group]; l != nil && !stalled[t.Group] && 2*l.silent >= l.sites {
			j.add(l.example)
		}
	}
}

func (j *judge) isOverdue(s *Site, a *Anomaly) bool {
	first := func(r *Profile) (Mark, bool) { return r.firstAt(s.key) }
	if j.run.sites[s.key] != nil || j.run.Full {
		return false
	}
	a.Got = j.run.Calls
	return j.all(func(r *Profile) bool {
		at, ok := first(r)
		a.Expected = max(a.Expected, at.Time)
		return ok
	}) && a.Got > grace+patience*a.Expected && !j.passed(first)
}

// isSilent reports whether all references call a site regularly up to their end,
// and whether the run stopped doing so long ago, short of their counts.
func (j *judge) isSilent(s *Site, a *Anomaly) (regular, silent bool) {
	own := j.run.sites[s.key]
	if own == nil {
		return false, false
	}
	a.Got, a.Expected = j.run.Calls-own.last.Time, own.gap
	behind := true
	regular = j.all(func(r *Profile) bool {
		other := r.sites[s.key]
		if other == nil {
			return false
		}
		a.Expected, behind = max(a.Expected, other.gap), behind && own.count < other.count
		return other.count >= leastRegular && !r.hasLeft(other)
	})
	return regular, regular && behind && a.Got > grace+2*patience*a.Expected
}
