package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Report presents what a search found.
type Report struct {
	*Explorer
	// Finding is nil if no schedule of the search changed the outcome.
	Finding *Finding
	Noise   *Noise
	// Replay is the exec command with every flag that shapes a run, but for
	// ReferenceFlags, which give the reference's schedule, and LimitFlags.
	Replay, ReferenceFlags, LimitFlags string
	// Quiet leaves out all but a finding.
	Quiet bool
}

// Found reports whether the guest went wrong, or ended differently, in any run.
func (r Report) Found() bool { return r.Failed() || r.finding() != nil }

func (r Report) finding() *Finding { return cmp.Or(r.Finding, r.Noise.Finding) }

// Summary prints the verdict, and then the noise.
func (r Report) Summary(w io.Writer, style term.Style) {
	if r.Failed() {
		r.printFinding(w, style, "with no search", &Finding{Outcome: r.Reference}, r.ReferenceFlags)
		return
	}
	f := r.finding()
	if f == nil && r.Quiet {
		return
	}
	fmt.Fprintf(w, "reference: %s\n", r.Reference.Summary)
	switch {
	case f == nil:
		accesses, calls := r.Sites()
		fmt.Fprintf(w, "%s in %s, with preemptions drawn from %d shared accesses and %d kernel calls\n",
			style.Good("no change"), term.Counted(r.options.Size(), "schedule"), accesses, calls)
	case f.Seed != 0:
		r.printFinding(w, style, fmt.Sprint("under seed ", f.Seed), f, fmt.Sprint(" --seed ", f.Seed))
	default:
		how := fmt.Sprintf("in schedule %d, shrunk to %s", f.Number, term.Counted(len(f.Places), "preemption"))
		r.printFinding(w, style, how, f, " --schedule "+f.Schedule.String())
	}
	if !r.Quiet && r.Noise.Compared > 0 {
		fmt.Fprint(w, term.Lines(string(r.Noise.Text())))
	}
}

func (r Report) printFinding(w io.Writer, style term.Style, how string, f *Finding, scheduleFlags string) {
	fmt.Fprintf(w, "%s %s\n", style.Bad("FOUND"), how)
	for _, place := range f.Places {
		fmt.Fprintf(w, "  %s\n", place)
	}
	if f.Reliefs > 0 {
		fmt.Fprintf(w, "  and %s, for a thread that had waited too long\n", term.Counted(f.Reliefs, "forced turn"))
	}
	summary, limitFlags := f.Summary, r.LimitFlags
	if f.Change != "" {
		summary += "; " + f.Change
	} else if f.Kind == kernel.Budget {
		summary = fmt.Sprintf("still running after %d instructions", f.Count)
		limitFlags = fmt.Sprintf(" -n %d --hang-report", f.Count)
	}
	fmt.Fprintf(w, "outcome: %s\n%sreplay: %s\n", summary, f.Details, term.Plain(r.Replay+scheduleFlags+limitFlags))
}

// Text returns the noise as a rules file.
func (n *Noise) Text() []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "# What varies in the event log with scheduling alone, over %s: %s.\n", term.Counted(n.Compared, "schedule"), term.Counted(len(n.Rules), "rule"))
	for _, note := range n.Notes {
		fmt.Fprintf(&text, "# %s\n", note)
	}
	_ = n.Rules.Write(&text) // a buffer takes all
	return text.Bytes()
}
