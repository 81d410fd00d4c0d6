package report

import (
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// finding is what every form of report shows of one. Its text is not yet safe.
type finding struct {
	Number int
	// Title says where and what; Facts how often, on which threads, and whether timing could explain it.
	Title, Facts string
	Rule         string
	// Values are the two that differ, if it is about values.
	Values *eventdiff.Sides[string]
	// Rows are the calls around the example, side by side.
	Rows []callRow
	// Beside names a side whose example is only context.
	Beside string
}

type callRow struct {
	Canary, Ours callCell
	IsExample    bool
}

// callCell is empty where a side has nothing to show.
type callCell struct {
	Index string
	Line  []span
	From  string // the call site
}

func (e Events) findings(most int) (findings []finding) {
	for i := range e.Differences[:min(len(e.Differences), most)] {
		d := &e.Differences[i]
		f := finding{Number: i + 1, Title: e.title(d), Facts: e.facts(d), Rule: d.Rule.Text(), Rows: e.rows(d.Example)}
		if d.Values != nil {
			f.Values = &eventdiff.Sides[string]{Canary: e.fieldValue(d.Values.Canary), Ours: e.fieldValue(d.Values.Ours)}
		}
		if !d.First {
			f.Beside = map[eventdiff.Kind]string{eventdiff.KindExtra: "canary", eventdiff.KindMissing: "ours"}[d.Kind]
		}
		findings = append(findings, f)
	}
	return findings
}

func (e Events) title(d *eventdiff.Finding) string {
	place := strings.TrimSpace(d.Event + " " + d.Call)
	if d.Event != "" && d.Call != "" {
		place = d.Event + " in " + d.Call
	}
	if place == "" {
		return d.Text
	}
	if d.Site != 0 {
		place += " from " + e.address(d.Site)
	}
	if d.Kind == eventdiff.KindValue {
		place += ": " + d.Field
	}
	return place + ". " + d.Text
}

func (e Events) facts(d *eventdiff.Finding) string {
	var threads []string
	if d.TID.Canary != nil {
		threads = append(threads, fmt.Sprint("canary thread ", *d.TID.Canary))
	}
	if d.TID.Ours != nil {
		threads = append(threads, fmt.Sprint("ours thread ", *d.TID.Ours))
	}
	facts := "Once"
	if d.Count != 1 {
		facts = fmt.Sprintf("%d times, first", d.Count)
	}
	switch {
	case threads == nil:
		facts = strings.TrimSuffix(facts, ", first") + "."
	case d.First:
		facts += " on " + strings.Join(threads, " / ") + ", where they first part."
	default:
		facts += " on " + strings.Join(threads, " / ") + "."
	}
	if e.mayBeTiming(d) {
		return facts + " The site profiles do not find it."
	}
	if e.weighsTiming() {
		return facts + " The site profiles find it too."
	}
	return facts
}

// weighsTiming reports whether nothing but the profiles speaks against timing.
func (e Events) weighsTiming() bool {
	return e.Advice != "" && !e.Strict && !e.BySite && e.Logs.Canary.Runs+e.Logs.Ours.Runs == 0
}

func (e Events) mayBeTiming(d *eventdiff.Finding) bool { return e.weighsTiming() && !d.Confirmed }

// timingAdvice says how to rule out timing, if some finding calls for it.
func (e Events) timingAdvice() []string {
	n := 0
	for i := range e.Differences {
		if e.mayBeTiming(&e.Differences[i]) {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s that the site profiles do not find may be timing. %s", term.Counted(n, "finding"), e.Advice)}
}

// rows lines two excerpts up at their examples.
func (e Events) rows(x eventdiff.Sides[*eventdiff.Excerpt]) (rows []callRow) {
	canary, ours := newColumn(x.Canary, x.Ours), newColumn(x.Ours, x.Canary)
	before, after := 0, -1
	for _, side := range []*eventdiff.Excerpt{canary.Excerpt, ours.Excerpt} {
		if side != nil {
			before, after = max(before, side.At), max(after, len(side.Calls)-1-side.At, 0)
		}
	}
	for offset := -before; offset <= after; offset++ {
		rows = append(rows, callRow{e.cell(canary, offset), e.cell(ours, offset), offset == 0})
	}
	return rows
}

// endsInExample reports whether a thread ends inside the very call that is the other side's example.
func endsInExample(x, other *eventdiff.Excerpt) bool {
	if x == nil || other == nil || x.At == 0 || x.At < len(x.Calls) || other.At == len(other.Calls) {
		return false
	}
	last := x.Calls[x.At-1]
	return !last.Returned && last.Name == other.Calls[other.At].Name
}

// column is one side of a finding's rows. open says that its last call is its example, and never returns.
type column struct {
	*eventdiff.Excerpt
	open bool
}

func newColumn(x, other *eventdiff.Excerpt) column {
	if endsInExample(x, other) {
		return column{&eventdiff.Excerpt{Calls: x.Calls, At: x.At - 1}, true}
	}
	return column{x, false}
}

func (e Events) cell(x column, offset int) callCell {
	switch {
	case x.Excerpt == nil || x.At+offset < 0 || x.At+offset > len(x.Calls):
		return callCell{}
	case x.At+offset < len(x.Calls):
		c := &x.Calls[x.At+offset]
		cell := callCell{Index: fmt.Sprint(c.Index), Line: e.callLine(c)}
		if x.open && offset == 0 {
			cell.Line = append(cell.Line, span{Text: " "}, span{Text: "never returns", Differs: true})
		}
		if c.Site != 0 {
			cell.From = " from " + e.address(c.Site)
		}
		return cell
	case offset != 0:
		return callCell{}
	case len(x.Calls) == 0:
		return callCell{Line: []span{{Text: "has logged nothing", Dim: true}}}
	}
	last := x.Calls[len(x.Calls)-1]
	return callCell{Line: []span{{Text: "ends " + lastCall(eventdiff.LastCall{Call: last.Name, Inside: !last.Returned}, verbatim), Dim: true}}}
}

func verbatim(s string) string { return s }
