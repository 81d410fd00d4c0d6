// Package profile sums up what a run did at each call site, and finds what one
// run did that no reference did. Order hardly enters into it, so neither does timing.
//
// Time is counted in calls: a log's calls are numbered over all its threads.
package profile

import "slices"

const (
	// MaxSites is how many sites a profile holds. Calls from others are left out.
	MaxSites = 1 << 14
	// MaxValues is how many different values a field may have and still be watched.
	MaxValues = 16
	// maxFields is how many fields of a site are watched.
	maxFields = 64
	// sampleEvery is how often a thread's progress is recorded, in calls.
	sampleEvery = 16
)

// Mark is the place of an event.
type Mark struct {
	Thread *Thread
	Index  uint64 // its tid_event_idx
	Time   uint64
}

// Profile sums up one log. It is told of one thread after another.
type Profile struct {
	// Calls is the time at which the log ends.
	Calls uint64
	// Local says that only events of one thread are taken to be in order.
	Local bool
	// Finished says that the title ended by itself.
	Finished bool
	// Full says that there were more than MaxSites.
	Full bool

	sites   map[uint64]*Site
	ordered []*Site // as they were met
	threads []*Thread
	byGroup map[int]*Thread
	balance balance
}

// Thread is one thread of a log.
type Thread struct {
	TID uint32
	// Group is the same for a thread and its partners in the other logs, and Role for
	// the threads that run the same code.
	Group int
	Role  uint64
	// Main says that it is the title's first thread, and Root that no other made it.
	Main, Root bool
	Exited     bool
	// Owes says that its partner is known to go on from where it stops.
	Owes bool
	// Last is its last call, or else its creation.
	Last Mark

	site     *Site // of its last call
	calls    uint64
	lastNew  uint64   // the count of calls at its last call from a new site
	longest  uint64   // pause
	samples  []uint64 // the time of every sampleEvery-th call
	timeouts uint64
}

// Site is an export and the place that it is called from.
type Site struct {
	// Kind is that of the event, if it is no call.
	Kind, Call string
	LR         uint32

	key         uint64
	count       uint64
	first, last Mark
	gap         uint64 // the longest time between two calls by one thread
	pauses      []pause
	// polls says that how often it is called is a matter of time: it sleeps or times out.
	polls, timesOut bool
	// timed says that the length of some sleep or timeout is known.
	timed bool
	// unpaced says that a thread has come back to it with no timeout in between.
	unpaced bool
	visit   struct {
		thread         *Thread
		time, timeouts uint64
	}
	early struct {
		count uint64
		first Mark
	}
	fields []*Field
}

// pause is the most calls that others made while a thread of some role stayed at a site.
type pause struct{ role, calls uint64 }

// Field is the values that one argument, result or output has had at a site.
type Field struct {
	// About is the caller's description of the field.
	About any
	// Result says that the field is the call's result, and Status that its values
	// are codes from a fixed set.
	Result, Status bool
	// Of, if not nil, makes the values pairs: of that argument, and of the result With.
	Of, With *Field

	id     uint64
	count  uint64
	values []Value // at most one more than MaxValues
}

// Value is one value of a field.
type Value struct {
	// Shown is the value as a report gives it.
	Shown any

	token uint64
	parts [2]uint64 // of a pair
	count uint64
	nth   uint64 // the field's count when it was first seen
	first Mark
}

// New returns an empty profile.
func New(calls uint64, local bool) *Profile {
	return &Profile{Calls: calls, Local: local, sites: map[uint64]*Site{}, byGroup: map[int]*Thread{}}
}

// Begin starts on a thread, which was made at the time born.
func (p *Profile) Begin(t *Thread, born uint64) {
	t.Last, t.site = Mark{Thread: t, Time: born}, p.Site(startKey, "", "", 0)
	p.threads, p.byGroup[t.Group] = append(p.threads, t), t
}

// startKey is the site at which a thread stays before its first call.
const startKey = 0

// Site returns the site that has a key, making it if it is new.
// It returns nil if the profile is full.
func (p *Profile) Site(key uint64, kind, call string, lr uint32) *Site {
	s := p.sites[key]
	if s == nil && len(p.sites) == MaxSites {
		p.Full = true
	} else if s == nil {
		s = &Site{Kind: kind, Call: call, LR: lr, key: key}
		p.sites[key] = s
		if key != startKey {
			p.ordered = append(p.ordered, s)
		}
	}
	return s
}

// earlier reports whether a mark that was met later comes before one met earlier.
func (p *Profile) earlier(met, before Mark) bool { return !p.Local && met.Time < before.Time }

// Call records a call.
func (p *Profile) Call(s *Site, at Mark) {
	t := at.Thread
	paused := at.Time - min(t.Last.Time+1, at.Time)
	t.site.pause(t.Role, paused)
	if t.calls > 0 {
		t.longest = max(t.longest, paused)
	}
	if t.calls%sampleEvery == 0 {
		t.samples = append(t.samples, at.Time)
	}
	t.calls, t.Last, t.site = t.calls+1, at, s

	if v := &s.visit; v.thread == t {
		s.gap, s.unpaced = max(s.gap, at.Time-min(v.time, at.Time)), s.unpaced || v.timeouts == t.timeouts
	} else {
		t.lastNew = t.calls
	}
	s.visit.thread, s.visit.time, s.visit.timeouts = t, at.Time, t.timeouts
	if s.count == 0 || p.earlier(at, s.first) {
		s.first = at
	}
	if !p.earlier(at, s.last) {
		s.last = at
	}
	s.count++
}

func (s *Site) pause(role, calls uint64) {
	for i := range s.pauses {
		if p := &s.pauses[i]; p.role == role {
			p.calls = max(p.calls, calls)
			return
		}
	}
	if len(s.pauses) < maxFields {
		s.pauses = append(s.pauses, pause{role, calls})
	}
}

// Slept records that a call ended because its time was up, and whether that was a wait's timeout.
func (p *Profile) Slept(s *Site, at Mark, timedOut bool) {
	s.polls = true
	if timedOut {
		at.Thread.timeouts, s.timesOut = at.Thread.timeouts+1, true
	}
}

// Timed records that the log's clock shows how long such a call took, and whether it was far too short.
func (p *Profile) Timed(s *Site, at Mark, early bool) {
	s.timed = true
	if early {
		if s.early.count == 0 || p.earlier(at, s.early.first) {
			s.early.first = at
		}
		s.early.count++
	}
}

// Field returns the field that has an id, and whether it is new. It returns nil
// if the site has too many.
func (s *Site) Field(id uint64) (f *Field, isNew bool) {
	f = s.field(id)
	if f != nil || len(s.fields) == maxFields {
		return f, false
	}
	f = &Field{id: id}
	s.fields = append(s.fields, f)
	return f, true
}

func (s *Site) field(id uint64) *Field {
	for _, f := range s.fields {
		if f.id == id {
			return f
		}
	}
	return nil
}

// Open reports whether the field has had too many values to be watched.
func (f *Field) Open() bool { return len(f.values) > MaxValues }

// Add records a value. Two are the same if their tokens are. If the value is
// new, it is returned, to have its Shown set.
func (p *Profile) Add(f *Field, token uint64, at Mark) *Value {
	f.count++
	if v := f.value(token); v != nil {
		v.count++
		if p.earlier(at, v.first) {
			v.first = at
		}
		return nil
	}
	if f.Open() {
		return nil
	}
	f.values = append(f.values, Value{token: token, count: 1, nth: f.count, first: at})
	return &f.values[len(f.values)-1]
}

// AddPair records that a call gave a result for an argument.
func (p *Profile) AddPair(s *Site, argument, result *Field, tokens [2]uint64, at Mark) {
	f, _ := s.Field(^argument.id)
	if f == nil || f.Open() {
		return
	}
	f.Of, f.With = argument, result
	if v := p.Add(f, tokens[0]*0x9e3779b97f4a7c15+tokens[1], at); v != nil {
		v.parts = tokens
	}
}

func (f *Field) value(token uint64) *Value {
	if i := slices.IndexFunc(f.values, func(v Value) bool { return v.token == token }); i >= 0 {
		return &f.values[i]
	}
	return nil
}
