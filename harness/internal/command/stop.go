package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/report"
)

// conclude says why a run stopped, and returns its exit code.
func (t *title) conclude(w io.Writer, m *emu.Machine, stop kernel.Stop) error {
	for _, s := range m.Skipped() {
		fmt.Fprintln(w, report.Plain(fmt.Sprintf("skipped: missing export %s, called %d times, first from %s", s.Export, s.Calls, place(m, s.Site))))
	}
	wentWrong := stop.Final() && stop.Kind != kernel.Exit
	if wentWrong || !t.flags.Quiet {
		fmt.Fprintf(w, "stopped: %s\n", report.Plain(describeStop(m, stop)))
	}
	if stop.Kind == kernel.Deadlock {
		fmt.Fprint(w, describeThreads(m))
	}
	if wentWrong {
		return exit(exitFinding)
	}
	return nil
}

// describeStop says in one line why and where a run stopped.
func describeStop(m *emu.Machine, stop kernel.Stop) string {
	var what string
	switch stop.Kind {
	case kernel.Exit:
		what = fmt.Sprintf("exit code 0x%08x", stop.ExitCode)
	case kernel.Fault:
		what = fmt.Sprintf("fault in thread %d at %s: %s", stop.Thread.ID, place(m, stop.PC), stop.Reason)
	case kernel.Unimplemented:
		what = fmt.Sprintf("missing export %s, called by thread %d from %s", stop.Reason, stop.Thread.ID, place(m, stop.PC))
	case kernel.Deadlock:
		what = "deadlock"
	case kernel.Budget:
		what = fmt.Sprintf("budget used up with thread %d at %s", stop.Thread.ID, place(m, stop.PC))
	default:
		what = "snapshot taken at " + place(m, stop.PC)
	}
	return fmt.Sprintf("%s, after %d instructions", what, m.Counts().Instructions)
}

// place gives an address with its symbol and source line, where they are known.
func place(m *emu.Machine, addr uint32) string {
	var known []string
	if name := m.Guest.Image.Names().Describe(addr); name != "" {
		known = append(known, name)
	}
	if line, ok := m.Guest.Image.LineAt(addr); ok {
		known = append(known, line.String())
	}
	if len(known) == 0 {
		return fmt.Sprintf("0x%08x", addr)
	}
	return fmt.Sprintf("0x%08x (%s)", addr, strings.Join(known, ", "))
}

// describeThreads says where each of the guest's threads is.
func describeThreads(m *emu.Machine) string {
	var b strings.Builder
	for _, t := range m.Threads() {
		if t.Role == "" {
			fmt.Fprintf(&b, "thread %d at %s\n", t.ID, report.Plain(place(m, t.Site())))
		}
	}
	return b.String()
}
