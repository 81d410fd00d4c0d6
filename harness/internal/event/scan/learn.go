package scan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// lineParser is one line on its way through the JSON library, which cuts it into
// the edges of a grammar.
type lineParser struct {
	grammar *grammar
	tokens  *jsontext.Decoder
	line    []byte

	cuts   []cut
	open   cut // the edge being gathered
	seen   keySet
	values int // of any sort, so far
	slots  int // in the payload, so far
}

// cut is an edge that may or may not be in the grammar yet.
type cut struct {
	start, end int
	then       follower
	place      int32
	inPayload  bool
	verbatim   bool
	onlyText   bool
	nested     bool // what follows is inside a container
	path       int  // roughly, the length of that of what follows
	keys       keySet
	kind       *kind
	payload    *Node
}

// learn validates a line, which ends with a newline, and extends the grammar to
// cover it. The error for a line that is merely incomplete is io.ErrUnexpectedEOF.
func (g *grammar) learn(tokens *jsontext.Decoder, line []byte) error {
	// Guest text need not be UTF-8, and keys are compared by their exact bytes
	// here, which the library's check for duplicates would not do.
	tokens.Reset(bytes.NewBuffer(bytes.TrimRight(line, "\r\n")),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	l := lineParser{grammar: g, tokens: tokens, line: line}
	if err := l.readLine(); err != nil {
		if syntax := new(jsontext.SyntacticError); errors.As(err, &syntax) {
			return fmt.Errorf("malformed JSON at column %d: %w", syntax.ByteOffset+1, syntax.Err)
		}
		return err
	}
	return g.extend(line, l.cuts)
}

func (l *lineParser) readLine() error {
	if first, err := l.tokens.ReadToken(); err != nil {
		return err
	} else if first.Kind() != '{' {
		return errors.New("the line is not a JSON object")
	}
	if err := l.readUntil('}', l.readMember); err != nil {
		return err
	}
	if !isBlank(l.line[l.offset():]) {
		return fmt.Errorf("malformed JSON at column %d: text after the event", l.offset()+1)
	}
	l.cut(thenEnd, len(l.line), len(l.line))
	return nil
}

// readMember reads one member of the line itself.
func (l *lineParser) readMember() error {
	key, err := l.readKey()
	if err != nil {
		return err
	}
	place := slices.Index(lineKeys, key)
	if place < 0 {
		place = keyIgnored
	} else if bit := keySet(1) << place; l.seen&bit == 0 {
		l.seen, l.open.keys = l.seen|bit, l.open.keys|bit
	} else {
		return repeatedKey(key)
	}
	switch key {
	case "payload":
		return l.readPayload()
	case "kind":
		return l.readKind()
	case "schema_version":
		return l.readVersion()
	case "engine", "deterministic":
		// These hardly vary, so they are matched as part of the text around them.
		if !l.grammar.loose {
			return l.tokens.SkipValue()
		}
	}
	n, err := l.readValue(cut{place: int32(place)})
	if err == nil && n.Form != Scalar && place != keyIgnored {
		return fmt.Errorf("%s must be a number", key)
	}
	return err
}

func (l *lineParser) readKind() error {
	raw, err := l.tokens.ReadValue()
	if err != nil {
		return err
	}
	if raw.Kind() != '"' || len(raw) == len(`""`) {
		return fmt.Errorf("kind must be a string that is not empty, not %.40q", raw)
	}
	l.open.kind = l.grammar.kind(unquote(raw))
	return nil
}

func (l *lineParser) readVersion() error {
	raw, err := l.tokens.ReadValue()
	if err != nil {
		return err
	}
	s := newDecoder(append(bytes.Clone(raw), '\n'))
	v, _ := s.scalar(0, false)
	return CheckVersion(v.Any(s.buf))
}

// CheckVersion refuses any schema version but Version.
func CheckVersion(v any) error {
	if v != uint64(Version) {
		return fmt.Errorf("unknown schema version %.40q; only the number %d is known", fmt.Sprint(v), Version)
	}
	return nil
}

func (l *lineParser) readPayload() error {
	if first, err := l.tokens.ReadToken(); err != nil {
		return err
	} else if first.Kind() != '{' {
		return errors.New("payload must be an object")
	}
	l.cut(thenPayload, l.offset(), l.offset())
	payload, err := l.readChildren(Map, cut{inPayload: true})
	l.open.payload = &payload
	// The edge goes on to the end of the line if the payload is its last member.
	// If not, it takes in the comma, so that neither edge begins the other.
	if rest := bytes.TrimLeft(l.line[l.offset():], blanks); len(rest) > 0 && rest[0] == ',' {
		end := len(l.line) - len(rest) + 1
		l.open.place = int32(end - l.offset())
		l.cut(thenMembers, end, l.offset())
	}
	return err
}

// readValue reads any JSON value. how describes the edges that lead to its scalars.
func (l *lineParser) readValue(how cut) (Node, error) {
	l.values++
	if l.values > MaxValues {
		return Node{}, fmt.Errorf("the event has more than %d values", MaxValues)
	}
	if next := l.tokens.PeekKind(); next == '{' || next == '[' {
		if _, err := l.tokens.ReadToken(); err != nil {
			return Node{}, err
		}
		if next == '[' {
			return l.readChildren(List, how)
		}
		return l.readChildren(Map, how)
	}
	raw, err := l.tokens.ReadValue()
	if err != nil {
		return Node{}, err
	}
	if how.inPayload {
		how.place = int32(payloadFrom + l.slots)
		l.slots++
	}
	l.open.place, l.open.verbatim, l.open.nested = how.place, how.verbatim, how.nested
	l.cut(thenValue, l.offset()-len(raw), l.offset())
	return Node{Slot: int(how.place)}, nil
}

// readChildren reads the rest of a container that has just been opened.
func (l *lineParser) readChildren(form Form, how cut) (Node, error) {
	n := Node{Form: form}
	how.nested, how.place = true, keyIgnored
	closer := jsontext.Kind(']')
	if form == Map {
		closer = '}'
	}
	err := l.readUntil(closer, func() (err error) {
		var key string
		how := how
		if form == Map {
			key, err = l.readKey()
			if err != nil {
				return err
			}
			how.onlyText = how.onlyText || how.path == 0 && holdsOnlyText(key)
			how.verbatim = how.onlyText || holdsText(key)
		}
		how.path += max(1+len(key), len("[0]"))
		if how.path > MaxPath {
			return fmt.Errorf("a value is nested so deep, or under such long keys, that its path is over %d bytes", MaxPath)
		}
		child, err := l.readValue(how)
		child.Key = key
		n.Children = append(n.Children, child)
		return err
	})
	return n, err
}

func (l *lineParser) readUntil(closer jsontext.Kind, read func() error) error {
	for l.tokens.PeekKind() != closer {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := l.tokens.ReadToken()
	return err
}

func (l *lineParser) readKey() (string, error) {
	raw, err := l.tokens.ReadValue()
	if err != nil {
		return "", err
	}
	return unquote(raw), nil
}

func (l *lineParser) offset() int { return int(l.tokens.InputOffset()) }

// cut ends the open edge at end, and opens the next at resume.
func (l *lineParser) cut(then follower, end, resume int) {
	l.open.then, l.open.end = then, end
	l.cuts = append(l.cuts, l.open)
	l.open = cut{start: resume}
}

// extend follows a line's cuts through the grammar as match will, adding the
// edges that are missing.
func (g *grammar) extend(line []byte, cuts []cut) error {
	from, k := g.start, g.kind("")
	var opener *edge
	for _, c := range cuts {
		text := line[c.start:c.end]
		e := from.next.find(text).candidate()
		if e.text != string(text) {
			var err error
			e, err = g.newEdge(string(text), c)
			if err != nil {
				return err
			}
			from.next.add(e)
			if from.next == g.between {
				g.betweens++
			}
		}
		// The old guess may be just the start of this edge, and would hide it.
		from.guess, from, k = noEdge, e, cmp.Or(e.kind, k)
		switch e.then {
		case thenPayload:
			from, opener = &k.payloads, e
		case thenMembers:
			from = opener
		}
	}
	return nil
}

func (g *grammar) newEdge(text string, c cut) (_ *edge, err error) {
	e := newEdge(text)
	e.then, e.place, e.verbatim, e.keys, e.kind = c.then, c.place, c.verbatim, c.keys, c.kind
	e.guess, e.next = noEdge, g.between
	if c.then == thenEnd {
		e.next = g.start.next
	} else if c.nested {
		e.next = newFork()
	}
	g.size += overhead + len(text)
	g.places = max(g.places, int(e.place)+1)
	if c.payload != nil {
		e.template, err = newTemplate(c.payload)
		if err != nil {
			return nil, err
		}
		g.size += 2 * len(e.template.layout)
	}
	return e, nil
}
