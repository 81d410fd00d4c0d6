package eventdiff

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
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
	*form
	shape *scan.Shape
	tag   uint64 // a record's, without its size
	rule  int    // the user's rule that steps over them, wherever they are
	// isUntil says that they count towards Options.Until.
	isUntil bool
	// ends says that their thread ends, and endsTitle that all do.
	ends, endsTitle bool

	tracker   *tracker
	stampRoom int

	// note takes in what an event says of objects and threads, and reports whether to step over it.
	note   func(l *log, t *thread, h *handling, e *event.Event) bool
	inLock bool
	// The slots that note needs, or noSlot.
	object, objectType, rawHandle, child, entry, stackStart, stackEnd, timeout int
	waited                                                                     []field
}

func (l *log) handling(key situation) *handling {
	h := l.handlings[key]
	if h == nil {
		h = l.newHandling(key.shape, key.call.name, key.named)
		l.remember(h.size)
		l.handlings[key] = h
	}
	return h
}

func (l *log) newHandling(shape *scan.Shape, call string, named bool) *handling {
	f := newForm(shape.Kind, call, named, shape.Layout, l.options.Strict)
	l.learn(f)
	h := &handling{
		form: f, shape: shape, rule: rules.None,
		tag:     putForm(&l.store, shape, call, named)<<formShift | uint64(f.role)<<roleShift,
		isUntil: f.role == event.RoleCall && call == l.options.Until.Export && call != "",
		object:  f.slot(keyObject), objectType: f.slot(keyObjectType), rawHandle: f.slot(keyRawHandle),
		child: f.slot(keyChild), entry: f.slot(keyEntry), stackStart: f.slot(keyStackStart), stackEnd: f.slot(keyStackEnd),
		timeout: f.slot(keyTimeout),
	}
	for _, i := range slices.Backward(l.options.Rules.Skip(f.kind, call)) {
		if !isLate(&l.options.Rules[i]) {
			h.rule = i
		}
	}
	if s := f.signature; s != nil {
		h.inLock = s.Locks.Place != abi.Absent || s.Unlocks.Place != abi.Absent
		h.endsTitle = f.role == event.RoleCall && s.Traits&abi.EndsTitle != 0
	}
	h.ends = h.endsTitle || f.kind == event.KindThreadExit
	if f.kind == event.KindThreadCreate && h.rule == rules.None {
		h.note = (*log).noteChild
	}
	if !l.options.Strict {
		h.chooseNote()
		h.tracker = newTracker(f)
	}
	if h.tracker != nil {
		h.stampRoom = h.tracker.stamps*stampSize + 1
	}
	return h
}

// isLate reports whether a rule to skip events must wait until threads are paired.
func isLate(r *rules.Rule) bool { return r.Verb == rules.Skip && (r.Thread != "" || r.Site != "") }

func (h *handling) chooseNote() {
	switch h.kind {
	case event.KindHandleCreate:
		h.note = (*log).noteCreate
	case event.KindThreadExit:
		h.note = (*log).noteExit
	case event.KindWaitBegin:
		h.note, h.waited = (*log).noteWait, h.list(keyObjects)
		if h.inLock && h.waited != nil {
			h.tag |= mayFloatBit
		}
	default:
		if slices.Contains(xeniaRSLocal, h.kind) {
			h.note = (*log).noteLocal
		}
	}
}

// slot returns where an event has a scalar member of its payload.
func (f *form) slot(key string) int {
	if n := f.payload.Member(key); n != nil && n.Form == scan.Scalar {
		return n.Slot
	}
	return noSlot
}

func valueAt(e *event.Event, slot int) scan.Value {
	if slot == noSlot {
		return scan.Value{}
	}
	return e.Value(slot)
}

func (l *log) noteLocal(_ *thread, h *handling, _ *event.Event) bool {
	if h.rule == rules.None {
		l.local++
	}
	return true
}

func (l *log) noteChild(t *thread, h *handling, e *event.Event) bool {
	tid, ok := asWord(valueAt(e, h.child))
	if !ok {
		return false
	}
	child := l.thread(tid)
	l.childFirst = l.childFirst || child.total > 0
	child.created, child.born = true, moment{l.callCount, l.last}
	child.entry, _ = asWord(valueAt(e, h.entry))
	t.children = append(t.children, child)
	l.addStack(child, valueAt(e, h.stackStart).Bits, valueAt(e, h.stackEnd).Bits)
	return false
}

func (l *log) noteExit(t *thread, _ *handling, _ *event.Event) bool {
	t.exited, t.site, l.recycles = true, 0, true
	if t.stack != nil {
		l.space.Free(t.stack)
	}
	return false
}

func (l *log) noteCreate(t *thread, h *handling, e *event.Event) (floats bool) {
	id, hasID := asObject(valueAt(e, h.object))
	raw, hasRaw := asWord(valueAt(e, h.rawHandle))
	code, hasType := asWord(valueAt(e, h.objectType))
	// Canary gives a wrapped object's slot in its table of handles, not its address.
	if pointer, isWrap := id.Pointer(sid.Type(code)); hasID && hasRaw && hasType && isWrap {
		o := sharedObject(pointer, sid.Type(code))
		if h.inLock {
			o |= isLock
		}
		if h.rule != rules.None {
			o |= isExcused
		} else {
			t.floatingCreates++
		}
		l.objects.note(entry{id: id, object: o})
		return true
	}
	if l.xeniaRS && h.call == xeniaRSDuplicate {
		l.duplicates = true
		l.objects.note(entry{id: id, object: isAlias})
		return l.noteLocal(t, h, e)
	}
	made := l.give(t, h.form, origin.Object)
	if hasRaw && (l.hasArgs || l.hasOutputs) {
		l.handles.Open(raw, made)
	}
	t.opened = true
	if h.rule != rules.None {
		return false
	}
	if hasID {
		nth := scatter(h.export + uint64(made.NthAtSite)<<8 + uint64(made.Part))
		l.objects.note(entry{id, createdObject(t.number, t.creates), uint64(made.Site)<<32 | nth>>32})
	}
	if hasID && sid.Type(code) == sid.Thread && len(l.unjoined) < origin.MaxKept {
		l.unjoined[id] = true
	}
	t.creates++
	return false
}

// noteWait marks what a wait for a lock waits for. Whether the wait floats is
// known only once all logs have been read.
func (l *log) noteWait(t *thread, h *handling, e *event.Event) bool {
	if h.timeout != noSlot && l.xeniaRS {
		e.Set(h.timeout, l.ourTimeout(e.Value(h.timeout)))
	}
	for i := range h.waited {
		id, ok := asObject(e.Value(h.waited[i].place))
		delete(l.unjoined, id)
		if ok && h.inLock {
			l.objects.note(entry{id: id, object: isLock})
		}
	}
	if h.tag&mayFloatBit != 0 && h.rule == rules.None {
		t.contended++
	}
	return false
}
