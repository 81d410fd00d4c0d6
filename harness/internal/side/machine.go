package side

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Machine is our own machine as a side.
type Machine struct {
	// Config is called for each run.
	Config func() emu.Config
	// Seed chooses the schedules of further runs.
	Seed uint64
	// Limit is of instructions.
	Limit uint64
	// HashDisc is as in record.Options.
	HashDisc func() (snapshot.Hash, error)
	// Check, if set, sees a first run at its stop. Its error ends the comparison.
	Check func(*record.Session, kernel.Stop) error

	// other, if set, lends its schedule to the second run.
	other *Machine
}

// Crossed returns two machines with each other's schedule for their second
// runs, and one schedule for each run after that. All that timing does on one
// side, it then does on the other.
func Crossed(a, b *Machine) [2]Side {
	x, y := *a, *b
	x.other, y.other, y.Seed = b, a, a.Seed
	return [2]Side{&x, &y}
}

// Run implements Side.
func (m *Machine) Run(ctx context.Context, job Job) (*Outcome, error) {
	outcomes, err := RunAll(ctx, []Task{{m, job}}, Pace{})
	if err != nil {
		return nil, err
	}
	return outcomes[0], nil
}

// timeScales are those of further runs, by turns, with 0 for a faster processor.
// Another speed changes how often a thread polls and whether it times out, which
// another seed alone seldom does. An emulator is far faster than our machine's 100
// million instructions a second, but can take seconds to translate a title's first frame.
var timeScales = [...]uint32{0, 10_000, 400, 100, 2000, 200}

// speedup returns one at which a frame of the run takes about half a vertical blank.
// A title that polls runs that many times the instructions, so it is no more than need be.
func speedup(first digest.Digest) uint8 {
	const halfBlank, most = ppc.ClockHz / 120, 4
	frame := first.Instructions / max(first.Swaps, 1)
	return uint8(min(max(bits.Len64(frame/halfBlank), 1), most))
}

// config gives a further run another schedule and clock rate.
func (m *Machine) config(job Job) emu.Config {
	c := m.Config()
	for _, x := range job.xenias {
		x.Match(&c.Console)
	}
	switch {
	case job.Repeat == 1 && m.other != nil:
		c.Policy = m.other.Config().Policy
	case job.Repeat > 0:
		c.Policy = kernel.Seeded(rand.NewPCG(m.Seed, uint64(job.Repeat)).Uint64())
		c.TimeScale = timeScales[(job.Repeat-1)%len(timeScales)]
		if c.TimeScale == 0 {
			c.Speedup = speedup(job.First)
		}
	}
	return c
}

// machineRun is a job that our machine has started.
type machineRun struct {
	*Machine
	job     Job
	session *record.Session
	stop    kernel.Stop
	failure string
	// log is nil unless the title is instrumented.
	log *titleLog
}

func (m *Machine) start(job Job) (r *machineRun, err error) {
	r = &machineRun{Machine: m, job: job}
	config := m.config(job)
	if job.Instrumented == nil {
		r.session, err = record.Start(job.Guest, config, record.Options{
			Label: job.Label, EventLog: job.Log, TakeSnapshot: job.Log != "" && job.Repeat == 0, HashDisc: m.HashDisc,
			Until: job.Until, Monitor: true,
		})
		return r, err
	}
	if r.log, err = newTitleLog(job); err != nil {
		return nil, err
	}
	config.Debug = r.log
	if r.session, err = record.Start(job.Instrumented.Guest, config, record.Options{Monitor: true}); err != nil {
		return nil, cmp.Or(err, r.log.close())
	}
	return r, nil
}

func (r *machineRun) close() error {
	if r.log != nil {
		return cmp.Or(r.session.Close(), r.log.close())
	}
	return r.session.Close()
}

func (r *machineRun) instructions() uint64 { return r.session.Kernel.Counts().Instructions }

// ended reports whether the run has got where it was going, rather than to a limit.
func (r *machineRun) ended() bool {
	return r.stop.Final() || r.session.Reached() || r.log != nil && r.log.Over()
}

func (r *machineRun) over() bool {
	return r.ended() || r.instructions() >= r.Limit
}

// stride is how far machines run between looks at each other and at the context.
// They keep in step, so that an interrupted comparison still compares like with like.
const stride = 1 << 23

// runMachines runs our machines in step. elsewhere is nil if they have no other engine beside them.
func runMachines(ctx context.Context, tasks []Task, pace Pace, elsewhere *others) (outcomes []*Outcome, err error) {
	var runs []*machineRun
	for _, task := range tasks {
		machine, _ := task.Side.(*Machine)
		r, startErr := machine.start(task.Job)
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = cmp.Or(err, r.close()) }()
		runs = append(runs, r)
	}
	if err := runInStep(ctx, runs, pace, elsewhere); err != nil {
		return nil, err
	}
	outcomes = make([]*Outcome, len(runs))
	return outcomes, parallel.Each(len(runs), len(runs), func(i int) (err error) {
		outcomes[i], err = runs[i].outcome(isDone(ctx))
		return err
	})
}

func runInStep(ctx context.Context, runs []*machineRun, pace Pace, elsewhere *others) error {
	start, limit := time.Now(), cmp.Or(pace.Limit, emu.Unbounded)
	for done := uint64(0); len(runs) > 0; {
		step := min(stride, limit-done)
		done += step
		if err := parallel.Each(len(runs), len(runs), func(i int) (err error) {
			runs[i].stop, err = runs[i].session.Run(context.WithoutCancel(ctx), min(done, runs[i].Limit))
			return err
		}); err != nil {
			return err
		}
		if pace.Progress != nil {
			pace.Progress(int64(step))
		}
		for _, r := range runs {
			switch {
			case r.ended() && pace.SameSchedule: // any that goes on has diverged, and may never end
				limit = done
			case r.ended():
				limit = min(limit, ending.Endless(r.instructions()))
			case elsewhere != nil && r.Limit == emu.Unbounded:
				r.failure = r.job.exceeded(start, fileSize(r.job.Log))
				if r.failure != "" || r.job.Until.IsZero() && elsewhere.outlivedBy(fileSize(r.job.Log)) {
					limit = done
				}
			}
		}
		if done >= limit || isDone(ctx) {
			break
		}
		runs = slices.DeleteFunc(slices.Clone(runs), (*machineRun).over)
	}
	return nil
}

// isDone reports an interrupt, which ends a run without failing it.
func isDone(ctx context.Context) bool { return ctx.Err() != nil }

func (r *machineRun) outcome(interrupted bool) (o *Outcome, err error) {
	s := r.session
	if r.Check != nil && r.job.Repeat == 0 && !r.ended() {
		if err := r.Check(s, r.stop); err != nil {
			return nil, err
		}
	}
	o = &Outcome{
		Stopped: s.Describe(r.stop), Failure: r.failure, Log: r.job.Log, Cut: !r.stop.Final(),
		Digest: new(s.Digest(r.stop)), End: new(s.End(r.stop)), Trace: s.Trace(),
	}
	if r.log != nil {
		return o, r.instrumentedOutcome(o, interrupted)
	}
	if !interrupted {
		o.Failure = cmp.Or(o.Failure, s.Shortfall())
	}
	if s.Snapshot == nil {
		return o, nil
	}
	return o, o.keepSnapshot(s.Snapshot, r.job)
}

// exceeded says which bound a run is past, or returns "".
func (b Bounds) exceeded(start time.Time, written int64) string {
	advice := ""
	if b.Until.IsZero() {
		advice = "; --until ends a title that never does"
	}
	switch {
	case written > b.MaxLog:
		return fmt.Sprintf("wrote more than the --max-log of %d bytes%s", b.MaxLog, advice)
	case time.Since(start) > b.Timeout:
		return fmt.Sprintf("was still running after the --timeout of %v%s", b.Timeout, advice)
	}
	return ""
}
