package eventdiff

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// log is one side's events, sorted by thread.
type log struct {
	name    string
	options *Options
	store   store
	objects objects
	threads []*thread // by event.Event.Thread
	events  uint64
	cutLine int64
	skipped []int64 // events that each of the user's rules stepped over

	outside call // stands for the call of an event that is in none

	// Caches, emptied when cached passes maxCached.
	calls       map[string]*call
	recentCalls [1 << recentBits]*call
	handlings   map[situation]*handling
	cached      int
}

// maxCached bounds, roughly in bytes, what is remembered of a log's forms.
// Besides its text, each is taken to cost cacheOverhead.
const maxCached, cacheOverhead = 8 << 20, 200

// thread is what is known of a thread once its events are in the store.
type thread struct {
	tid     uint32
	number  uint32 // its place in log.threads
	records stream
	calls   callStack

	total           uint64
	kept            uint64 // of those, the ones not stepped over at once
	contended       uint64 // of those, waits inside enterLock
	floatingCreates uint64
	creates         uint64 // that do not float
	children        []uint32
	firstCall       *call

	partner *thread
}

func newLog(options *Options) *log {
	l := &log{
		options: options, skipped: make([]int64, len(options.Rules)),
		calls: map[string]*call{}, handlings: map[situation]*handling{},
	}
	l.store = newStore(cmp.Or(options.memory, defaultMemory))
	l.objects.log = l
	return l
}

func (l *log) read(r *event.Reader) error {
	e, err := r.Next()
	for ; err == nil; e, err = r.Next() {
		l.add(e)
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	l.name, l.cutLine = r.Name(), r.CutLine()
	l.objects.build()
	return nil
}

func (l *log) add(e *event.Event) {
	if e.Thread == len(l.threads) {
		l.threads = append(l.threads, &thread{tid: e.TID, number: uint32(e.Thread)})
	}
	t := l.threads[e.Thread]
	t.total++
	l.events++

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
	t.calls.follow(e.Role, c)

	switch floats := h.note != nil && h.note(l, t, h, e); {
	case h.rule != rules.None:
		l.skipped[h.rule]++
		t.appendGap(&l.store)
	case floats:
		t.floatingCreates++
		t.appendGap(&l.store)
	default:
		if t.firstCall == nil && e.Role == event.RoleCall {
			t.firstCall = c
		}
		t.kept++
		t.appendRecord(&l.store, h, e)
	}
}

func (l *log) call(name []byte) *call {
	recent := &l.recentCalls[recentPlace(glance(name))]
	if *recent != nil && (*recent).name == string(name) {
		return *recent
	}
	c := l.calls[string(name)]
	if c == nil {
		l.remember(len(name))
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
	if l.cached += cacheOverhead + size; l.cached > maxCached {
		clear(l.calls)
		clear(l.handlings)
		clear(l.recentCalls[:])
		l.cached = 0
	}
}
