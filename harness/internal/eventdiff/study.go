package eventdiff

import (
	"context"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// study is all the logs of one comparison, once they have been read.
type study struct {
	ctx     context.Context // if it ends, the work stops short and means nothing
	options *Options
	logs    []*log
	// runs has each side's logs, the longest first. Those two are walked.
	runs both[[]*log]
	// sited says that all logs have call sites.
	sited bool
	// timing says that differences of timing are to be told from findings.
	timing bool
	// filters says that a cursor must look at the form of each event.
	filters bool

	cursors []cursor // by log.number
	groups  int
	noise   noise
	found   collector
	counts  counts
}

func newStudy(ctx context.Context, options *Options, logs []*log) *study {
	s := &study{ctx: ctx, options: options, logs: logs, sited: true, counts: newCounts(options.Rules), noise: newNoise(options.Rules)}
	s.found = newCollector(options.Rules, s.counts.accepted)
	for _, l := range logs {
		s.runs[l.side], s.cursors = append(s.runs[l.side], l), append(s.cursors, cursor{study: s, log: l})
		s.sited = s.sited && l.hasSites
		s.filters = s.filters || l.xeniaRS || len(l.omitsKinds)+len(l.omitsCalls) > 0
	}
	for _, runs := range s.runs {
		s.timing = s.timing || options.BySite || len(runs) > 1
		if len(runs) > 1 {
			longest := slices.MaxFunc(runs, func(a, b *log) int { return int(a.progress() - b.progress()) })
			copy(runs[1:], runs[:longest.run])
			runs[0] = longest
		}
	}
	s.filters = !options.Strict && s.filters || slices.ContainsFunc(options.Rules, func(r rules.Rule) bool { return isLate(&r) })
	return s
}

// progress is how far a run got. Threads that a clock drives say little of that, so it goes by the main one.
func (l *log) progress() int64 {
	if l.main == nil {
		return 0
	}
	return int64(l.main.total)<<20 + int64(l.events>>10)
}

// siteOf returns a call site if sites are compared, and otherwise 0.
func (s *study) siteOf(lr uint32) uint32 {
	if s.sited {
		return lr
	}
	return 0
}

// form returns the form of one of a log's records.
func (s *study) form(l *log, r record) *form {
	number := r.form()
	recent := &l.recentForms[recentPlace(number)]
	if recent.number != number {
		f := l.forms[number]
		if f == nil {
			f = readForm(&l.store, number, s.options.Strict)
			s.adopt(l, f)
			l.remember(2 * f.size)
			l.forms[number] = f
		}
		recent.number, recent.form = number, f
	}
	return recent.form
}

// adopt settles what the other logs and the rules make of a form.
func (s *study) adopt(l *log, f *form) {
	f.omitted = !s.options.Strict && slices.ContainsFunc(s.logs, func(other *log) bool { return other.omits(f) })
	f.skips = s.options.Rules.Skip(f.kind, f.call)
	for i := range f.fields {
		if fd := &f.fields[i]; fd.test != testIgnored {
			fd.part = s.newPart(f, fd.name, fd.path, fd.typ)
			if l.watches(f, fd) {
				f.watched = append(f.watched, fd)
			}
		}
	}
	f.timeout = operand{field: f.field(keyTimeout)}
	if f.signature != nil && f.role == event.RoleCall {
		f.timeout = f.operand(f.signature.Timeout)
	}
}

// part is something that can differ: a field, or a field of captured memory.
type part struct {
	form       *form
	name, path string // as in a field
	typ        *abi.Type
	// id is a hash of its kind of event and its name, and pathID of its path too.
	id, pathID uint64
	rules      []int // that may accept a difference
	members    map[member]*part
}

type member struct {
	field *abi.Field
	index int
}

func (s *study) newPart(f *form, name, path string, typ *abi.Type) *part {
	p := &part{form: f, name: name, path: path, typ: typ, id: hashOf(f.eventKind(), name), pathID: hashOf(f.kind, path)}
	if s.options.Rules == nil {
		return p
	}
	names := []string{name, path}
	// A rule about what was resolved from an argument is one about the argument.
	if argument, ok := strings.CutPrefix(name, keyArgs+"."); ok {
		names = append(names, keyResolved+"."+argument, keyResolved+"."+argument+event.ObjectSuffix)
	}
	p.rules = s.options.Rules.Field(f.kind, f.call, names...)
	return p
}

// member returns a part of captured memory.
func (s *study) member(whole *part, v *abi.Value) *part {
	key := member{v.Field, v.Index}
	p := whole.members[key]
	if p == nil {
		if whole.members == nil {
			whole.members = map[member]*part{}
		}
		p = s.newPart(whole.form, whole.name+v.Path(), whole.path+v.Path(), &v.Type)
		whole.members[key] = p
	}
	return p
}

// eventKind is the kind of an event that is neither a call nor its return, or else "".
func (f *form) eventKind() string {
	if f.role == event.RoleOther || f.call == "" {
		return f.kind
	}
	return ""
}

// identify returns what a SID in a log names. A shared-global object is one in
// every log, even if only one wrapped it.
func (s *study) identify(l *log, id sid.ID) entry {
	e := l.objects.find(id)
	for i := 0; i < len(s.logs) && !e.object.is(isCreated|isShared); i++ {
		if other := s.logs[i].objects.find(id); other.object.is(isShared) {
			return other
		}
	}
	return e
}
