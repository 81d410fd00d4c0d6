package explore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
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

// batchSize is how many logs are held against the reference's at once.
const batchSize = 16

// Noise compares the logs of so many schedules with the reference's, as the diff
// does the runs of one side: by turns one that was searched, and one that --seed
// gives, as a user's logs have.
func (e *Explorer) Noise(ctx context.Context, schedules uint64) (*Noise, error) {
	n := &Noise{}
	processors := make(chan struct{}, runtime.GOMAXPROCS(0))
	for first := uint64(0); first < schedules; first += batchSize {
		batch := make([]Finding, min(batchSize, schedules-first))
		runs := []eventdiff.Run{e.logged("the reference", processors, func(ctx context.Context, c emu.Config) (Outcome, error) {
			return e.run(ctx, c, false)
		})}
		for i := range batch {
			runs = append(runs, e.logged("a schedule", processors, func(ctx context.Context, c emu.Config) (Outcome, error) {
				return e.runForNoise(ctx, c, first+uint64(i), &batch[i])
			}))
		}
		compared, err := n.learn(ctx, runs, e.Reference.Kind == kernel.Budget, e.options.Until)
		if err != nil {
			return n, err
		}
		for _, f := range batch {
			switch changed := e.changed(f.Outcome); {
			case changed && n.Finding == nil && f.Seed != 0:
				n.Finding = &f
			case !changed && compared:
				n.Compared++
			}
		}
	}
	return n, nil
}

// runForNoise runs the i-th schedule that is logged, and leaves its outcome in f, with its seed if it has one.
func (e *Explorer) runForNoise(ctx context.Context, config emu.Config, i uint64, f *Finding) (_ Outcome, err error) {
	number := e.options.number(i / 2)
	if i%2 == 0 {
		f.Seed = number + 1
		config.Policy = kernel.Seeded(f.Seed)
		f.Outcome, err = e.run(ctx, config, true)
		return f.Outcome, err
	}
	tried, err := e.try(ctx, e.draw(number), config, false)
	if err != nil {
		return Outcome{}, err
	}
	f.Outcome = tried.Outcome
	if !e.changed(f.Outcome) {
		e.harmless.Store(number, true)
	}
	return f.Outcome, nil
}

// logged returns a run that takes place as the diff reads its log, once a processor is free.
// It is left out if it changes the outcome.
func (e *Explorer) logged(name string, processors chan struct{}, run func(context.Context, emu.Config) (Outcome, error)) eventdiff.Run {
	return eventdiff.Run{Path: "the log of " + name, Live: func(ctx context.Context, log io.Writer) (bool, error) {
		processors <- struct{}{}
		defer func() { <-processors }()
		config, recorder := e.options.Config(), record.New(log, "ours")
		config.Observer = recorder
		outcome, err := run(ctx, config)
		err = cmp.Or(err, recorder.Flush())
		if err == nil && e.changed(outcome) {
			err = eventdiff.ErrLeaveOut
		}
		return outcome.Kind == kernel.Budget, err
	}}
}

// learn adds a rule for all that differs among some runs, and that none accepts yet.
// It reports whether they had any events.
func (n *Noise) learn(ctx context.Context, runs []eventdiff.Run, cut bool, point until.Point) (bool, error) {
	findings, err := eventdiff.Noise(ctx, runs, eventdiff.Options{Rules: n.Rules, Until: point})
	switch {
	case errors.Is(err, eventdiff.ErrNoEvents):
		return false, nil
	case errors.Is(err, eventdiff.ErrEmptyLog):
		n.note(noRule)
	case err != nil:
		return false, err
	}
	if cut && point.IsZero() {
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
	return true, nil
}

const noRule = "Some differences are of a kind that no rule can accept."

func (n *Noise) note(text string) {
	if !slices.Contains(n.Notes, text) {
		n.Notes = append(n.Notes, text)
	}
}
