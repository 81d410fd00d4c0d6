package scan

// matchState is how far a line has been followed through the grammar.
type matchState struct {
	input []byte // whole lines, with slack after them
	p     int
	from  *edge // the edge whose guess comes next

	// What has been found on the way.
	values   []Value
	seen     keySet
	kind     *kind
	opener   *edge // of the payload
	template *template
}

// stopReason says why follow has returned.
type stopReason uint8

const (
	atEnd     stopReason = iota
	atScalar             // the one that from leads to
	atUnknown            // text that the grammar does not cover
)

// match reads the line at r.pos by the grammar, and moves past it. It reports
// false if the grammar does not cover the line, as it covers no malformed one.
func (r *Scanner) match() bool {
	r.forget()
	t := &r.state
	t.p, t.from, t.seen, t.kind = r.pos, r.grammar.start, 0, r.noKind
	for {
		var why stopReason
		if r.vectors {
			why = followWithVectors(t)
		} else {
			why = t.follow()
		}
		switch why {
		case atEnd:
			r.current.textBound, r.pos = t.p-r.pos+r.decoded(), t.p
			r.grammar.start = t.from
			return true
		case atUnknown:
			return false
		}
		t.values[t.from.place], t.p = r.scalar(t.p, t.from.verbatim)
		if t.p == bad {
			return false
		}
	}
}

func (e *edge) begins(text []byte) bool {
	return len(text) >= len(e.text) && string(text[:len(e.text)]) == e.text
}

// follow matches edges up to the next scalar. Its twin, followWithVectors, also
// decodes the commonest scalars, and so goes through most lines in one call.
func (t *matchState) follow() stopReason {
	for {
		e, text := t.from.guess, t.input[t.p:]
		if !e.begins(text) {
			f := t.from.next.find(text)
			e = f.candidate()
			if !e.begins(text) {
				return atUnknown
			}
			if f.short == nil { // a short edge would hide the longer ones
				t.from.guess = e
			}
		}
		if t.seen&e.keys != 0 {
			return atUnknown
		}
		t.p, t.from, t.seen = t.p+len(e.text), e, t.seen|e.keys
		if e.kind != nil {
			t.kind = e.kind
		}
		switch e.then {
		case thenValue:
			return atScalar
		case thenPayload:
			t.from, t.opener = &t.kind.payloads, e
		case thenMembers:
			t.from, t.p, t.template = t.opener, t.p-int(e.place), e.template
		case thenEnd:
			if e.template != nil {
				t.template = e.template
			}
			return atEnd
		case thenNothing:
			return atUnknown
		}
	}
}
