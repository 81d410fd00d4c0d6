// Package explore searches thread schedules for one that changes how a guest ends.
//
// Its schedules are PCT's (Burckhardt et al., 2010): random ranks, and a few
// points at which the running thread drops to the bottom. PCT draws those points
// from all of a run's steps, so a two-instruction window among millions would
// all but never be hit. We draw them from the places where threads meet, which
// a profile finds first: see profile.go.
package explore

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// Options describe a search.
type Options struct {
	// Config is called for each run. Its policy gives the reference run.
	Config func() emu.Config
	Limit  uint64 // of instructions, for each run
	Until  until.Point
	Seed   uint64
	// IgnoreOutput lets a schedule change what the guest prints.
	IgnoreOutput bool
	// Schedules are numbered from 0. Only those whose number is Shard, modulo Shards, are run.
	Schedules, Shard, Shards uint64
	// Progress, if set, is told of each schedule run, from many goroutines.
	Progress func(schedules int64)
}

// Outcome is how one run ended.
type Outcome struct {
	Kind     kernel.StopKind
	ExitCode uint32
	Count    uint64
	// Summary is one line. Details follow it, if the guest went wrong.
	Summary, Details string
	// Change is how it differs from the reference other than in its kind or exit code, if it does.
	Change string
}

// Finding is a schedule that changes the outcome.
type Finding struct {
	// Number is that of the schedule from which it was shrunk.
	Number   uint64
	Schedule kernel.Schedule
	// Places say where each of its preemptions falls.
	Places []string
	// Reliefs is how often its patience runs out, which switches threads too.
	Reliefs int
	// Seed, if not 0, replays it instead.
	Seed uint64
	Outcome
}

// Explorer searches one guest's schedules. What it finds does not depend on the number of cores.
type Explorer struct {
	// Reference is the run that the others are held against.
	Reference Outcome

	options   Options
	guest     *emu.Guest
	limit     uint64
	profile   *profile
	reference *ending.End
	harmless  sync.Map // has the number of each schedule that Noise has found to change nothing
}

// New runs the reference and, unless the guest goes wrong even there, profiles it.
func New(ctx context.Context, guest *emu.Guest, options Options) (e *Explorer, err error) {
	e = &Explorer{options: options, guest: guest, limit: options.Limit}
	e.Reference, err = e.run(ctx, options.Config(), true)
	if err != nil || e.Failed() {
		return e, err
	}
	e.limit = min(e.limit, ending.Endless(e.Reference.Count))
	e.profile, err = e.takeProfiles(ctx)
	return e, err
}

// Failed reports whether the guest goes wrong in the reference run, which leaves nothing to search for.
func (e *Explorer) Failed() bool {
	return e.Reference.Change != "" || e.Reference.Kind != kernel.Exit && e.Reference.Kind != kernel.Budget
}

// changed reports whether an outcome is a finding. A run that the user's own limit cuts short proves nothing.
func (e *Explorer) changed(o Outcome) bool {
	switch {
	case o.Change != "":
		return true
	case o.Kind == kernel.Exit:
		return e.Reference.Kind == kernel.Exit && o.ExitCode != e.Reference.ExitCode
	case o.Kind == kernel.Budget:
		return e.limit < e.options.Limit && o.Count >= e.limit
	}
	return true
}

func (e *Explorer) boot(config emu.Config) (*record.Session, error) {
	return record.Start(e.guest, config, record.Options{Until: e.options.Until})
}

func (e *Explorer) run(ctx context.Context, config emu.Config, describe bool) (Outcome, error) {
	s, err := e.boot(config)
	if err != nil {
		return Outcome{}, err
	}
	defer s.Close()
	stop, err := s.Run(ctx, e.limit)
	return e.outcomeOf(s, stop, describe && err == nil), err
}

// outcomeOf takes the first run that it is given for the reference.
func (e *Explorer) outcomeOf(s *record.Session, stop kernel.Stop, describe bool) Outcome {
	end := s.End(stop)
	o := Outcome{Kind: stop.Kind, ExitCode: stop.ExitCode, Count: end.Instructions}
	shortfall := s.Shortfall()
	switch {
	case shortfall != "" && (e.reference == nil || stop.Kind == kernel.Exit):
		o.Change = "the guest " + shortfall
	case e.reference == nil || e.options.IgnoreOutput || stop.Kind != e.reference.Kind || stop.ExitCode != e.reference.ExitCode:
	default:
		o.Change = ending.OutputDifference([2]string{"the reference", "this schedule"}, [2]ending.End{*e.reference, end})
	}
	if e.reference == nil {
		e.reference = &end
	}
	if describe {
		o.Summary = s.Describe(stop)
		if o.Change == "" || stop.Final() {
			o.Details = explain.New(s.Machine).Failure(stop)
		}
	}
	return o
}

// Size returns how many schedules this shard has.
func (o Options) Size() uint64 {
	if first := o.number(0); first < o.Schedules {
		return (o.Schedules-first-1)/o.Shards + 1
	}
	return 0
}

// number returns that of the shard's i-th schedule.
func (o Options) number(i uint64) uint64 { return o.Shard%o.Shards + i*o.Shards }

// changes reports whether the schedule with a number changes the outcome.
func (e *Explorer) changes(ctx context.Context, number uint64) (bool, error) {
	if _, known := e.harmless.Load(number); known {
		return false, nil
	}
	f, err := e.try(ctx, e.draw(number), e.options.Config(), false)
	return err == nil && e.changed(f.Outcome), err
}

// Search returns the first schedule that changes the outcome, shrunk, or nil.
func (e *Explorer) Search(ctx context.Context) (*Finding, error) {
	var next, first atomic.Uint64
	first.Store(math.MaxUint64)
	searching, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	workers := runtime.GOMAXPROCS(0)
	err := parallel.Each(workers, workers, func(int) error {
		// Every schedule before the first finding is run to its end, whoever finds what when.
		for i := next.Add(1) - 1; i < min(first.Load(), e.options.Size()); i = next.Add(1) - 1 {
			changes, err := e.changes(searching, e.options.number(i))
			if err != nil {
				fail(err)
				return cmp.Or(ctx.Err(), context.Cause(searching)) // the first failure, not its stopping of the others
			}
			for known := first.Load(); changes && i < known && !first.CompareAndSwap(known, i); {
				known = first.Load()
			}
			if e.options.Progress != nil {
				e.options.Progress(1)
			}
		}
		return nil
	})
	if err != nil || first.Load() == math.MaxUint64 {
		return nil, err
	}
	return e.shrink(ctx, e.options.number(first.Load()))
}
