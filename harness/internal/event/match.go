package event

// startsWithHead reports whether text starts with the first headSize bytes of the edge.
func (e *edge) startsWithHead(text *[headSize]byte) bool {
	return (word(text[:], 0)&e.mask[0]^e.head[0])|(word(text[:], 8)&e.mask[1]^e.head[1])|
		(word(text[:], 16)&e.mask[2]^e.head[2])|(word(text[:], 24)&e.mask[3]^e.head[3]) == 0
}

func (e *edge) begins(text []byte) bool {
	return len(text) >= len(e.text) && string(text[:len(e.text)]) == e.text
}

// match reads the line at r.pos by the grammar, and moves past it. It reports
// false if the grammar does not cover the line, as it covers no malformed one.
func (r *Reader) match() bool {
	r.forget()
	r.event.values = append(r.event.values[:0], make([]Value, registers)...)
	r.seen, r.kind = 0, r.noKind
	from, p := &r.grammar.start, r.pos
	var opener *edge
	for {
		e, rest := from.guess, r.buf[p:]
		if !e.startsWithHead((*[headSize]byte)(rest)) || len(e.text) > headSize && !e.begins(rest) {
			if e = from.next.find(rest); e == nil || !e.begins(rest) {
				return false
			}
			from.guess = e
		}
		next := p + len(e.text)
		if e.then <= thenRegister {
			var v Value
			w := word(r.buf, next)
			if n := leadingDigits(w); uint(n-1) < 7 && (byte(w) != '0' || n == 1) && !startsFraction(byte(w>>(8*n&63))) {
				v, next = Value{TypeUnsigned, decimal(w, n)}, next+n
			} else if v, next = r.scalar(next, e.verbatim); next == bad {
				// The guess may be the start of a longer edge.
				if from.guess = from.next.find(r.buf[p:]); from.guess == e || !from.guess.begins(r.buf[p:]) {
					return false
				}
				continue
			}
			if e.then == thenValue {
				r.event.values = append(r.event.values, v)
				from, p = e, next
				continue
			}
			r.event.values[e.register] = v
		}
		if r.seen&e.keys != 0 {
			return false
		}
		r.seen |= e.keys
		if e.kind != nil {
			r.kind = e.kind
		}
		from, p = e, next
		switch e.then {
		case thenPayload:
			from, opener = &r.kind.payloads, e
		case thenMembers:
			from, r.template = opener, e.template
		case thenEnd:
			r.pos = p
			return true
		}
	}
}
