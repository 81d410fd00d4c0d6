package explore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/parallel"
)

// MaxProfile is how many instructions of each run are profiled. No point lies further in.
const MaxProfile = 200_000_000

const (
	maxCases   = 64 // of one site; the last takes all the rest
	maxSamples = 8  // of one case

	// cheapHits is how many breakpoint hits a schedule can well afford on its way to a point.
	cheapHits = 1 << 12
)

// siteKind says how threads meet at a site.
type siteKind uint8

const (
	unguardedAccess siteKind = iota // to a shared word, with no lock in common
	update                          // such a read, of a word that the thread goes on to write
	beforeWait
	guardedAccess
	beforeCall
	afterCall
	siteKinds
)

// shares has the kinds take turns, the likeliest to hide a bug most often.
var shares = [...]siteKind{update, unguardedAccess, beforeWait, guardedAccess, update, beforeCall, unguardedAccess, beforeWait, afterCall}

type siteKey struct {
	kind siteKind
	addr uint32
}

// A site is a place in the code where threads meet. A rare one is as likely to
// be drawn as one in a hot loop, and so is each of its cases.
type site struct {
	siteKey
	cases  []*siteCase
	byKey  map[caseKey]*siteCase
	recent *siteCase
}

// caseKey tells a site's uses apart: by the memory touched, or the objects of this call and the last.
type caseKey struct {
	thread  uint32
	context uint64
}

// siteCase samples the points of one use of a site.
type siteCase struct {
	key         caseKey
	first, last point
	samples     []point
	seen        int
}

// profile is where a guest's threads meet.
type profile struct {
	threads []uint32 // the guest's own
	// sites are in the order first met, until merge shuffles them.
	sites  [siteKinds][]*site
	byKey  map[siteKey]*site
	recent [256]*site
	locks  lockGraph
	kinds  []siteKind  // once merged, the shares that have sites
	cycles [][]nesting // once merged
	random generator
}

func newProfile(seed uint64) *profile {
	return &profile{byKey: map[siteKey]*site{}, random: generator{rand.NewPCG(seed, 0)}}
}

func (p *profile) site(key siteKey) *site {
	recent := &p.recent[int(key.addr/4+uint32(key.kind))%len(p.recent)]
	if *recent != nil && (*recent).siteKey == key {
		return *recent
	}
	s := p.byKey[key]
	if s == nil {
		s = &site{siteKey: key, byKey: map[caseKey]*siteCase{}}
		p.byKey[key], p.sites[key.kind] = s, append(p.sites[key.kind], s)
	}
	*recent = s
	return s
}

func (p *profile) add(s *site, at point, context uint64) {
	key := caseKey{at.thread, context}
	c := s.recent
	if c == nil || c.key != key {
		c = s.byKey[key]
		if c == nil && len(s.cases) == maxCases {
			c = s.cases[maxCases-1]
		} else if c == nil {
			c = &siteCase{key: key, first: at}
			s.cases, s.byKey[key] = append(s.cases, c), c
		}
	}
	s.recent, c.last = c, at
	c.seen++
	if len(c.samples) < maxSamples {
		c.samples = append(c.samples, at)
	} else if i := p.random.below(c.seen); i < maxSamples {
		c.samples[i] = at
	}
}

// draw returns a point of the site whose turn it is.
func (p *profile) draw(d generator, turn uint64) (point, bool) {
	if len(p.kinds) == 0 {
		return point{}, false
	}
	round, place := turn/uint64(len(p.kinds)), turn%uint64(len(p.kinds))
	sites := p.sites[p.kinds[place]]
	s := sites[(round+place*uint64(len(sites))/uint64(len(p.kinds)))%uint64(len(sites))]
	c := s.cases[d.below(len(s.cases))]
	at := [...]point{c.first, c.last, c.samples[d.below(len(c.samples))]}[d.below(3)]
	// Spend the same on a site however hot it is.
	if d.below(int(at.nth)) > cheapHits+2*int(c.first.nth) {
		at = c.first
	}
	return at, true
}

// takeProfiles profiles the reference, then the threads ranked by age both ways,
// since a path may be taken only when one thread gets ahead.
func (e *Explorer) takeProfiles(ctx context.Context) (*profile, error) {
	profiles := make([]*profile, 3)
	take := func(i int, policy kernel.Policy) (err error) {
		config := e.options.Config()
		if policy != nil {
			config.Policy = policy
		}
		profiles[i], err = trace(ctx, e.guest, config, min(e.limit, MaxProfile), e.options.Until)
		return err
	}
	youngestFirst := make([]uint32, maxRanked)
	for i := range youngestFirst {
		youngestFirst[i] = maxRanked - uint32(i)
	}
	policies := []kernel.Policy{nil}
	for _, order := range [][]uint32{nil, youngestFirst} {
		policies = append(policies, kernel.Schedule{Order: order, Patience: e.fullPatience() / 2}.Policy())
	}
	if err := parallel.Each(len(policies), len(policies), func(i int) error { return take(i, policies[i]) }); err != nil {
		return nil, err
	}
	return merge(e.options.Seed, profiles), nil
}

// maxRanked is how many threads a schedule ranks. Later ones follow by age.
const maxRanked = 256

func merge(seed uint64, profiles []*profile) *profile {
	all := newProfile(seed)
	for _, p := range profiles {
		all.threads = append(all.threads, p.threads...)
		for _, n := range p.locks.nestings {
			all.locks.add(n)
		}
		for _, s := range slices.Concat(p.sites[:]...) {
			merged := all.site(s.siteKey)
			merged.cases = append(merged.cases, s.cases...)
		}
	}
	slices.Sort(all.threads)
	all.threads = slices.Compact(all.threads)
	all.threads = all.threads[:min(len(all.threads), maxRanked)]
	for _, sites := range all.sites {
		shuffle(all.random, sites)
	}
	all.kinds = slices.DeleteFunc(slices.Clone(shares[:]), func(k siteKind) bool { return len(all.sites[k]) == 0 })
	all.cycles = all.locks.cycles()
	return all
}

// Sites returns how many places a preemption can be drawn from.
func (e *Explorer) Sites() (accesses, calls int) {
	sites := &e.profile.sites
	return len(sites[unguardedAccess]) + len(sites[guardedAccess]), len(sites[afterCall])
}
