package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/statediff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

func stateMarkdown(w io.Writer, r *statediff.Result) {
	fmt.Fprintf(w, "\nThe gate used %s. %s compared.\n", Code(r.GateKey), term.Counted(r.Compared, "value"))
	markdownList(w, r.Notes)
	if r.Image != nil {
		markdownImage(w, r.Image)
	}
	rest := r.Findings
	for _, c := range presentClasses(r) {
		fmt.Fprintf(w, "\n## %s %s (%d)\n\n%s.\n", c.Letter, c.Class, c.Count, c.Meaning)
		markdownFindings(w, rest[:c.Count])
		rest = rest[c.Count:]
	}
	markdownRules(w, r.Rules)
	if len(r.Accepted) > 0 {
		fmt.Fprintf(w, "\n## Accepted by your rules (%d)\n", len(r.Accepted))
		markdownFindings(w, r.Accepted)
	}
	if tallies := stateTallies(r); tallies != nil {
		fmt.Fprint(w, "\n## Built-in rules\n\n| Rule | Key | Count |\n|---|---|--:|\n")
		for _, t := range tallies {
			fmt.Fprintf(w, "| %s | %s | %d |\n", t.Rule, Cell(t.What), t.Count)
		}
	}
}

func markdownList(w io.Writer, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintln(w)
	}
	for _, line := range lines {
		fmt.Fprintf(w, "- %s\n", Prose(line))
	}
}

func markdownFindings(w io.Writer, findings []statediff.Finding) {
	cell := func(s string) string {
		if s == "" {
			return ""
		}
		return Cell(s)
	}
	fmt.Fprint(w, "\n| File | Path | canary | ours | Detail |\n|---|---|---|---|---|\n")
	for _, f := range findings {
		detail := f.Detail
		if f.RuleLine != 0 {
			detail = strings.TrimSpace(fmt.Sprintf("%s (rule at line %d)", detail, f.RuleLine))
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s |\n", Prose(f.File), cell(f.Path), cell(f.Canary.String()), cell(f.Ours.String()), Prose(detail))
	}
}

func markdownImage(w io.Writer, im *statediff.Image) {
	fmt.Fprint(w, "\n## How the images differ\n")
	markdownList(w, imageSummary(im))
	if len(im.Ranges) == 0 {
		return
	}
	fmt.Fprint(w, "\n| Range | Where | canary | ours |\n|---|---|---|---|\n")
	for _, r := range im.Ranges {
		fmt.Fprintf(w, "| %s-%s | %s | %s | %s |\n", r.Start, r.End, Prose(rangePlace(im, r)), Cell(hexWords(r.Canary)), Cell(hexWords(r.Ours)))
		for _, in := range r.Code {
			fmt.Fprintf(w, "| | %s | %s | %s |\n", in.Address, Cell(in.Canary), Cell(in.Ours))
		}
	}
	if more := im.RangeCount - len(im.Ranges); more > 0 {
		fmt.Fprintf(w, "\nNot listed: %s.\n", term.Counted(more, "more range"))
	}
}
