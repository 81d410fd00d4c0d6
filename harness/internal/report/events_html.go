package report

import (
	_ "embed"
	"html/template"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

//go:embed events.html
var eventsSource string

// openSections is how many divergences are unfolded at first.
const openSections = 5

var eventsTemplate = lazyTemplate(eventsSource, template.FuncMap{
	"logs": logsSentence, "pairName": pairName, "place": divergencePlace, "perSide": perSide, "tallyPlace": tallyPlace,
	"title": eventTitle, "fields": eventFields, "fieldText": fieldText, "tail": eventTail, "bar": threadBar,
	"outcome": func(t *eventdiff.Thread) string { return threadOutcome(t, term.Plain) },
	"others":  func(r *eventdiff.Result) []string { return capped(otherFindings(r, term.Plain)) },
	"notes":   func(r *eventdiff.Result) []string { return capped(eventNotes(r, term.Plain)) },
	"values": func(d *eventdiff.Divergence) (v eventdiff.Sides[string]) {
		v.Canary, v.Ours = divergenceValues(d, term.Plain)
		return v
	},
	"threads":  pageThreads,
	"sections": func(r *eventdiff.Result) []*eventdiff.Thread { return firstRows(divergentThreads(r)) },
	"isOpen":   func(i int) bool { return i < openSections },
})

func capped(lines []string) []string {
	if more := len(lines) - pageRows; more > 0 {
		return append(firstRows(lines), "And "+term.Counted(more, "more line")+", which a Markdown report lists.")
	}
	return lines
}

// pageThreads returns the rows of the table. If there is no room for all, those
// with a finding come first.
func pageThreads(r *eventdiff.Result) (rows []*eventdiff.Thread) {
	crowded := len(r.Threads) > pageRows
	if crowded {
		rows = divergentThreads(r)
	}
	for i := range r.Threads {
		if t := &r.Threads[i]; !crowded || t.FirstDivergence == nil {
			rows = append(rows, t)
		}
	}
	return firstRows(rows)
}

// threadBar returns how many percent of the longer thread's aligned events matched.
func threadBar(t *eventdiff.Thread) uint64 {
	longer := max(t.CanaryTotal-t.FloatingCreate.Canary-t.FloatingWait.Canary, t.OursTotal-t.FloatingCreate.Ours-t.FloatingWait.Ours)
	if t.FirstDivergence == nil && t.EndedEarly == nil {
		return 100
	}
	return 100 * t.Matched / longer
}
