// Package eventdiff finds what differs between the event logs of two engines.
//
// Which threads pair, and which object a SID names, can depend on the last line
// of a log. So each log is first read to its end and sorted by thread into
// compact records, which go to a temporary file once they outgrow a fixed
// budget (log.go). On the way, each handle and address gets its origin
// (track.go). A log is read once, so it may be a pipe.
//
// Then the threads are paired (pair.go), and each pair's records are walked side by
// side (walk.go). The same walk, between two runs of one side, learns what is
// timing (noise.go). Where order cannot be relied on, the site profiles watch
// (profiles.go).
package eventdiff

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// ErrNoEvents is in the error for logs of which none holds an event.
var ErrNoEvents = errors.New("neither log holds any event, so there is nothing to compare")

// ErrEmptyLog is in the error for logs of which some hold no event.
var ErrEmptyLog = errors.New("the log holds no events")

// MaxRuns is how many logs a side may have.
const MaxRuns = 32

// defaultMemory is how much of all logs' records together is kept in memory.
const defaultMemory = 96 << 20

// Options adjust a diff. The zero value gives the default one.
type Options struct {
	// TIDMap pairs threads ahead of every other rule: canary's tid to ours.
	TIDMap TIDMap
	// Prefix says that any log may have been cut.
	Prefix bool
	// Strict turns off every built-in rule.
	Strict bool
	Rules  rules.Set
	// BySite judges by the site profiles alone.
	BySite bool
	// Until ends each log at a point, which each must reach.
	Until until.Point
	// Progress, if not nil, is told of bytes read, from several goroutines.
	Progress func(bytes int64)

	memory int // if not defaultMemory
}

// Run is the log of one run.
type Run struct {
	Path string
	// Cut says that the run was stopped from outside. Options.Prefix says so of all.
	Cut bool
	// Live, if set, takes the place of the file, and Path only names it.
	Live Live
}

// Compare compares the runs of two sides. What differs among those of one side is timing.
func Compare(ctx context.Context, canary, ours []Run, options Options) (*Result, error) {
	runs := both[[]Run]{canary, ours}
	return analyse(ctx, &options, both[int]{len(canary), len(ours)}, readFiles(runs), (*study).compare)
}

// Noise returns what differs among the runs of one side.
func Noise(ctx context.Context, runs []Run, options Options) ([]Finding, error) {
	return analyse(ctx, &options, both[int]{len(runs), 0}, readFiles(both[[]Run]{runs}), (*study).noiseAlone)
}

// Files compares two logs.
func Files(ctx context.Context, canary, ours string, options Options) (*Result, error) {
	return Compare(ctx, []Run{{Path: canary}}, []Run{{Path: ours}}, options)
}

// readFunc fills a log.
type readFunc func(context.Context, *log) error

func readFiles(runs both[[]Run]) readFunc {
	return func(ctx context.Context, l *log) error {
		run := runs[l.side][l.run]
		if run.Live != nil {
			return l.readLive(ctx, run.Path, run.Live)
		}
		file, err := logfile.Open(ctx, run.Path, l.options.Progress)
		if err != nil {
			return err
		}
		defer file.Close()
		l.cut = run.Cut
		return l.read(file.Reader)
	}
}

// analyse reads so many logs of each side, and gives them to judge.
func analyse[R any](ctx context.Context, options *Options, counts both[int], read readFunc, judge func(*study) R) (result R, err error) {
	if max(counts[Canary], counts[Ours]) > MaxRuns {
		return result, fmt.Errorf("a side may have at most %d logs", MaxRuns)
	}
	if options.memory == 0 {
		options.memory = defaultMemory
	}
	var logs []*log
	for side, count := range counts {
		for run := range count {
			l := newLog(options, options.memory/(counts[Canary]+counts[Ours]))
			defer l.store.Close()
			l.side, l.run, l.number = Side(side), run, len(logs)
			logs = append(logs, l)
		}
	}
	err = readLogs(ctx, logs, read)
	if err != nil {
		return result, err
	}
	logs = withoutLeftOut(logs)
	isEmpty := func(l *log) bool { return l.events == 0 }
	if !slices.ContainsFunc(logs, func(l *log) bool { return !isEmpty(l) }) {
		return result, fmt.Errorf("%s and %s: %w", logs[0].name, logs[len(logs)-1].name, ErrNoEvents)
	}
	if i := slices.IndexFunc(logs, isEmpty); i >= 0 {
		return result, fmt.Errorf("%s: %w", logs[i].name, ErrEmptyLog)
	}
	var judged R
	err = store.Guarded(func() error {
		judged = judge(newStudy(ctx, options, logs))
		return ctx.Err()
	})
	if err != nil {
		return result, err
	}
	return judged, nil
}

// readLogs reads all logs at once. The first to fail stops the others.
func readLogs(ctx context.Context, logs []*log, read readFunc) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	errs := make([]error, len(logs))
	err := parallel.Each(len(logs), len(logs), func(i int) error {
		errs[i] = store.Guarded(func() error { return read(ctx, logs[i]) })
		if errs[i] != nil {
			stop()
		}
		return errs[i]
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil && !errors.Is(err, context.Canceled) }); i >= 0 {
		return errs[i]
	}
	return err
}
