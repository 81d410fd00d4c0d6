package abi

import "strconv"

// Field is a part of a structure.
type Field struct {
	Name string // empty for a lone value
	Type
	Offset uint32
	Size   uint32 // 0 for bytes or text that run to the end
}

// layout is a structure, or a lone value.
type layout struct {
	Fields []Field
	size   uint32
	cases  map[uint32]*layout // those that stand in for it, by the value of an argument
}

// Value is one field of captured bytes.
type Value struct {
	*Field
	Index  int    // of its item in an array, or -1
	Data   []byte // its bytes; text stops before its terminator
	Number uint64 // the same, if there are at most eight
}

// Path names the value within its capture, as in ".status" or "[2]". It is empty for a lone value.
func (v *Value) Path() (path string) {
	if v.Index >= 0 {
		path = "[" + strconv.Itoa(v.Index) + "]"
	}
	if v.Name != "" {
		path += "." + v.Name
	}
	return path
}

// Type returns the type of the capture's first field: all that there is to say of text, a buffer or a lone value.
func (c *Capture) Type() *Type { return &c.layout.Fields[0].Type }

// Selector returns the argument whose value chooses the capture's structure, or None.
func (c *Capture) Selector() uint8 { return c.selector }

// Split appends to values the fields of what a capture held, given the call's
// arguments. It leaves out padding, bytes past the structure and a number that is cut short.
func (c *Capture) Split(values []Value, args []uint64, data []byte) []Value {
	l := c.layout
	if int(c.selector) < len(args) && l.cases[uint32(args[c.selector])] != nil {
		l = l.cases[uint32(args[c.selector])]
	}
	if !c.repeats {
		return l.split(values, -1, data)
	}
	for i := 0; i*int(l.size) < len(data); i++ {
		values = l.split(values, i, data[i*int(l.size):])
	}
	return values
}

func (l *layout) split(values []Value, index int, data []byte) []Value {
	for i := range l.Fields {
		f := &l.Fields[i]
		if int(f.Offset) > len(data) {
			break
		}
		part := data[f.Offset:]
		if f.Size != 0 {
			part = part[:min(len(part), int(f.Size))]
		}
		switch {
		case f.Kind == KindUnused, f.Kind < KindBytes && len(part) < int(f.Size):
			continue
		case f.Kind >= KindText:
			part = terminated(part, int(f.Bits/8))
		}
		v := Value{Field: f, Index: index, Data: part}
		for j := 0; j < len(part) && len(part) <= 8; j++ {
			v.Number = v.Number<<8 | uint64(part[j])
		}
		values = append(values, v)
	}
	return values
}

// terminated returns the characters before the first zero, or all of them.
func terminated(text []byte, width int) []byte {
	for end := 0; end+width <= len(text); end += width {
		if text[end]|text[end+width-1] == 0 {
			return text[:end]
		}
	}
	return text
}
