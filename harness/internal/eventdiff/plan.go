package eventdiff

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// plan is how to compare any two records of two given forms. All that depends
// on keys, kinds and calls is settled in it, once.
type plan struct {
	forms both[*form]
	// apart says that the events are of different kinds or calls.
	apart bool
	// plain says that the records agree if all their values are equal.
	plain bool
	// convertsDates says that they are calls whose one input is a date.
	convertsDates bool
	// site compares the call sites, if the events have any to compare.
	site  *step
	steps []step
	// always are the counts that go up by one with each use of the plan.
	always []*int64
	// results are the calls' results, if both have one.
	results both[*field]
}

// step compares one field.
type step struct {
	test test
	// plain says that equal values agree unless they are SIDs, and located that they are typed handles or addresses.
	plain, located bool
	// locatedResult says that they are results, and handles or addresses.
	locatedResult bool
	places        both[int]        // in the records, if both sides have a scalar
	fields        both[*field]     // likewise
	nodes         both[*scan.Node] // nil on a side that lacks the field
	part          *part
	// gives says that the value is what the call gives out, and clock that it is a reading.
	gives, clock bool
	// tallied is the field as the counts name it, without list indexes.
	tallied string
	// count is that of the built-in rule that last applied.
	builtin Builtin
	count   *int64
}

// scope is where in a payload the planner is.
type scope struct {
	field, tallied string
	top, key       string // the outermost and the nearest
	depth          int
}

type planner struct {
	*plan
	differ *differ
	kind   string
}

// The Field of a Divergence that is not in the payload.
const (
	kindField = "kind"
	siteField = "lr"
	// endField says that one side has an event where the other has ended.
	endField = "event"
)

func (d *differ) newPlan(forms both[*form]) *plan {
	p := planner{&plan{forms: forms, results: both[*field]{forms[Canary].result(), forms[Ours].result()}}, d, forms[Canary].kind}
	if p.kind != forms[Ours].kind {
		p.apart, p.steps = true, []step{{test: testDifferent, part: &part{form: forms[Canary], name: kindField, path: kindField}}}
		return p.plan
	}
	p.addMap(both[*scan.Node]{forms[Canary].payload, forms[Ours].payload}, scope{field: payloadField, tallied: payloadField})
	if !d.options.Strict && p.kind == event.KindKernelCall && forms[Canary].call == forms[Ours].call {
		p.addRegisters()
	}
	p.plain = forms[Canary].role != event.RoleOther && !slices.ContainsFunc(p.steps, func(s step) bool {
		return !s.plain || s.places[Canary] != s.places[Ours] || s.test == testCapture || s.test == testValue && p.kind != event.KindImportCall || s.test == testMaybeSID
	})
	if d.sited && forms[Canary].opens() {
		p.site = &step{test: testDifferent, part: d.newPart(forms[Canary], siteField, siteField, &abi.Type{Kind: abi.KindAddress})}
	}
	return p.plan
}

// addMap merges two sorted lists of members.
func (p planner) addMap(maps both[*scan.Node], in scope) {
	canary, ours := maps[Canary].Children, maps[Ours].Children
	for len(canary)+len(ours) > 0 {
		order := len(ours) - len(canary)
		if len(canary) > 0 && len(ours) > 0 {
			order = scan.CompareKeys(canary[0].Key, ours[0].Key)
		}
		var nodes both[*scan.Node]
		var key string
		if order <= 0 {
			nodes[Canary], key, canary = &canary[0], canary[0].Key, canary[1:]
		}
		if order >= 0 {
			nodes[Ours], key, ours = &ours[0], ours[0].Key, ours[1:]
		}
		at := scope{in.field + "." + key, in.tallied + "." + key, in.top, key, in.depth + 1}
		if in.depth == 0 {
			at.top = key
		}
		p.addMember(nodes, at)
	}
}

func (p planner) addMember(nodes both[*scan.Node], at scope) {
	captured := at.top == keyIn || at.top == keyOut
	switch {
	case p.differ.options.Strict:
		p.add(nodes, at)
	case at.top == keyArgs && p.kind == event.KindKernelCall, slices.Contains(guides[p.kind], at.top):
	case isEngineChosen(at.key) && !captured:
		p.always = append(p.always, p.differ.counts.counter(EngineChosen, p.kind, at.tallied))
	case (nodes[Canary] == nil || nodes[Ours] == nil) && p.mayLack(nodes, at):
		p.always = append(p.always, p.differ.counts.counter(OneSidedField, p.kind, at.tallied))
	default:
		p.add(nodes, at)
	}
}

// mayLack reports whether the side that lacks a field may.
func (p planner) mayLack(nodes both[*scan.Node], at scope) bool {
	logs, lacking := p.differ.logs, Canary
	if nodes[Ours] == nil {
		lacking = Ours
	}
	return at.top == keyResolved || isOptional(p.kind, at.top) && (at.depth == 1 || at.top == keyIn || at.top == keyOut) ||
		p.kind == event.KindThreadCreate && (logs[Canary].xeniaRS || logs[Ours].xeniaRS) ||
		p.kind == event.KindKernelReturn && logs[lacking].lacksReturns
}

func (p planner) add(nodes both[*scan.Node], at scope) {
	canary, ours := nodes[Canary], nodes[Ours]
	switch {
	case canary == nil || ours == nil || canary.Form != ours.Form:
		p.addDifference(nodes, at)
	case canary.Form == scan.Map:
		p.addMap(nodes, at)
	case canary.Form == scan.Scalar:
		p.addScalar(nodes, at)
	case len(canary.Children) != len(ours.Children):
		p.addDifference(nodes, at)
	default:
		element := at
		element.depth++
		for i := range canary.Children {
			element.field = canary.ChildPath(at.field, i)
			p.add(both[*scan.Node]{&canary.Children[i], &ours.Children[i]}, element)
		}
	}
}

func (p planner) addScalar(nodes both[*scan.Node], at scope) {
	canary, ours := p.forms[Canary], p.forms[Ours]
	switch {
	case canary.place(nodes[Canary]) != nameSlot && ours.place(nodes[Ours]) != nameSlot:
		p.addStep(nodes, at.tallied)
	case canary.named != ours.named || canary.call != ours.call:
		p.addDifference(nodes, at)
		p.apart = p.steps[len(p.steps)-1].part.rules == nil
	}
}

func (p planner) addDifference(nodes both[*scan.Node], at scope) {
	part := p.differ.newPart(p.forms[Canary], shortPath(at.field), at.field, nil)
	p.steps = append(p.steps, step{test: testDifferent, nodes: nodes, part: p.forBoth(part)})
}

// forBoth sees to it that a rule about one call does not excuse making another.
func (p planner) forBoth(canary *part) *part {
	if p.forms[Canary].call == p.forms[Ours].call {
		return canary
	}
	both, ours := *canary, p.differ.newPart(p.forms[Ours], canary.name, canary.path, nil)
	if ours.rules == nil {
		both.rules = nil
	}
	return &both
}

// addRegisters compares the raw arguments that both logs have and the signature knows.
// They come last, because what was resolved from them says more.
func (p planner) addRegisters() {
	fields := both[[]field]{p.forms[Canary].list(keyArgs), p.forms[Ours].list(keyArgs)}
	for i := range min(len(fields[Canary]), len(fields[Ours])) {
		if fd := &fields[Canary][i]; fd.test == testTyped && p.differ.logs[Canary].hasValue(fd) && p.differ.logs[Ours].hasValue(fd) {
			node := func(side Side) *scan.Node { return &p.forms[side].payload.Member(keyArgs).Children[i] }
			p.addStep(both[*scan.Node]{node(Canary), node(Ours)}, payloadField+"."+keyArgs)
		}
	}
}

// hasValue reports whether a field holds what its type says. A log that just has
// r3 to r10 has no floats.
func (d *dialect) hasValue(fd *field) bool {
	return fd.top != keyArgs || fd.typ.Kind != abi.KindFloat || d.has(keyArgs)
}

func (p planner) addStep(nodes both[*scan.Node], tallied string) {
	canary, ours := &p.forms[Canary].fields[nodes[Canary].Slot], &p.forms[Ours].fields[nodes[Ours].Slot]
	s := step{
		test: canary.test, places: both[int]{canary.place, ours.place}, fields: both[*field]{canary, ours},
		nodes: nodes, part: p.forBoth(canary.part), tallied: tallied,
	}
	switch sig := p.forms[Canary].signature; {
	case p.forms[Canary].call != p.forms[Ours].call && (canary.typ != nil || canary.capture != nil):
		s.fields[Canary] = &field{place: canary.place}
		s.test = testResult
	case sig != nil && canary.name == resultField:
		s.gives = sig.Allocates.Place == abi.InResult || sig.Top.Place == abi.InResult || sig.Creates.Place == abi.InResult
		s.clock = readsClock(sig)
	}
	typ := s.fields[Canary].typ
	s.plain = s.test != testSID && (typ == nil || !isLocated(typ.Kind) || s.gives || s.test == testMirror)
	p.convertsDates = p.convertsDates || s.test == testCapture && canary.top == keyIn && len(p.forms[Canary].signature.In) == 1 &&
		canary.capture.Type().Kind == abi.KindDate
	s.located, s.locatedResult = s.test == testTyped && !s.plain, s.test == testResult && !s.plain
	p.steps = append(p.steps, s)
}

// readsClock reports whether a call's result is a reading. Engines that log one
// for a call that has none give the reading that it wrote.
func readsClock(s *abi.Signature) bool {
	return s.Result.Kind == abi.KindClock || s.Result.Kind == abi.KindUnused && len(s.Out) == 1 &&
		(s.Out[0].Type().Kind == abi.KindClock || s.Out[0].Type().Kind == abi.KindDate || s.Out[0].Type().Kind == abi.KindChosen)
}

func (p *plan) size() int {
	size := 8 * len(p.always)
	for i := range p.steps {
		size += cacheOverhead + 2*len(p.steps[i].part.path)
	}
	return size
}
