package report

import (
	_ "embed"
	"html/template"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

//go:embed events.html
var eventsSource string

// openSections is how many findings are unfolded at first.
const openSections = 5

var eventsTemplate = lazyTemplate(eventsSource, template.FuncMap{
	"logs": logsSentence, "perSide": perSide, "tallyPlace": tallyPlace, "bar": threadBar, "threads": pageThreads,
	"outcome":  func(t *eventdiff.Thread) string { return threadOutcome(t, term.Plain) },
	"notes":    func(e Events) []string { return capped(e.notes(term.Plain)) },
	"findings": func(e Events) []finding { return e.findings(pageRows) },
	"title":    func(e Events, d eventdiff.Finding) string { return e.title(&d) },
	"isOpen":   func(number int) bool { return number <= openSections },
})

func capped(lines []string) []string {
	if more := len(lines) - pageRows; more > 0 {
		return append(firstRows(lines), "And "+term.Counted(more, "more line")+", which a Markdown report lists.")
	}
	return lines
}

// pageThreads returns the rows of the table. If there is no room for all, those
// with a finding come first.
func pageThreads(e Events) []*eventdiff.Thread {
	rows := e.walked()
	if len(rows) > pageRows {
		rank := func(t *eventdiff.Thread) int { return map[bool]int{true: 1}[t.FirstDivergence == nil] }
		slices.SortStableFunc(rows, func(a, b *eventdiff.Thread) int { return rank(a) - rank(b) })
	}
	return firstRows(rows)
}

// threadBar returns how many percent of the longer thread's aligned events matched.
func threadBar(t *eventdiff.Thread) uint64 {
	longer := max(t.CanaryTotal-t.FloatingCreate.Canary-t.FloatingWait.Canary, t.OursTotal-t.FloatingCreate.Ours-t.FloatingWait.Ours)
	if t.FirstDivergence == nil && t.EndedEarly == nil {
		return 100
	}
	return min(100, 100*t.Matched/max(longer, 1))
}
