package side

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	"github.com/xeparity/xeparity/harness/internal/parallel"
)

// Task is a job for a side.
type Task struct {
	Side Side
	Job  Job
}

// Pace says how the runs of our machine among some tasks go together.
type Pace struct {
	// SameSchedule says that they should all end at once.
	SameSchedule bool
	// Limit, if not 0, is of instructions, beside each machine's own.
	Limit uint64
	// Progress, if set, is told of each stride of instructions.
	Progress func(instructions int64)
}

// RunAll returns each task's outcome, or nil for a side that has no more runs.
// Our machines run in step. Other engines run beside them, but one after another,
// since two may want the same files or devices.
func RunAll(ctx context.Context, tasks []Task, pace Pace) ([]*Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var machines []Task
	var machineAt, otherAt []int
	var elsewhere *others
	for i, task := range tasks {
		if _, ok := task.Side.(*Machine); ok {
			machines, machineAt = append(machines, task), append(machineAt, i)
		} else {
			otherAt, elsewhere = append(otherAt, i), new(others)
		}
	}
	outcomes := make([]*Outcome, len(tasks))
	groups := []func() error{
		func() error { return elsewhere.run(ctx, tasks, otherAt, outcomes) },
		func() error {
			own, err := runMachines(ctx, machines, pace, elsewhere)
			for i, o := range own {
				outcomes[machineAt[i]] = o
			}
			return err
		},
	}
	err := parallel.Each(len(groups), len(groups), func(i int) error {
		err := groups[i]()
		if err != nil {
			cancel(err)
		}
		return err
	})
	if err != nil {
		return nil, context.Cause(ctx) // the first failure, not its stopping of the rest
	}
	return outcomes, nil
}

// others is the runs that are not our machine's.
type others struct {
	// longestLog is 0 until they have all ended.
	longestLog atomic.Int64
}

func (o *others) run(ctx context.Context, tasks []Task, which []int, outcomes []*Outcome) error {
	if o == nil {
		return nil
	}
	longest := int64(1)
	for _, i := range which {
		outcome, err := tasks[i].Side.Run(ctx, tasks[i].Job)
		if errors.Is(err, ErrNoMoreRuns) {
			continue
		} else if err != nil {
			return err
		}
		outcomes[i], longest = outcome, max(longest, fileSize(outcome.Log))
	}
	o.longestLog.Store(longest)
	return nil
}

// outlivedBy reports whether a log of this size has surely gone past theirs,
// which may be compressed or terser.
func (o *others) outlivedBy(size int64) bool {
	const factor, margin = 64, 16 << 20
	longest := o.longestLog.Load()
	return longest != 0 && size > factor*longest+margin
}

// fileSize returns 0 for a file that is not there.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
