package profile

import "slices"

const (
	// maxBalanced is how many sites of waits, and of signals, are held against each other.
	maxBalanced = 64
	// A wait is taken to depend on a signal if their totals stay within band of each
	// other for leastBalanced calls.
	band, leastBalanced = 2, 100
)

// balance follows how far the total of each wait site is ahead of each signal site's.
type balance struct {
	waits, signals []total
	leads          *[maxBalanced][maxBalanced]lead
}

type total struct {
	site  *Site
	count int64
}

// lead is the range of one difference of totals.
type lead struct {
	least, most int64
	// peak is where it first reached most.
	peak Mark
}

// Signal records a signal, and Wake a wait that was satisfied. They are called in
// the order of the log, after all threads have begun.
func (p *Profile) Signal(key uint64) {
	b := &p.balance
	j, isNew := p.count(&b.signals, key)
	if j < 0 {
		return
	}
	for i, w := range b.waits {
		l := &b.leads[i][j]
		if isNew {
			l.most = w.count
		}
		l.least = min(l.least, w.count-b.signals[j].count)
	}
}

// Wake records a wait that was satisfied; see Signal.
func (p *Profile) Wake(key uint64, group int, index, time uint64) {
	b := &p.balance
	i, isNew := p.count(&b.waits, key)
	if i < 0 {
		return
	}
	for j, s := range b.signals {
		l := &b.leads[i][j]
		if isNew {
			l.least = -s.count
		}
		if ahead := b.waits[i].count - s.count; ahead > l.most {
			l.most, l.peak = ahead, Mark{p.byGroup[group], index, time}
		}
	}
}

// count adds one to a site's total, and returns its place, or -1.
func (p *Profile) count(totals *[]total, key uint64) (i int, isNew bool) {
	i = place(*totals, key)
	if i < 0 {
		if p.sites[key] == nil || len(*totals) == maxBalanced {
			return -1, false
		}
		i, isNew, *totals = len(*totals), true, append(*totals, total{site: p.sites[key]})
	}
	if p.balance.leads == nil {
		p.balance.leads = new([maxBalanced][maxBalanced]lead)
	}
	(*totals)[i].count++
	return i, isNew
}

func place(totals []total, key uint64) int {
	return slices.IndexFunc(totals, func(t total) bool { return t.site.key == key })
}

// steady returns how far a wait got ahead of a signal, if it depends on it.
func (b *balance) steady(wait, signal uint64) (int64, bool) {
	i, j := place(b.waits, wait), place(b.signals, signal)
	if i < 0 || j < 0 {
		return 0, false
	}
	l := b.leads[i][j]
	return l.most, l.most-l.least <= band && b.waits[i].count >= leastBalanced
}

// outruns finds the waits that get further ahead of their signals than in any reference.
func (j *judge) outruns() {
	b := &j.run.balance
	for w, wait := range b.waits {
		for s, signal := range b.signals {
			most := int64(0)
			steady := j.all(func(r *Profile) bool {
				lead, ok := r.balance.steady(wait.site.key, signal.site.key)
				most = max(most, lead)
				return ok
			})
			if l := b.leads[w][s]; steady && l.most >= most+band && l.peak.Thread != nil {
				j.add(Anomaly{Kind: Outrun, Site: wait.site, Signal: signal.site, At: l.peak, Got: uint64(l.most), Expected: uint64(most)})
				break
			}
		}
	}
}
