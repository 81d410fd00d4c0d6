package command

import (
	"fmt"
	"io"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// conclude says why a run stopped, and returns its exit code.
func (t *title) conclude(w io.Writer, session *record.Session, stop kernel.Stop) error {
	m := session.Machine
	x := explain.New(m)
	for _, s := range m.Kernel.Skipped() {
		fmt.Fprintf(w, "skipped: missing export %s, called %d times, first from %s\n", term.Plain(s.Export.String()), s.Calls, x.Place(s.Site))
	}
	wentWrong := stop.Final() && stop.Kind != kernel.Exit
	shortfall := session.Shortfall()
	if stop.Kind == kernel.Paused { // the snapshot has ended the run, as was asked
		shortfall = ""
	}
	if wentWrong || shortfall != "" || !t.flags.Quiet {
		fmt.Fprintf(w, "stopped: %s\n", session.Describe(stop))
	}
	if stop.Kind == kernel.Budget && t.instruments.HangReport {
		fmt.Fprint(w, x.Threads())
	}
	if wentWrong {
		fmt.Fprint(w, x.Failure(stop))
	}
	if shortfall != "" {
		fmt.Fprintf(w, "The guest %s.\n", shortfall)
	}
	if wentWrong || shortfall != "" {
		return exit(exitFinding)
	}
	return nil
}

// showEvent shows the thread that has just logged an event.
func showEvent(w io.Writer, verb string, m *emu.Machine, stop kernel.Stop) {
	x := explain.New(m)
	fmt.Fprintf(w, "%s: %s\n%s%s", verb, x.Stop(stop), x.Stack(stop.Thread), explain.Registers(stop.Thread.State))
}

// describeStop says in one line why and where a run stopped.
func describeStop(m *emu.Machine, stop kernel.Stop) string { return explain.New(m).Stop(stop) }
