package compare

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/side"
)

const (
	// DefaultRuns is how many runs of another engine are made once its first has differed.
	DefaultRuns = 3
	// MaxRuns bounds the runs of a side.
	MaxRuns = 24
	// Our machine's runs are doubled, while the events differ, for as long as
	// they take no more than runAllowance instructions, with a call as callCost.
	runAllowance = 1 << 30
	callCost     = 500
)

func (c *comparison) job(i, repeat int) (side.Job, error) {
	layout, label := c.Out, side.Labels[i]
	job := side.Job{Stage: c.Stage, Label: label, Repeat: repeat, Durability: c.Durability, Bounds: c.Bounds}
	if layout == "" {
		layout = side.Layout(c.Scratch)
	} else if repeat == 0 {
		job.Snapshot = layout.Snapshot(label)
	}
	job.Log = layout.Log(label, repeat)
	if err := os.MkdirAll(filepath.Dir(job.Log), 0o777); err != nil {
		return job, err
	}
	var err error
	job.Scratch, err = os.MkdirTemp(c.Scratch, label)
	return job, err
}

// runFirst makes each side's first run. It returns the side whose twin did otherwise, or -1.
func (c *comparison) runFirst(ctx context.Context) (strayed int, err error) {
	if err := clearOutputs(c.Out, side.Layout(c.Scratch)); err != nil {
		return 0, err
	}
	var tasks, twins []side.Task
	var twinOf []int
	for i, p := range c.Parties {
		job, err := c.job(i, 0)
		if err != nil {
			return 0, err
		}
		tasks = append(tasks, side.Task{Side: p.Side, Job: job})
		if p.Twin != nil {
			job.Log, job.Snapshot = "", ""
			twins, twinOf = append(twins, side.Task{Side: p.Twin.Side, Job: job}), append(twinOf, i)
		}
	}
	outcomes, err := side.RunAll(ctx, append(tasks, twins...), side.Pace{SameSchedule: c.SameTiming, Progress: c.Progress})
	if err != nil {
		return 0, err
	}
	c.Sides, c.Interrupted = [2]*side.Outcome(outcomes), ctx.Err() != nil
	for i, o := range c.Sides {
		// Under one schedule, two runs are cut at the same event.
		c.logs[i] = []eventdiff.Run{{Path: o.Log, Cut: o.Cut && !c.SameTiming}}
	}
	for n, i := range twinOf {
		if twin := outcomes[len(c.Parties)+n]; !identical(twin, c.Sides[i]) {
			return i, nil
		}
	}
	return -1, nil
}

// identical reports whether two runs of our machine made the same calls, and ended in the same state.
func identical(a, b *side.Outcome) bool { return a.Trace == b.Trace && a.Digest.Equal(*b.Digest) }

// diffRuns diffs the events, over as many runs as it takes to tell timing from the rest.
func (c *comparison) diffRuns(ctx context.Context) error {
	if err := c.diffEvents(ctx); err != nil {
		return err
	}
	if c.SameTiming || c.Interrupted || c.Sides[0].Failure != "" || c.Sides[1].Failure != "" || c.bothOurs() && c.hangs() {
		return nil
	}
	for made := [2]int{1, 1}; ; {
		wanted, before := [2]int{c.moreRuns(0, made[0]), c.moreRuns(1, made[1])}, len(c.logs[0])+len(c.logs[1])
		if wanted == made {
			return nil
		}
		if err := c.runFurther(ctx, made, wanted); err != nil {
			return err
		}
		if len(c.logs[0])+len(c.logs[1]) > before {
			if err := c.diffEvents(ctx); err != nil {
				return err
			}
		}
		made = wanted
	}
}

// hangs reports whether a thread gets no further under one schedule. The other
// side would show the same under that schedule, and so excuse it.
func (c *comparison) hangs() bool {
	return c.Events != nil && slices.ContainsFunc(c.Events.Differences, func(f eventdiff.Finding) bool {
		return f.Kind == eventdiff.KindStall || f.Kind == eventdiff.KindSpin
	})
}

// moreRuns returns how many runs a side should have after the next round.
func (c *comparison) moreRuns(i, made int) int {
	first := c.Sides[i]
	switch {
	case c.Options.Runs != 0:
		return c.Options.Runs
	case !c.eventsDiffer():
		return made
	case c.bothOurs(): // each has then run under both schedules
		return 2
	case first.End == nil:
		return DefaultRuns
	case made <= DefaultRuns:
		// One more makes ours the reference for the profiles. Its runs differ
		// on purpose, and what only an extreme one does is no finding.
		return DefaultRuns + 1
	case len(c.Findings)+len(c.Digests) > 0,
		uint64(2*made)*(first.Digest.Instructions+callCost*first.Digest.Imports) > runAllowance:
		return made
	}
	return min(2*made, MaxRuns)
}

// furtherSides returns the sides for all runs but the first.
func (c *comparison) furtherSides() [2]side.Side {
	a, isA := c.Parties[0].Side.(*side.Machine)
	b, isB := c.Parties[1].Side.(*side.Machine)
	if isA && isB {
		return side.Crossed(a, b)
	}
	return [2]side.Side{c.Parties[0].Side, c.Parties[1].Side}
}

func (c *comparison) runFurther(ctx context.Context, made, wanted [2]int) error {
	var pace side.Pace
	for _, first := range c.Sides {
		if first.End != nil {
			pace.Limit = max(pace.Limit, ending.Endless(first.End.Instructions))
		}
	}
	for repeat := min(made[0], made[1]); repeat < max(wanted[0], wanted[1]); repeat++ {
		var tasks []side.Task
		for i, s := range c.furtherSides() {
			if repeat < made[i] || repeat >= wanted[i] {
				continue
			}
			job, err := c.job(i, repeat)
			if err != nil {
				return err
			}
			if first := c.Sides[i].Digest; first != nil {
				job.First = *first
			}
			tasks = append(tasks, side.Task{Side: s, Job: job})
		}
		outcomes, err := side.RunAll(ctx, tasks, pace)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		for n, o := range outcomes {
			if o != nil {
				c.admit(tasks[n].Job, o)
			}
		}
	}
	return nil
}

// admit takes a further run as a sample of its side's timing, unless it ended
// otherwise than the first: it would then excuse the very thing that went wrong.
func (c *comparison) admit(job side.Job, o *side.Outcome) {
	i := slices.Index(side.Labels[:], job.Label)
	first := c.Sides[i]
	// Noise could hide what the engines do differently, but under one schedule there is none.
	if job.Repeat == 1 && c.bothOurs() && len(c.Findings)+len(c.Digests) == 0 && !identical(o, c.Sides[1-i]) {
		c.find("Under the schedule of %s the two engines differ; compare them under that alone to see where.", side.Labels[1-i])
	}
	switch {
	case o.End == nil && o.Failure != "":
		c.find("Run %d of %s %s.", job.Repeat+1, job.Label, o.Failure)
		first.LastOutput = o.LastOutput
	case o.End != nil && (o.Failure != "" || !ending.SameCourse(*first.End, *o.End)):
		_ = os.Remove(o.Log) // it is named nowhere
		if note := fmt.Sprintf("Under other timing %s ends otherwise, and such runs were left out; explore looks for the race.", job.Label); !slices.Contains(c.Notes, note) {
			c.Notes = append(c.Notes, note)
		}
	default:
		c.logs[i] = append(c.logs[i], eventdiff.Run{Path: o.Log, Cut: o.Cut})
	}
}
