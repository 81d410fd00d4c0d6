package eventdiff

import (
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// The Field of a Divergence that is not in the payload.
const (
	kindField = "kind"
	// endField says that one side has an event where the other has ended.
	endField = "event"
)

func (d *differ) diverge(row *Thread, cursors both[*cursor], p *plan, failed []*step) {
	first := failed[0]
	div := newDivergence(row.Matched, cursors, first.field)
	var values both[any]
	var notes both[string]
	for side, c := range cursors {
		f, r := p.forms[side], c.at(row.Matched).record
		if first.field == kindField {
			values[side] = f.kind
		} else if n := first.nodes[side]; n == nil {
			notes[side] = "no such field"
		} else {
			values[side], notes[side] = f.show(n, r), d.describe(Side(side), f, n, r)
		}
	}
	div.Canary, div.Ours, div.CanaryNote, div.OursNote = values[Canary], values[Ours], notes[Canary], notes[Ours]
	if row.FirstDivergence = div; d.divergences < MaxContexts {
		d.divergences++
		div.Context = d.context(row.Matched, cursors, failed)
	}
}

func (d *differ) endEarly(row *Thread, cursors both[*cursor]) {
	short := Canary
	if cursors[Canary].given > row.Matched {
		short = Ours
	}
	row.EndedEarly = &EarlyEnd{short, cursors[short].thread.calls.end()}
	if d.options.Prefix {
		*d.counter(Prefix, "", "")++
		return
	}
	div := newDivergence(row.Matched, cursors, endField)
	var values both[any]
	long := short.Other()
	values[long] = d.form(long, cursors[long].at(row.Matched).record).kind
	div.Canary, div.Ours = values[Canary], values[Ours]
	if row.FirstDivergence = div; d.earlyEnds < MaxContexts {
		d.earlyEnds++
		div.Context = d.context(row.Matched, cursors, nil)
	}
}

func newDivergence(position uint64, cursors both[*cursor], field string) *Divergence {
	var indexes both[*uint64]
	for side, c := range cursors {
		if at := c.at(position); at.record != nil {
			indexes[side] = new(at.index)
		}
	}
	return &Divergence{Position: position, CanaryIdx: indexes[Canary], OursIdx: indexes[Ours], Field: field}
}

// context returns the events around the position that both cursors have just read.
func (d *differ) context(position uint64, cursors both[*cursor], failed []*step) (rows []ContextRow) {
	cursors[Canary].next()
	cursors[Ours].next()
	for at := position - min(position, contextBefore); at <= position+1; at++ {
		var differing []*step
		if at == position {
			differing = failed
		}
		row := ContextRow{at, d.event(Canary, cursors[Canary].at(at), differing), d.event(Ours, cursors[Ours].at(at), differing)}
		if row.Canary != nil || row.Ours != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// An event is shown with at most this many fields, besides those that differ,
// and this many bytes of a string that does not.
const maxFields, maxShown = 40, 200

func (d *differ) event(side Side, at placed, failed []*step) *Event {
	if at.record == nil {
		return nil
	}
	f := d.form(side, at.record)
	e := &Event{Index: at.index, Kind: f.kind, Call: f.call, LR: at.record.lr()}
	differs := map[string]bool{}
	for _, s := range failed[:min(len(failed), maxFields)] {
		differs[s.field] = true
	}
	var add func(n *scan.Node, path string)
	add = func(n *scan.Node, path string) {
		for i := range n.Children {
			child, field := &n.Children[i], n.ChildPath(path, i)
			switch {
			case differs[field]:
				e.Fields = append(e.Fields, Field{Path: shortPath(field), Value: f.show(child, at.record), Differs: true})
			case len(child.Children) > 0 && (!isShortList(child) || anyUnder(differs, field)):
				add(child, field)
			case len(e.Fields) < maxFields:
				e.Fields = append(e.Fields, Field{Path: shortPath(field), Value: shorten(f.show(child, at.record))})
			default:
				e.Omitted++
			}
		}
	}
	add(f.payload, payloadField)
	return e
}

func shortPath(field string) string { return strings.TrimPrefix(field, payloadField+".") }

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
	switch {
	case n.Form == scan.List:
		list := make([]any, len(n.Children))
		for i := range list {
			list[i] = f.show(&n.Children[i], r)
		}
		return list
	case n.Form == scan.Map:
		members := map[string]any{}
		for i := range n.Children {
			members[strings.ToValidUTF8(n.Children[i].Key, "\ufffd")] = f.show(&n.Children[i], r)
		}
		return members
	case f.place(n) == nameSlot:
		return f.call
	}
	return r.value(f.place(n)).Any(r)
}

// describe says which object a SID names, since its digits do not.
func (d *differ) describe(side Side, f *form, n *scan.Node, r record) string {
	id, isSID := f.show(n, r).(sid.ID)
	if !isSID || d.options.Strict {
		return ""
	}
	switch o := d.identify(side, id); {
	case o.is(isShared):
		return fmt.Sprintf("the shared-global %s at 0x%08x", o.code(), o.pointer())
	case o.is(isCreated):
		return fmt.Sprintf("object #%d of thread %d", o.ordinal()+1, d.logs[side].threads[o.creator()].tid)
	}
	return "no object that the log creates"
}
