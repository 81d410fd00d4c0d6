package eventdiff

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// While a log is read, its handles and allocations are followed, by the roles in
// the signatures. Each handle and address in a record is stamped with its origin.

// tracker is what to do with the records of one form.
type tracker struct {
	// located has the fields that may hold a handle, an address or a clock's reading.
	located []*field
	stamps  int // the most that a record can get

	sp, result, selector                          operand
	size, align, at, frees, flags, mask, follows  operand
	gives, closes, timeout                        operand
	hasRoles, allocates, waits, signals, sleeping bool
}

// tracking is a thread's state.
type tracking struct {
	stack  *origin.Allocation
	sp     uint32
	nested bool // it is in a callback
	// syncs says that the last event was a signal or a satisfied wait.
	syncs  bool
	clocks *clocks
	pending
}

// pending is what the return of a call needs to know of its start.
type pending struct {
	size, alignment, follows, handle, selector uint32
	hasSize, hasFollows, commits               bool
	freed                                      *origin.Allocation
	timeout                                    uint64 // in nanoseconds
	// made is the last thing that the call gave out, and opened says that it logged a handle.create.
	made   origin.Origin
	opened bool
}

// giver is what Nth and NthAtSite count by.
type giver struct {
	tid, export uint32
	site        uint64 // anySite, or one
}

const anySite = 1 << 32

// isLocated reports whether the values of a kind have an origin.
func isLocated(kind abi.Kind) bool { return kind >= abi.KindHandle && kind <= abi.KindOpaque }

// newTracker returns nil if there is nothing to do.
func newTracker(f *form) *tracker {
	k := &tracker{stamps: 1}
	for i := range f.fields {
		switch fd := &f.fields[i]; {
		case fd.test == testPrinted, fd.test == testCapture && holdsLocated(fd.capture):
			k.located, k.stamps = append(k.located, fd), maxStamps
		case fd.typ != nil && fd.test != testMirror && (isLocated(fd.typ.Kind) || fd.typ.Kind == abi.KindClock):
			k.located, k.stamps = append(k.located, fd), min(k.stamps+1, maxStamps)
		}
	}
	if s := f.signature; s != nil && (f.role == event.RoleCall || f.role == event.RoleReturn) {
		k.findRoles(f, s)
	}
	if k.located == nil && !k.hasRoles && f.role != event.RoleCall {
		return nil
	}
	return k
}

// holdsLocated reports whether captured memory may hold a handle, an address or a clock's reading.
func holdsLocated(c *abi.Capture) bool {
	if c.Form != abi.AsBytes {
		return c.Type().Kind == abi.KindPrinted
	}
	return c.Selector() != abi.None || slices.ContainsFunc(c.Split(nil, nil, make([]byte, abi.MaxBytes)), func(v abi.Value) bool {
		return isLocated(v.Kind) || v.Kind == abi.KindClock
	})
}

func (k *tracker) findRoles(f *form, s *abi.Signature) {
	k.sp, k.result = operand{field: f.field(keySP)}, operand{field: f.result()}
	for _, c := range slices.Concat(s.In, s.Out) {
		if c.Selector() != abi.None {
			k.selector, k.hasRoles = f.operand(abi.Ref{Place: abi.InArgument, Index: int(c.Selector())}), true
		}
	}
	k.size, k.align, k.at = f.operand(s.Size), f.operand(s.Align), f.operand(s.At)
	k.frees, k.flags, k.mask = f.operand(s.Frees), f.operand(s.If), f.operand(s.Mask)
	k.follows, k.closes, k.timeout = f.operand(s.Follows), f.operand(s.Closes), f.operand(s.Timeout)
	// A block is freed as the call starts, so that another thread may have it before the call returns.
	if s.Frees.Place == abi.InOutput {
		k.frees = operand{field: f.field(keyIn, s.Out[s.Frees.Index].Name)}
	}
	for _, ref := range []abi.Ref{s.Creates, s.Allocates, s.Top} {
		if ref.Place != abi.Absent {
			k.gives, k.allocates = f.operand(ref), ref != s.Creates
		}
	}
	k.waits, k.signals, k.sleeping = s.Waits.Place != abi.Absent, s.Signals.Place != abi.Absent, s.Timeout.Place != abi.Absent
	roles := s.Roles
	roles.Locks, roles.Unlocks = abi.Ref{}, abi.Ref{}
	k.hasRoles = k.hasRoles || roles != abi.Roles{}
}

func (l *log) track(t *thread, h *handling, d *draft) {
	k := h.tracker
	switch h.role {
	case event.RoleCall:
		t.pending = pending{}
		if !t.nested {
			sp, _ := k.sp.in(d.record)
			t.sp = uint32(sp)
		}
		if k.hasRoles {
			t.selector = word(k.selector.in(d.record))
		}
	case event.RoleReturn:
		if k.hasRoles {
			l.returned(t, h, d)
		}
	}
	if t.selector != 0 && k.hasRoles {
		d.add(selectorPlace, 0, origin.Origin{Kind: origin.Derived, Offset: t.selector})
	}
	for _, fd := range k.located {
		l.stampField(t, h, d, fd)
	}
	if h.role == event.RoleCall && k.hasRoles {
		l.called(t, h, d)
	}
}

func word(v uint64, _ bool) uint32 { return uint32(v) }

// called does what a call does as it starts.
func (l *log) called(t *thread, h *handling, d *draft) {
	k, r := h.tracker, d.record
	size, hasSize := k.size.in(r)
	follows, hasFollows := k.follows.in(r)
	t.size, t.hasSize, t.follows, t.hasFollows = uint32(size), hasSize, uint32(follows), hasFollows
	t.alignment, t.commits = word(k.align.in(r)), word(k.at.in(r)) != 0
	t.syncs = k.signals && h.rule == rules.None
	if timeout, ok := k.timeout.in(r); ok {
		t.timeout = nanoseconds(h.signature.TypeOf(h.signature.Timeout), timeout)
	}
	if handle, ok := k.closes.in(r); ok {
		l.handles.Close(uint32(handle))
	}
	if h.signature.Frees.Place == abi.Absent {
		return
	}
	l.recycles = true
	if h.signature.If.Place == abi.Absent || word(k.flags.in(r))&word(k.mask.in(r)) != 0 {
		if block := l.space.Live(word(k.frees.in(r))); block != nil && block.Kind == origin.Block {
			t.freed = block
			l.space.Free(block)
		}
	}
}

// nanoseconds returns the length of a timeout, or 0 if it is a date or for ever.
func nanoseconds(typ abi.Type, raw uint64) uint64 {
	const longest = 1 << 31 * 1e6 / 2 // for ever is beyond this, in any unit
	n := int64(typ.Cut(raw))
	if typ.Signed {
		n = -typ.Extend(raw)
	}
	if typ.Hz == 0 || n < 0 || n > longest/int64(1e9/typ.Hz) {
		return 0
	}
	return uint64(n) * uint64(1e9/typ.Hz)
}

// returned does what a call has done when it returns.
func (l *log) returned(t *thread, h *handling, d *draft) {
	k := h.tracker
	result, _ := k.result.in(d.record)
	succeeded := h.signature.Succeeded(result)
	if k.sleeping && timeIsUp(h.signature, result) {
		t.slept(t.timeout)
	}
	t.syncs = k.waits && succeeded && !timeIsUp(h.signature, result) && h.rule == rules.None
	if t.freed != nil && !succeeded {
		l.space.Restore(t.freed)
	}
	given := word(k.gives.in(d.record))
	switch {
	case !succeeded || !isAllocated(given):
	case k.allocates:
		l.allocate(t, h, d, given)
	case !t.opened && h.signature.TypeOf(h.signature.Creates).Kind == abi.KindHandle:
		l.handles.Open(given, l.give(t, h.form, origin.Object))
		if h.signature.Creates.Place == abi.InOutput {
			l.noteReopened(&t.made)
		}
	}
}

func (l *log) noteReopened(o *origin.Origin) {
	if l.reopens < origin.MaxKept && !slices.Contains(l.omitsKinds, event.KindHandleCreate) {
		key := giver{o.TID, o.Export, anySite}
		l.reopened[key], l.reopens = append(l.reopened[key], o.Nth), l.reopens+1
	}
}

// timeIsUp reports whether a wait timed out, or a sleep lasted to its end.
func timeIsUp(s *abi.Signature, result uint64) bool {
	if s.Waits.Place == abi.Absent {
		return s.Timeout.Place != abi.Absent && uint32(result) == 0
	}
	return uint32(result) == uint32(abi.StatusTimeout)
}

// isAllocated reports whether an allocator succeeded: each fails with null or -1.
func isAllocated(v uint32) bool { return v != 0 && v != 1<<32-1 }

func (l *log) allocate(t *thread, h *handling, d *draft, base uint32) {
	if t.commits && l.space.Live(base) != nil {
		return
	}
	if size, ok := h.tracker.size.in(d.record); ok {
		t.size, t.hasSize = uint32(size), true
	}
	if h.signature.Top.Place != abi.Absent {
		base -= t.size
		t.size++ // so that the top itself is in it
	}
	_, overlapped := l.space.Add(base, t.size, l.give(t, h.form, origin.Block))
	if t.hasSize && h.signature.Top.Place == abi.Absent {
		l.checkAllocation(t, h, base, overlapped)
	}
}

// give returns the origin of one more thing that the current call gives out.
func (l *log) give(t *thread, f *form, kind origin.Kind) origin.Origin {
	if export := uint32(f.export >> 32); t.made.Kind == origin.Unknown || t.made.Export != export || t.made.Part == math.MaxUint8 {
		l.givers[export] = f.call
		t.made = origin.Origin{
			Giver:   origin.Giver{TID: t.tid, Export: export, Site: t.site},
			Ordinal: origin.Ordinal{Nth: l.count(giver{t.tid, export, anySite}), NthAtSite: l.count(giver{t.tid, export, uint64(t.site)})},
		}
	} else {
		t.made.Part++
	}
	t.made.Kind = kind
	return t.made
}

func (l *log) count(key giver) uint32 {
	n := l.given[key] + 1
	if n > 1 || len(l.given) < event.MaxThreads {
		l.given[key] = n
	}
	return n
}

func (l *log) stampField(t *thread, h *handling, d *draft, fd *field) {
	v := d.value(fd.place)
	switch {
	case fd.typ != nil:
		if v.IsInteger() && (v.Bits != 0 || h.role == event.RoleReturn) {
			d.add(fd.place, 0, l.locate(t, h, fd, fd.typ, fd.typ.Cut(v.Bits)))
		}
	case v.Type != scan.TypeText:
	case fd.test == testPrinted || fd.capture.IsText():
		l.stampText(t, d, fd, v.In(d.record))
	default:
		values, _ := l.splitter.split(fd, d.record, t.selector)
		for i := range values {
			if v := &values[i]; isLocated(v.Kind) || v.Kind == abi.KindClock && len(values) == 1 {
				d.add(fd.place, i, l.locate(t, h, fd, &v.Type, v.Number))
			}
		}
	}
}

// stampText stamps the handles and addresses that a text has as eight hex digits.
func (l *log) stampText(t *thread, d *draft, fd *field, text []byte) {
	for at := 0; at+wordDigits <= len(text); at++ {
		if n, ok := hexWord(text[at:]); ok {
			d.add(fd.place, at, l.find(t, abi.KindOpaque, n))
		}
	}
}

// locate returns the origin of a value, and takes in what a call's giving it shows.
func (l *log) locate(t *thread, h *handling, fd *field, typ *abi.Type, value uint64) origin.Origin {
	v := uint32(value)
	if h.role != event.RoleReturn {
		if typ.Kind == abi.KindHandle && t.handle == 0 {
			t.handle = v
		}
		return l.find(t, typ.Kind, v)
	}
	switch typ.Kind {
	case abi.KindClock:
		l.checkClock(t, h, fd, typ, value)
	case abi.KindPhysical:
		if t.hasFollows && v != 0 {
			return origin.Origin{Kind: origin.Derived, Offset: (v - t.follows) % pageSize}
		}
	case abi.KindBody, abi.KindObject:
		l.handles.SetBody(v, t.handle)
	}
	o := l.find(t, typ.Kind, v)
	if m := &t.made; m.Kind != origin.Unknown && o.TID == m.TID && o.Export == m.Export && o.Nth == m.Nth {
		o.Kind = origin.Fresh
	}
	return o
}

const pageSize = 0x1000

// find returns the origin that a value has now.
func (l *log) find(t *thread, kind abi.Kind, v uint32) origin.Origin {
	switch {
	case !isLocated(kind) || kind == abi.KindPhysical || v == 0:
		return origin.Origin{}
	case kind == abi.KindHandle:
		return l.handles.Find(v)
	case l.inImage(v):
		return origin.Origin{}
	}
	block := l.space.Live(v)
	// Engines start a thread, and each callback, at their own depth in its stack.
	if inStack := block != nil && block == t.stack || block == nil && t.stack == nil && v-t.sp < pageSize; inStack && t.sp != 0 && !t.nested {
		return origin.Origin{Kind: origin.Frame, Offset: v - t.sp}
	}
	if t.nested && (block != nil && block.Kind == origin.Stack || block == nil && isInStack(v, origin.Unknown)) {
		return origin.Origin{Kind: origin.Ambiguous}
	}
	if block != nil {
		return block.At(v)
	}
	if kind == abi.KindOpaque && l.handles.Find(v).Kind != origin.Unknown {
		return l.handles.Find(v)
	}
	return l.handles.Body(v)
}

// A sync is a signal or a satisfied wait: its form, its site, its thread, its
// index, and the log's count of calls.
const syncSize = 32

func (l *log) noteSync(t *thread, h *handling, index uint64) {
	t.syncs = false
	b := l.syncs.Reserve(&l.store, syncSize)
	for i, n := range [...]uint64{h.tag, uint64(t.site)<<32 | uint64(t.number), index, l.callCount} {
		binary.LittleEndian.PutUint64(b[8*i:], n)
	}
}
