package eventdiff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/rules"
)

// The report's own bounds. Findings past them are still counted, and still
// decide the exit code.
const (
	// MaxContexts is how many divergences, and how many early ends, come with
	// the events around them.
	MaxContexts = 500
	// MaxWrapped is how many one-sided objects are listed.
	MaxWrapped = 100
	// MaxTallies is how many kinds and fields are counted apart.
	MaxTallies = 1000
)

// differ compares two logs that have been read.
type differ struct {
	options *Options
	logs    both[*log]
	cursors both[cursor]

	tallies  map[Tally]*int64 // keyed with a zero Count
	accepted []int64          // by each of the user's rules
	// How many contexts have been kept.
	divergences, earlyEnds int

	// Caches, emptied when cached grows too large.
	forms  both[map[int64]*form]
	plans  map[both[int64]]*plan
	recent [1 << recentBits]struct {
		key  both[int64]
		plan *plan
	}
	cached int
}

// recentBits sizes the direct-mapped caches that stand before the maps.
const recentBits = 12

func recentPlace(key uint64) uint64 { return scatter(key) >> (64 - recentBits) }

func newDiffer(logs both[*log], options *Options) *differ {
	d := &differ{
		options: options, logs: logs, tallies: map[Tally]*int64{}, accepted: logs[Canary].skipped,
		forms: both[map[int64]*form]{{}, {}}, plans: map[both[int64]]*plan{},
	}
	for i, n := range logs[Ours].skipped {
		d.accepted[i] += n
	}
	return d
}

// run stops short, with a result that means nothing, if the context ends.
func (d *differ) run(ctx context.Context) *Result {
	r := &Result{Strict: d.options.Strict, Logs: Sides[Log]{d.logs[Canary].summary(), d.logs[Ours].summary()}}
	pairs, unpaired := pairThreads(d.logs, d.givenPairs(r), d.isActive)
	r.Threads = make([]Thread, 0, len(pairs))
	for _, p := range pairs {
		d.addPair(ctx, r, p)
	}
	// With nothing compared, there is no prefix to accept.
	d.addUnpaired(r, unpaired, d.options.Prefix && r.Matched > 0)
	d.addWrapped(r)
	d.addCounts(r)
	if r.Findings != (Findings{}) {
		r.ExitCode = 1
	}
	return r
}

func (l *log) summary() Log {
	return Log{Events: l.events, Threads: len(l.threads), CutLine: l.cutLine}
}

// givenPairs returns the user's pairs, and notes those that name a thread with
// no events. Under Prefix it leaves them out: a mistyped tid would pass for an
// early end, and the other thread would be compared with nothing.
func (d *differ) givenPairs(r *Result) TIDMap {
	given := maps.Clone(d.options.TIDMap)
	for side, l := range d.logs {
		logged := map[uint32]bool{}
		for _, t := range l.threads {
			logged[t.tid] = true
		}
		for _, canary := range slices.Sorted(maps.Keys(d.options.TIDMap)) {
			if tid := (both[uint32]{canary, d.options.TIDMap[canary]})[side]; !logged[tid] {
				r.Notes = append(r.Notes, fmt.Sprintf("--tid-map names thread %d of %s, which has no events.", tid, Side(side)))
				if d.options.Prefix {
					delete(given, canary)
				}
			}
		}
	}
	return given
}

func (d *differ) addPair(ctx context.Context, r *Result, p pair) {
	if p.threads[Canary].total+p.threads[Ours].total == 0 {
		return
	}
	row := d.walk(ctx, p)
	switch {
	case row.FirstDivergence == nil:
	case row.EndedEarly != nil:
		r.Findings.EndedEarly++
	default:
		r.Findings.Diverged++
	}
	r.Matched += row.Matched
	r.Threads = append(r.Threads, row)
}

func (d *differ) addUnpaired(r *Result, unpaired both[[]*thread], accepted bool) {
	for side, threads := range unpaired {
		for _, t := range threads {
			r.Unpaired = append(r.Unpaired, Unpaired{Side(side), t.tid, t.total, t.opening(), t.calls.end(), accepted})
		}
	}
	if accepted {
		*d.counter(Prefix, "", "") += int64(len(r.Unpaired))
	} else {
		r.Findings.Unpaired = len(r.Unpaired)
	}
}

// addWrapped finds the shared-global objects that only one engine wrapped.
func (d *differ) addWrapped(r *Result) {
	for side, l := range d.logs {
		for e := range l.objects.entries(&l.objects.wrapped) {
			switch other := d.logs[Side(side).Other()].objects.find(e.id); {
			case other.is(isShared) || e.object.is(isExcused):
			case (other | e.object).is(isLock):
				*d.counter(LoneLock, "", "")++
			case d.options.Prefix:
				*d.counter(Prefix, "", "")++
			default:
				r.Findings.Wrapped++
				r.Wrapped = append(r.Wrapped, Wrapped{Side(side), e.id, e.object.code(), e.object.pointer()})
				if len(r.Wrapped) == 2*MaxWrapped {
					r.trimWrapped()
				}
			}
		}
	}
	r.trimWrapped()
}

func (r *Result) trimWrapped() {
	slices.SortFunc(r.Wrapped, func(a, b Wrapped) int {
		return cmp.Or(cmp.Compare(a.Pointer, b.Pointer), cmp.Compare(a.Type, b.Type), cmp.Compare(a.ID, b.ID))
	})
	r.Wrapped = r.Wrapped[:min(len(r.Wrapped), MaxWrapped)]
}

// counter returns the count of what a built-in rule absorbs in one field.
func (d *differ) counter(rule Builtin, kind, field string) *int64 {
	key := Tally{Rule: rule, Kind: kind, Field: field}
	if d.tallies[key] == nil && len(d.tallies) >= MaxTallies {
		key = Tally{Rule: rule}
	}
	if d.tallies[key] == nil {
		d.tallies[key] = new(int64)
	}
	return d.tallies[key]
}

func (d *differ) addCounts(r *Result) {
	creates, waits := d.counter(FloatingCreate, "", ""), d.counter(FloatingWait, "", "")
	for _, row := range r.Threads {
		*waits += int64(row.FloatingWait.Canary + row.FloatingWait.Ours)
	}
	for side, l := range d.logs {
		for _, t := range l.threads {
			*creates += int64(t.floatingCreates)
			if t.partner == nil && t.contended > 0 {
				*waits += int64(d.open(Side(side), t).countWaits())
			}
		}
	}
	for tally, count := range d.tallies {
		if tally.Count = *count; tally.Count > 0 {
			r.Absorbed = append(r.Absorbed, tally)
		}
	}
	slices.SortFunc(r.Absorbed, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field))
	})
	r.Rules = d.options.Rules.Uses(d.accepted, rules.Event, rules.Skip)
}
