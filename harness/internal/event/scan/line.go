package scan

// Line is one line of a log. It is valid until the Scanner reads the next.
type Line struct {
	Shape *Shape

	values    []Value // the lineKeys' values, then the payload's values in the line's order
	order     []int32 // for each slot of Shape, its place in values
	text      []byte
	seen      keySet
	textBound int
}

// Value returns what stands in one slot of the line's Shape.
func (l *Line) Value(slot int) Value { return l.values[l.order[slot]] }

// Set replaces what stands in a slot with a value that has no text.
func (l *Line) Set(slot int, v Value) { l.values[l.order[slot]] = v }

// Text returns the bytes of one of the line's values for which HasText is true.
func (l *Line) Text(v Value) []byte { return v.In(l.text) }

// TextBound returns a size that the text of all the line's values fits in.
func (l *Line) TextBound() int { return l.textBound }

// Number returns what stands under one of the line's own keys, such as KeyTID,
// if that is a whole number and not negative. Otherwise it returns 0.
func (l *Line) Number(key int) (uint64, bool) {
	if v := l.values[key]; l.seen&(1<<key) != 0 && v.Type == TypeUnsigned {
		return v.Bits, true
	}
	return 0, false
}

// Any returns a part of the payload as Value.Any does, or as a []any or a
// map[string]any of such.
func (l *Line) Any(n *Node) any {
	return n.Any(func(slot int) any { return l.Value(slot).Any(l.text) })
}
