package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/rules"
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
	// calls counts each thread's calls.
	calls map[threadCall]int
}

type threadCall struct {
	thread uint32
	name   string
}

// counter is a recorder that also counts calls.
type counter struct {
	*record.Recorder
	calls map[threadCall]int
}

func (c counter) Call(t *kernel.Thread, e *kernel.Export, args kernel.Args) {
	c.calls[threadCall{t.ID, e.Name}]++
	c.Recorder.Call(t, e, args)
}

// Noise compares the logs of so many schedules with the reference's: by turns
// one that was searched, and one that --seed gives, as a user's logs have.
func (e *Explorer) Noise(ctx context.Context, schedules uint64) (*Noise, error) {
	n := &Noise{}
	dir, remove, err := outfile.Scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	reference := &logged{path: filepath.Join(dir, "reference")}
	err = e.log(reference, func(c emu.Config) (Outcome, error) { return e.run(ctx, c, false) })
	batch := make([]logged, runtime.GOMAXPROCS(0))
	for first := uint64(0); first < schedules && err == nil && len(reference.calls) > 0; first += uint64(len(batch)) {
		batch = batch[:min(uint64(len(batch)), schedules-first)]
		err = parallel.Each(len(batch), len(batch), func(i int) error {
			batch[i] = logged{path: filepath.Join(dir, fmt.Sprint(i))}
			return e.logSchedule(ctx, &batch[i], first+uint64(i))
		})
		for i := 0; i < len(batch) && err == nil; i++ {
			if other := &batch[i]; !e.changed(other.Outcome) {
				err = n.absorb(ctx, reference, other)
			} else if n.Finding == nil && other.seed != 0 {
				n.Finding = &Finding{Seed: other.seed, Outcome: other.Outcome}
			}
		}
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
		return f.Outcome, nil
	})
}

func (e *Explorer) log(l *logged, run func(emu.Config) (Outcome, error)) error {
	file, err := os.Create(l.path)
	if err != nil {
		return err
	}
	config, c := e.options.Config(), counter{record.New(file, "ours"), map[threadCall]int{}}
	config.Observer, l.calls = c, c.calls
	l.Outcome, err = run(config)
	return cmp.Or(c.Flush(), file.Close(), err)
}

// absorb adds rules until the diff accepts a log. Each diff shows only each thread's first divergence.
func (n *Noise) absorb(ctx context.Context, reference, other *logged) error {
	n.Compared++
	for learnt := true; learnt; {
		result, err := eventdiff.Files(ctx, reference.path, other.path, eventdiff.Options{Prefix: true, Rules: n.Rules})
		if errors.Is(err, eventdiff.ErrEmptyLog) {
			n.note(needsPrefix)
			return nil
		} else if err != nil {
			return err
		}
		learnt = false
		for _, t := range result.Threads {
			learnt = t.FirstDivergence != nil && n.add(ruleFor(t, reference, other)) || learnt
		}
		if learnt {
			continue
		}
		if result.ExitCode != 0 {
			n.note("Some differences are of a kind that no rule can accept.")
		}
		if slices.ContainsFunc(result.Absorbed, func(t eventdiff.Tally) bool { return t.Rule == eventdiff.Prefix }) {
			n.note(needsPrefix)
		}
	}
	return nil
}

const needsPrefix = "How far some threads get varies too: give diff-events --prefix."

func (n *Noise) note(text string) {
	if !slices.Contains(n.Notes, text) {
		n.Notes = append(n.Notes, text)
	}
}

// add reports whether a rule is new. One that skips a call replaces those about its parts.
func (n *Noise) add(r rules.Rule) bool {
	skipsCall := func(r rules.Rule) bool { return r.Verb == rules.Skip && r.Kind == "" }
	if r.Verb == "" || slices.ContainsFunc(n.Rules, func(old rules.Rule) bool { return old == r || skipsCall(old) && old.Call == r.Call }) {
		return false
	}
	if skipsCall(r) {
		n.Rules = slices.DeleteFunc(n.Rules, func(old rules.Rule) bool { return old.Call == r.Call })
	}
	n.Rules = append(n.Rules, r)
	return true
}

// ruleFor returns the narrowest rule that accepts a thread's first divergence, or the zero rule.
func ruleFor(t eventdiff.Thread, reference, other *logged) rules.Rule {
	d := t.FirstDivergence
	i := slices.IndexFunc(d.Context, func(row eventdiff.ContextRow) bool { return row.Position == d.Position })
	if i < 0 || d.Context[i].Canary == nil || d.Context[i].Ours == nil {
		return rules.Rule{}
	}
	switch a, b := d.Context[i].Canary, d.Context[i].Ours; {
	case a.Call != b.Call:
		// Of the two calls, blame one that the thread makes more often on one side.
		for _, call := range []string{a.Call, b.Call} {
			if call != "" && reference.calls[threadCall{t.CanaryTID, call}] != other.calls[threadCall{t.OursTID, call}] {
				return rules.Rule{Verb: rules.Skip, Call: call, Reason: "how often a thread makes this call varies with scheduling"}
			}
		}
		return rules.Rule{Verb: rules.Skip, Call: cmp.Or(a.Call, b.Call), Reason: "when a thread makes this call varies with scheduling"}
	case a.Kind != b.Kind:
		extra := a
		if a.Kind == event.KindKernelReturn || a.Kind == event.KindThreadExit {
			extra = b
		}
		return rules.Rule{Verb: rules.Skip, Kind: extra.Kind, Call: a.Call, Reason: "whether this happens varies with scheduling"}
	default:
		return rules.Rule{Verb: rules.Event, Kind: a.Kind, Call: a.Call, Field: d.Field, Reason: "this value varies with scheduling"}
	}
}
