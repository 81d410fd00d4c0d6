package compare

import (
	"fmt"
	"html"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/statediff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Report presents a result.
type Report struct {
	*Result
	// Caveat comes before the verdict, if the comparison proves less than usual.
	Caveat string
	// Symbol and Advice are those of report.Events.
	Symbol func(addr uint32) string
	Advice string
	// Native gives, for each kind of JIT, the share of its instructions that ran natively.
	Native map[string]string
}

func (r Report) events() report.Events {
	return report.Events{Result: r.Events, Symbol: r.Symbol, Advice: r.Advice}
}

// Verdict is the outcome in a sentence or two.
func (r Report) Verdict() string {
	pair, a, b := r.Names[0]+" and "+r.Names[1], r.Sides[0], r.Sides[1]
	verdict := "No divergence between " + pair + "."
	switch {
	case r.ExitCode == statediff.Stopped:
		verdict = "STOP: " + pair + " did not start equal."
	case r.ExitCode != 0:
		verdict = "DIVERGENCE between " + pair + "."
	case r.Interrupted && r.bothOurs():
		verdict = fmt.Sprintf("Interrupted, with no divergence between %s in %d instructions.", pair, a.Digest.Instructions)
	case r.Interrupted:
		verdict = "Interrupted, with no divergence between " + pair + " so far."
	case a.Stopped == b.Stopped:
		verdict += " Both stopped: " + a.Stopped + "."
	case wentWrong(a) || wentWrong(b):
		verdict += " " + r.stopped(0) + " " + r.stopped(1)
	}
	if e := r.Events; r.ExitCode == 0 && e != nil && (e.BySite || !r.bothOurs()) {
		verdict += " " + r.events().Scope()
	}
	if r.ExitCode == 0 && r.State == nil && !r.bothOurs() {
		verdict += " With no snapshot, the gate was not checked."
	}
	return strings.TrimSpace(r.Caveat + " " + verdict)
}

func wentWrong(o *side.Outcome) bool { return o.Digest != nil && !o.Cut && o.Digest.ExitCode == nil }

func (r Report) stopped(i int) string {
	return fmt.Sprintf("%s (%s) stopped: %s.", side.Labels[i], r.Names[i], r.Sides[i].Stopped)
}

// facts lists what neither diff's own report says.
func (r Report) facts() []string {
	var facts []string
	if r.Sides[0].Stopped != r.Sides[1].Stopped || r.ExitCode != 0 {
		facts = append(facts, r.stopped(0), r.stopped(1))
	}
	facts = append(facts, r.Findings...)
	switch {
	case r.ExitCode == statediff.Stopped:
		return facts
	case len(r.Findings) > 0 || !r.bothOurs():
	case r.State == nil:
		facts = append(facts, "Neither side reached the entry point, so there are no snapshots.")
	case r.Events == nil:
		facts = append(facts, "Neither side logged an event.")
	}
	facts = append(facts, r.digestDifferences()...)
	switch {
	case len(r.Findings)+len(r.Digests) > 0 || !r.bothOurs():
	case r.Sides[0].Digest.Equal(*r.Sides[1].Digest):
		facts = append(facts, "The digests are equal.")
	default:
		facts = append(facts, "The digests agree in stop and exit code. The rest depends on the schedule, and is not compared.")
	}
	if r.Events != nil && len(r.Events.Timing) > 0 {
		facts = append(facts, fmt.Sprintf("Timing was told from %s of canary and %d of ours.", term.Counted(r.Runs[0], "run"), r.Runs[1]))
	}
	if len(r.Native) > 0 {
		facts = append(facts, DescribeNative(r.Native))
	}
	if r.ExitCode == 0 {
		facts = append(facts, r.Notes...)
	}
	return facts
}

// DescribeNative puts Report.Native in a sentence, or returns "" if it is empty.
func DescribeNative(native map[string]string) string {
	var shares []string
	for _, kind := range slices.Sorted(maps.Keys(native)) {
		shares = append(shares, native[kind]+" on "+kind)
	}
	if shares == nil {
		return ""
	}
	return "Instructions that ran natively: " + strings.Join(shares, ", ") + "."
}

func (r Report) digestDifferences() (sentences []string) {
	for _, d := range r.Digests {
		sentences = append(sentences, fmt.Sprintf("The digests differ in %s: canary %s, ours %s.", d.Key, d.Canary, d.Ours))
	}
	return sentences
}

// particulars matches what may change between runs in the sentence of one finding.
var particulars = regexp.MustCompile(`[:,].*|\.$| (0x[0-9a-f]+|\d+)\b`)

// ownFindings lists those of neither diff.
func (r Report) ownFindings() (findings []report.Finding) {
	for _, sentence := range slices.Concat(r.Findings, r.digestDifferences()) {
		findings = append(findings, report.Finding{Key: particulars.ReplaceAllString(sentence, ""), Title: sentence})
	}
	return findings
}

// lastOutputs yields a heading and the last output of each side that failed.
func (r Report) lastOutputs(yield func(heading, text string) bool) {
	for i, o := range r.Sides {
		if o.LastOutput != "" && !yield("The last output of "+side.Labels[i]+":", term.Lines(o.LastOutput)) {
			return
		}
	}
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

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
		r.events().Summary(w, style)
	}
	fmt.Fprintf(w, "\n%s\n", style.Bold("End of the runs"))
	for _, fact := range r.facts() {
		fmt.Fprintln(w, term.Plain(fact))
	}
	for heading, text := range r.lastOutputs {
		fmt.Fprintf(w, "%s\n%s\n", heading, indent(text))
	}
}

// Parts returns the content of the report files.
func (r Report) Parts() []report.Part {
	parts := []report.Part{{
		Key: report.RunsKey, Title: "Comparison", ExitCode: r.ExitCode, Verdict: r.Verdict(), Findings: r.ownFindings(),
		JSON: map[string]any{
			side.Labels[0]: r.Sides[0], side.Labels[1]: r.Sides[1], "digest_differences": r.Digests, "findings": r.Findings,
			"compared": r.Runs, "native": r.Native, "notes": r.Notes, "interrupted": r.Interrupted,
		},
		Markdown: func(w io.Writer) {
			fmt.Fprintln(w)
			for _, fact := range r.facts() {
				fmt.Fprintf(w, "- %s\n", report.Prose(fact))
			}
			for heading, text := range r.lastOutputs {
				fmt.Fprintf(w, "\n%s\n\n%s\n", heading, indent(text))
			}
		},
		HTML: func(w io.Writer) error {
			for _, fact := range r.facts() {
				fmt.Fprintf(w, "<p>%s</p>\n", html.EscapeString(term.Plain(fact)))
			}
			for heading, text := range r.lastOutputs {
				fmt.Fprintf(w, "<p>%s</p>\n<pre>%s</pre>\n", heading, html.EscapeString(text))
			}
			return nil
		},
	}}
	if r.State != nil {
		parts = append(parts, report.State(r.State))
	}
	if r.Events != nil {
		parts = append(parts, r.events().Part())
	}
	return parts
}
