package command

import (
	"cmp"
	"fmt"
	"io"

	"github.com/xeparity/xeparity/harness/internal/capture"
	"github.com/xeparity/xeparity/harness/internal/cases"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// defaultCaptureLength is how long capture runs a guest without -n.
const defaultCaptureLength = 100_000_000

type captureCmd struct {
	runFlags
	Out    string  `short:"o" required:"" type:"output" placeholder:"FILE" help:"Write the cases to FILE."`
	Header string  `type:"output" placeholder:"FILE" help:"Write the C header that replays them on your own code."`
	Effort *uint16 `placeholder:"N" help:"How hard to try at made-up calls, whose time grows with it. 3 by default; 0 makes none."`
}

func (c *captureCmd) Run(env *Env) error {
	t, err := c.open(env)
	if err != nil {
		return err
	}
	defer t.Close()
	c.Limit = cmp.Or(c.Limit, new(Count(defaultCaptureLength)))
	p, err := functions.Find(t.Image)
	if err != nil {
		return err
	}
	var run, all capture.Coverage
	files := []outfile.File{{Path: c.Out, Write: func(w io.Writer) error {
		recording, err := capture.Start(t.Guest, t.config(nil, nil), p, w)
		if err != nil {
			return err
		}
		defer recording.Machine.Close()
		if err := t.runForCoverage(recording.Machine); err != nil {
			return err
		}
		run = recording.Coverage()
		bar := env.Progress("making up calls", int64(len(p.Functions)))
		defer bar.Close()
		err = recording.MakeUp(env.Context, int(*cmp.Or(c.Effort, new(uint16(capture.DefaultEffort)))), func() { bar.Add(1) })
		recording.End()
		all = recording.Coverage()
		return err
	}}}
	if c.Header != "" {
		files = append(files, outfile.Bytes(c.Header, []byte(cases.Header(t.Image.Imports))))
	}
	if err := env.Write(files...); err != nil {
		return err
	}
	fmt.Fprintf(env.Stdout, "From the run: %s, for functions %s and edges %s.\n", term.Counted(run.Cases, "case"), run.Functions, run.Edges)
	fmt.Fprintf(env.Stdout, "With made-up calls: %s, for functions %s and edges %s.\n", term.Counted(all.Cases, "case"), all.Functions, all.Edges)
	return nil
}
