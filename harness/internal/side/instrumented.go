package side

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// titleLog turns what an instrumented title prints into a job's log.
type titleLog struct {
	*selflog.Decoder
	job  Job
	file *os.File
}

func newTitleLog(job Job) (l *titleLog, err error) {
	l = &titleLog{job: job}
	out := io.Discard
	if job.Log != "" {
		l.file, err = os.Create(job.Log)
		if err != nil {
			return nil, err
		}
		out = l.file
	}
	l.Decoder = selflog.NewDecoder(out, job.Label)
	l.Until.Point = job.Until
	if job.Watch != nil {
		job.Watch(l.Decoder)
	}
	return l, nil
}

func (l *titleLog) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

// conclude completes an outcome with what the title itself has said, which
// counts for more than what became of the engine afterwards.
func (l *titleLog) conclude(o *Outcome, interrupted bool) error {
	switch err := l.Close(); {
	case errors.Is(err, selflog.ErrNotStarted):
		return o.nothingWritten(l.job, "records of the instrumented title")
	case err != nil:
		return fmt.Errorf("the output of %s: %w", l.job.Label, err)
	}
	o.Log, o.Exit = l.job.Log, l.Exit
	switch {
	case l.Reached():
		o.Stopped, o.Failure, o.Cut = "reached "+l.Until.String(), "", true
	case l.Exit != nil:
		o.Stopped, o.Failure, o.Cut = fmt.Sprint("the title returned ", *l.Exit), "", false
	case l.Ended:
		o.Stopped, o.Failure, o.Cut = "the title ended itself", "", false
	case !o.Cut && o.End == nil: // the last of the records has gone with the engine
		o.Failure, o.Cut = cmp.Or(o.Failure, "exited before the title ended"), true
	}
	if !interrupted {
		o.fallShort(l.Until)
	}
	if o.Failure != "" {
		o.LastOutput = o.output
	}
	if l.job.Log == "" || l.job.Repeat > 0 {
		return nil
	}
	files, err := gateOf(l.Start, l.job.Label).Encode()
	if err != nil {
		return err
	}
	return o.keepSnapshot(files, l.job)
}

// gateOf gives the executable's hash to a title that found its image as it was made, and another to one that did not.
func gateOf(s *selflog.Start, label string) *snapshot.Gate {
	g := &snapshot.Gate{Engine: label, Base: snapshot.Word(s.Base), Entry: snapshot.Word(s.Entry), Canonical: s.Canonical}
	for _, p := range s.Changed {
		g.Canonical = sha256.Sum256(fmt.Append(g.Canonical[:], p))
		g.Changed = append(g.Changed, snapshot.Span{Name: fmt.Sprintf("%08x", p.Hash), Start: snapshot.Word(p.Addr), End: snapshot.Word(p.Addr + p.Size)})
	}
	return g
}

// runInstrumented is Run for an engine whose Log, or else output, holds the title's
// debug output. done is asked often whether to stop the engine.
func (p Process) runInstrumented(ctx context.Context, job Job, log *titleLog, done func() bool) (*Outcome, error) {
	p.Log = cmp.Or(p.Log, outputPath(job))
	var readErr error
	text, stopped := newGrowingFile(p.Log), make(chan struct{})
	go func() {
		defer close(stopped)
		defer text.close()
		buffer := make([]byte, 64<<10)
		for readErr == nil && !done() {
			last := text.isWhole()
			n, err := text.readSome(buffer)
			_, _ = log.Write(buffer[:n]) // Close tells
			switch {
			case !errors.Is(err, io.EOF):
				readErr = err
			case last:
				return
			default:
				time.Sleep(pollInterval)
			}
		}
	}()
	o, err := p.supervise(ctx, job, stopped)
	text.stopWaiting()
	<-stopped
	return o, cmp.Or(err, readErr)
}

// instrumentedOutcome completes the outcome of a machine that ran an instrumented title.
func (r *machineRun) instrumentedOutcome(o *Outcome, interrupted bool) error {
	r.job.Instrumented.Drain(r.session.Space, r.log.Decoder)
	o.End.Output = nil // it is the log
	switch {
	case r.log.Reached(): // it ran on to the end of a stride
		o.End = &ending.End{Kind: kernel.Budget, Instructions: o.End.Instructions}
	case r.stop.Kind == kernel.Exit:
		o.Stopped = "the title ended itself"
	case r.stop.Final():
		o.Failure = "went wrong: " + o.Stopped
	}
	return r.log.conclude(o, interrupted)
}
