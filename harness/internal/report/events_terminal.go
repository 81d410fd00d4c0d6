package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// briefThreads is how many rows of the table of threads the terminal shows.
const briefThreads = 10

// EventsSummary prints the verdict of an event diff, its first findings, and
// what was absorbed.
func EventsSummary(w io.Writer, style term.Style, r *eventdiff.Result) {
	paint := style.Good
	if r.ExitCode != 0 {
		paint = style.Bad
	}
	fmt.Fprintln(w, paint(EventsVerdict(r)))

	divergent := divergentThreads(r)
	for _, t := range divergent[:min(len(divergent), briefFindings)] {
		printDivergence(w, style, t)
	}
	printMore(w, len(divergent)-briefFindings)
	printBrief(w, style.Bold, otherFindings(r, brief))
	printThreads(w, style, r.Threads)
	printAbsorbed(w, style, r)
	printBrief(w, style.Warn, append(unusedRules(r.Rules), eventNotes(r, brief)...))
}

func printDivergence(w io.Writer, style term.Style, t *eventdiff.Thread) {
	d := t.FirstDivergence
	fmt.Fprintf(w, "\n%s\n  at %s\n", style.Bold(pairName(t)+": "+threadOutcome(t, brief)), divergencePlace(d))
	for _, row := range d.Context {
		if row.Position == d.Position {
			printEvent(w, style, "canary", row.Canary)
			printEvent(w, style, "ours", row.Ours)
		}
	}
	if d.Context == nil || d.CanaryNote+d.OursNote != "" {
		canary, ours := divergenceValues(d, brief)
		fmt.Fprintf(w, "  canary has %s\n  ours has   %s\n", canary, ours)
	} else if canary, ours := divergenceValues(d, term.Plain); max(len(canary), len(ours)) > briefWidth-len(d.Field) {
		fmt.Fprintln(w, "  where they part:")
		printSides(w, style, canary, ours)
	}
}

func printEvent(w io.Writer, style term.Style, side string, e *eventdiff.Event) {
	if e == nil {
		return
	}
	fmt.Fprintf(w, "  %-7s %s", side+":", brief(eventTitle(e)))
	for _, f := range eventFields(e) {
		text := brief(fieldText(f))
		if f.Differs {
			text = style.Bad(text)
		}
		fmt.Fprint(w, " ", text)
	}
	fmt.Fprintln(w, eventTail(e))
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
	for _, u := range r.Rules {
		if !u.Unused {
			parts = append(parts, fmt.Sprintf("the rule at line %d: %d", u.Line, u.Count))
		}
	}
	if parts != nil {
		fmt.Fprintf(w, "\n%s\n", style.Dim("Absorbed: "+strings.Join(parts, ", ")+"."))
	}
}
