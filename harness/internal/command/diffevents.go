package command

import (
	"errors"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/until"
)

type diffEventsCmd struct {
	Canary []string `required:"" type:"input" placeholder:"LOG" help:"The reference engine's event log: plain, gzip or zstd, a file or a pipe. Repeat it for several runs: what differs among them is timing."`
	Ours   []string `required:"" type:"input" placeholder:"LOG" help:"The event log to compare with it. It too may be repeated."`
	Out    string   `short:"o" type:"report" placeholder:"FILE" help:"Write the full report: NAME.md (with NAME.json), NAME.html or NAME.json."`

	TIDMap            eventdiff.TIDMap `name:"tid-map" placeholder:"CANARY=OURS,..." help:"Pair these threads before any others, as in 6=1,15=10."`
	Prefix            bool             `help:"Accept that either log may have been cut. A thread that stands still is a finding even so."`
	Until             until.Point      `placeholder:"EXPORT:N" help:"End each log at the N-th call of an export, such as VdSwap:100. Never to get there is a finding."`
	BySite            bool             `xor:"order" help:"Compare what each call site does, but not in which order; for runs whose timing differs."`
	Rules             string           `type:"input" xor:"strict" placeholder:"FILE" help:"Accept the known differences that FILE lists."`
	ValidateIdentical bool             `xor:"strict,order" help:"Absorb and skip nothing; for two runs of one engine."`
	ciFlags
}

func (c *diffEventsCmd) Run(env *Env) error {
	if err := c.prepare(env, report.EventsKey); err != nil {
		return err
	}
	accepted, err := rules.Load(c.Rules)
	if err != nil {
		return err
	}
	size, err := logfile.Size(slices.Concat(c.Canary, c.Ours)...)
	if err != nil {
		return err
	}
	if err := env.ExpectToWrite(c.Out); err != nil {
		return err
	}
	if c.ValidateIdentical && len(c.Canary)+len(c.Ours) > 2 {
		return errors.New("--validate-identical takes one log a side")
	}
	if len(c.Canary)+len(c.Ours) == 2 {
		env.warnIfSame(c.Canary[0], c.Ours[0])
	}
	bar := env.Progress("Reading the logs", size)
	result, err := eventdiff.Compare(env.Context, runsOf(c.Canary), runsOf(c.Ours), eventdiff.Options{
		TIDMap: c.TIDMap, Prefix: c.Prefix, Strict: c.ValidateIdentical, Rules: accepted,
		BySite: c.BySite, Until: c.Until, Progress: bar.Add,
	})
	bar.Close()
	if err != nil {
		return err
	}
	part := report.Events(result)
	if err := env.Write(report.Files(c.Out, part)...); err != nil {
		return err
	}
	report.EventsSummary(env.Stdout, env.Style, result)
	return c.conclude(env, result.ExitCode, part)
}

func runsOf(paths []string) (runs []eventdiff.Run) {
	for _, path := range paths {
		runs = append(runs, eventdiff.Run{Path: path})
	}
	return runs
}
