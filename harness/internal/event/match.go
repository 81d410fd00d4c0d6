package event

// trail is how far a line has been followed through the grammar.
type trail struct {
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

// halt says why follow has returned.
type halt uint8

const (
	atEnd     halt = iota
	atScalar       // the one that from leads to
	atUnknown      // text that the grammar does not cover
)

// match reads the line at r.pos by the grammar, and moves past it. It reports
// false if the grammar does not cover the line, as it covers no malformed one.
func (r *Reader) match() bool {
	r.forget()
	t := &r.trail
	t.p, t.from, t.seen, t.kind = r.pos, &r.grammar.start, 0, r.noKind
	for {
		var why halt
		if r.vectors {
			why = followWithVectors(t)
		} else {
			why = t.follow()
		}
		switch why {
		case atEnd:
			r.event.textBound, r.pos = t.p-r.pos+r.decoded(), t.p
			return true
		case atUnknown:
			return false
		}
		if t.values[t.from.place], t.p = r.scalar(t.p, t.from.verbatim); t.p == bad {
			return false
		}
	}
}

func (e *edge) begins(text []byte) bool {
	return len(text) >= len(e.text) && string(text[:len(e.text)]) == e.text
}

// follow matches edges up to the next scalar. Its twin, followWithVectors, also
// decodes the commonest scalars, and so goes through most lines in one call.
func (t *trail) follow() halt {
	for {
		e, text := t.from.guess, t.input[t.p:]
		if !e.begins(text) {
			f := t.from.next.find(text)
			if e = f.candidate(); !e.begins(text) {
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
