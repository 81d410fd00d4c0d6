package event

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// readSize is how much is read at a time: little enough to stay in the
// processor's cache while it is parsed.
const readSize = 128 << 10

// Reader reads the events of a log, checking as it goes that every line is
// well formed and that no thread has lost events.
type Reader struct {
	name string
	in   io.Reader

	scanner
	pos, whole, filled int  // in buf: the next line, the end of whole lines, the end of input
	ended              bool // in has no more
	unterminated       bool // the last line had no newline
	line               int64
	cutLine            int64

	grammar *grammar
	tokens  jsontext.Decoder
	noKind  *kind
	shapes  uint32
	vectors bool // match may use followWithVectors

	trail    trail
	event    Event
	sequence sequence
}

// NewReader reads a log that is not compressed. name is for error messages.
func NewReader(name string, in io.Reader) *Reader {
	r := &Reader{name: name, in: in, vectors: hasVectors, scanner: newScanner(make([]byte, readSize, 2*readSize))}
	r.startGrammar(false)
	return r
}

// Name returns the name by which errors call the log.
func (r *Reader) Name() string { return r.name }

// CutLine returns the number of the last line if it was cut short and so left
// out, or else 0.
func (r *Reader) CutLine() int64 { return r.cutLine }

// Next returns the next event, or io.EOF. Headers are checked and left out.
func (r *Reader) Next() (*Event, error) {
	for {
		if r.pos == r.whole {
			if err := r.fill(); err != nil {
				return nil, err
			}
		}
		r.line++
		if !r.match() {
			if isEvent, err := r.matchUnseen(); err != nil {
				return nil, r.atLine(err)
			} else if !isEvent {
				continue
			}
		}
		if isEvent, err := r.finish(); err != nil {
			return nil, r.atLine(err)
		} else if isEvent {
			return &r.event, nil
		}
	}
}

func (r *Reader) atLine(err error) error { return fmt.Errorf("%s: line %d: %w", r.name, r.line, err) }

func (r *Reader) startGrammar(loose bool) {
	r.grammar = newGrammar(loose)
	r.noKind = r.grammar.kind("")
}

// matchUnseen deals with a line that the grammar does not cover.
func (r *Reader) matchUnseen() (isEvent bool, err error) {
	line := r.buf[r.pos : r.pos+bytes.IndexByte(r.buf[r.pos:], '\n')+1]
	if isBlank(line) {
		r.pos += len(line)
		return false, nil
	}
	if g := r.grammar; g.size > maxGrammar || !g.loose && g.betweens > maxBetweens {
		r.startGrammar(g.betweens > maxBetweens)
	}
	switch err := r.grammar.learn(&r.tokens, line); {
	case r.unterminated && errors.Is(err, io.ErrUnexpectedEOF):
		r.pos, r.cutLine = r.whole, r.line
		return false, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return false, errors.New("malformed JSON: the line ends too soon; a log has one whole event on each line")
	case err != nil:
		return false, err
	}
	if more := r.grammar.places - len(r.trail.values); more > 0 {
		r.trail.values = append(r.trail.values, make([]Value, more)...)
		r.event.values = r.trail.values
	}
	if !r.match() {
		return false, errors.New("internal error: the line is valid, yet cannot be read")
	}
	return true, nil
}

const blanks = " \t\r\n"

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, blanks)) == 0 }

// finish makes an event of what match found.
func (r *Reader) finish() (isEvent bool, err error) {
	e, t, k := &r.event, r.trail.template, r.trail.kind
	e.seen = r.trail.seen
	if k.role == roleHeader && e.seen&headerKeys == headerKeys {
		return false, r.checkHeader()
	}
	if missing := requiredKeys &^ e.seen; missing != 0 {
		return false, fmt.Errorf("the event has no %s", missing.first())
	}
	tid, index := e.values[keyTID], e.values[keyIndex]
	if tid.Type != TypeUnsigned || tid.Bits > math.MaxUint32 {
		return false, errors.New("tid must be a whole number that fits in 32 bits, and not negative")
	}
	if index.Type != TypeUnsigned {
		return false, errors.New("tid_event_idx must be a whole number, and not negative")
	}
	if t.kind != k {
		t.kind, t.shape = k, r.shapeOf(k, t)
	}
	e.Shape, e.order, e.text, e.TID, e.Index = t.shape, t.order, r.buf, uint32(tid.Bits), index.Bits
	e.Thread, err = r.sequence.admit(e.TID, e.Index)
	return true, err
}

func (r *Reader) checkHeader() error {
	r.sequence.hasHeader = true
	version := r.trail.template.layout.Tree().Member("version")
	if version == nil {
		return nil
	}
	var v Value
	if version.Form == Scalar {
		v = r.event.values[r.trail.template.order[version.Slot]]
	}
	return checkVersion(v, r.buf)
}

func (r *Reader) shapeOf(k *kind, t *template) *Shape {
	key := shapeKey{k.name, t.layout}
	s := r.grammar.shapes[key]
	if s == nil {
		r.shapes++
		s = &Shape{ID: r.shapes, Kind: k.name, Role: k.role, Layout: t.layout, Slots: len(t.order), named: k.role != RoleOther && t.named}
		if r.grammar.size <= maxGrammar {
			r.grammar.shapes[key] = s
			r.grammar.size += overhead
		}
	}
	return s
}

// fill reads until there is a whole line. A last line that has no newline gets one.
func (r *Reader) fill() error {
	r.filled = copy(r.buf, r.buf[r.pos:r.filled])
	r.pos, r.whole = 0, 0
	for r.whole == 0 {
		if r.filled == r.limit {
			if r.limit >= MaxLine {
				r.line++
				return r.atLine(fmt.Errorf("the line is longer than %d bytes", MaxLine))
			}
			r.scanner = newScanner(append(r.buf[:r.limit], make([]byte, r.limit)...))
		}
		if r.ended {
			if r.filled == 0 {
				return io.EOF
			}
			r.buf[r.filled] = '\n'
			r.filled++
			r.whole, r.unterminated = r.filled, true
			break
		}
		n, err := r.in.Read(r.buf[r.filled:r.limit])
		if i := bytes.LastIndexByte(r.buf[r.filled:r.filled+n], '\n'); i >= 0 {
			r.whole = r.filled + i + 1
		}
		r.filled += n
		if r.ended = err == io.EOF; err != nil && !r.ended {
			return fmt.Errorf("%s: after line %d: %w", r.name, r.line, err)
		}
	}
	r.trail.input = r.buf[:r.whole]
	return nil
}
