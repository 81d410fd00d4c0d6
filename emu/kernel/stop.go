package kernel

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/mem"
)

// StopKind says why Run returned.
type StopKind string

// The run is over after these.
const (
	Exit          StopKind = "exit"
	Fault         StopKind = "fault"
	Deadlock      StopKind = "deadlock"
	Unimplemented StopKind = "unimplemented"
)

// After these, Run goes on as if it had never stopped.
const (
	Budget     StopKind = "budget"     // the limit is reached; Thread runs the next instruction
	Breakpoint StopKind = "breakpoint" // Thread is about to run the instruction at PC
	Watchpoint StopKind = "watchpoint" // Thread is about to run the instruction at PC, which touches Watch
	Paused     StopKind = "paused"     // by Pause or Interrupt
)

// Stop is the end of one Run.
type Stop struct {
	Kind     StopKind
	Thread   *Thread // nil in a deadlock
	PC       uint32  // the instruction concerned; for a kernel call, the branch to it
	ExitCode uint32
	// Reason says what the fault was, names the missing export, or qualifies a deadlock.
	Reason string
	Watch  mem.Watch
	// Err is set, in a Fault, when the host failed rather than the guest.
	Err error
}

// Final reports whether the run is over.
func (s Stop) Final() bool {
	return s.Kind == Exit || s.Kind == Fault || s.Kind == Deadlock || s.Kind == Unimplemented
}

// Pause makes Run return. It returns when the next Run reaches this thread. Only the running thread may be paused.
func (t *Thread) Pause() { t.halt(Stop{Kind: Paused, PC: t.Site()}) }

// halt hands a stop to Run. After a final one it never returns.
func (t *Thread) halt(s Stop) {
	s.Thread = t
	t.k.stop = &s
	t.park()
}

// EndTitle ends the run as the title's own choice.
func (t *Thread) EndTitle(code uint32) { t.halt(Stop{Kind: Exit, PC: t.Site(), ExitCode: code}) }

// Abort ends the run because the host could not do its part.
func (t *Thread) Abort(err error) {
	t.halt(Stop{Kind: Fault, PC: t.Site(), Reason: err.Error(), Err: err})
}

// Fault ends the run, blaming the export that t is in, or else its instruction.
func (t *Thread) Fault(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	if t.inside != nil {
		reason = t.inside.Name + ": " + reason
	}
	t.halt(Stop{Kind: Fault, PC: t.Site(), Reason: reason})
}
