package compare

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/statediff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Report presents a result.
type Report struct {
	*Result
	// Names says what each side ran, such as "jit".
	Names [2]string
	// Caveat comes before the verdict, if the comparison proves less than usual.
	Caveat string
}

// Verdict is the outcome in a sentence or two.
func (r Report) Verdict() string {
	pair := r.Names[0] + " and " + r.Names[1]
	var verdict string
	switch {
	case r.ExitCode == statediff.Stopped:
		verdict = "STOP: " + pair + " did not start equal."
	case r.ExitCode != 0:
		verdict = "DIVERGENCE between " + pair + "."
	case r.Sides[0].Stopped != r.Sides[1].Stopped:
		verdict = "No divergence between " + pair + "."
	case r.Interrupted:
		verdict = fmt.Sprintf("Interrupted, with no divergence between %s in %d instructions.", pair, r.Sides[0].Digest.Instructions)
	default:
		verdict = "No divergence between " + pair + ". Both stopped: " + r.Sides[0].Stopped + "."
	}
	return strings.TrimSpace(r.Caveat + " " + verdict)
}

// facts lists what neither diff's own report says.
func (r Report) facts() []string {
	var facts []string
	if r.Sides[0].Stopped != r.Sides[1].Stopped || r.ExitCode != 0 {
		for i, side := range r.Sides {
			facts = append(facts, fmt.Sprintf("%s (%s) stopped: %s.", Labels[i], r.Names[i], side.Stopped))
		}
	}
	switch {
	case r.Lopsided != "":
		facts = append(facts, "The runs differ: "+r.Lopsided+".")
	case r.ExitCode == statediff.Stopped:
		return facts
	case r.State == nil:
		facts = append(facts, "Neither side reached the entry point, so there are no snapshots.")
	case r.Events == nil:
		facts = append(facts, "Neither side logged an event.")
	}
	for _, d := range r.Digests {
		facts = append(facts, fmt.Sprintf("The digests differ in %s: canary %s, ours %s.", d.Key, d.Canary, d.Ours))
	}
	switch {
	case len(r.Digests) > 0:
	case string(r.Sides[0].Digest.Encode()) == string(r.Sides[1].Digest.Encode()):
		facts = append(facts, "The digests are equal.")
	default:
		facts = append(facts, "The digests agree in stop and exit code. The rest depends on the schedule, and is not compared.")
	}
	return facts
}

// Summary prints the verdict, and then each step's.
func (r Report) Summary(w io.Writer, style term.Style) {
	paint := style.Good
	if r.ExitCode != 0 {
		paint = style.Bad
	}
	fmt.Fprintln(w, paint(term.Plain(r.Verdict())))
	if r.State != nil {
		fmt.Fprintf(w, "\n%s\n", style.Bold("State at entry"))
		report.StateSummary(w, style, r.State)
	}
	if r.Events != nil {
		fmt.Fprintf(w, "\n%s\n", style.Bold("Events"))
		report.EventsSummary(w, style, r.Events)
	}
	fmt.Fprintf(w, "\n%s\n", style.Bold("End of the runs"))
	for _, fact := range r.facts() {
		fmt.Fprintln(w, term.Plain(fact))
	}
}

// Parts returns the content of the report files.
func (r Report) Parts() []report.Part {
	parts := []report.Part{{
		Key: "runs", Title: "Comparison", ExitCode: r.ExitCode, Verdict: r.Verdict(),
		JSON: map[string]any{Labels[0]: r.Sides[0], Labels[1]: r.Sides[1], "digest_differences": r.Digests, "interrupted": r.Interrupted},
		Markdown: func(w io.Writer) {
			fmt.Fprintln(w)
			for _, fact := range r.facts() {
				fmt.Fprintf(w, "- %s\n", report.Prose(fact))
			}
		},
		HTML: func(w io.Writer) error {
			for _, fact := range r.facts() {
				fmt.Fprintf(w, "<p>%s</p>\n", html.EscapeString(term.Plain(fact)))
			}
			return nil
		},
	}}
	if r.State != nil {
		parts = append(parts, report.State(r.State))
	}
	if r.Events != nil {
		parts = append(parts, report.Events(r.Events))
	}
	return parts
}
