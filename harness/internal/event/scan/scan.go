// Package scan reads the JSON lines of an event log, fast.
//
// Logs run to many gigabytes, but their lines differ in little more than their
// numbers and strings. So the Scanner gives the JSON library only lines of a form
// that it has not seen, and learns from each the text between its values (see
// learn.go). Every line is then read by matching that text byte for byte and
// checking each value (see match.go), so none escapes validation.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Version is the one version of the log format that is known.
const Version = 1

// Limits on a line.
const (
	MaxLine   = 4 << 20 // bytes
	MaxValues = 1 << 16
	MaxPath   = 1024 // bytes in the path of a value, such as payload.args[0]
)

// readSize is how much is read at a time: little enough to stay in the
// processor's cache while it is parsed.
const readSize = 128 << 10

// Scanner reads one line after another.
type Scanner struct {
	name     string
	in       io.Reader
	classify func(kind string) uint8

	decoder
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

	state   matchState
	current *Line
}

// New returns a scanner that reads each line into line. name is for error
// messages, and classify gives each Shape its Class.
func New(name string, in io.Reader, line *Line, classify func(kind string) uint8) *Scanner {
	r := &Scanner{
		name: name, in: in, classify: classify, current: line,
		vectors: hasVectors, decoder: newDecoder(make([]byte, readSize, 2*readSize)),
	}
	r.startGrammar(false)
	return r
}

// Name returns the name by which errors call the log.
func (r *Scanner) Name() string { return r.name }

// CutLine returns the number of the last line if it was cut short and so left
// out, or else 0.
func (r *Scanner) CutLine() int64 { return r.cutLine }

// AtLine says where in the log an error is.
func (r *Scanner) AtLine(err error) error { return fmt.Errorf("%s: line %d: %w", r.name, r.line, err) }

// Scan reads the next line that is not blank, or returns io.EOF.
func (r *Scanner) Scan() error {
	for found := false; !found; {
		if r.pos == r.whole {
			if err := r.fill(); err != nil {
				return err
			}
		}
		r.line++
		if r.match() {
			break
		}
		var err error
		found, err = r.matchUnseen()
		if err != nil {
			return r.AtLine(err)
		}
	}
	l, t, k := r.current, r.state.template, r.state.kind
	l.seen = r.state.seen
	if missing := requiredKeys &^ l.seen; missing != 0 && (k.name != HeaderKind || missing&headerKeys != 0) {
		return r.AtLine(fmt.Errorf("the event has no %s", missing.first()))
	}
	if t.kind != k {
		t.kind, t.shape = k, r.shapeOf(k, t)
	}
	l.Shape, l.order, l.text = t.shape, t.order, r.buf
	return nil
}

func (r *Scanner) startGrammar(loose bool) {
	r.grammar = newGrammar(loose)
	r.noKind = r.grammar.kind("")
}

// matchUnseen deals with a line that the grammar does not cover.
func (r *Scanner) matchUnseen() (isLine bool, err error) {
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
	if more := r.grammar.places - len(r.state.values); more > 0 {
		r.state.values = append(r.state.values, make([]Value, more)...)
		r.current.values = r.state.values
	}
	if !r.match() {
		return false, errors.New("internal error: the line is valid, yet cannot be read")
	}
	return true, nil
}

const blanks = " \t\r\n"

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, blanks)) == 0 }

func (r *Scanner) shapeOf(k *kind, t *template) *Shape {
	key := shapeKey{k.name, t.layout}
	s := r.grammar.shapes[key]
	if s == nil {
		r.shapes++
		s = &Shape{ID: r.shapes, Kind: k.name, Class: r.classify(k.name), Layout: t.layout, Slots: len(t.order), Named: t.named}
		if r.grammar.size <= maxGrammar {
			r.grammar.shapes[key] = s
			r.grammar.size += overhead
		}
	}
	return s
}

// fill reads until there is a whole line. A last line that has no newline gets one.
func (r *Scanner) fill() error {
	r.filled = copy(r.buf, r.buf[r.pos:r.filled])
	r.pos, r.whole = 0, 0
	for r.whole == 0 {
		if r.filled == r.limit {
			if r.limit >= MaxLine {
				r.line++
				return r.AtLine(fmt.Errorf("the line is longer than %d bytes", MaxLine))
			}
			r.decoder = newDecoder(append(r.buf[:r.limit], make([]byte, r.limit)...))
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
		r.ended = err == io.EOF
		if err != nil && !r.ended {
			return fmt.Errorf("%s: after line %d: %w", r.name, r.line, err)
		}
	}
	r.state.input = r.buf[:r.whole]
	return nil
}
