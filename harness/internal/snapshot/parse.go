package snapshot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/emu/textfile"
)

// The reader's limits, for each file.
const (
	MaxFileSize = 512 << 20
	MaxValues   = 4_000_000
	MaxDepth    = 64
)

// parser builds the Values of one file.
type parser struct {
	text   string
	dec    *jsontext.Decoder
	values int
}

// Parse reads one JSON object as tolerantly as a snapshot's files. Its errors
// start with the line. The result shares data, which must not change afterwards.
func Parse(data []byte) (*Value, error) {
	text := data
	// JSON takes CRLF as it is, and cleaning would copy a dump twice.
	if !bytes.HasPrefix(data, []byte("{")) {
		text = textfile.Clean(data)
	}
	p := parser{text: unsafe.String(unsafe.SliceData(text), len(text)), dec: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))}
	v, err := p.value()
	if err == nil {
		err = p.end(v)
	}
	if err == nil {
		return v, nil
	}
	offset := p.dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file ends too soon")
	}
	return nil, fmt.Errorf("%d: %w", 1+bytes.Count(text[:min(int(offset), len(text))], []byte("\n")), err)
}

func (p *parser) end(top *Value) error {
	if top.kind != Map {
		return fmt.Errorf("the file holds %s, not an object", top.kind)
	}
	if _, err := p.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the file's object")
	}
	return nil
}

func (p *parser) value() (*Value, error) {
	p.values++
	if p.values > MaxValues {
		return nil, fmt.Errorf("the file holds more than %d values", MaxValues)
	}
	switch p.dec.PeekKind() {
	case '{':
		return p.container(Map, '}')
	case '[':
		return p.container(Array, ']')
	}
	kind := p.dec.PeekKind()
	literal, err := p.literal()
	if err != nil {
		return nil, err
	}
	v := &Value{kind: Number, text: literal}
	switch kind {
	case '"':
		v.kind, v.text = String, unquote(v.text)
	case 'n':
		v.kind = Null
	case 't', 'f':
		v.kind = Bool
	}
	return v, nil
}

// literal returns the next scalar or key as the file spells it.
func (p *parser) literal() (string, error) {
	raw, err := p.dec.ReadValue()
	end := int(p.dec.InputOffset())
	return p.text[end-len(raw) : end], err
}

// unquote leaves a string that is not Unicode as it is spelled: decoding would
// turn every bad byte into U+FFFD, and so make different strings equal.
func unquote(quoted string) string {
	if strings.Contains(quoted, `\`) {
		if text, err := jsontext.AppendUnquote(nil, quoted); err == nil {
			return string(text)
		}
	}
	return quoted[1 : len(quoted)-1]
}

func (p *parser) container(kind Kind, closer jsontext.Kind) (*Value, error) {
	if p.dec.StackDepth() >= MaxDepth {
		return nil, fmt.Errorf("values nest more than %d deep", MaxDepth)
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return nil, err
	}
	v := &Value{kind: kind}
	for p.dec.PeekKind() != closer {
		var key string
		if kind == Map {
			quoted, err := p.literal()
			if err != nil {
				return nil, err
			}
			key = unquote(quoted)
		}
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		item.key = key
		v.items = append(v.items, item)
	}
	if kind == Map {
		slices.SortFunc(v.items, func(a, b *Value) int { return cmp.Compare(a.key, b.key) })
	}
	_, err := p.dec.ReadToken()
	return v, err
}
