package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/statediff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// briefDifferences is how many findings the terminal shows.
const briefDifferences = 12

// StateSummary prints the verdict of a state diff and its gravest findings. It
// leaves out the host's times, so that equal runs print the same.
func StateSummary(w io.Writer, style term.Style, r *statediff.Result) {
	paint := style.Good
	if r.ExitCode != statediff.Equal {
		paint = style.Bad
	}
	fmt.Fprintln(w, paint(term.Plain(StateVerdict(r))))
	if r.Image != nil {
		printImage(w, style, r.Image)
	}
	findings := r.Findings[:len(r.Findings)-r.Count(statediff.Timing)]
	if len(findings) > 0 {
		fmt.Fprintln(w)
	}
	for _, f := range findings[:min(len(findings), briefDifferences)] {
		printFinding(w, style, f)
	}
	printMore(w, len(findings)-briefDifferences)

	printKnown(w, style, r.Rules)

	var notes []string
	for _, note := range r.Notes {
		notes = append(notes, term.Plain(note))
	}
	for _, t := range stateTallies(r)[:len(r.NotCompared)] {
		notes = append(notes, t.Rule+": "+term.Plain(t.What)+".")
	}
	printBrief(w, style.Warn, append(unusedRules(r.Rules), notes...))
}

func printFinding(w io.Writer, style term.Style, f statediff.Finding) {
	line := fmt.Sprintf("%s %s", style.Dim(string(f.Class)), style.Bold(brief(strings.TrimSpace(f.File+" "+f.Path))))
	if f.Detail != "" {
		line += ": " + brief(f.Detail)
	}
	fmt.Fprintln(w, line)
	printSides(w, style, f.Canary.String(), f.Ours.String())
}

func printImage(w io.Writer, style term.Style, im *statediff.Image) {
	fmt.Fprintln(w)
	for _, line := range imageSummary(im) {
		fmt.Fprintln(w, brief(line))
	}
	for _, r := range im.Ranges[:min(len(im.Ranges), briefFindings)] {
		fmt.Fprintln(w, style.Bold(strings.TrimSpace(fmt.Sprintf("%s-%s %s", r.Start, r.End, brief(rangePlace(im, r))))))
		var canary, ours []string
		for _, in := range r.Code {
			canary, ours = append(canary, in.Canary), append(ours, in.Ours)
		}
		if r.Code == nil {
			canary, ours = []string{hexWords(r.Canary)}, []string{hexWords(r.Ours)}
		}
		printSides(w, style, strings.Join(canary, "; "), strings.Join(ours, "; "))
	}
	printMore(w, im.RangeCount-briefFindings)
}
