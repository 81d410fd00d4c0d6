package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Events is an event diff's part of a report.
func Events(r *eventdiff.Result) Part {
	return Part{
		Key: EventsKey, Title: "Event diff", ExitCode: r.ExitCode, Verdict: EventsVerdict(r), JSON: r,
		Findings: eventFindings(r), Matched: matchedByThread(r),
		Markdown: func(w io.Writer) { eventsMarkdown(w, r) },
		HTML:     func(w io.Writer) error { return eventsTemplate().Execute(w, r) },
	}
}

// EventsVerdict is the outcome of an event diff in one line.
func EventsVerdict(r *eventdiff.Result) string {
	if r.ExitCode == 0 {
		verdict := fmt.Sprintf("No divergence: %s matched in %s", term.Counted(r.Matched, "event"), term.Counted(len(r.Threads), "thread pair"))
		if slices.ContainsFunc(r.Absorbed, func(t eventdiff.Tally) bool { return t.Rule == eventdiff.Prefix }) {
			verdict += ", as far as both logs go"
		}
		return verdict + "."
	}
	var parts []string
	add := func(n int, noun, what string) {
		if n > 0 {
			parts = append(parts, term.Counted(n, noun)+" "+what)
		}
	}
	add(r.Findings.Diverged, "thread pair", "diverged")
	add(r.Findings.EndedEarly, "thread", "ended early")
	add(r.Findings.Unpaired, "thread", "had no partner")
	add(r.Findings.Wrapped, "object", "wrapped by one engine only")
	return "DIVERGENCE: " + strings.Join(parts, ", ") + "."
}

// divergentThreads returns the pairs with a finding: real differences before
// early ends, which often follow from them, and then the earliest first.
func divergentThreads(r *eventdiff.Result) (rows []*eventdiff.Thread) {
	for i := range r.Threads {
		if r.Threads[i].FirstDivergence != nil {
			rows = append(rows, &r.Threads[i])
		}
	}
	rank := func(t *eventdiff.Thread) int {
		if t.EndedEarly != nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(rows, func(a, b *eventdiff.Thread) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Matched, b.Matched))
	})
	return rows
}

func pairName(t *eventdiff.Thread) string {
	return fmt.Sprintf("canary thread %d / ours thread %d", t.CanaryTID, t.OursTID)
}

// quoter makes guest text safe to put in a sentence of one form of report.
type quoter func(string) string

// threadOutcome says in a few words how a pair ended.
func threadOutcome(t *eventdiff.Thread, quote quoter) string {
	switch {
	case t.EndedEarly != nil && min(t.CanaryTotal, t.OursTotal) == 0 && t.FirstDivergence != nil:
		return fmt.Sprintf("%s ends early, with no event logged", t.EndedEarly.Side)
	case t.EndedEarly != nil && t.FirstDivergence == nil:
		return fmt.Sprintf("%s ends %s (accepted)", t.EndedEarly.Side, lastCall(t.EndedEarly.LastCall, quote))
	case t.EndedEarly != nil:
		return fmt.Sprintf("%s ends early, %s", t.EndedEarly.Side, lastCall(t.EndedEarly.LastCall, quote))
	case t.FirstDivergence != nil:
		return quote(t.FirstDivergence.Field) + " differs"
	}
	return "equal"
}

func lastCall(c eventdiff.LastCall, quote quoter) string {
	switch {
	case c.Call == "":
		return "outside any named call"
	case c.Inside:
		return "inside " + quote(c.Call)
	}
	return "after returning from " + quote(c.Call)
}

// divergencePlace gives the matched position and each side's raw index.
func divergencePlace(d *eventdiff.Divergence) string {
	index := func(i *uint64) string {
		if i == nil {
			return "has ended"
		}
		return fmt.Sprintf("index %d", *i)
	}
	return fmt.Sprintf("position %d (canary %s, ours %s)", d.Position, index(d.CanaryIdx), index(d.OursIdx))
}

// divergenceValues returns canary's value and ours, each with its note.
func divergenceValues(d *eventdiff.Divergence, quote quoter) (canary, ours string) {
	side := func(v any, note string) string {
		switch {
		case note == "":
			return quote(fieldValue(d.Field, v))
		case v == nil:
			return note
		}
		return quote(fieldValue(d.Field, v)) + " (" + note + ")"
	}
	return side(d.Canary, d.CanaryNote), side(d.Ours, d.OursNote)
}

// otherFindings lists the unpaired threads and one-sided objects that are findings.
func otherFindings(r *eventdiff.Result, quote quoter) (lines []string) {
	for _, t := range r.Unpaired {
		if !t.Accepted {
			lines = append(lines, unpairedThread(t, quote))
		}
	}
	for _, o := range r.Wrapped {
		lines = append(lines, fmt.Sprintf("Only %s wrapped the %s at 0x%08x (%s).", o.Side, o.Type, o.Pointer, o.ID))
	}
	if more := r.Findings.Wrapped - len(r.Wrapped); more > 0 {
		lines = append(lines, fmt.Sprintf("Not listed: %s.", term.Counted(more, "more such object")))
	}
	return lines
}

func unpairedThread(t eventdiff.Unpaired, quote quoter) string {
	first := ""
	if t.FirstCall != "" {
		first = " begins with " + quote(t.FirstCall) + " and"
	}
	return fmt.Sprintf("Thread %d of %s has no partner. It has %s,%s ends %s.",
		t.TID, t.Side, term.Counted(t.Total, "event"), first, lastCall(t.LastCall, quote))
}

// eventNotes lists what a reader should know, though it is no finding.
func eventNotes(r *eventdiff.Result, quote quoter) (notes []string) {
	for side, log := range []eventdiff.Log{r.Logs.Canary, r.Logs.Ours} {
		if log.CutLine != 0 {
			notes = append(notes, fmt.Sprintf("The last line of the %s log, line %d, was cut short and has been dropped.", eventdiff.Side(side), log.CutLine))
		}
	}
	notes = append(notes, r.Notes...)
	for _, t := range r.Unpaired {
		if t.Accepted {
			notes = append(notes, "Accepted by --prefix: "+unpairedThread(t, quote))
		}
	}
	return notes
}

// eventTitle is an event's kind and call.
func eventTitle(e *eventdiff.Event) string { return strings.TrimSpace(e.Kind + " " + e.Call) }

// eventFields is an event's fields, less a name that its title already gives.
func eventFields(e *eventdiff.Event) []eventdiff.Field {
	if len(e.Fields) > 0 && e.Fields[0].Path == "name" && e.Fields[0].Value == any(e.Call) && !e.Fields[0].Differs {
		return e.Fields[1:]
	}
	return e.Fields
}

func fieldText(f eventdiff.Field) string { return f.Path + "=" + fieldValue(f.Path, f.Value) }

// eventTail is what follows an event's fields.
func eventTail(e *eventdiff.Event) string {
	tail := ""
	if e.Omitted > 0 {
		tail = fmt.Sprintf(" and %d more", e.Omitted)
	}
	if e.LR != 0 {
		tail += fmt.Sprintf(" from 0x%08x", e.LR)
	}
	return tail
}

func fieldValue(path string, v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case uint64:
		if v >= scan.HexFrom && !strings.HasSuffix(path, "_ns") || strings.HasSuffix(path, "raw_handle_id") {
			return "0x" + strconv.FormatUint(v, 16)
		}
	case string:
		return `"` + v + `"`
	case []any:
		for _, element := range v {
			parts = append(parts, fieldValue(path, element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+": "+fieldValue(key, v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(v)
}

func logsSentence(r *eventdiff.Result) string {
	size := func(l eventdiff.Log) string {
		return term.Counted(l.Events, "event") + " on " + term.Counted(l.Threads, "thread")
	}
	sentence := fmt.Sprintf("Canary logged %s, and ours %s.", size(r.Logs.Canary), size(r.Logs.Ours))
	if r.Strict {
		sentence += " Nothing was absorbed or skipped (--validate-identical)."
	}
	return sentence
}

// perSide is canary's count, then ours.
func perSide(n eventdiff.Sides[uint64]) string { return fmt.Sprintf("%d / %d", n.Canary, n.Ours) }

func tallyPlace(t eventdiff.Tally) string { return strings.TrimSpace(t.Kind + " " + t.Field) }

func eventFindings(r *eventdiff.Result) (findings []Finding) {
	for _, f := range r.Differences {
		findings = append(findings, Finding{Key: f.Key, Title: f.Text})
	}
	if r.Unlisted || r.ExitCode != 0 && findings == nil {
		findings = append(findings, Finding{Key: "unlisted", Title: "there are more findings than a report lists", Always: true})
	}
	return findings
}

// matchedByThread leaves out a thread whose length timing may decide.
func matchedByThread(r *eventdiff.Result) map[string]uint64 {
	matched := map[string]uint64{}
	for _, t := range r.Threads {
		if !r.BySite && (len(r.Timing) == 0 || t.FirstDivergence != nil) {
			matched[fmt.Sprint("canary thread ", t.CanaryTID)] = t.Matched
		}
	}
	return matched
}
