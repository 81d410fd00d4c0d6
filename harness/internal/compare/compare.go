// Package compare is the whole method in one step: it runs a guest under two
// configurations, and diffs their snapshots, their events and their digests.
package compare

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/statediff"
)

// Labels names the two sides, in the order that this package keeps them.
var Labels = [2]string{"canary", "ours"}

// Options describes a comparison.
type Options struct {
	Configs [2]emu.Config
	// Record holds what both sides record, apart from their labels and logs.
	Record record.Options
	// LogDir is where the event logs go.
	LogDir string
	Limit  uint64
	// SchedulesDiffer leaves out what only equal schedules keep equal: the
	// digests' counts and hashes, and how far each thread got before the limit.
	SchedulesDiffer bool
	Rules           rules.Set
	// Describe says where a side stopped, while its machine is still there.
	// An error ends the comparison.
	Describe func(*emu.Machine, kernel.Stop) (string, error)
	// Progress is told of each stride of instructions.
	Progress func(instructions int64)
}

// Recording returns what one side records.
func (o Options) Recording(side int) record.Options {
	r := o.Record
	r.Label, r.TakeSnapshot = Labels[side], true
	r.EventLog = filepath.Join(o.LogDir, r.Label+".jsonl")
	return r
}

// Side is how one run ended.
type Side struct {
	Stopped string        `json:"stopped"`
	Digest  digest.Digest `json:"digest"`
}

// Result is the outcome of a comparison.
type Result struct {
	ExitCode int
	Sides    [2]Side
	// Interrupted is set when the context ended the runs. All else holds up to there.
	Interrupted bool
	// State is nil if the runs did not both reach the entry point.
	State *statediff.Result
	// Events is nil after a STOP, and if the sides did not both log something.
	Events  *eventdiff.Result
	Digests []digest.Difference
	// Lopsided says which of those is missing on one side only, which is a divergence.
	Lopsided string
}

// Run compares two runs of a guest.
func Run(ctx context.Context, guest *emu.Guest, o Options) (*Result, error) {
	r := new(Result)
	snapshots, err := r.run(ctx, guest, o)
	if err != nil {
		return nil, err
	}
	if err := r.diffState(snapshots, o); err != nil {
		return nil, err
	}
	if r.State != nil && r.State.ExitCode == statediff.Stopped {
		r.ExitCode = statediff.Stopped
		return r, nil
	}
	if r.Interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	if err := r.diffEvents(ctx, o); err != nil {
		return nil, err
	}
	r.Digests = digest.Compare(r.Sides[0].Digest.Value(), r.Sides[1].Digest.Value())
	if o.SchedulesDiffer {
		r.Digests = slices.DeleteFunc(r.Digests, func(d digest.Difference) bool { return d.Key != "stop" && d.Key != "exit_code" })
	}
	if r.Lopsided != "" || len(r.Digests) > 0 || r.State != nil && r.State.ExitCode != 0 || r.Events != nil && r.Events.ExitCode != 0 {
		r.ExitCode = statediff.Diverged
	}
	return r, nil
}

// stride is how far both sides run between looks at the context. They keep in
// step, so that an interrupted comparison still compares like with like.
const stride = 1 << 23

func (r *Result) run(ctx context.Context, guest *emu.Guest, o Options) (snapshots [2]snapshot.Encoded, err error) {
	var sessions [2]*record.Session
	for i := range sessions {
		if sessions[i], err = record.Start(guest, o.Configs[i], o.Recording(i)); err != nil {
			return snapshots, err
		}
		defer func() { err = cmp.Or(err, sessions[i].Close()) }()
	}
	var stops [2]kernel.Stop
	for done := uint64(0); ; {
		step := min(stride, o.Limit-done)
		done += step
		if err := parallel.Each(len(sessions), len(sessions), func(i int) (err error) {
			stops[i], err = sessions[i].Run(context.WithoutCancel(ctx), done)
			return err
		}); err != nil {
			return snapshots, err
		}
		o.Progress(int64(step))
		if done == o.Limit || stops[0].Final() && stops[1].Final() {
			break
		}
		// A side that has outlived the other under the same schedule has diverged, and may never end.
		if !o.SchedulesDiffer && (stops[0].Final() || stops[1].Final()) {
			break
		}
		if r.Interrupted = ctx.Err() != nil; r.Interrupted {
			break
		}
	}
	for i, s := range sessions {
		snapshots[i], r.Sides[i].Digest = s.Snapshot, record.Digest(s.Machine, stops[i])
		if r.Sides[i].Stopped, err = o.Describe(s.Machine, stops[i]); err != nil {
			break
		}
	}
	return snapshots, err
}

func (r *Result) diffState(snapshots [2]snapshot.Encoded, o Options) (err error) {
	if (snapshots[0] == nil) != (snapshots[1] == nil) {
		r.Lopsided = "only one side reached the entry point"
	}
	var trees [2]*snapshot.Tree
	for i, s := range snapshots {
		if s == nil {
			return nil
		}
		if trees[i], err = s.Tree(); err != nil {
			return err
		}
	}
	r.State, err = statediff.Compare(trees[0], trees[1], statediff.Options{Rules: o.Rules})
	return err
}

func (r *Result) diffEvents(ctx context.Context, o Options) (err error) {
	cut := r.Sides[0].Digest.Stop == string(kernel.Budget) && r.Sides[1].Digest.Stop == string(kernel.Budget)
	r.Events, err = eventdiff.Files(ctx, o.Recording(0).EventLog, o.Recording(1).EventLog,
		eventdiff.Options{Rules: o.Rules, Prefix: o.SchedulesDiffer && cut})
	switch {
	case errors.Is(err, eventdiff.ErrNoEvents):
	case errors.Is(err, eventdiff.ErrEmptyLog):
		r.Lopsided = "only one side logged any event"
	default:
		return err
	}
	r.Events = nil
	return nil
}
