package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// Noise is what varies in the event log with scheduling alone.
type Noise struct {
	// Compared is how many schedules' logs were held against the reference's.
	Compared int
	// Rules make diff-events accept them all, but for what Notes say.
	Rules rules.Set
	Notes []string
	// Finding is the first seed that changed the outcome instead, if any did.
	Finding *Finding
}

// logged is a run's event log.
type logged struct {
	Outcome
	path string
	seed uint64 // 0 unless that was its schedule
}

func (l *logged) run() eventdiff.Run {
	return eventdiff.Run{Path: l.path, Cut: l.Kind == kernel.Budget}
}

// batchSize is how many logs are held against the reference's at once.
const batchSize = 8

// Noise compares the logs of so many schedules with the reference's, as the diff
// does the runs of one side: by turns one that was searched, and one that --seed
// gives, as a user's logs have.
func (e *Explorer) Noise(ctx context.Context, schedules uint64) (*Noise, error) {
	n := &Noise{}
	if schedules == 0 {
		return n, nil
	}
	dir, remove, err := outfile.Scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	reference := &logged{path: filepath.Join(dir, "reference")}
	logReference := sync.OnceValue(func() error {
		return e.log(reference, func(c emu.Config) (Outcome, error) { return e.run(ctx, c, false) })
	})
	for first := uint64(0); first < schedules && err == nil; first += batchSize {
		batch := make([]logged, min(batchSize, schedules-first))
		err = parallel.Each(len(batch)+1, runtime.GOMAXPROCS(0), func(i int) error {
			if i == len(batch) {
				return logReference()
			}
			batch[i].path = filepath.Join(dir, fmt.Sprint(i))
			return e.logSchedule(ctx, &batch[i], first+uint64(i))
		})
		if err != nil {
			break
		}
		runs := []eventdiff.Run{reference.run()}
		for _, other := range batch {
			if !e.changed(other.Outcome) {
				runs = append(runs, other.run())
			} else if n.Finding == nil && other.seed != 0 {
				n.Finding = &Finding{Seed: other.seed, Outcome: other.Outcome}
			}
		}
		err = n.learn(ctx, runs, e.options.Until)
	}
	return n, err
}

func (e *Explorer) logSchedule(ctx context.Context, l *logged, i uint64) error {
	number := e.options.number(i / 2)
	return e.log(l, func(config emu.Config) (Outcome, error) {
		if i%2 == 0 {
			l.seed = number + 1
			config.Policy = kernel.Seeded(l.seed)
			return e.run(ctx, config, true)
		}
		f, err := e.try(ctx, e.draw(number), config, false)
		if err != nil {
			return Outcome{}, err
		}
		if !e.changed(f.Outcome) {
			e.harmless.Store(number, true)
		}
		return f.Outcome, nil
	})
}

// log writes over an earlier batch's file. Emptying it first would have the host free its pages and clear new ones.
func (e *Explorer) log(l *logged, run func(emu.Config) (Outcome, error)) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	config, recorder := e.options.Config(), record.New(file, "ours")
	config.Observer = recorder
	l.Outcome, err = run(config)
	return cmp.Or(recorder.Flush(), endHere(file), file.Close(), err)
}

func endHere(file *os.File) error {
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return file.Truncate(size)
}

// learn adds a rule for all that differs among some runs, and that none accepts yet.
func (n *Noise) learn(ctx context.Context, runs []eventdiff.Run, point until.Point) error {
	findings, err := eventdiff.Noise(ctx, runs, eventdiff.Options{Rules: n.Rules, Until: point})
	switch {
	case errors.Is(err, eventdiff.ErrNoEvents):
		return nil
	case errors.Is(err, eventdiff.ErrEmptyLog):
		n.note(noRule)
	case err != nil:
		return err
	}
	n.Compared += len(runs) - 1
	if runs[0].Cut && point.IsZero() {
		n.note("The runs were cut, so give diff-events --prefix too.")
	}
	for _, f := range findings {
		f.Rule.Reason = "varies with scheduling"
		if f.Rule.Verb == "" {
			n.note(noRule)
		} else if !slices.Contains(n.Rules, f.Rule) {
			n.Rules = append(n.Rules, f.Rule)
		}
	}
	return nil
}

const noRule = "Some differences are of a kind that no rule can accept."

func (n *Noise) note(text string) {
	if !slices.Contains(n.Notes, text) {
		n.Notes = append(n.Notes, text)
	}
}
