package command

import (
	"errors"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/report"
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
	ValidateIdentical bool             `xor:"rules,known,order" help:"Absorb and skip nothing; for two runs of one engine."`
	ruleFlags
	loggedTitleFlags
	ciFlags
}

func (c *diffEventsCmd) Run(env *Env) error {
	if err := c.prepare(env, report.EventsKey); err != nil {
		return err
	}
	accepted, err := c.loadRules()
	if err != nil {
		return err
	}
	guest, err := c.openLogged(env)
	if err != nil {
		return err
	}
	if guest != nil {
		defer guest.Close()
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
		TIDMap: c.TIDMap, Prefix: c.Prefix, Strict: c.ValidateIdentical, Rules: accepted.Rules([2]bool{}),
		BySite: c.BySite, Until: c.Until, Progress: bar.Add,
	})
	bar.Close()
	if err != nil {
		return err
	}
	return c.present(env, result, guest)
}

func (c *diffEventsCmd) present(env *Env, result *eventdiff.Result, guest *emu.Guest) error {
	stop, notes, err := checkModuleHashes(env, guest, slices.Concat(c.Canary, c.Ours), slices.Concat(result.Headers.Canary, result.Headers.Ours))
	if err != nil {
		return err
	}
	result.Notes = append(result.Notes, notes...)
	events := report.Events{
		Result: result, Symbol: symbolsOf(guest), Stop: stop,
		Advice: "To rule that out, give more runs of a side, as in --canary a --canary b, or judge --by-site.",
	}
	if stop != "" {
		events.Result = &eventdiff.Result{ExitCode: exitStop, Notes: []string{stop}}
	}
	part := events.Part()
	if err := env.Write(report.Files(c.Out, part)...); err != nil {
		return err
	}
	events.Summary(env.Stdout, env.Style)
	return c.conclude(env, events.ExitCode, part)
}

func runsOf(paths []string) (runs []eventdiff.Run) {
	for _, path := range paths {
		runs = append(runs, eventdiff.Run{Path: path})
	}
	return runs
}
