package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/statediff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

//go:embed state.html
var stateSource string

var stateTemplate = lazyTemplate(stateSource, template.FuncMap{
	"classes": presentClasses, "class": describeClass, "image": imageSummary, "where": rangePlace,
	"mark": markDifference, "tallies": stateTallies, "words": hexWords, "listed": listedFindings,
})

// State is the part of a report that catalogues two snapshots.
func State(r *statediff.Result) Part {
	return Part{
		Key: StateKey, Title: "State diff", ExitCode: r.ExitCode, Verdict: StateVerdict(r), JSON: r, Findings: stateFindings(r),
		Markdown: func(w io.Writer) { stateMarkdown(w, r) },
		HTML:     func(w io.Writer) error { return stateTemplate().Execute(w, r) },
	}
}

func stateFindings(r *statediff.Result) (findings []Finding) {
	for _, f := range r.Findings[:len(r.Findings)-r.Count(statediff.Timing)] {
		var detail strings.Builder
		printFinding(&detail, false, f)
		place := strings.TrimSpace(f.File + " " + f.Path)
		findings = append(findings, Finding{Key: place, Title: string(f.Class) + " " + place, Detail: detail.String(), Always: f.Class == statediff.Stop})
	}
	return findings
}

// StateVerdict is the outcome of a state diff in one line.
func StateVerdict(r *statediff.Result) string {
	var parts []string
	switch r.ExitCode {
	case statediff.Stopped:
		for _, f := range r.Findings[:r.Count(statediff.Stop)] {
			parts = append(parts, f.Detail)
		}
		return "STOP: " + strings.Join(parts, "; ") + ". Nothing later can be trusted."
	case statediff.Diverged:
		for _, c := range presentClasses(r) {
			if c.Class != statediff.Timing {
				parts = append(parts, fmt.Sprintf("%d %s", c.Count, c.Short))
			}
		}
		return fmt.Sprintf("DIVERGENCE: the gate passed, but the snapshots have %s (%s).",
			term.Counted(len(r.Findings)-r.Count(statediff.Timing), "difference"), strings.Join(parts, ", "))
	}
	if r.GateOnly {
		return "No divergence: the gate passed. An instrumented title records no more of its state."
	}
	if len(r.Accepted) > 0 {
		whose := "rules"
		if !slices.ContainsFunc(r.Rules, func(u rules.Use) bool { return u.Source != "" && u.Count > 0 }) {
			whose = "your rules"
		}
		return fmt.Sprintf("No divergence: the gate passed, and %s accept %s.", whose, term.Counted(len(r.Accepted), "difference"))
	}
	return "No divergence: the gate passed, and the snapshots are equal."
}

// classInfo describes a class of finding.
type classInfo struct {
	Class                  statediff.Class
	Letter, Short, Meaning string
	Count                  int
}

func describeClass(class statediff.Class) classInfo {
	info := map[statediff.Class]classInfo{
		statediff.Stop:       {Letter: "δ", Short: "STOP", Meaning: "The two sides did not start the same program at its entry point"},
		statediff.Structural: {Letter: "σ", Short: "structural", Meaning: "On one side only, of another type or length, or not as the manifest says"},
		statediff.Hash:       {Letter: "δ", Short: "hash", Meaning: "A hash differs"},
		statediff.Content:    {Letter: "γ", Short: "content", Meaning: "A value differs"},
		statediff.Cache:      {Letter: "κ", Short: "cache", Meaning: "The cache listings differ"},
		statediff.Allocator:  {Letter: "ε", Short: "allocator", Meaning: "An allocator chose differently"},
		statediff.Timing:     {Letter: "τ", Short: "timing", Meaning: "Varies between runs; never changes the verdict"},
	}[class]
	info.Class = class
	return info
}

func presentClasses(r *statediff.Result) (classes []classInfo) {
	for _, class := range statediff.Classes {
		info := describeClass(class)
		if info.Count = r.Count(class); info.Count > 0 {
			classes = append(classes, info)
		}
	}
	return classes
}

// listedFindings returns the page's share of each class, so that a flood of one
// cannot push out another.
func listedFindings(all []statediff.Finding) (listed []statediff.Finding) {
	counts := map[statediff.Class]int{}
	for _, f := range all {
		if counts[f.Class]++; counts[f.Class] <= pageRows {
			listed = append(listed, f)
		}
	}
	return listed
}

// imageSummary says in a few sentences how two images differ.
func imageSummary(im *statediff.Image) (lines []string) {
	if im.Compared > 0 {
		line := fmt.Sprintf("%d of the image's %d dumped bytes differ, in %s", im.Differing, im.Compared, term.Counted(im.RangeCount, "range"))
		switch {
		case im.Differing == 0:
			line = fmt.Sprintf("The %d bytes that both sides dumped are equal.", im.Compared)
		case !im.RecordsKnown:
			line += ". With --xex, import records are told from the rest."
		case im.InRecords == im.Differing:
			line += ", all in import records."
		default:
			line += fmt.Sprintf(": %d in import records, %d outside them.", im.InRecords, im.Differing-im.InRecords)
		}
		lines = append(lines, line)
	}
	if len(im.Sections) > 0 {
		var names []string
		for _, s := range im.Sections {
			names = append(names, fmt.Sprintf("%s (%s-%s)", s.Name, s.Start, s.End))
		}
		lines = append(lines, "Sections that differ: "+strings.Join(names, ", ")+".")
	}
	if im.CanonicalEqual {
		lines = append(lines, "The canonical hashes are equal, so only import records differ.")
	}
	if im.Compared == 0 {
		lines = append(lines, "Byte ranges need section contents (--dump-section-content) on both sides.")
	}
	return lines
}

// rangePlace says in which section and import record a range lies.
func rangePlace(im *statediff.Image, r statediff.Range) string {
	what := ""
	switch {
	case r.IsRecord:
		what = "import record of " + r.Import
	case im.RecordsKnown:
		what = "not an import record"
	}
	return strings.Join(slices.DeleteFunc([]string{r.Section, what}, func(s string) bool { return s == "" }), ", ")
}

// hexWords spaces a range's hex digits so that they can wrap.
func hexWords(digits string) string {
	const perWord = 8
	var words []string
	for word := range slices.Chunk([]byte(digits), perWord) {
		words = append(words, string(word))
	}
	return strings.Join(words, " ")
}

// tally is how often a built-in rule kept something from being a finding.
type tally struct {
	Rule, What string
	Count      int
}

func stateTallies(r *statediff.Result) (tallies []tally) {
	add := func(rule string, counts map[string]int) {
		for _, what := range slices.Sorted(maps.Keys(counts)) {
			tallies = append(tallies, tally{rule, what, counts[what]})
		}
	}
	add("Not compared", r.NotCompared)
	add("Skipped", r.Skipped)
	return tallies
}

// marked is a text, cut around the stretch in which it differs from another.
type marked struct{ Before, Differing, After string }

func markDifference(text, other string) marked {
	a, b := []rune(term.Plain(text)), []rune(term.Plain(other))
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return marked{string(a[:head]), string(a[head : len(a)-tail]), string(a[len(a)-tail:])}
}
