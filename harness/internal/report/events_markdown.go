package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/term"
)

func (e Events) markdown(w io.Writer) {
	r := e.Result
	fmt.Fprintf(w, "\n%s\n", logsSentence(r))
	for _, f := range e.findings(len(r.Differences)) {
		markdownFinding(w, f)
	}
	threads := e.walked()
	if len(threads) > 0 {
		fmt.Fprint(w, "\n## Threads\n\n",
			"| Canary | Ours | Paired by | Matched | Canary total | Ours total | Floating creates | Floating waits | Result |\n",
			"|--:|--:|---|--:|--:|--:|--:|--:|---|\n")
	}
	for _, t := range threads {
		fmt.Fprintf(w, "| %d | %d | %s | %d | %d | %d | %s | %s | %s |\n", t.CanaryTID, t.OursTID, t.PairedBy,
			t.Matched, t.CanaryTotal, t.OursTotal, perSide(t.FloatingCreate), perSide(t.FloatingWait), threadOutcome(t, Cell))
	}
	if len(r.Timing) > 0 {
		fmt.Fprint(w, "\n## Timing\n\nRuns of one side differ here among themselves.\n\n| Where | Count | Rule |\n|---|--:|---|\n")
	}
	for i := range r.Timing {
		d := &r.Timing[i]
		fmt.Fprintf(w, "| %s | %d | %s |\n", Prose(e.title(d)), d.Count, Cell(d.Rule.String()))
	}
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
	markdownSection(w, "Notes", e.notes(term.Plain))
}

func markdownSection(w io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "\n## %s\n", title)
		markdownList(w, lines)
	}
}

func markdownFinding(w io.Writer, f finding) {
	fmt.Fprintf(w, "\n## %d. %s\n\n%s\n", f.Number, Prose(f.Title), f.Facts)
	if f.Values != nil {
		fmt.Fprintf(w, "\n- canary: %s\n- ours: %s\n", Code(f.Values.Canary), Code(f.Values.Ours))
	}
	if f.Rows != nil {
		fmt.Fprint(w, "\n| | Index | Canary | Index | Ours |\n|---|--:|---|--:|---|\n")
	}
	for _, row := range f.Rows {
		mark := ""
		if row.IsExample {
			mark = "→"
		}
		fmt.Fprintf(w, "| %s | %s | %s |\n", mark, markdownCall(row.Canary), markdownCall(row.Ours))
	}
	fmt.Fprintf(w, "\nThe rule that accepts it: %s\n", Code(f.Rule))
}

// markdownCall returns two cells.
func markdownCall(c callCell) string {
	var parts []string
	pending := ""
	flush := func() {
		if pending != "" {
			parts, pending = append(parts, Cell(strings.TrimSpace(pending))), ""
		}
	}
	for _, s := range c.Line {
		if s.Differs {
			flush()
			parts = append(parts, "**"+Cell(s.Text)+"**")
		} else {
			pending += s.Text
		}
	}
	flush()
	return c.Index + " | " + strings.Join(parts, " ") + Prose(c.From)
}
