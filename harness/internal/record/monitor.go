package record

import (
	"io"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// monitor stands between a machine and its observer, if any, and follows the
// calls for the session's own ends.
type monitor struct {
	kernel.Observer
	activity *ending.Activity
	// end counts towards Options.Until, and snapshot towards a Moment's Call.
	end, snapshot callCounter
	trace         uint64
}

// callCounter counts the calls that lead up to a point.
type callCounter struct {
	until.Counter
	// due is set at the point, until the session has dealt with it.
	due bool
}

// count reports whether this call is the point.
func (c *callCounter) count(e *kernel.Export) bool {
	at := c.Add(e.Name)
	c.due = c.due || at
	return at
}

// Call implements kernel.Observer.
func (m *monitor) Call(t *kernel.Thread, e *kernel.Export, args kernel.Args) {
	m.activity.Enter(t)
	const prime = 0x100000001b3
	for _, register := range t.GPR[3:11] {
		m.trace = (m.trace ^ register ^ m.trace>>32) * prime
	}
	m.Observer.Call(t, e, args)
	if m.snapshot.count(e) {
		t.Pause()
	}
	if m.end.count(e) {
		t.Pause()
	}
}

// Return implements kernel.Observer.
func (m *monitor) Return(t *kernel.Thread, e *kernel.Export, result uint64) {
	m.activity.Leave(t)
	m.Observer.Return(t, e, result)
}

// ThreadCreate implements kernel.Observer.
func (m *monitor) ThreadCreate(parent, child *kernel.Thread) {
	m.activity.Leave(child)
	m.Observer.ThreadCreate(parent, child)
}

// ThreadExit implements kernel.Observer.
func (m *monitor) ThreadExit(t *kernel.Thread, code uint32) {
	m.activity.Exit(t)
	m.Observer.ThreadExit(t, code)
}

// outputWriter keeps what the guest prints, and passes it on if to is not nil.
type outputWriter struct {
	session *Session
	to      io.Writer
}

func (w outputWriter) Write(text []byte) (int, error) {
	w.session.output.Add(w.session.Kernel.Current().ID, text)
	if w.to == nil {
		return len(text), nil
	}
	return w.to.Write(text)
}

// End says how the run has ended.
func (s *Session) End(stop kernel.Stop) ending.End {
	return ending.Of(s.Kernel, stop, &s.output, s.monitor.activity)
}

// Reached reports whether the run has come to Options.Until.
func (s *Session) Reached() bool { return s.monitor.end.Reached() }

// Describe says in one line why and where the run stopped.
func (s *Session) Describe(stop kernel.Stop) string {
	if s.Reached() && stop.Kind == kernel.Budget {
		stop.Kind, stop.Reason = kernel.Paused, "reached "+s.options.Until.String()
	}
	return explain.New(s.Machine).Stop(stop)
}

// Shortfall says how far from Options.Until the run is, or returns "" if it is there or has none.
func (s *Session) Shortfall() string { return s.monitor.end.Shortfall() }

// Trace returns a hash of the argument registers at each call, in a session with Options.Monitor.
func (s *Session) Trace() uint64 { return s.monitor.trace }
