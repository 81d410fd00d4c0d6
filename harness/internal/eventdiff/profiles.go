package eventdiff

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/profile"
)

// profiler makes a log's site profile from its records.
type profiler struct {
	*study
	log     *log
	profile *profile.Profile
	// values reports whether to follow the values at a site.
	values   func(call string, site uint32) bool
	splitter splitter
	recent   [1 << 8]visit

	// The call that the thread is in.
	visit
	arguments []argument
	began     uint64
	timeout   uint64
}

type visit struct {
	key     uint64
	site    *profile.Site
	watched bool // its values are
}

type argument struct {
	field *profile.Field
	token uint64
}

// newProfile sums up a log. If local, it takes only each thread's own order into account.
func (s *study) newProfile(l *log, local bool, values func(call string, site uint32) bool) *profile.Profile {
	p := profiler{study: s, log: l, profile: profile.New(l.callCount, local), values: values}
	p.profile.Finished = l.finished
	for _, t := range l.sorted() {
		summary := &profile.Thread{
			TID: t.tid, Group: t.group.number, Role: t.role, Main: t == l.main, Root: !t.created && t.lastAt > 0, Exited: t.exited,
			Owes: t.group.members[s.runs[l.side][0].number] != nil && t.group.members[s.runs[l.side][0].number].owes,
		}
		p.profile.Begin(summary, l.elapsed(t.born))
		p.site = nil
		c := s.cursors[l.number].start(t, true, nil)
		// A thread that the rules step over altogether is nothing to wait for.
		summary.Exited = summary.Exited || c.head == nil && t.total > 0
		for ; c.head != nil && (c.read%checkEvery != 0 || s.ctx.Err() == nil); c.advance() {
			if c.head.role() != event.RoleImport {
				p.add(c, profile.Mark{Thread: summary, Index: c.index(), Time: l.elapsed(moment{c.head.calls(), c.head.time()})})
			}
		}
	}
	if values != nil && !local && l.ordered {
		p.addSyncs()
	}
	return p.profile
}

func (p *profiler) add(c *cursor, at profile.Mark) {
	f, r := c.form(), c.head
	switch key := siteKey(f.export, c.site()); {
	case f.role == event.RoleCall:
		p.enter(key, f, "", c.site())
	case f.call == "" || f.role == event.RoleOther && f.kind == event.KindThreadExit:
		p.enter(siteKey(f.key, c.site()), f, f.kind, c.site())
	default:
		if key != p.key || p.site == nil { // a callback has come between this and the start of its call
			p.enter(key, f, "", c.site())
		}
		p.addValues(f, r, at)
		return
	}
	p.began = r.time()
	if p.site != nil {
		p.profile.Call(p.site, at)
	}
	p.addValues(f, r, at)
}

func (p *profiler) enter(key uint64, f *form, kind string, lr uint32) {
	recent := &p.recent[key>>56]
	if recent.site == nil || recent.key != key {
		recent.key, recent.site, recent.watched = key, p.profile.Site(key, kind, f.call, lr), p.values != nil && p.values(f.call, lr)
	}
	p.visit, p.arguments, p.timeout = *recent, p.arguments[:0], 0
}

func (p *profiler) addValues(f *form, r record, at profile.Mark) {
	if p.site == nil || p.values == nil {
		return
	}
	for i := 0; p.watched && i < len(f.watched); i++ {
		p.addField(f, f.watched[i], r, at)
	}
	switch s := f.signature; {
	case s == nil:
	case s.Timeout.Place != abi.Absent:
		p.addTime(f, r, at)
	case s.Traits&abi.Blocks != 0 && len(s.Args) == 0: // with nothing to wait for, it yields
		p.profile.Slept(p.site, at, false)
	}
}

// leastTimeout is the shortest that an engine's timers are expected to keep.
const leastTimeout = uint64(time.Millisecond)

// addTime notes the waits and sleeps that last to their end, and those of them that take less than a quarter of it.
func (p *profiler) addTime(f *form, r record, at profile.Mark) {
	switch timeout, ok := f.timeout.in(r); {
	case ok && f.role == event.RoleCall:
		p.timeout = nanoseconds(f.signature.TypeOf(f.signature.Timeout), timeout)
	case ok && int64(timeout) > 0:
		p.timeout = timeout
	}
	if f.role != event.RoleReturn {
		return
	}
	if result, ok := (operand{field: f.result()}).in(r); ok && timeIsUp(f.signature, result) {
		p.profile.Slept(p.site, at, f.signature.Waits.Place != abi.Absent)
		if p.log.timed() && p.log.ordered && p.timeout >= leastTimeout {
			p.profile.Timed(p.site, at, p.log.nanoseconds(p.began, r.time()) < p.timeout/4)
		}
	}
}

// watches reports whether the profiles follow a field's values.
func (l *log) watches(f *form, fd *field) bool {
	switch {
	case fd.place == nameSlot || fd.test == testMirror || fd.test == testLiteral || fd.typ != nil && !l.hasValue(fd):
		return false
	case fd.test == testSID:
		// Other SIDs either repeat an argument, or are of objects that timing may leave unwrapped.
		return f.kind == event.KindWaitBegin
	case fd.name == resultField && f.signature != nil && readsClock(f.signature):
		return false
	}
	return f.kind != event.KindHandleCreate || fd.top == keyObjectType || fd.top == keyObjectName
}

func (p *profiler) addField(f *form, fd *field, r record, at profile.Mark) {
	v := r.value(fd.place)
	if fd.test == testCapture && v.Type == scan.TypeNull && f.role == event.RoleReturn {
		return // the result says so
	}
	if f.role == event.RoleOther && p.log.lacksName(f, fd, r) {
		return
	}
	if fd.test == testCapture {
		if members, ok := p.splitter.parts(fd, r); ok {
			for i := range members {
				p.addMember(p.member(fd.part, &members[i]), &members[i], at)
			}
			return
		}
	}
	field := p.field(fd.part)
	if field == nil || field.Open() {
		return
	}
	token, varies := p.token(fd, v, r)
	if added := p.profile.Add(field, token, at); added != nil {
		added.Shown = p.shown(shownValue(fd, r), varies)
	}
	switch {
	case f.role == event.RoleCall:
		p.arguments = append(p.arguments, argument{field, token})
	case field.Result:
		for _, a := range p.arguments {
			p.profile.AddPair(p.site, a.field, field, [2]uint64{a.token, token}, at)
		}
	}
}

func (p *profiler) addMember(part *part, v *abi.Value, at profile.Mark) {
	field := p.field(part)
	if field == nil || field.Open() {
		return
	}
	token, varies := uint64(anyChosen), true
	if isNumber(v) {
		token, varies = p.numberToken(&v.Type, v.Number)
	} else if !isChosen(v.Kind) {
		token, varies = maphash.Bytes(seed, v.Data), false
	}
	if added := p.profile.Add(field, token, at); added != nil {
		added.Shown = p.shown(memberValue(v), varies)
	}
}

func (p *profiler) field(part *part) *profile.Field {
	field, isNew := p.site.Field(part.pathID)
	if isNew {
		typ := part.typ
		field.About, field.Result = part, part.name == resultField && (typ == nil || !typ.Timing)
		field.Status = typ != nil && typ.Kind >= abi.KindStatus && typ.Kind <= abi.KindHResult
	}
	return field
}

// Chosen stands, among a profile's values, for any that an engine chooses, such as an address on the heap.
type Chosen struct{}

func (Chosen) String() string { return "any of the engine's choosing" }

// MarshalText returns String.
func (c Chosen) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

func (*profiler) shown(value any, varies bool) any {
	if varies {
		return Chosen{}
	}
	return shorten(value)
}

// anyChosen is the token of Chosen.
const anyChosen = 0xc405e2c405e2c405

var seed = maphash.MakeSeed()

// token is the same for two values that may be. varies says that it is anyChosen.
func (p *profiler) token(fd *field, v scan.Value, r record) (token uint64, varies bool) {
	word, isWord := asWord(v)
	switch {
	case v.HasText() && fd.capture != nil && isChosen(fd.capture.Type().Kind):
		return anyChosen, true
	case v.HasText():
		return maphash.Bytes(seed, masked(fd, v.In(r), r)), false
	case v.Type == scan.TypeSID || fd.test == testSID:
		id, _ := asObject(v)
		if o := p.log.objects.find(id).object; fd.test == testValue && !o.is(isCreated|isShared) || o.is(isShared) && p.log.inImage(o.pointer()) {
			return v.Bits, false
		}
		return anyChosen, true
	case !v.IsInteger():
		return scatter(v.Bits<<8 | uint64(v.Type) + 1), false
	case fd.typ != nil && (fd.test == testTyped || isChosen(fd.typ.Kind)):
		return p.numberToken(fd.typ, v.Bits)
	case fd.test == testResult && isWord:
		return uint64(word), false
	}
	return v.Bits, false
}

func (p *profiler) numberToken(typ *abi.Type, raw uint64) (token uint64, varies bool) {
	v := typ.Cut(raw)
	switch {
	case typ.Kind == abi.KindBool:
		return min(v, 1), false
	case isLocated(typ.Kind) && (isFixed(typ.Kind, uint32(v)) || typ.Kind != abi.KindHandle && p.log.inImage(uint32(v))):
		return v, false
	case isChosen(typ.Kind) || isDate(typ, v):
		return anyChosen, true
	}
	return v, false
}

// masked returns printed text without its handles and addresses, and other text as it is.
func masked(fd *field, text []byte, r record) []byte {
	if fd.test != testPrinted && (fd.capture == nil || fd.capture.Type().Kind != abi.KindPrinted) {
		return text
	}
	text = bytes.TrimRight(text, blanks)
	if r.stamped() {
		text = slices.Clone(text)
		for at := range max(0, len(text)-wordDigits+1) {
			if r.origin(fd.place, at).Kind != origin.Unknown {
				clear(text[at:][:wordDigits])
			}
		}
	}
	return text
}

func (p *profiler) addSyncs() {
	for b := range p.log.store.Entries(&p.log.syncs, syncSize) {
		word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
		f := p.form(p.log, record(b))
		key := siteKey(f.export, p.siteOf(uint32(word(1)>>32)))
		if f.role == event.RoleCall {
			p.profile.Signal(key)
		} else {
			p.profile.Wake(key, p.log.threads[uint32(word(1))].group.number, word(2), word(3))
		}
	}
}
