package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// How many findings, and rows of the table of threads, the terminal shows.
const (
	briefCalls   = 8
	briefThreads = 10
)

// Summary prints the verdict, the gravest findings, and what was absorbed.
func (e Events) Summary(w io.Writer, style term.Style) {
	paint := style.Good
	if e.ExitCode != 0 {
		paint = style.Bad
	}
	fmt.Fprintln(w, paint(e.verdict()))
	if e.Stop != "" {
		return
	}
	fmt.Fprintln(w, e.Scope())
	for _, f := range e.findings(briefCalls) {
		fmt.Fprintf(w, "\n%s\n", style.Bold(fmt.Sprintf("%d. %s", f.Number, brief(f.Title))))
		printEventFinding(w, style, f)
	}
	printMore(w, len(e.Differences)-briefCalls)
	if !e.BySite {
		printThreads(w, style, e.Threads)
	}
	printAbsorbed(w, style, e.Result)
	printBrief(w, style.Warn, append(unusedRules(e.Rules), e.notes(brief)...))
}

func printEventFinding(w io.Writer, style term.Style, f finding) {
	fmt.Fprintf(w, "  %s\n", f.Facts)
	shown := ""
	for _, row := range f.Rows {
		if row.IsExample {
			shown = printCall(w, style, "canary", row.Canary, f) + "\n" + printCall(w, style, "ours", row.Ours, f)
		}
	}
	switch v := f.Values; {
	case v == nil || strings.Contains(shown, term.Plain(v.Canary)) && strings.Contains(shown, term.Plain(v.Ours)):
	case max(len(v.Canary), len(v.Ours)) < briefWidth:
		fmt.Fprintf(w, "  canary has %s\n  ours has   %s\n", term.Plain(v.Canary), term.Plain(v.Ours))
	default:
		fmt.Fprintln(w, "  where they part:")
		printSides(w, style, term.Plain(v.Canary), term.Plain(v.Ours))
	}
	fmt.Fprintln(w, style.Dim("  rule:   "+term.Plain(f.Rule)))
}

// printCall leaves out a call site that the title gives, and returns the text that it showed.
func printCall(w io.Writer, style term.Style, side string, c callCell, f finding) (shown string) {
	if c.Line == nil || side == f.Beside {
		return ""
	}
	fmt.Fprintf(w, "  %-7s ", side+":")
	for _, s := range c.Line {
		text := brief(s.Text)
		shown += text
		switch {
		case s.Differs:
			text = style.Bad(text)
		case s.Dim:
			text = style.Dim(text)
		}
		fmt.Fprint(w, text)
	}
	if !strings.Contains(f.Title, c.From) {
		fmt.Fprint(w, style.Dim(brief(c.From)))
	}
	fmt.Fprintln(w)
	return shown + c.From
}

func printThreads(w io.Writer, style term.Style, threads []eventdiff.Thread) {
	if len(threads) == 0 {
		return
	}
	const row = "%7v %7v %10v %13v %11v  %s"
	fmt.Fprintf(w, "\n%s\n", style.Dim(fmt.Sprintf(row, "canary", "ours", "matched", "canary total", "ours total", "result")))
	for _, t := range threads[:min(len(threads), briefThreads)] {
		outcome := threadOutcome(&t, brief)
		if t.FirstDivergence != nil {
			outcome = style.Bad(outcome)
		}
		fmt.Fprintf(w, row+"\n", t.CanaryTID, t.OursTID, t.Matched, t.CanaryTotal, t.OursTotal, outcome)
	}
	printMore(w, len(threads)-briefThreads)
}

func printAbsorbed(w io.Writer, style term.Style, r *eventdiff.Result) {
	var parts []string
	sum := int64(0)
	for i, t := range r.Absorbed {
		if sum += t.Count; i+1 == len(r.Absorbed) || r.Absorbed[i+1].Rule != t.Rule {
			parts, sum = append(parts, fmt.Sprintf("%s %d", t.Rule, sum)), 0
		}
	}
	if len(r.Timing) > 0 {
		parts = append(parts, "timing at "+term.Counted(len(r.Timing), "place"))
	}
	for _, u := range r.Rules {
		if !u.Unused && u.Source == "" {
			parts = append(parts, fmt.Sprintf("the rule at line %d: %d", u.Line, u.Count))
		}
	}
	if parts != nil {
		fmt.Fprintf(w, "\n%s\n", style.Dim("Absorbed: "+strings.Join(parts, ", ")+"."))
	}
	printKnown(w, style, r.Rules)
}
