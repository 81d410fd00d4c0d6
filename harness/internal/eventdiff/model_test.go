package eventdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// model is the diff written the plain way, with everything in memory and no
// thought for speed. It shares only names and tables with the real one.
type model struct {
	options  Options
	sides    both[modelSide]
	absorbed map[Builtin]int64
	accepted []int64
	locks    map[sid.ID]bool
	// tied says that roots share a first call. The model does not tell those apart as the diff does.
	tied bool
}

type modelSide struct {
	log      plainLog
	aligned  map[uint32][]modelEvent
	floated  map[uint32]both[uint64] // creates and waits
	children map[uint32][]uint32
	wrapped  map[sid.ID]bool // false if the user's rules excuse it
	made     map[sid.ID]created
	births   map[sid.ID]birth
	partner  map[uint32]uint32
}

// birth is which of the objects that a thread's calls of one export made.
type birth struct {
	call      string
	nth, part int
}

type modelEvent struct {
	plainEvent
	index int
	call  string
}

// outcome is what the model and the diff must agree on.
type outcome struct {
	Threads  []string
	Unpaired []string
	Findings Findings
	Absorbed map[Builtin]int64
	Accepted []int64
}

// upToDivergence drops the counts if a pair has diverged: the model stops there, and the diff goes on.
func (o outcome) upToDivergence() outcome {
	if o.Findings.Diverged > 0 {
		o.Absorbed, o.Accepted = nil, nil
	}
	return o
}

func outcomeOf(r *Result) outcome {
	o := outcome{Findings: r.Findings, Absorbed: map[Builtin]int64{}, Accepted: []int64{}}
	o.Findings.Other = 0
	for _, t := range r.Threads {
		row := fmt.Sprint(t.CanaryTID, t.OursTID, t.Matched, t.CanaryTotal, t.OursTotal, t.FloatingCreate, t.FloatingWait)
		if d := t.FirstDivergence; t.EndedEarly != nil {
			row += fmt.Sprint(" ends: ", t.EndedEarly.Side)
		} else if d != nil {
			row += fmt.Sprint(" ", d.Field, " ", *d.CanaryIdx, *d.OursIdx)
		}
		o.Threads = append(o.Threads, row)
	}
	for _, t := range r.Unpaired {
		o.Unpaired = append(o.Unpaired, fmt.Sprint(t.Side, t.TID))
	}
	for _, t := range r.Absorbed {
		o.Absorbed[t.Rule] += t.Count
	}
	for _, u := range r.Rules {
		o.Accepted = append(o.Accepted, u.Count)
	}
	return o
}

func runModel(logs both[plainLog], options Options) (_ outcome, tied bool) {
	m := model{options: options, absorbed: map[Builtin]int64{}, accepted: make([]int64, len(options.Rules)), locks: map[sid.ID]bool{}}
	for side, l := range logs {
		m.sides[side] = m.load(l)
	}
	for _, s := range m.sides {
		m.floatWaits(s)
	}
	m.pair()
	o := outcome{Absorbed: m.absorbed, Accepted: m.accepted}
	matched := 0
	for _, canary := range sortedKeys(m.sides[Canary].partner) {
		matched += m.walk(&o, canary, m.sides[Canary].partner[canary])
	}
	for side, s := range m.sides {
		for _, tid := range s.free() {
			o.Unpaired = append(o.Unpaired, fmt.Sprint(Side(side), tid))
			m.find(&o.Findings.Unpaired, options.Prefix && matched > 0)
		}
		for id, counts := range s.wrapped {
			if _, there := m.sides[1-side].wrapped[id]; !there && counts && m.locks[id] {
				m.absorbed[LoneLock]++
			} else if !there && counts {
				m.find(&o.Findings.Wrapped, options.Prefix)
			}
		}
	}
	return o, m.tied
}

func (m *model) first(candidates []int) int {
	return m.options.Rules.First(candidates, new(rules.Place))
}

func (m *model) find(findings *int, accepted bool) {
	if accepted {
		m.absorbed[Prefix]++
	} else {
		*findings++
	}
}

// inCalls numbers a thread's events and says which call each belongs to.
func inCalls(events []plainEvent) (placed []modelEvent) {
	var stack []string
	announced := false
	for i, e := range events {
		call := ""
		if len(stack) > 0 {
			call = stack[len(stack)-1]
		}
		opens := e.kind == event.KindImportCall || e.kind == event.KindKernelCall
		if name, ok := e.payload["name"].(string); ok && (opens || e.kind == event.KindKernelReturn) {
			call = name
		}
		switch {
		case opens && announced:
			stack[len(stack)-1], announced = call, e.kind == event.KindImportCall
		case opens:
			stack, announced = append(stack, call), e.kind == event.KindImportCall
		case e.kind == event.KindKernelReturn:
			for inside := slices.Contains(stack, call); inside; stack = stack[:len(stack)-1] {
				inside = stack[len(stack)-1] != call
			}
			announced = false
		}
		placed = append(placed, modelEvent{e, i, call})
	}
	return placed
}

func toSID(v any) (sid.ID, bool) {
	if n, ok := v.(uint64); ok {
		return sid.ID(n), true
	}
	id, ok := v.(sid.ID)
	return id, ok
}

func (e plainEvent) isWrap() bool {
	id, hasID := toSID(e.payload[keyObject])
	code, hasType := e.payload[keyObjectType].(uint64)
	_, hasRaw := e.payload[keyRawHandle].(uint64)
	_, isShared := id.Pointer(sid.Type(code))
	return e.kind == event.KindHandleCreate && hasID && hasType && hasRaw && isShared
}

func (e modelEvent) allocates() bool {
	result, _ := e.payload[keyReturnValue].(uint64)
	return e.kind == event.KindKernelReturn && e.call == "ExAllocatePool" && isAllocated(uint32(result))
}

// contendsFor returns what a wait inside a critical section waits for.
func (e modelEvent) contendsFor() (ids []sid.ID) {
	if list, ok := e.payload[keyObjects].([]any); ok && e.kind == event.KindWaitBegin && e.call == enterLock {
		for _, v := range list {
			id, _ := toSID(v)
			ids = append(ids, id)
		}
	}
	return ids
}

func (m *model) load(l plainLog) modelSide {
	s := modelSide{
		l, map[uint32][]modelEvent{}, map[uint32]both[uint64]{}, map[uint32][]uint32{},
		map[sid.ID]bool{}, map[sid.ID]created{}, map[sid.ID]birth{}, map[uint32]uint32{},
	}
	for _, tid := range sortedKeys(l) {
		creates, givers, last := 0, map[string]int{}, birth{}
		for _, e := range inCalls(l[tid]) {
			if e.kind == event.KindKernelCall {
				last = birth{}
			} else if e.kind == event.KindHandleCreate && !e.isWrap() || e.allocates() {
				last.part++
				if last.nth == 0 || last.call != e.call {
					givers[e.call]++
					last = birth{e.call, givers[e.call], 0}
				}
			}
			rule := m.first(m.options.Rules.Skip(e.kind, e.call))
			id, hasID := toSID(e.payload[keyObject])
			floats := e.isWrap() && !m.options.Strict
			if counts, seen := s.wrapped[id]; floats {
				s.wrapped[id] = rule == rules.None && (counts || !seen)
				m.locks[id] = m.locks[id] || e.call == enterLock
			}
			for _, lock := range e.contendsFor() {
				m.locks[lock] = true
			}
			switch {
			case rule != rules.None:
				m.accepted[rule]++
				continue
			case floats:
				s.floated[tid] = both[uint64]{s.floated[tid][0] + 1}
				m.absorbed[FloatingCreate]++
				continue
			case e.kind == event.KindHandleCreate:
				if _, reused := s.made[id]; hasID && !reused {
					s.made[id], s.births[id] = created{int(tid), creates}, last
				}
				creates++
			case e.kind == event.KindThreadCreate && e.payload[keyChild] != nil:
				s.children[tid] = append(s.children[tid], uint32(e.payload[keyChild].(uint64)))
			}
			s.aligned[tid] = append(s.aligned[tid], e)
		}
	}
	return s
}

func (m *model) isShared(s modelSide, id sid.ID) bool {
	_, here := s.wrapped[id]
	_, made := s.made[id]
	_, inCanary := m.sides[Canary].wrapped[id]
	_, inOurs := m.sides[Ours].wrapped[id]
	return here || !made && (inCanary || inOurs)
}

func (m *model) floatWaits(s modelSide) {
	for tid, events := range s.aligned {
		s.aligned[tid] = slices.DeleteFunc(events, func(e modelEvent) bool {
			ids := e.contendsFor()
			floats := ids != nil && !slices.ContainsFunc(ids, func(id sid.ID) bool { return !m.isShared(s, id) })
			if floats {
				s.floated[tid] = both[uint64]{s.floated[tid][0], s.floated[tid][1] + 1}
				m.absorbed[FloatingWait]++
			}
			return floats
		})
	}
}

func (s modelSide) isPaired(tid uint32) bool {
	_, paired := s.partner[tid]
	return paired
}

func (s modelSide) free() []uint32 {
	return slices.DeleteFunc(sortedKeys(s.aligned), func(tid uint32) bool { return s.isPaired(tid) || len(s.aligned[tid]) == 0 })
}

func (s modelSide) firstCall(tid uint32) string {
	for _, e := range s.aligned[tid] {
		if e.kind == event.KindKernelCall {
			return e.call
		}
	}
	return ""
}

func (m *model) pair() {
	canary, ours := m.sides[Canary], m.sides[Ours]
	var queue []uint32
	join := func(a, b uint32) {
		if !canary.isPaired(a) && !ours.isPaired(b) {
			canary.partner[a], ours.partner[b], queue = b, a, append(queue, a)
		}
	}
	for _, a := range sortedKeys(m.options.TIDMap) {
		if b := m.options.TIDMap[a]; !m.options.Prefix || len(canary.log[a]) > 0 && len(ours.log[b]) > 0 {
			join(a, b)
		}
	}
	for round := range 3 {
		var roots both[[]uint32]
		for side, s := range m.sides {
			parents := [][]uint32{sortedKeys(s.log), s.free(), nil}[round]
			roots[side] = slices.DeleteFunc(s.free(), func(tid uint32) bool {
				return slices.ContainsFunc(parents, func(p uint32) bool { return slices.Contains(s.children[p], tid) })
			})
		}
		for _, a := range roots[Canary] {
			for _, b := range roots[Ours] {
				m.tied = m.tied || canary.firstCall(a) == ours.firstCall(b) && (canary.isPaired(a) || ours.isPaired(b))
				if canary.firstCall(a) == ours.firstCall(b) || len(roots[Canary])*len(roots[Ours]) == 1 {
					join(a, b)
				}
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			as, bs := canary.children[queue[0]], ours.children[canary.partner[queue[0]]]
			for k := range min(len(as), len(bs)) {
				join(as[k], bs[k])
			}
		}
	}
}

func (m *model) walk(o *outcome, canary, ours uint32) (matched int) {
	a, b := m.sides[Canary], m.sides[Ours]
	as, bs, ending := a.aligned[canary], b.aligned[ours], ""
	if len(a.log[canary])+len(b.log[ours]) == 0 {
		return 0
	}
	for ; matched < min(len(as), len(bs)); matched++ {
		if differing := m.compareEvents(as[matched], bs[matched]); len(differing) > 0 {
			ending = fmt.Sprint(" ", differing[0], " ", as[matched].index, bs[matched].index)
			o.Findings.Diverged++
			break
		}
	}
	if ending == "" && len(as) != len(bs) {
		ending = map[bool]string{true: " ends: canary", false: " ends: ours"}[len(as) < len(bs)]
		m.find(&o.Findings.EndedEarly, m.options.Prefix)
	}
	x, y := a.floated[canary], b.floated[ours]
	o.Threads = append(o.Threads, fmt.Sprint(canary, ours, matched, len(a.log[canary]), len(b.log[ours]),
		Sides[uint64]{x[0], y[0]}, Sides[uint64]{x[1], y[1]})+ending)
	return matched
}

func (m *model) compareEvents(a, b modelEvent) (differing []string) {
	if a.kind != b.kind {
		return []string{"kind"}
	}
	return slices.DeleteFunc(m.compareValues(a, b, payloadField, a.payload, b.payload), func(field string) bool {
		rule := m.first(m.options.Rules.Field(a.kind, a.call, field))
		if rule == rules.None || m.first(m.options.Rules.Field(b.kind, b.call, field)) == rules.None {
			return false
		}
		m.accepted[rule]++
		return true
	})
}

func (m *model) compareValues(a, b modelEvent, path string, x, y any) (differing []string) {
	switch x := x.(type) {
	case fields:
		if y, ok := y.(fields); ok {
			return m.compareMembers(a, b, path, x, y)
		}
	case []any:
		if y, ok := y.([]any); ok && len(x) == len(y) {
			for i := range x {
				differing = append(differing, m.compareValues(a, b, fmt.Sprintf("%s[%d]", path, i), x[i], y[i])...)
			}
			return differing
		}
	default:
		if m.options.Strict && x == y || !m.options.Strict && m.agree(a, b, path, x, y) {
			return nil
		}
	}
	return []string{path}
}

func (m *model) compareMembers(a, b modelEvent, path string, x, y fields) (differing []string) {
	keys := slices.Compact(slices.SortedFunc(slices.Values(append(sortedKeys(x), sortedKeys(y)...)), scan.CompareKeys))
	for _, key := range keys {
		field := path + "." + key
		_, inX := x[key]
		_, inY := y[key]
		switch lenient := !m.options.Strict; {
		case lenient && field == "payload.args":
		case lenient && isEngineChosen(key):
			m.absorbed[EngineChosen]++
		case inX && inY:
			differing = append(differing, m.compareValues(a, b, field, x[key], y[key])...)
		case lenient && (strings.HasPrefix(field, "payload.args_resolved") || isOptional(a.kind, key)):
			m.absorbed[OneSidedField]++
		default:
			differing = append(differing, field)
		}
	}
	return differing
}

func (m *model) agree(a, b modelEvent, path string, x, y any) bool {
	first, xIsSID := toSID(x)
	second, yIsSID := toSID(y)
	if xIsSID && yIsSID && (strings.Contains(path, "semantic_id") || strings.HasSuffix(path, "_sid")) {
		i, j := m.identity(Canary, first), m.identity(Ours, second)
		if i == nil && j == nil {
			m.absorbed[UnknownObject]++
		}
		one, isOne := i.(created)
		other, isOther := j.(created)
		return i == j || isOne && isOther && one.thread == other.thread && m.sides[Canary].births[first] == m.sides[Ours].births[second]
	}
	if x == y || path != "payload.return_value" {
		return x == y
	}
	u, v := uint64(first), uint64(second)
	var rule Builtin
	switch {
	case a.call == "KeQuerySystemTime" && b.call == "KeQuerySystemTime":
		rule = Clock
	case a.call == "ExAllocatePool" && b.call == "ExAllocatePool" &&
		!slices.ContainsFunc([]uint64{0, 1<<32 - 1, 1<<64 - 1}, func(failure uint64) bool { return u == failure || v == failure }):
		rule = Allocator
	case min(u, v)>>31 == 1 && max(u, v) == min(u, v)|0xffffffff<<32:
		rule = SignExtension
	default:
		return false
	}
	m.absorbed[rule]++
	return true
}

// identity names an object the same way on both sides, or is nil.
func (m *model) identity(side Side, id sid.ID) any {
	s := m.sides[side]
	o, made := s.made[id]
	switch {
	case m.isShared(s, id):
		return id
	case !made || !s.isPaired(uint32(o.thread)):
		return nil
	case side == Ours:
		o.thread = int(s.partner[uint32(o.thread)])
	}
	return o
}
