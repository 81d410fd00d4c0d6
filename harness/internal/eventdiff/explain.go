package eventdiff

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// diverge makes two events the pair's first divergence, and so the finding that was last reported.
func (d *differ) diverge(p *plan, failed []difference, in both[record], at both[spot]) {
	first := failed[0]
	canary, ours := d.value(Canary, p, first, in[Canary]), d.value(Ours, p, first, in[Ours])
	div := &Divergence{
		Position: d.row.Matched, CanaryIdx: &at[Canary].index, OursIdx: &at[Ours].index, Field: first.part.path,
		Canary: canary.Value, Ours: ours.Value, CanaryNote: canary.Note, OursNote: ours.Note,
	}
	d.row.FirstDivergence = div
	d.found.markFirst()
	if d.divergences < MaxContexts {
		d.divergences++
		differs := map[string]bool{}
		for _, f := range failed[:min(len(failed), maxFields)] {
			differs[f.step.part.path] = true
		}
		d.later = append(d.later, func() { div.Context = d.context(div.Position, at, differs) })
	}
}

// divergeAtEnd makes an early end the pair's first divergence, unless it has one.
func (d *differ) divergeAtEnd(c cut) {
	if c.row.FirstDivergence != nil {
		return
	}
	var indexes both[*uint64]
	var values both[any]
	long := c.short.Other()
	indexes[long], values[long] = &c.spots[long].index, c.next
	div := &Divergence{Position: c.row.Matched, CanaryIdx: indexes[Canary], OursIdx: indexes[Ours], Field: endField, Canary: values[Canary], Ours: values[Ours]}
	c.row.FirstDivergence = div
	d.found.markFirst()
	if d.earlyEnds < MaxContexts {
		d.earlyEnds++
		d.later = append(d.later, func() { div.Context = d.context(div.Position, c.spots, nil) })
	}
}

// contextBefore is how many events, or calls, are shown before the one that differs.
const contextBefore = 5

// context returns the events around a position.
func (d *differ) context(position uint64, at both[spot], differs map[string]bool) []ContextRow {
	before := min(position, contextBefore)
	rows := make([]ContextRow, before+2)
	for side, spot := range at {
		s := d.newSeeker(spot, (*cursor).advance)
		c, n := s.seek(spot.index, int(before))
		for i := int(before) - n; i < len(rows) && c.head != nil; i++ {
			marked := differs
			if i != int(before) {
				marked = nil
			}
			*both[**Event]{&rows[i].Canary, &rows[i].Ours}[side] = c.event(marked)
			c.advance()
		}
	}
	for i := range rows {
		rows[i].Position = position - before + uint64(i)
	}
	if last := rows[len(rows)-1]; last.Canary == nil && last.Ours == nil {
		return rows[:len(rows)-1]
	}
	return rows
}

// An event is shown with at most this many fields, besides those that differ,
// and this many bytes of a string that does not.
const maxFields, maxShown = 40, 200

// event returns the head, with the fields marked that have some paths.
func (c *cursor) event(differs map[string]bool) *Event {
	f := c.form()
	e := &Event{Index: c.index(), Kind: f.kind, Call: f.call, LR: c.head.lr()}
	var add func(n *scan.Node, path string)
	add = func(n *scan.Node, path string) {
		for i := range n.Children {
			child, field := &n.Children[i], n.ChildPath(path, i)
			switch {
			case differs[field]:
				e.Fields = append(e.Fields, Field{Path: shortPath(field), Value: f.show(child, c.head), Differs: true})
			case len(child.Children) > 0 && (!isShortList(child) || anyUnder(differs, field)):
				add(child, field)
			case len(e.Fields) < maxFields:
				e.Fields = append(e.Fields, Field{Path: shortPath(field), Value: shorten(f.show(child, c.head))})
			default:
				e.Omitted++
			}
		}
	}
	add(f.payload, payloadField)
	return e
}

// isShortList reports whether a list is best shown as one field.
func isShortList(n *scan.Node) bool {
	return n.Form == scan.List && len(n.Children) <= maxFields && n.Children[0].Form == scan.Scalar
}

func anyUnder(fields map[string]bool, list string) bool {
	for field := range fields {
		if strings.HasPrefix(field, list+"[") {
			return true
		}
	}
	return false
}

func shorten(v any) any {
	if text, ok := v.(string); ok && len(text) > maxShown {
		return strings.ToValidUTF8(text[:maxShown], "") + "…"
	}
	return v
}

// show returns a part of a record's payload as a Field holds it.
func (f *form) show(n *scan.Node, r record) any {
	return n.Any(func(slot int) any {
		if f.fields[slot].place == nameSlot {
			return f.call
		}
		return r.value(f.fields[slot].place).Any(r)
	})
}

// shownValue returns a field's value, without what is no part of it by its type.
func shownValue(fd *field, r record) any {
	v := r.value(fd.place)
	if fd.test == testTyped && v.IsInteger() {
		return typedValue(fd.typ, v.Bits)
	}
	return v.Any(r)
}

func typedValue(typ *abi.Type, raw uint64) any {
	if typ.Signed && typ.Extend(raw) < 0 {
		return typ.Extend(raw)
	}
	return typ.Cut(raw)
}

func memberValue(v *abi.Value) any {
	switch {
	case isNumber(v):
		return typedValue(&v.Type, v.Number)
	case v.Kind < abi.KindText:
		return hex.EncodeToString(v.Data)
	case v.Bits == 8:
		return string(v.Data)
	}
	units := make([]uint16, len(v.Data)/2)
	for i := range units {
		units[i] = uint16(v.Data[2*i])<<8 | uint16(v.Data[2*i+1])
	}
	return string(utf16.Decode(units))
}

// field returns a part with a value.
func (p *part) field(value any) Field {
	f := Field{Path: p.name, Value: value}
	if p.typ != nil {
		f.Kind = p.typ.Kind
	}
	return f
}

func siteValue(r record) Field {
	return Field{Path: siteField, Value: uint64(r.lr()), Kind: abi.KindAddress}
}

// value returns one side's value in a difference.
func (d *differ) value(side Side, p *plan, at difference, r record) Field {
	f, s, l := p.forms[side], at.step, d.logs[side]
	value := at.part.field(nil)
	switch {
	case s == p.site:
		return siteValue(r)
	case at.part.path == kindField:
		value.Value = f.kind
	case s.nodes[side] == nil:
		value.Note = "no such field"
	case s.test == testDifferent:
		value.Value = f.show(s.nodes[side], r)
	case at.member != whole:
		members, _ := new(splitter).parts(s.fields[side], r)
		value.Value, value.Note = memberValue(&members[at.member]), l.describeOrigin(r.origin(s.places[side], at.member))
	default:
		value.Value = shownValue(s.fields[side], r)
		if id, isSID := value.Value.(sid.ID); isSID && !d.options.Strict {
			value.Note = d.describeObject(l, id)
		} else if s.fields[side].typ != nil {
			value.Note = l.describeOrigin(r.origin(s.places[side], 0))
		}
	}
	return value
}

// describeObject says which object a SID names, since its digits do not.
func (s *study) describeObject(l *log, id sid.ID) string {
	switch o := s.identify(l, id).object; {
	case o.is(isShared):
		return fmt.Sprintf("the shared-global %s at 0x%08x", o.code(), o.pointer())
	case o.is(isCreated):
		return fmt.Sprintf("object #%d of thread %d", o.ordinal()+1, l.threads[o.creator()].tid)
	}
	return "no object that the log creates"
}

func (l *log) describeOrigin(o origin.Origin) string {
	call := fmt.Sprintf("%s #%d of thread %d", l.givers[o.Export], o.Nth, o.TID)
	switch o.Kind {
	case origin.Object:
		return "from " + call
	case origin.Block:
		return fmt.Sprintf("%#x into the block from %s", o.Offset, call)
	case origin.Stack:
		return fmt.Sprintf("%#x below the top of the stack of thread %d", o.Offset, o.TID)
	case origin.Frame:
		return fmt.Sprintf("r1%+#x", int32(o.Offset))
	}
	return ""
}
