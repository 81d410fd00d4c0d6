package event

import "encoding/binary"

func (e *edge) begins(text []byte) bool {
	return len(text) >= len(e.text) && string(text[:len(e.text)]) == e.text
}

// differs returns nothing but zeros if one word of text matches the edge's head.
func (e *edge) differs(text *[headSize]byte, i int) uint64 {
	return binary.LittleEndian.Uint64(text[8*i:])&e.mask[i] ^ e.head[i]
}

// The usual spelling of a 32-bit value: hexOpening, eight digits and a quote.
const (
	hexOpening  = '"' | '0'<<8 | 'x'<<16
	hexWordSize = len(`"0x00000000"`)
)

// match reads the line at r.pos by the grammar, and moves past it. It reports
// false if the grammar does not cover the line, as it covers no malformed one.
//
// Most of a diff's time is spent here, so the commonest values are decoded in
// line rather than by the scanner.
func (r *Reader) match() bool {
	r.forget()
	*(*[registers]Value)(r.event.values) = [registers]Value{}
	r.seen, r.kind = 0, r.noKind
	buf, p, from := r.buf, r.pos, &r.grammar.start
	for {
		e, head := from.guess, (*[headSize]byte)(buf[p:p+headSize:p+headSize])
		if e.differs(head, 0)|e.differs(head, 1)|e.differs(head, 2)|e.differs(head, 3) != 0 || len(e.text) > headSize && !e.begins(buf[p:]) {
			if e = from.next.find(buf[p:]); e == nil || !e.begins(buf[p:]) {
				return false
			}
			from.guess = e
		}
		p += len(e.text)

		if e.then == thenValue {
			v := &r.event.values[e.place]
			next := (*[16]byte)(buf[p : p+16 : p+16])
			switch w := binary.LittleEndian.Uint64(next[:]); {
			case next[0] != '"':
				// Most numbers have under eight digits and end a member.
				if n := leadingDigits(w); uint(n-1) < 7 && isDelimiter[next[n]] && (next[0] != '0' || n == 1) {
					*v, p = Value{TypeUnsigned, decimal(w, n)}, p+n
					break
				}
				start := p - len(e.text)
				if *v, p = r.unquoted(p); p == bad {
					// The guess may be just the start of the right edge.
					if from.guess = from.next.find(buf[start:]); from.guess == e {
						return false
					}
					p = start
					continue
				}
			case e.verbatim:
				if end := skipPlain(buf, p+1); buf[end] == '"' {
					*v, p = Span(TypeText, p+1, end), end+1
				} else if *v, p = r.quoted(p+1, true); p == bad {
					return false
				}
			default:
				if digits := binary.LittleEndian.Uint64(next[3:]); w&0xffffff == hexOpening && next[hexWordSize-1] == '"' && allHex(digits) {
					*v, p = Value{TypeUnsigned, hexValue(digits)}, p+hexWordSize
				} else if *v, p = r.quoted(p+1, false); p == bad {
					return false
				}
			}
			if from = e; e.keys == 0 {
				continue
			}
		}

		if r.seen&e.keys != 0 {
			return false
		}
		r.seen |= e.keys
		if e.kind != nil {
			r.kind = e.kind
		}
		if e.template != nil {
			r.template = e.template
		}
		switch e.then {
		case thenPayload:
			from, r.opener = &r.kind.payloads, e
		case thenMembers:
			from = r.opener
		case thenEnd:
			r.event.textBound, r.pos = p-r.pos+r.decoded(), p
			return true
		}
	}
}

var isDelimiter = [256]bool{',': true, '}': true, ']': true}
