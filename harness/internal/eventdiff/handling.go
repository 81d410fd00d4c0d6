package eventdiff

import (
	"math"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// situation is all that decides how an event is handled.
type situation struct {
	shape *scan.Shape
	call  *call
	named bool // the event itself names the call
}

// handling is what to do with the events of one shape in one call.
type handling struct {
	shape  *scan.Shape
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

func (l *log) handling(key situation) *handling {
	h := l.handlings[key]
	if h == nil {
		l.remember(len(key.shape.Layout) + len(key.call.name))
		h = l.newHandling(key.shape, key.call.name, key.named)
		l.handlings[key] = h
	}
	return h
}

func (l *log) newHandling(shape *scan.Shape, call string, named bool) *handling {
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

func slotOf(payload *scan.Node, key string) int {
	if n := payload.Member(key); n != nil && n.Form == scan.Scalar {
		return n.Slot
	}
	return noSlot
}

// waitedSlots returns the slots of a wait's objects, or nil if it has no plain list of them.
func waitedSlots(payload *scan.Node) (slots []int) {
	list := payload.Member(keyObjects)
	if list == nil || list.Form != scan.List || slices.ContainsFunc(list.Children, func(n scan.Node) bool { return n.Form != scan.Scalar }) {
		return nil
	}
	for _, n := range list.Children {
		slots = append(slots, n.Slot)
	}
	return slots
}

func valueAt(e *event.Event, slot int) scan.Value {
	if slot == noSlot {
		return scan.Value{}
	}
	return e.Value(slot)
}

// asObject reads a value that stands where a SID is due.
func asObject(v scan.Value) (sid.ID, bool) {
	return sid.ID(v.Bits), v.Type == scan.TypeSID || v.IsInteger()
}

// asWord reads a 32-bit value, which may have been sign-extended.
func asWord(v scan.Value) (uint32, bool) {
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
