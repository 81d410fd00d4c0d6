package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	xterm "golang.org/x/term"

	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
)

const (
	// gracePeriod is how long an interrupted command has to finish its files,
	// unless it is interrupted again.
	gracePeriod = 10 * time.Second
	// echoPeriod is how soon a second signal is taken for the same one:
	// timeout(1) signals both its child and the child's group.
	echoPeriod = 200 * time.Millisecond
)

// Main runs the process's command line and returns its exit code.
func Main() int {
	// A fatal runtime error would exit with 2, which means STOP.
	debug.SetTraceback("crash")

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	watchSignals(cancel)
	err := dispatch(os.Args[1:], &Env{
		Context:     ctx,
		Stdout:      watchedWriter{os.Stdout, cancel},
		Stderr:      os.Stderr,
		Getenv:      os.Getenv,
		Style:       term.Style(isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""),
		hasTerminal: isTerminal(os.Stderr),
	})

	switch cause := context.Cause(ctx); {
	case cause == nil:
	case !isClosedPipe(cause):
		err = cause
	case errors.Is(err, context.Canceled) || isClosedPipe(err):
		// The reader left before the verdict, and wants no complaint.
		return exitTrouble
	}
	return conclude(err, os.Stderr)
}

func watchSignals(cancel context.CancelCauseFunc) {
	// Dying of SIGPIPE would cut an event log short; a write error does not.
	// Ignoring it instead would pass that on to the programs that scenarios start.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(interrupts, syscall.SIGHUP)
	}
	go func() {
		<-interrupts
		cancel(errInterrupted)
		time.Sleep(echoPeriod)
		for len(interrupts) > 0 {
			<-interrupts
		}
		select {
		case <-interrupts:
		case <-time.After(gracePeriod):
		}
		outfile.Abandon()
		os.Exit(conclude(errInterrupted, os.Stderr))
	}()
}

// watchedWriter cancels the command when a write fails.
type watchedWriter struct {
	io.Writer
	cancel context.CancelCauseFunc
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.cancel(fmt.Errorf("cannot write the output: %w", errors.Unwrap(err)))
	}
	return n, err
}

// isTerminal reports whether f is a terminal that obeys escape codes.
func isTerminal(f *os.File) bool {
	return xterm.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}
