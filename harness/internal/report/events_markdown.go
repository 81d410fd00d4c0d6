package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

func eventsMarkdown(w io.Writer, r *eventdiff.Result) {
	fmt.Fprintf(w, "\n%s\n", logsSentence(r))
	if len(r.Threads) > 0 {
		fmt.Fprint(w, "\n## Threads\n\n",
			"| Canary | Ours | Paired by | Matched | Canary total | Ours total | Floating creates | Floating waits | Result |\n",
			"|--:|--:|---|--:|--:|--:|--:|--:|---|\n")
	}
	for i := range r.Threads {
		t := &r.Threads[i]
		fmt.Fprintf(w, "| %d | %d | %s | %d | %d | %d | %s | %s | %s |\n", t.CanaryTID, t.OursTID, t.PairedBy,
			t.Matched, t.CanaryTotal, t.OursTotal, perSide(t.FloatingCreate), perSide(t.FloatingWait), threadOutcome(t, Cell))
	}
	for _, t := range divergentThreads(r) {
		markdownDivergence(w, t)
	}
	markdownSection(w, "Other findings", otherFindings(r, term.Plain))
	if len(r.Absorbed) > 0 {
		fmt.Fprint(w, "\n## Absorbed by built-in rules\n\n| Rule | Where | Count | What is counted |\n|---|---|--:|---|\n")
	}
	for _, t := range r.Absorbed {
		where := tallyPlace(t)
		if where != "" {
			where = Cell(where)
		}
		fmt.Fprintf(w, "| %s | %s | %d | %s |\n", t.Rule, where, t.Count, t.Rule.Meaning())
	}
	markdownRules(w, r.Rules)
	markdownSection(w, "Notes", eventNotes(r, term.Plain))
}

func markdownSection(w io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "\n## %s\n", title)
		markdownList(w, lines)
	}
}

func markdownDivergence(w io.Writer, t *eventdiff.Thread) {
	d := t.FirstDivergence
	fmt.Fprintf(w, "\n## %s\n\nAt %s, %s.\n", pairName(t), divergencePlace(d), threadOutcome(t, Code))
	if t.EndedEarly == nil {
		canary, ours := divergenceValues(d, Code)
		fmt.Fprintf(w, "\n- canary: %s\n- ours: %s\n", canary, ours)
	}
	if d.Context != nil {
		fmt.Fprint(w, "\n| Position | Index | Canary | Index | Ours |\n|--:|--:|---|--:|---|\n")
	}
	for _, row := range d.Context {
		position := fmt.Sprint(row.Position)
		if row.Position == d.Position {
			position = "**→ " + position + "**"
		}
		fmt.Fprintf(w, "| %s | %s | %s |\n", position, markdownEvent(row.Canary), markdownEvent(row.Ours))
	}
}

// markdownEvent returns two cells.
func markdownEvent(e *eventdiff.Event) string {
	if e == nil {
		return "| *ended*"
	}
	parts := []string{Cell(eventTitle(e))}
	for _, f := range eventFields(e) {
		text := Cell(fieldText(f))
		if f.Differs {
			text = "**" + text + "**"
		}
		parts = append(parts, text)
	}
	return fmt.Sprintf("%d | %s%s", e.Index, strings.Join(parts, " "), eventTail(e))
}
