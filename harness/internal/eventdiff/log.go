package eventdiff

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// log is the events of one run, sorted by thread.
type log struct {
	name    string
	side    Side
	run     int // its place among those of its side
	number  int // and among all
	options *Options
	// cut says that the run was stopped from outside.
	cut bool
	// leftOut is set by ErrLeaveOut.
	leftOut bool
	dialect
	order

	store   store.Store
	objects objects
	threads []*thread // by event.Event.Thread
	// byTID also has the threads that are named but have no events.
	byTID map[uint32]*thread
	main  *thread // the first to make a call

	events, callCount uint64
	cutLine           int64
	skipped           []int64 // events that each of the user's rules stepped over
	local             int64   // events that only this engine logs
	untilCalls        uint64
	// finished says that the last event ends the title.
	finished bool

	handles origin.Handles
	space   origin.Space
	// givers names the exports that have given out a handle or a block, by their hash.
	givers map[uint32]string
	given  map[giver]uint32
	// reopened has the Nth of each handle that only an output shows, with no handle.create, as for a name that exists.
	reopened map[giver][]uint32
	reopens  int
	// recycles says that some memory was freed, so that an address may mean two things.
	recycles bool
	// unjoined has the threads that nothing has waited for, and that may thus outlive their handles.
	unjoined       map[sid.ID]bool
	breaches       []*breach
	alignsPhysical bool
	// syncs has the signals and the satisfied waits, in the order of the log.
	syncs    store.Stream
	splitter splitter

	outside call // stands for the call of an event that is in none

	// Caches, emptied when cached passes maxCached.
	calls       map[string]*call
	recentCalls [1 << recentBits]*call
	handlings   map[situation]*handling
	forms       map[uint64]*form
	recentForms [1 << recentBits]struct {
		number uint64
		form   *form
	}
	cached int
}

// maxCached bounds, roughly in bytes, what is remembered of a log's forms.
// Besides its text, each thing is taken to cost cacheOverhead.
const maxCached, cacheOverhead = 8 << 20, 200

// recentBits sizes the direct-mapped caches that stand before the maps.
const recentBits = 12

func recentPlace(key uint64) uint64 { return scatter(key) >> (64 - recentBits) }

// thread is what is known of a thread once its events are in the store.
type thread struct {
	tid     uint32
	number  uint32 // its place in log.threads
	records store.Stream
	calls   callStack
	site    uint32 // of its last call
	lastAt  uint64 // the log's count of calls at its last
	exited  bool

	total           uint64
	contended       uint64 // waits that may float
	floatingCreates uint64
	creates         uint64 // that do not float

	children []*thread
	// What its creator's log line says.
	created bool
	entry   uint32
	born    moment

	tracking

	// Pairing gives the rest. Threads that are partners share a group.
	partner *thread
	group   *group
	role    uint64
	// owes says that its partner goes on from where it stops.
	owes bool
	// repeated is how many of its events another run of its side has got as far as.
	repeated uint64
}

// moment is a place in a log, by its count of calls and by its clock.
type moment struct{ calls, time uint64 }

func newLog(options *Options, memory int) *log {
	l := &log{
		options: options, skipped: make([]int64, len(options.Rules)), store: store.New(memory),
		byTID: map[uint32]*thread{}, givers: map[uint32]string{}, given: map[giver]uint32{},
		reopened: map[giver][]uint32{}, unjoined: map[sid.ID]bool{},
		calls: map[string]*call{}, handlings: map[situation]*handling{}, forms: map[uint64]*form{},
	}
	l.objects.log = l
	return l
}

func (l *log) read(r *event.Reader) error {
	e, err := r.Next()
	l.readHeader(r.Header())
	for ; err == nil; e, err = r.Next() {
		l.add(e)
		if l.reachedUntil() {
			break
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	l.name, l.cutLine = r.Name(), r.CutLine()
	l.cut = l.cut || l.options.Prefix || !l.options.Until.IsZero()
	l.settle(l.events, len(l.threads), len(l.holds) > 0)
	l.objects.build()
	l.forget()
	return nil
}

func (l *log) reachedUntil() bool { return l.untilCalls > 0 && l.untilCalls == l.options.Until.Count }

// thread returns a thread that is named, though it may log nothing.
func (l *log) thread(tid uint32) *thread {
	t := l.byTID[tid]
	if t == nil {
		t = &thread{tid: tid, number: math.MaxUint32}
		l.byTID[tid] = t
	}
	return t
}

func (l *log) add(e *event.Event) {
	if e.Thread == len(l.threads) {
		l.threads = append(l.threads, l.thread(e.TID))
		l.threads[e.Thread].number = uint32(e.Thread)
	}
	t := l.threads[e.Thread]
	t.total++
	l.events++
	now := l.see(e)

	h := l.enter(t, e)
	l.finished = h.ends && (t == l.main || h.endsTitle)
	floats := h.note != nil && h.note(l, t, h, e)
	if floats && h.rule == rules.None {
		l.appendGap(t)
		return
	}
	var d draft
	d.begin(l, t, h, e, now)
	if h.tracker != nil {
		l.track(t, h, &d)
	}
	if h.rule != rules.None {
		l.skipped[h.rule]++
		l.appendGap(t)
		return
	}
	d.commit(t)
	if t.syncs {
		l.noteSync(t, h, e.Index)
	}
}

// enter follows a thread into or out of a call, and returns how to handle the event.
func (l *log) enter(t *thread, e *event.Event) *handling {
	c := t.calls.current(&l.outside)
	name, named := e.Call()
	if named && string(name) != c.name {
		c = l.call(name)
	}
	recent := &c.recent[e.Shape.ID%uint32(len(c.recent))]
	h := *recent
	if h == nil || h.shape != e.Shape || h.named != named {
		h = l.handling(situation{e.Shape, c, named})
		*recent = h
	}
	lr := e.LR()
	if lr != 0 || h.opens() {
		t.site = l.siteOf(lr)
	}
	if h.opens() && !t.calls.announced {
		l.callCount++
		t.lastAt = l.callCount
		if l.main == nil {
			l.main = t
			l.addMainStack()
		}
		if l.lacksReturns {
			t.calls.open = t.calls.open[:0]
		}
	}
	if h.isUntil {
		l.untilCalls++
	}
	t.nested = len(t.calls.open) > 1 || len(t.calls.open) == 1 && h.opens() && !t.calls.announced
	t.calls.follow(e.Role, c)
	return h
}

// siteOf returns a link register if it is a place in the title. One that leads
// back into the kernel, as after a tail call from a callback, is the engine's.
func (l *log) siteOf(lr uint32) uint32 {
	if lr >= kernelStart && !l.inImage(lr) {
		return 0
	}
	l.hasSites = l.hasSites || lr != 0
	return lr
}

func (l *log) call(name []byte) *call {
	recent := &l.recentCalls[recentPlace(glance(name))]
	if *recent != nil && (*recent).name == string(name) {
		return *recent
	}
	c := l.calls[string(name)]
	if c == nil {
		l.remember(len(name) + 8*len(c.recent))
		c = &call{name: string(name)}
		l.calls[c.name] = c
	}
	*recent = c
	return c
}

// glance is a quick hash of a name, from its ends.
func glance(name []byte) uint64 {
	if n := len(name); n >= 8 {
		return binary.LittleEndian.Uint64(name) + bits.RotateLeft64(binary.LittleEndian.Uint64(name[n-8:]), 29) + uint64(n)
	}
	var ends [8]byte
	copy(ends[:], name)
	return binary.LittleEndian.Uint64(ends[:])
}

func (l *log) remember(size int) {
	l.cached += cacheOverhead + size
	if l.cached > maxCached {
		l.forget()
	}
}

func (l *log) forget() {
	clear(l.calls)
	clear(l.handlings)
	clear(l.recentCalls[:])
	clear(l.forms)
	clear(l.recentForms[:])
	l.cached = 0
}
