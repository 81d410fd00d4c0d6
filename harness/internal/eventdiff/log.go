package eventdiff

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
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

// situation is all that decides how an event is handled.
type situation struct {
	shape *event.Shape
	call  *call
	named bool // the event itself names the call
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

// handling is what to do with the events of one shape in one call.
type handling struct {
	shape  *event.Shape
	named  bool
	tag    uint64 // a record's, without its size
	rule   int    // the user's rule that steps over them
	note   func(l *log, t *thread, h *handling, e *event.Event) (floats bool)
	inLock bool
	// The slots that note needs, or noSlot.
	object, objectType, rawHandle, child int
	waited                               []int
}

const noSlot = -1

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
	t.calls.follow(e.Shape.Role, c)

	switch floats := h.note != nil && h.note(l, t, h, e); {
	case h.rule != rules.None:
		l.skipped[h.rule]++
		t.appendGap(&l.store)
	case floats:
		t.floatingCreates++
		t.appendGap(&l.store)
	default:
		if t.firstCall == nil && e.Shape.Role == event.RoleCall {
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

func (l *log) handling(key situation) *handling {
	h := l.handlings[key]
	if h == nil {
		l.remember(len(key.shape.Layout) + len(key.call.name))
		h = l.newHandling(key.shape, key.call.name, key.named)
		l.handlings[key] = h
	}
	return h
}

func (l *log) newHandling(shape *event.Shape, call string, named bool) *handling {
	h := &handling{
		shape: shape, named: named,
		tag:  uint64(l.store.putForm(shape, call, named)) << formShift,
		rule: l.options.Rules.Skip(shape.Kind, call),
	}
	switch {
	case shape.Kind == event.KindThreadCreate && h.rule == rules.None:
		h.note, h.child = (*log).noteChild, slotOf(shape.Layout.Tree(), keyChild)
	case l.options.Strict:
	case shape.Kind == event.KindHandleCreate:
		payload := shape.Layout.Tree()
		h.note, h.inLock = (*log).noteCreate, strings.Contains(call, lockCalls)
		h.object, h.objectType, h.rawHandle = slotOf(payload, keyObject), slotOf(payload, keyObjectType), slotOf(payload, keyRawHandle)
	case shape.Kind == event.KindWaitBegin && call == enterLock:
		if h.waited = waitedSlots(shape.Layout.Tree()); h.waited != nil {
			h.note, h.tag = (*log).noteContention, h.tag|mayFloatBit
		}
	}
	return h
}

func slotOf(payload *event.Node, key string) int {
	if n := payload.Member(key); n != nil && n.Form == event.Scalar {
		return n.Slot
	}
	return noSlot
}

// waitedSlots returns the slots of a wait's objects, or nil if it has no plain list of them.
func waitedSlots(payload *event.Node) (slots []int) {
	list := payload.Member(keyObjects)
	if list == nil || list.Form != event.List || slices.ContainsFunc(list.Children, func(n event.Node) bool { return n.Form != event.Scalar }) {
		return nil
	}
	for _, n := range list.Children {
		slots = append(slots, n.Slot)
	}
	return slots
}

func valueAt(e *event.Event, slot int) event.Value {
	if slot == noSlot {
		return event.Value{}
	}
	return e.Value(slot)
}

// asObject reads a value that stands where a SID is due.
func asObject(v event.Value) (sid.ID, bool) {
	return sid.ID(v.Bits), v.Type == event.TypeSID || v.IsInteger()
}

// asWord reads a 32-bit value, which may have been sign-extended.
func asWord(v event.Value) (uint32, bool) {
	return uint32(v.Bits), v.IsInteger() && (v.Bits <= math.MaxUint32 || v.Bits == uint64(int32(v.Bits)))
}

func (*log) noteChild(t *thread, h *handling, e *event.Event) bool {
	if tid, ok := asWord(valueAt(e, h.child)); ok {
		t.children = append(t.children, tid)
	}
	return false
}

func (l *log) noteCreate(t *thread, h *handling, e *event.Event) (floats bool) {
	id, hasID := asObject(valueAt(e, h.object))
	pointer, hasPointer := asWord(valueAt(e, h.rawHandle))
	code, hasType := asWord(valueAt(e, h.objectType))
	if hasID && hasPointer && hasType && id == sid.SharedGlobal(pointer, sid.Type(code)) {
		o := sharedObject(pointer, sid.Type(code))
		if h.inLock {
			o |= isLock
		}
		if h.rule != rules.None {
			o |= isExcused
		}
		l.objects.note(id, o)
		return true
	}
	if h.rule == rules.None {
		if hasID {
			l.objects.note(id, createdObject(t.number, t.creates))
		}
		t.creates++
	}
	return false
}

// noteContention marks what a wait inside enterLock waits for. Whether the wait
// floats is known only once both logs have been read.
func (l *log) noteContention(t *thread, h *handling, e *event.Event) bool {
	for _, slot := range h.waited {
		if id, ok := asObject(e.Value(slot)); ok {
			l.objects.note(id, isLock)
		}
	}
	if h.rule == rules.None {
		t.contended++
	}
	return false
}
