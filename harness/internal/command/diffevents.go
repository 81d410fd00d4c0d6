package command

import (
	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

type diffEventsCmd struct {
	Canary string `required:"" type:"input" placeholder:"LOG" help:"The reference engine's event log: plain, gzip or zstd, a file or a pipe."`
	Ours   string `required:"" type:"input" placeholder:"LOG" help:"The event log to compare with it."`
	Out    string `short:"o" type:"report" placeholder:"FILE" help:"Write the full report: NAME.md (with NAME.json), NAME.html or NAME.json."`

	TIDMap            eventdiff.TIDMap `name:"tid-map" placeholder:"CANARY=OURS,..." help:"Pair these threads before any others, as in 6=1,15=10."`
	Prefix            bool             `help:"Accept that either log may stop before the other."`
	Rules             string           `type:"input" xor:"strict" placeholder:"FILE" help:"Accept the known differences that FILE lists."`
	ValidateIdentical bool             `xor:"strict" help:"Absorb and skip nothing; for two runs of one engine."`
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
	size, err := logfile.Size(c.Canary, c.Ours)
	if err != nil {
		return err
	}
	if err := env.ExpectToWrite(c.Out); err != nil {
		return err
	}
	env.warnIfSame(c.Canary, c.Ours)
	bar := env.Progress("Reading the logs", size)
	result, err := eventdiff.Files(env.Context, c.Canary, c.Ours, eventdiff.Options{
		TIDMap: c.TIDMap, Prefix: c.Prefix, Strict: c.ValidateIdentical, Rules: accepted, Progress: bar.Add,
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
