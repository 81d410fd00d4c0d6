package eventdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// seeker goes through a thread once, by events or by calls, and can look a few of them back.
type seeker struct {
	cursor, fork *cursor
	step         func(*cursor)
	recent       [contextBefore + 1]bookmark
	steps        int
}

func (s *study) newSeeker(at spot, step func(*cursor)) *seeker {
	return &seeker{cursor: s.open(at.log, at.thread), fork: new(cursor), step: step}
}

// seek returns a cursor that is n steps, at most before, ahead of the one that holds
// an event, or of the end. Events are sought in ascending order.
func (s *seeker) seek(index uint64, before int) (c *cursor, n int) {
	for s.cursor.head != nil && (s.steps == 0 || s.cursor.index() <= index) {
		s.recent[s.steps%len(s.recent)] = s.cursor.bookmark()
		s.steps++
		s.step(s.cursor)
	}
	at := s.steps - 1
	if s.cursor.head == nil && index >= s.cursor.index() || s.steps == 0 {
		at++
	}
	n = min(at, before)
	if at == s.steps && n == 0 {
		return s.fork.follow(s.cursor), 0
	}
	return s.fork.resume(s.cursor, s.recent[(at-n)%len(s.recent)]), n
}

// callsAfter is how many calls are shown after the one that differs.
const callsAfter = 2

// addExcerpts gives findings their examples, in one pass over each thread.
func (s *study) addExcerpts(findings []*found) {
	type request struct {
		spot
		finding *found
		excerpt **Excerpt
	}
	var requests []request
	for _, f := range findings {
		for side, into := range []**Excerpt{&f.Example.Canary, &f.Example.Ours} {
			if at := f.example[side]; at.log != nil && at.thread.total > 0 {
				requests = append(requests, request{at, f, into})
			}
		}
	}
	slices.SortFunc(requests, func(a, b request) int {
		return cmp.Or(a.log.number-b.log.number, byTID(a.thread, b.thread), cmp.Compare(a.index, b.index))
	})
	var seeker *seeker
	for i, r := range requests {
		if i == 0 || r.thread != requests[i-1].thread {
			seeker = s.newSeeker(r.spot, func(c *cursor) { c.step(nil) })
		}
		c, n := seeker.seek(r.index, contextBefore)
		e := &Excerpt{Run: r.log.run, At: n}
		for c.head != nil && len(e.Calls) <= n+callsAfter {
			about := topic{}
			if len(e.Calls) == n {
				about = r.finding.topic
			}
			e.Calls = append(e.Calls, c.call(about))
		}
		*r.excerpt = e
	}
}

// call steps over a call and returns it, with what a topic is about marked.
func (c *cursor) call(about topic) Call {
	first := c.form()
	call := Call{Index: c.index(), Name: first.call, Site: c.head.lr()}
	c.step(func() {
		switch f := c.form(); {
		case f.role == event.RoleImport:
		case f.role == event.RoleCall:
			call.Name, call.Args = f.call, c.fields(about, keyArgs+".")
		case f.role == event.RoleReturn:
			call.Returned, call.Outputs = true, c.fields(about, keyOut+".")
			if i := slices.IndexFunc(call.Outputs, func(f Field) bool { return f.Path == resultField }); i >= 0 {
				result := call.Outputs[i]
				call.Outputs = slices.Delete(call.Outputs, i, i+1)
				if f.signature == nil || f.signature.Result.Kind != abi.KindUnused || result.Differs {
					call.Result = &result
				}
			}
		case f == first:
			call.Name, call.Args = f.kind, c.fields(about, "")
		case f.kind == about.event:
			call.Events = append(call.Events, *c.event(map[string]bool{payloadField + "." + about.name: true}))
		}
	})
	return call
}

// fields returns the head's values, once each: what a pointer leads to stands in for the pointer.
func (c *cursor) fields(about topic, prefix string) []Field {
	f, r := c.form(), c.head
	list := []Field{}
	add := func(p *part, value any, replaces bool) {
		field := p.field(shorten(value))
		field.Differs = p.name == about.name && f.eventKind() == about.event
		field.Path = strings.TrimPrefix(field.Path, prefix)
		switch i := slices.IndexFunc(list, func(old Field) bool { return old.Path == field.Path }); {
		case i < 0 && (len(list) < maxFields || field.Differs):
			list = append(list, field)
		case i >= 0 && replaces:
			list[i] = field
		}
	}
	for i := range f.fields {
		fd := &f.fields[i]
		if fd.place == nameSlot || fd.test == testIgnored || fd.test == testMirror {
			continue
		}
		var members []abi.Value
		if fd.test == testCapture {
			members, _ = new(splitter).parts(fd, r)
		}
		for i := range members {
			add(c.study.member(fd.part, &members[i]), memberValue(&members[i]), true)
		}
		if v := r.value(fd.place); len(members) == 0 && (v.Type != scan.TypeNull || fd.test != testCapture || fd.name == about.name) {
			add(fd.part, shownValue(fd, r), v.HasText())
		}
	}
	return list
}
