package command

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type compareCmd struct {
	runFlags
	Out      string  `short:"o" type:"output" placeholder:"DIR" help:"Keep both snapshots, logs and digests in DIR, with report.md, report.json and report.html."`
	Canary   string  `default:"interp" placeholder:"SIDE" help:"The reference: interp, jit, xenia:PATH, cmd:COMMAND or dir:PATH."`
	Ours     string  `placeholder:"SIDE" help:"The side to check. The JIT by default, where there is one."`
	OursSeed *uint64 `placeholder:"N" help:"Give ours another schedule than --seed."`
	Runs     *int    `placeholder:"N" help:"Make N runs of each side, to tell timing from bugs. By default more are made while the events differ."`
	BySite   bool    `help:"Judge the events by each call site's profile alone, not by their order."`
	ruleFlags
	ciFlags
	outputFlags
	boundFlags
	shimFlags
	jitFlags
}

func (c *compareCmd) Run(env *Env) error {
	if err := c.prepare(env, report.RunsKey); err != nil {
		return err
	}
	t, err := c.openTitle(env)
	if err != nil {
		return err
	}
	defer t.Close()
	bar := env.Progress("Running both sides", int64(*cmp.Or(c.Limit, new(Count))))
	r, err := c.compare(t, bar.Add)
	bar.Close()
	if err != nil {
		return err
	}
	if c.Out != "" {
		if err := env.Write(r.Files(side.Layout(c.Out))...); err != nil {
			return err
		}
	}
	if r.ExitCode != exitOK || !c.Quiet {
		r.Summary(env.Stdout, env.Style)
	} else {
		fmt.Fprintln(env.Stdout, term.Plain(r.Verdict()))
	}
	if r.Interrupted && r.ExitCode == exitOK {
		return env.Context.Err()
	}
	return c.conclude(env, r.ExitCode, r.Parts()...)
}

func (c *compareCmd) compare(t *title, progress func(int64)) (r compare.Report, err error) {
	p := &parties{title: t, jitFlags: c.jitFlags}
	o, err := c.plan(p)
	if err != nil {
		return r, err
	}
	if err := c.claimOutputs(t); err != nil {
		return r, err
	}
	o.Progress = progress
	r.Result, err = t.compare(o, c.shimFlags)
	r.Caveat, r.Native = c.caveat(o), p.native.shares()
	r.Symbol = symbolsOf(t.Guest)
	if !o.SameTiming {
		r.Advice = "To rule that out, make more runs of each side with --runs."
	}
	return r, err
}

// plan turns the flags into a comparison's options.
func (c *compareCmd) plan(p *parties) (o compare.Options, err error) {
	o = compare.Options{Out: side.Layout(c.Out), BySite: c.BySite, IgnoreOutput: c.IgnoreOutput}
	if c.Runs != nil {
		o.Runs = *c.Runs
		if o.Runs < 1 || o.Runs > compare.MaxRuns {
			return o, fmt.Errorf("--runs must be from 1 to %d", compare.MaxRuns)
		}
	}
	if o.Bounds, err = c.bounds(p.title); err != nil {
		return o, err
	}
	accepted, err := c.loadRules()
	if err != nil {
		return o, err
	}
	if o.Parties[0], err = p.named(c.Canary, nil); err != nil {
		return o, err
	}
	if o.Parties[1], err = p.named(cmp.Or(c.Ours, defaultEngine()), c.OursSeed); err != nil {
		return o, err
	}
	o.Rules = accepted.Rules(areXenia(o.Parties))
	bothOurs := isMachine(o.Parties[0]) && isMachine(o.Parties[1])
	o.SameTiming = bothOurs && (c.OursSeed == nil || *c.OursSeed == c.Seed && c.Schedule == nil)
	switch {
	case c.OursSeed != nil && !isMachine(o.Parties[1]):
		return o, errors.New("--ours-seed needs --ours to be interp or jit")
	case c.Limit != nil && !isMachine(o.Parties[0]) && !isMachine(o.Parties[1]):
		return o, errors.New("-n stops only our own machine; --until stops any side")
	case bothOurs && !o.SameTiming:
		for i, seed := range []uint64{c.Seed, *c.OursSeed} {
			for party := &o.Parties[i]; party != nil; party = party.Twin {
				party.Name += fmt.Sprint(" under seed ", seed)
			}
		}
	}
	return o, nil
}

// claimOutputs refuses an --out that would replace an input, and hides its files from the guest.
func (c *compareCmd) claimOutputs(t *title) error {
	if c.Out == "" {
		return nil
	}
	out := side.Layout(c.Out)
	paths := compare.Outputs(out)
	if err := t.env.checkNotInputs(paths...); err != nil {
		return err
	}
	t.hide(append(paths, out.Snapshot(side.Labels[0]), out.Snapshot(side.Labels[1]))...)
	return nil
}

// caveat says why a comparison proves less than usual, if it does.
func (c *compareCmd) caveat(o compare.Options) string {
	switch {
	case !o.SameTiming:
	case c.Ours == "" && defaultEngine() == interpEngine:
		return "There is no JIT here, so this checked only the interpreter's determinism."
	case o.Parties[0].Name == o.Parties[1].Name:
		return "Both sides ran one engine, so this checked only its determinism."
	}
	return ""
}
