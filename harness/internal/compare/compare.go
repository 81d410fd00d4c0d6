// Package compare is the whole method in one step: it runs a guest on two
// sides, and diffs their snapshots, their events and how they ended.
package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/statediff"
)

// Party is a side, with what reports call it.
type Party struct {
	Name string
	Side side.Side
	// Twin, if set, is the same side on another engine, which must do exactly the same.
	Twin *Party
}

// Options describes a comparison.
type Options struct {
	Stage   *side.Stage
	Parties [2]Party
	side.Bounds
	// Out, if set, keeps the runs' files. Scratch is an empty folder for the rest.
	Out        side.Layout
	Scratch    string
	Durability outfile.Durability
	// SameTiming is for two of our machines under one schedule, which must agree in everything.
	SameTiming bool
	// Runs is how many to make of each side otherwise. With 0, more are made while the events differ.
	Runs         int
	BySite       bool
	IgnoreOutput bool
	Rules        rules.Set
	// Title, if set, moves the gate to the canonical hash.
	Title *statediff.Title
	// Progress, if set, is told of each stride of the first runs' instructions.
	Progress func(instructions int64)
}

// Result is the outcome of a comparison.
type Result struct {
	ExitCode int
	Names    [2]string
	// Sides holds each side's first run.
	Sides [2]*side.Outcome
	// Runs counts each side's logs that were compared.
	Runs [2]int
	// Interrupted is set when the context ended the runs. All else holds up to there.
	Interrupted bool
	// State is nil unless both sides took a snapshot.
	State *statediff.Result
	// Events is nil after a STOP, and if the sides did not both log something.
	Events  *eventdiff.Result
	Digests []digest.Difference
	// Findings are the divergences that none of those three shows, a sentence each.
	Findings []string
	Notes    []string
}

// comparison is a Result in the making.
type comparison struct {
	Options
	*Result
	// logs has each side's, the first run's first.
	logs [2][]eventdiff.Run
}

// Run compares two sides.
func Run(ctx context.Context, o Options) (*Result, error) {
	c := &comparison{Options: o, Result: &Result{Names: [2]string{o.Parties[0].Name, o.Parties[1].Name}}}
	strayed, err := c.runFirst(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.judge(ctx); err != nil {
		return nil, err
	}
	if strayed < 0 || c.ExitCode != 0 {
		return c.Result, nil
	}
	// The twin left no files, so the whole comparison is made again with it.
	party := o.Parties[strayed]
	if !c.Interrupted {
		o.Parties[strayed] = *party.Twin
		if c.Result, err = Run(ctx, o); err != nil {
			return nil, err
		}
	}
	c.find("Under one schedule, %s does not do what %s does with each piece of code translated at first sight.", party.Twin.Name, party.Name)
	c.ExitCode = max(c.ExitCode, statediff.Diverged)
	return c.Result, nil
}

func (r *Result) find(format string, args ...any) {
	r.Findings = append(r.Findings, fmt.Sprintf(format, args...))
}

func (c *comparison) judge(ctx context.Context) error {
	if err := c.diffState(); err != nil {
		return err
	}
	if c.State != nil && c.State.ExitCode == statediff.Stopped {
		c.ExitCode = statediff.Stopped
		return nil
	}
	c.diffEnds()
	if err := c.diffRuns(ctx); err != nil {
		return err
	}
	if len(c.Findings)+len(c.Digests) > 0 || c.State != nil && c.State.ExitCode != 0 || c.eventsDiffer() {
		c.ExitCode = statediff.Diverged
	}
	return nil
}

func (r *Result) eventsDiffer() bool { return r.Events != nil && r.Events.ExitCode != 0 }

// bothOurs reports whether both sides are our machine.
func (r *Result) bothOurs() bool { return r.Sides[0].End != nil && r.Sides[1].End != nil }

// ownAllocator spares every correct engine a finding for where it has put the main thread.
var ownAllocator = rules.Rule{
	Verb: rules.State, Class: string(statediff.Allocator), Source: "compare", Reason: "each engine has its own allocator and thread ids",
}

func (c *comparison) diffState() (err error) {
	a, b := c.Sides[0].Snapshot, c.Sides[1].Snapshot
	switch {
	case a != nil && b != nil:
		accepted := c.Rules
		if !c.bothOurs() {
			accepted = append(slices.Clip(accepted), ownAllocator)
		}
		c.State, err = statediff.Compare(a, b, statediff.Options{Rules: accepted, Title: c.Title})
	case c.bothOurs() && a != b:
		c.find("The runs differ: only one side reached the entry point.")
	}
	return err
}

// diffEnds judges the first runs alone: a race that changes how a guest ends is
// no less a divergence for showing in the runs of one side too.
func (c *comparison) diffEnds() {
	a, b := c.Sides[0], c.Sides[1]
	for i, o := range c.Sides {
		if o.Failure != "" {
			c.find("%s %s.", side.Labels[i], o.Failure)
		}
	}
	if a.Exit != nil && b.Exit != nil && *a.Exit != *b.Exit {
		c.find("The title's results differ: canary %d, ours %d.", *a.Exit, *b.Exit)
	}
	if c.bothOurs() {
		ends := [2]ending.End{*a.End, *b.End}
		if c.IgnoreOutput {
			ends[0].Output = nil
		}
		c.Findings = append(c.Findings, ending.Differences(side.Labels, ends)...)
	}
	if a.Digest == nil || b.Digest == nil || !c.bothOurs() && (a.Cut || b.Cut) {
		return
	}
	c.Digests = slices.DeleteFunc(digest.Compare(a.Digest.Value(), b.Digest.Value()), func(d digest.Difference) bool {
		if c.SameTiming {
			return c.IgnoreOutput && d.Key == digest.OutputKey
		}
		return d.Key != "stop" && d.Key != "exit_code"
	})
}

func (c *comparison) diffEvents(ctx context.Context) (err error) {
	if c.Interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	c.Result.Runs = [2]int{len(c.logs[0]), len(c.logs[1])}
	c.Events, err = eventdiff.Compare(ctx, c.logs[0], c.logs[1], eventdiff.Options{Rules: c.Rules, BySite: c.BySite, Until: c.Until})
	switch {
	case errors.Is(err, eventdiff.ErrNoEvents) && (c.bothOurs() || len(c.Findings) > 0):
	case errors.Is(err, eventdiff.ErrEmptyLog):
		c.find("The runs differ: only one side logged any event.")
	default:
		return err
	}
	return nil
}
