package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type compareCmd struct {
	runFlags
	Out      string  `short:"o" type:"output" placeholder:"DIR" help:"Keep both snapshots, logs and digests in DIR, with report.md, report.json and report.html."`
	Canary   string  `default:"interp" placeholder:"jit|interp" help:"The reference engine."`
	Ours     string  `placeholder:"jit|interp" help:"The engine to check. The JIT by default, where there is one."`
	OursSeed *uint64 `placeholder:"N" help:"Give ours another schedule than --seed."`
	Rules    string  `type:"input" placeholder:"FILE" help:"Accept the known differences that FILE lists."`
	jitFlags
}

func (c *compareCmd) Run(env *Env) error {
	t, err := c.open(env)
	if err != nil {
		return err
	}
	defer t.Close()
	options, r, err := c.plan(t)
	if err != nil {
		return err
	}
	if c.Out == "" {
		var remove func()
		if options.LogDir, remove, err = outfile.Scratch(); err != nil {
			return err
		}
		defer remove()
	} else if err := env.CheckOutputs(slices.Concat(options.Recording(0).Outputs(), options.Recording(1).Outputs())...); err != nil {
		return err
	}
	total := int64(0)
	if c.Limit != nil {
		total = int64(*c.Limit)
	}
	bar := env.Progress("Running both sides", total)
	options.Progress = bar.Add
	r.Result, err = compare.Run(env.Context, t.Guest, options)
	if bar.Close(); err != nil {
		return err
	}
	if err := c.write(env, r); err != nil {
		return err
	}
	if r.ExitCode != exitOK || !c.Quiet {
		r.Summary(env.Stdout, env.Style)
	} else {
		fmt.Fprintln(env.Stdout, term.Plain(r.Verdict()))
	}
	if r.Interrupted && r.ExitCode == exitOK {
		return env.Context.Err()
	}
	return exit(r.ExitCode)
}

// plan turns the flags into two configurations, and says what each is.
func (c *compareCmd) plan(t *title) (o compare.Options, r compare.Report, err error) {
	o = compare.Options{
		Record: record.Options{SnapshotDir: c.Out, HashDisc: t.hashDisc}, LogDir: c.Out, Limit: t.limit(),
		SchedulesDiffer: c.OursSeed != nil && *c.OursSeed != c.Seed,
		Describe: func(m *emu.Machine, stop kernel.Stop) (string, error) {
			return describeStop(m, stop), t.checkEnded(m, stop)
		},
	}
	if o.Rules, err = rules.Load(c.Rules); err != nil {
		return o, r, err
	}
	r.Names = [2]string{c.Canary, cmp.Or(c.Ours, defaultEngine())}
	for i, name := range r.Names {
		engine, err := c.engineNamed(name, jit.Options{Kind: jit.Eager})
		if err != nil {
			return o, r, err
		}
		o.Configs[i] = t.config(engine, nil)
	}
	switch {
	case o.SchedulesDiffer:
		o.Configs[1].Policy = kernel.Seeded(*c.OursSeed)
		r.Names = [2]string{fmt.Sprintf("%s under seed %d", r.Names[0], c.Seed), fmt.Sprintf("%s under seed %d", r.Names[1], *c.OursSeed)}
	case c.Ours == "" && defaultEngine() == interpEngine:
		r.Caveat = "There is no JIT here, so this checked only the interpreter's determinism."
	case r.Names[0] == r.Names[1]:
		r.Caveat = "Both sides ran one engine, so this checked only its determinism."
	}
	return o, r, nil
}

func (c *compareCmd) write(env *Env, r compare.Report) error {
	if c.Out == "" {
		return nil
	}
	var files []outfile.File
	for i, side := range r.Sides {
		files = append(files, outfile.Bytes(filepath.Join(c.Out, compare.Labels[i]+".digest.json"), side.Digest.Encode()))
	}
	for _, name := range []string{"report.html", "report.md"} {
		files = append(files, report.Files(filepath.Join(c.Out, name), r.Parts()...)...)
	}
	return env.Write(files...)
}
