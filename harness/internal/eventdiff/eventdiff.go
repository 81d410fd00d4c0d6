// Package eventdiff finds the first divergence of each thread in two event logs.
//
// Which threads pair, and which object a SID names, can depend on the last line
// of a log. So each log is first read to its end and sorted by thread into
// compact records, which go to a temporary file once they outgrow a fixed
// budget (log.go). Then the threads are paired (pair.go), and each pair's
// records are walked side by side (walk.go). A log is read once, so it may be a pipe.
package eventdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// ErrNoEvents is in the error for two logs of which neither holds an event.
var ErrNoEvents = errors.New("neither log holds any event, so there is nothing to compare")

// ErrEmptyLog is in the error for two logs of which just one holds no event.
var ErrEmptyLog = errors.New("the log holds no events")

// Options adjust a diff. The zero value gives the default one.
type Options struct {
	// TIDMap pairs threads ahead of every other rule: canary's tid to ours.
	TIDMap TIDMap
	// Prefix accepts that either log may stop before the other does.
	Prefix bool
	// Strict turns off every built-in rule.
	Strict bool
	Rules  rules.Set
	// BySite judges by the site profiles alone.
	BySite bool
	// Until ends each log at a point, which each must reach.
	Until until.Point
	// Progress, if not nil, is told of bytes read, from two goroutines.
	Progress func(bytes int64)

	memory int // for each log's records, if not defaultMemory
}

// Run is the log of one run.
type Run struct {
	Path string
	// Cut says that the run was stopped from outside. Options.Prefix says so of all.
	Cut bool
}

// Compare compares the runs of two sides.
func Compare(ctx context.Context, canary, ours []Run, options Options) (*Result, error) {
	options.Prefix = options.Prefix || canary[0].Cut && ours[0].Cut
	return Files(ctx, canary[0].Path, ours[0].Path, options)
}

// Files compares two logs.
func Files(ctx context.Context, canary, ours string, options Options) (*Result, error) {
	return diff(ctx, &options, func(ctx context.Context, side Side, l *log) error {
		file, err := logfile.Open(ctx, both[string]{canary, ours}[side], options.Progress)
		if err != nil {
			return err
		}
		defer file.Close()
		return l.read(file.Reader)
	})
}

// readFunc fills one side's log.
type readFunc func(context.Context, Side, *log) error

func diff(ctx context.Context, options *Options, read readFunc) (*Result, error) {
	logs := both[*log]{newLog(options), newLog(options)}
	defer logs[Canary].store.close()
	defer logs[Ours].store.close()

	if err := readLogs(ctx, logs, read); err != nil {
		return nil, err
	}
	if logs[Canary].events+logs[Ours].events == 0 {
		return nil, fmt.Errorf("%s and %s: %w", logs[Canary].name, logs[Ours].name, ErrNoEvents)
	}
	for _, l := range logs {
		if l.events == 0 {
			return nil, fmt.Errorf("%s: %w", l.name, ErrEmptyLog)
		}
	}
	var result *Result
	if err := guarded(func() error {
		result = newDiffer(logs, options).run(ctx)
		return ctx.Err()
	}); err != nil {
		return nil, err
	}
	return result, nil
}

// readLogs reads both logs at once. The first to fail stops the other.
func readLogs(ctx context.Context, logs both[*log], read readFunc) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var errs both[error]
	err := parallel.Each(len(logs), len(logs), func(side int) error {
		if errs[side] = guarded(func() error { return read(ctx, Side(side), logs[side]) }); errs[side] != nil {
			stop()
		}
		return errs[side]
	})
	if errors.Is(errs[Canary], context.Canceled) {
		return cmp.Or(errs[Ours], errs[Canary])
	}
	return err
}
