package eventdiff

import (
	"bytes"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// difference is one part in which two records differ.
type difference struct {
	step *step
	part *part
	// member is its place among the fields of captured memory, or whole.
	member int
}

const whole = -1

// acceptance is a rule's having taken a difference in a part, by its id.
type acceptance struct {
	rule int
	part uint64
}

// compare runs a plan on two records. It returns where they differ, but for what
// the rules accept, in a list that is valid until it is called again.
func (d *differ) compare(p *plan, in both[record]) []difference {
	d.failed, d.accepted = d.failed[:0], d.accepted[:0]
	for _, count := range p.always {
		*count++
	}
	canary, ours := in[Canary], in[Ours]
	if canary.role() == event.RoleCall {
		d.sameDates = p.convertsDates
	}
	if p.plain && string(canary[valuesFrom:]) == string(ours[valuesFrom:]) {
		return nil
	}
	for i := range p.steps {
		s := &p.steps[i]
		if s.test == testDifferent {
			d.fail(p, difference{s, s.part, whole}, in)
			continue
		}
		a, b := canary.value(s.places[Canary]), ours.value(s.places[Ours])
		if a == b && a.Type < scan.TypeSID && (s.plain || a.Bits == 0 && s.test != testSID) ||
			a.Type == scan.TypeText && b.Type == scan.TypeText && bytes.Equal(a.In(canary), b.In(ours)) &&
				(s.test != testCapture || !canary.stamped() && !ours.stamped()) {
			continue
		}
		switch {
		case s.test == testCapture:
			d.compareCaptures(p, s, in)
		case s.located && a == b && d.logs[Canary].inImage(uint32(a.Bits)) && s.fields[Canary].typ.Kind != abi.KindHandle:
		case (s.located || s.locatedResult && (a.Bits|b.Bits)>>32 == 0) && d.areTwins(s, in, 0):
			if a != b {
				d.credit(p, s, Allocator)
			}
		default:
			agreed, by := d.agree(p, s, both[scan.Value]{a, b}, in)
			d.settle(p, difference{s, s.part, whole}, in, agreed, by)
		}
	}
	return d.failed
}

// areTwins is a short cut to what sameLocated would say of most values.
func (d *differ) areTwins(s *step, in both[record], member int) bool {
	return d.trustsStamps && origin.Twins(
		in[Canary].stamp(s.places[Canary], member), in[Ours].stamp(s.places[Ours], member), [2]uint32{d.threads[Canary].tid, d.threads[Ours].tid})
}

// settle counts the built-in rule by which two values agreed, or else fails them.
func (d *differ) settle(p *plan, at difference, in both[record], agreed bool, by Builtin) {
	if !agreed {
		d.fail(p, at, in)
	} else if by != "" {
		d.credit(p, at.step, by)
	}
}

func (d *differ) credit(p *plan, s *step, by Builtin) {
	if s.builtin != by {
		s.builtin, s.count = by, d.counts.counter(by, p.forms[Canary].kind, s.tallied)
	}
	*s.count++
}

func (d *differ) fail(p *plan, at difference, in both[record]) {
	if !d.accepts(p, at, in) {
		d.failed = append(d.failed, at)
	}
}

// accepts reports whether one of the user's rules takes a difference.
func (d *differ) accepts(p *plan, at difference, in both[record]) bool {
	if at.part.rules == nil {
		return false
	}
	site := in[Canary].lr()
	if site == 0 {
		site = in[Ours].lr()
	}
	place := d.threads[Canary].place(site)
	place.Values = func() (canary, ours any) {
		return d.value(Canary, p, at, in[Canary]).Value, d.value(Ours, p, at, in[Ours]).Value
	}
	rule := d.options.Rules.First(at.part.rules, &place)
	// A log may give one thing in several ways.
	if use := (acceptance{rule, at.part.id}); rule != rules.None && !slices.Contains(d.accepted, use) {
		d.counts.accepted[rule]++
		d.accepted = append(d.accepted[:min(len(d.accepted), maxFields)], use)
	}
	return rule != rules.None
}

// agree reports whether two values pass a step's test, and the rule that it took, if any.
func (d *differ) agree(p *plan, s *step, v both[scan.Value], in both[record]) (bool, Builtin) {
	a, b := v[Canary], v[Ours]
	switch s.test {
	case testSID, testMaybeSID, testValue:
		if a != b && (d.logs[Canary].lacksName(p.forms[Canary], s.fields[Canary], in[Canary]) || d.logs[Ours].lacksName(p.forms[Ours], s.fields[Ours], in[Ours])) {
			return true, OneSidedField
		}
		_, firstIsSID := asObject(a)
		_, secondIsSID := asObject(b)
		if s.test == testSID && firstIsSID && secondIsSID || a.Type == scan.TypeSID && b.Type == scan.TypeSID {
			ids := both[sid.ID]{sid.ID(a.Bits), sid.ID(b.Bits)}
			if same, by := d.sameObject(ids); by != UnknownObject || s.test != testValue || d.areCreated(ids) {
				return same, by
			}
		}
	case testResult, testMirror:
		return d.sameResult(p, s, v, in)
	case testTyped:
		if a.IsInteger() && b.IsInteger() {
			return d.sameTyped(s.fields[Canary].typ, both[uint64]{a.Bits, b.Bits}, s.origins(in, 0))
		}
	case testPrinted:
		if a.Type == scan.TypeText && b.Type == scan.TypeText {
			return d.samePrinted(s, both[[]byte]{a.In(in[Canary]), b.In(in[Ours])}, in)
		}
	}
	return equal(v, in), ""
}

func (s *step) origins(in both[record], member int) both[origin.Origin] {
	return both[origin.Origin]{in[Canary].origin(s.places[Canary], member), in[Ours].origin(s.places[Ours], member)}
}

func equal(v both[scan.Value], in both[record]) bool {
	a, b := v[Canary], v[Ours]
	if a.HasText() {
		return a.Type == b.Type && bytes.Equal(a.In(in[Canary]), b.In(in[Ours]))
	}
	return a.Bits == b.Bits && (a.Type == b.Type || a.IsInteger() && b.IsInteger())
}

// isChosen reports whether two engines that behave alike may give different values of a kind.
func isChosen(kind abi.Kind) bool {
	return isLocated(kind) || kind == abi.KindThreadID || kind == abi.KindClock || kind == abi.KindDate || kind == abi.KindChosen
}

// sameResult compares results and exit codes. A plain number must be the same in all its bits.
func (d *differ) sameResult(p *plan, s *step, v both[scan.Value], in both[record]) (bool, Builtin) {
	a, aIsWord := asWord(v[Canary])
	b, bIsWord := asWord(v[Ours])
	typ, same := s.fields[Canary].typ, equal(v, in)
	chosen := typ != nil && isChosen(typ.Kind) && v[Canary].IsInteger() && v[Ours].IsInteger()
	origins := s.origins(in, 0)
	switch {
	case s.clock && !same:
		return true, Clock
	case s.test == testMirror:
		if chosen && p.mirrors(Canary, a, in) && p.mirrors(Ours, b, in) {
			return true, ""
		}
	case s.gives && chosen:
		if a != b && isAllocated(a) && isAllocated(b) {
			return true, Allocator
		}
	case chosen && (s.part.name == resultField || origins[Canary].Kind != origin.Unknown && origins[Ours].Kind != origin.Unknown):
		agreed, by := d.sameTyped(typ, both[uint64]{v[Canary].Bits, v[Ours].Bits}, origins)
		if !agreed || by != "" || a != b {
			return agreed, by
		}
	}
	if same {
		return true, ""
	}
	return aIsWord && bIsWord && a == b, SignExtension
}

// mirrors reports whether a status is just the low word of its return_value.
func (p *plan) mirrors(side Side, status uint32, in both[record]) bool {
	result, ok := operand{field: p.results[side]}.in(in[side])
	return ok && uint32(result) == status
}

// sameTyped compares two numbers by what the signature says that they are.
func (d *differ) sameTyped(typ *abi.Type, raw both[uint64], origins both[origin.Origin]) (bool, Builtin) {
	a, b := typ.Cut(raw[Canary]), typ.Cut(raw[Ours])
	switch kind := typ.Kind; {
	case isLocated(kind):
		return d.sameLocated(kind, both[uint32]{uint32(a), uint32(b)}, origins)
	case a == b:
		return true, ""
	case kind == abi.KindBool:
		return a != 0 && b != 0, ""
	case kind == abi.KindThreadID:
		return a != 0 && b != 0, EngineChosen
	case kind == abi.KindChosen:
		return true, EngineChosen
	case kind == abi.KindClock || kind == abi.KindDate:
		return true, Clock
	}
	return isDate(typ, a) && isDate(typ, b), Clock
}

// isDate reports whether a value is a timeout that names a time of day.
func isDate(typ *abi.Type, v uint64) bool {
	return typ.Kind == abi.KindTimeout && typ.Signed && typ.Extend(v) > 0
}

// compareCaptures compares what two calls read or wrote through one pointer.
func (d *differ) compareCaptures(p *plan, s *step, in both[record]) {
	v := both[scan.Value]{in[Canary].value(s.places[Canary]), in[Ours].value(s.places[Ours])}
	at, kind := difference{s, s.part, whole}, s.fields[Canary].capture.Type().Kind
	if v[Canary].Type != scan.TypeText || v[Ours].Type != scan.TypeText {
		// That one call failed, and so wrote nothing, is a difference of their results.
		d.settle(p, at, in, equal(v, in) || !p.sameOutcome(in), "")
		return
	}
	texts := both[[]byte]{v[Canary].In(in[Canary]), v[Ours].In(in[Ours])}
	canary, canaryOK := d.splitters[Canary].parts(s.fields[Canary], in[Canary])
	ours, oursOK := d.splitters[Ours].parts(s.fields[Ours], in[Ours])
	switch {
	case canaryOK && oursOK && len(canary) == len(ours):
		for i := range canary {
			agreed, by := d.sameMember(s, &canary[i], &ours[i], in, i)
			if canary[i].Kind == abi.KindDate && by == Clock {
				// A call that converts a date must make the same of the same.
				agreed = p.forms[Canary].role == event.RoleCall || !d.sameDates
				d.sameDates = d.sameDates && p.forms[Canary].role != event.RoleCall
			}
			if !agreed || by != "" {
				d.settle(p, difference{s, d.member(s.part, &canary[i]), i}, in, agreed, by)
			}
		}
	case kind == abi.KindPrinted:
		agreed, by := d.samePrinted(s, texts, in)
		d.settle(p, at, in, agreed, by)
	case s.fields[Canary].capture.IsText():
		d.settle(p, at, in, bytes.Equal(texts[Canary], texts[Ours]), "")
	case kind == abi.KindChosen && !canaryOK && !oursOK:
		d.settle(p, at, in, true, EngineChosen)
	default:
		d.settle(p, at, in, bytes.EqualFold(texts[Canary], texts[Ours]), "")
	}
}

func (d *differ) sameMember(s *step, a, b *abi.Value, in both[record], member int) (bool, Builtin) {
	switch {
	case a.Field != b.Field:
		return false, ""
	case !isNumber(a):
		same := bytes.Equal(a.Data, b.Data)
		if !same && isChosen(a.Kind) {
			return true, EngineChosen
		}
		return same, ""
	case a.Number == b.Number && (!isLocated(a.Kind) || d.areTwins(s, in, member)):
		return true, ""
	}
	return d.sameTyped(&a.Type, both[uint64]{a.Number, b.Number}, s.origins(in, member))
}

// isNumber reports whether a field of captured memory is one number, and not a run of bytes.
func isNumber(v *abi.Value) bool { return v.Kind < abi.KindBytes && len(v.Data) == int(v.Bits/8) }

// sameOutcome reports whether two returns have the same result, as far as they have any.
func (p *plan) sameOutcome(in both[record]) bool {
	canary, hasCanary := operand{field: p.results[Canary]}.in(in[Canary])
	ours, hasOurs := operand{field: p.results[Ours]}.in(in[Ours])
	if !hasCanary || !hasOurs || uint32(canary) == uint32(ours) {
		return true
	}
	typ := p.results[Canary].typ
	return typ != nil && isChosen(typ.Kind)
}

// samePrinted compares text in which handles and addresses may stand as eight hex digits.
func (d *differ) samePrinted(s *step, texts both[[]byte], in both[record]) (bool, Builtin) {
	a, b := texts[Canary], texts[Ours]
	// A log that has nothing else of a return has this from a line of text.
	if d.logs[Canary].lacksReturns || d.logs[Ours].lacksReturns {
		a, b = bytes.TrimRight(a, blanks), bytes.TrimRight(b, blanks)
	}
	if len(a) != len(b) {
		return false, ""
	}
	by := Builtin("")
	for at, sameUpTo := 0, 0; at < len(a); at++ {
		x, xIsHex := hexWord(a[at:])
		y, yIsHex := hexWord(b[at:])
		if xIsHex && yIsHex && x != y {
			origins := s.origins(in, at)
			// One log may not show where its address came from.
			known := origins[Canary].Kind != origin.Unknown || origins[Ours].Kind != origin.Unknown
			if known && isTrue(d.sameLocated(abi.KindOpaque, both[uint32]{x, y}, origins)) {
				sameUpTo, by = at+wordDigits, Allocator
			}
		}
		if at >= sameUpTo && a[at] != b[at] {
			return false, ""
		}
	}
	return true, by
}

const blanks = " \t\r\n"

func isTrue(agreed bool, _ Builtin) bool { return agreed }
