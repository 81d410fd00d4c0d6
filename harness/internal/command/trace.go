package command

import (
	"cmp"
	"fmt"
	"io"

	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
	"github.com/xeparity/xeparity/harness/internal/trace"
)

type traceCmd struct {
	Log string `arg:"" type:"input" help:"An event log: plain, gzip or zstd, a file or a pipe."`
	Out string `short:"o" required:"" type:"output" placeholder:"FILE" help:"Where to write the trace."`
}

func (c *traceCmd) Run(env *Env) error {
	size, err := logfile.Size(c.Log)
	if err != nil {
		return err
	}
	bar := env.Progress("Reading the log", size)
	defer bar.Close()
	log, err := logfile.Open(env.Context, c.Log, bar.Add)
	if err != nil {
		return err
	}
	defer log.Close()

	var events uint64
	var failure error // kept apart, since it is mostly about the log, not the output
	err = env.Write(outfile.File{Path: c.Out, Write: func(w io.Writer) error {
		events, failure = trace.Write(w, log.Reader)
		return failure
	}})
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	bar.Close()
	if line := log.CutLine(); line != 0 {
		fmt.Fprintf(env.Stderr, "The last line, %d, was cut short and has been dropped.\n", line)
	}
	fmt.Fprintf(env.Stderr, "Wrote %s to %s.\n", term.Counted(events, "event"), c.Out)
	return nil
}
