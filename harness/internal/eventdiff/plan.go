package eventdiff

import (
	"slices"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// plan is how to compare any two records of two given forms. All that depends
// on keys, kinds, calls and rules is settled in it, once.
type plan struct {
	forms both[*form]
	steps []step
	// always are the counts that go up by one with each use of the plan.
	always []*int64
	// creates says that both events are a handle.create; object is where their SIDs are.
	creates bool
	object  both[int]
}

// step compares one field.
type step struct {
	test   test
	places both[int] // in the records, if both sides have a scalar
	field  string
	nodes  both[*scan.Node] // nil on a side that lacks the field
	rule   int              // the user's rule that accepts a difference here
	// tallied is the field as the counts name it, without list indexes.
	tallied string
	// count is that of the built-in rule that last applied.
	builtin Builtin
	count   *int64
}

// test is a way for two values to agree. Under each, equal values do, except
// for SIDs: the same digits can name different objects in two logs.
type test uint8

const (
	testLiteral   test = iota
	testValue          // 16 hex digits are a SID if a log creates that object
	testMaybeSID       // 16 hex digits are a SID
	testSID            // any number is a SID
	testResult         // sign extension does not count
	testClock          // anything agrees
	testAddress        // only failure matters
	testMirror         // a status that may repeat an address
	testDifferent      // the forms already differ here
)

// scope is where in a payload the planner is.
type scope struct {
	field, tallied string
	key            string // the nearest
	depth          int
	resolved       bool // under args_resolved
}

type planner struct {
	*plan
	differ  *differ
	options *Options
	kind    string
}

const payloadField = "payload"

func (d *differ) newPlan(forms both[*form]) *plan {
	p := planner{&plan{forms: forms}, d, d.options, forms[Canary].kind}
	if p.kind != forms[Ours].kind {
		p.steps = []step{{test: testDifferent, field: kindField, rule: rules.None}}
		return p.plan
	}
	p.addMap(both[*scan.Node]{forms[Canary].payload, forms[Ours].payload}, scope{field: payloadField, tallied: payloadField})
	if p.creates = p.kind == event.KindHandleCreate; p.creates {
		p.object = both[int]{slotOf(forms[Canary].payload, keyObject), slotOf(forms[Ours].payload, keyObject)}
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
		resolved := in.resolved || in.depth == 0 && key == keyResolved
		p.addMember(nodes, scope{in.field + "." + key, in.tallied + "." + key, key, in.depth + 1, resolved})
	}
}

func (p planner) addMember(nodes both[*scan.Node], at scope) {
	oneSided := nodes[Canary] == nil || nodes[Ours] == nil
	switch top := at.depth == 1; {
	case p.options.Strict:
		p.add(nodes, at)
	case top && at.key == keyArgs && p.kind == event.KindKernelCall:
	case isEngineChosen(at.key):
		p.always = append(p.always, p.differ.counter(EngineChosen, p.kind, at.tallied))
	case oneSided && (at.resolved || top && isOptional(p.kind, at.key)):
		p.always = append(p.always, p.differ.counter(OneSidedField, p.kind, at.tallied))
	default:
		p.add(nodes, at)
	}
}

func (p planner) add(nodes both[*scan.Node], at scope) {
	canary, ours := nodes[Canary], nodes[Ours]
	switch {
	case canary == nil || ours == nil || canary.Form != ours.Form:
		p.addStep(testDifferent, nodes, at)
	case canary.Form == scan.Map:
		p.addMap(nodes, at)
	case canary.Form == scan.Scalar:
		p.addScalar(nodes, at)
	case len(canary.Children) != len(ours.Children):
		p.addStep(testDifferent, nodes, at)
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
		p.addStep(p.testFor(at), nodes, at)
	case canary.named != ours.named || canary.call != ours.call:
		p.addStep(testDifferent, nodes, at)
	}
}

func (p planner) testFor(at scope) test {
	isResult := at.depth == 1 && (at.key == keyReturnValue || at.key == keyStatus)
	switch {
	case p.options.Strict:
		return testLiteral
	case isResult && p.returnsFrom(Clock):
		return testClock
	case isResult && p.returnsFrom(Allocator) && at.key == keyStatus:
		return testMirror
	case isResult && p.returnsFrom(Allocator):
		return testAddress
	case isResult || at.depth == 1 && at.key == keyExitCode:
		return testResult
	case namesObject(at.key):
		return testSID
	case suggestsObject(at.key):
		return testMaybeSID
	}
	return testValue
}

func (p planner) returnsFrom(class Builtin) bool {
	call := p.forms[Canary].call
	return p.kind == event.KindKernelReturn && call == p.forms[Ours].call && slices.Contains(namedCalls[class], call)
}

func (p planner) addStep(t test, nodes both[*scan.Node], at scope) {
	s := step{test: t, field: at.field, tallied: at.tallied, nodes: nodes}
	if t != testDifferent {
		s.places = both[int]{p.forms[Canary].place(nodes[Canary]), p.forms[Ours].place(nodes[Ours])}
	}
	// A rule about one call must not excuse making another.
	s.rule = p.options.Rules.Event(p.kind, p.forms[Canary].call, at.field)
	if p.options.Rules.Event(p.kind, p.forms[Ours].call, at.field) == rules.None {
		s.rule = rules.None
	}
	p.steps = append(p.steps, s)
}
