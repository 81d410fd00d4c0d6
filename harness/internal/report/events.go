package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Events presents an event diff.
type Events struct {
	*eventdiff.Result
	// Symbol names a guest address, or gives "". It is nil if the guest is not known.
	Symbol func(addr uint32) string
	// Advice says how to rule out timing. It is empty if both sides had the same.
	Advice string
	// Stop says why the logs are of different programs, if they are. Nothing else is shown then.
	Stop string
}

// Part is its share of a report.
func (e Events) Part() Part {
	if e.Stop != "" {
		stop := Finding{Key: "STOP", Title: e.verdict(), Always: true}
		return Part{Key: EventsKey, Title: "Event diff", ExitCode: e.ExitCode, Verdict: e.verdict(), JSON: e.Result, Findings: []Finding{stop}}
	}
	return Part{
		Key: EventsKey, Title: "Event diff", ExitCode: e.ExitCode, Verdict: e.verdict() + " " + e.Scope(), JSON: e.Result,
		Findings: e.standing(), Matched: matchedByThread(e.Result),
		Markdown: e.markdown,
		HTML:     func(w io.Writer) error { return eventsTemplate().Execute(w, e) },
	}
}

// Scope says what was compared.
func (e Events) Scope() string {
	scope := "Compared " + e.Compared.String() + "."
	if e.BySite {
		scope += " Their order was not compared."
	}
	return scope
}

func (e Events) verdict() string {
	if e.Stop != "" {
		return "STOP: " + term.Plain(e.Stop)
	}
	if e.ExitCode == 0 {
		verdict := fmt.Sprintf("No divergence: %s matched in %s", term.Counted(e.Matched, "event"), term.Counted(len(e.Threads), "thread pair"))
		if e.BySite {
			verdict = fmt.Sprintf("No divergence by call site, in %s of canary and %d of ours", term.Counted(e.Logs.Canary.Calls, "call"), e.Logs.Ours.Calls)
		}
		if slices.ContainsFunc(e.Absorbed, func(t eventdiff.Tally) bool { return t.Rule == eventdiff.Prefix }) {
			verdict += ", as far as both logs go"
		}
		return verdict + "."
	}
	var parts []string
	add := func(n int, noun, what string) {
		if n > 0 {
			parts = append(parts, strings.TrimSpace(term.Counted(n, noun)+" "+what))
		}
	}
	add(e.Findings.Diverged, "thread pair", "diverged")
	add(e.Findings.EndedEarly, "thread", "ended early")
	add(e.Findings.Unpaired, "thread", "had no partner")
	add(e.Findings.Wrapped, "object", "wrapped by one engine only")
	if parts == nil {
		add(e.Findings.Other, "finding", "")
	} else {
		add(e.Findings.Other, "further finding", "")
	}
	return "DIVERGENCE: " + strings.Join(parts, ", ") + "."
}

// quoter makes guest text safe to put in a sentence of one form of report.
type quoter func(string) string

// threadOutcome says in a few words how a pair ended.
func threadOutcome(t *eventdiff.Thread, quote quoter) string {
	switch {
	case t.EndedEarly != nil && min(t.CanaryTotal, t.OursTotal) == 0 && t.FirstDivergence != nil:
		return fmt.Sprintf("%s ends early, with no event logged", t.EndedEarly.Side)
	case t.EndedEarly != nil && t.FirstDivergence == nil:
		return fmt.Sprintf("%s ends %s (accepted)", t.EndedEarly.Side, lastCall(t.EndedEarly.LastCall, quote))
	case t.EndedEarly != nil:
		return fmt.Sprintf("%s ends early, %s", t.EndedEarly.Side, lastCall(t.EndedEarly.LastCall, quote))
	case t.FirstDivergence != nil:
		return quote(t.FirstDivergence.Field) + " differs"
	}
	return "equal"
}

func lastCall(c eventdiff.LastCall, quote quoter) string {
	switch {
	case c.Call == "":
		return "outside any named call"
	case c.Inside:
		return "inside " + quote(c.Call)
	}
	return "after returning from " + quote(c.Call)
}

func unpairedThread(t eventdiff.Unpaired, quote quoter) string {
	first := ""
	if t.FirstCall != "" {
		first = " begins with " + quote(t.FirstCall) + " and"
	}
	return fmt.Sprintf("Thread %d of %s has no partner. It has %s,%s ends %s.",
		t.TID, t.Side, term.Counted(t.Total, "event"), first, lastCall(t.LastCall, quote))
}

// notes lists what a reader should know, though it is no finding.
func (e Events) notes(quote quoter) []string {
	r, notes := e.Result, e.timingAdvice()
	if r.Unlisted {
		notes = append(notes, fmt.Sprintf("Only the first %d findings are listed.", eventdiff.MaxFindings))
	}
	for side, log := range []eventdiff.Log{r.Logs.Canary, r.Logs.Ours} {
		if log.CutLine != 0 {
			notes = append(notes, fmt.Sprintf("The last line of the %s log, line %d, was cut short and has been dropped.", eventdiff.Side(side), log.CutLine))
		}
	}
	notes = append(notes, r.Notes...)
	for _, t := range r.Unpaired {
		if t.Accepted {
			notes = append(notes, "Accepted by --prefix: "+unpairedThread(t, quote))
		}
	}
	return notes
}

func logsSentence(r *eventdiff.Result) string {
	size := func(l eventdiff.Log) string {
		size := term.Counted(l.Events, "event") + " on " + term.Counted(l.Threads, "thread")
		if l.Runs > 1 {
			size += fmt.Sprintf(" in the longest of %d runs", l.Runs)
		}
		return size
	}
	sentence := fmt.Sprintf("Canary logged %s, and ours %s.", size(r.Logs.Canary), size(r.Logs.Ours))
	if r.Strict {
		sentence += " Nothing was absorbed or skipped (--validate-identical)."
	}
	return sentence
}

// perSide is canary's count, then ours.
func perSide(n eventdiff.Sides[uint64]) string { return fmt.Sprintf("%d / %d", n.Canary, n.Ours) }

func tallyPlace(t eventdiff.Tally) string { return strings.TrimSpace(t.Kind + " " + t.Field) }

func (e Events) standing() (findings []Finding) {
	for i, f := range e.findings(len(e.Differences)) {
		var detail strings.Builder
		printEventFinding(&detail, false, f)
		findings = append(findings, Finding{Key: e.Differences[i].Key, Title: f.Title, Detail: detail.String()})
	}
	if e.Unlisted {
		findings = append(findings, Finding{Key: "unlisted", Title: "there are more findings than a report lists", Always: true})
	}
	return findings
}

// matchedByThread leaves out a thread whose length timing may decide.
func matchedByThread(r *eventdiff.Result) map[string]uint64 {
	matched := map[string]uint64{}
	for _, t := range r.Threads {
		if !r.BySite && (len(r.Timing) == 0 || t.FirstDivergence != nil) {
			matched[fmt.Sprint("canary thread ", t.CanaryTID)] = t.Matched
		}
	}
	return matched
}

// walked returns the pairs of threads whose order was compared.
func (e Events) walked() (threads []*eventdiff.Thread) {
	for i := range e.Threads {
		if !e.BySite {
			threads = append(threads, &e.Threads[i])
		}
	}
	return threads
}
