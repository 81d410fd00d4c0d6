package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/funcdiff"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/instrument"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// functionFlags are locate's for an engine that is a program.
type functionFlags struct {
	Functions instrument.Window `default:"0:5000" placeholder:"FROM:TO" help:"With xenia: or cmd:, look between these two counts of import calls."`
	boundFlags
}

// Each side runs so often, and if they then part, so often in all.
const firstRuns, confirmingRuns = 2, 4

// hasProgram reports whether one of the engines is a side that can only be followed from call to call.
func (c *locateCmd) hasProgram() bool {
	for _, kind := range programKinds {
		if strings.HasPrefix(c.Canary, string(kind)) || strings.HasPrefix(c.Ours, string(kind)) {
			return true
		}
	}
	return false
}

// locateFunction runs a title that logs its own functions.
func (c *locateCmd) locateFunction(env *Env) error {
	if c.Emit != "" || c.Exhaustive || c.From != "" {
		return errors.New("--emit, --exhaustive and --from need engines that can be stepped")
	}
	t, err := c.openTitle(env)
	if err != nil {
		return err
	}
	defer t.Close()
	search, err := c.newSearch(t)
	if err != nil {
		return err
	}
	stage, scratch, done, err := t.stage(search.parties, instrument.Options{Functions: c.Functions, FlushAt: c.Until.Export})
	if err != nil {
		return err
	}
	defer done()
	search.job.Stage, search.job.Scratch = stage, scratch
	result, err := search.run(firstRuns)
	if err == nil && len(result.Partings) > 0 {
		result, err = search.run(confirmingRuns)
	}
	if err != nil {
		return err
	}
	return search.conclude(result)
}

// functionSearch is the runs of both sides.
type functionSearch struct {
	*title
	window  instrument.Window
	names   *image.Names
	ignored []string
	parties [2]compare.Party
	job     side.Job
	traces  [2][]*funcdiff.Trace
	// failures are each side's first.
	failures [2]string
}

func (c *locateCmd) newSearch(t *title) (s *functionSearch, err error) {
	s = &functionSearch{title: t, window: c.Functions, names: functions.Names(t.Image), ignored: c.Ignore}
	for _, name := range c.Ignore {
		if _, ok := s.names.Addr(name); !ok {
			return nil, fmt.Errorf("--ignore: there is no function %q", name)
		}
	}
	s.job.Bounds, err = c.bounds(t)
	if err != nil {
		return nil, err
	}
	for i, name := range c.engines() {
		s.parties[i], err = (&parties{title: t, jitFlags: c.jitFlags}).named(name, nil)
		if err != nil {
			return nil, err
		}
		if p, ok := s.parties[i].Side.(side.Program); !isMachine(s.parties[i]) && (!ok || !p.IsInstrumented()) {
			return nil, fmt.Errorf("%s: locate needs a side that runs the instrumented title: give a command no {log}", name)
		}
	}
	return s, nil
}

// run makes further runs, up to so many of each side, and compares them all.
func (s *functionSearch) run(runs int) (*funcdiff.Result, error) {
	for repeat := len(s.traces[0]); repeat < runs; repeat++ {
		var tasks []side.Task
		for i, p := range s.parties {
			trace, job := funcdiff.NewTrace(s.window), s.job
			job.Label, job.Repeat, job.Watch = side.Labels[i], repeat, trace.Watch
			var err error
			job.Scratch, err = os.MkdirTemp(job.Scratch, job.Label)
			if err != nil {
				return nil, err
			}
			s.traces[i], tasks = append(s.traces[i], trace), append(tasks, side.Task{Side: p.Side, Job: job})
		}
		outcomes, err := side.RunAll(s.env.Context, tasks, side.Pace{})
		if err := cmp.Or(err, s.env.Context.Err()); err != nil {
			return nil, err
		}
		for i, o := range outcomes {
			s.failures[i] = cmp.Or(s.failures[i], o.Failure)
		}
	}
	return funcdiff.Compare(s.traces, s.names, s.ignored), nil
}

func (s *functionSearch) conclude(r *funcdiff.Result) error {
	out, style := s.env.Stdout, s.env.Style
	sides := [2]string{term.Plain(s.parties[0].Name), term.Plain(s.parties[1].Name)}
	if sides[0] == sides[1] {
		sides = side.Labels
	}
	for _, p := range r.Partings {
		fmt.Fprintf(out, "%s in %s, on %s, after %s\n", style.Bad("DIVERGENCE"), term.Plain(p.Function), p.Thread, term.Counted(p.Agreed, "step"))
		p.Write(out, s.names, sides)
	}
	code := exitOK
	for i, failure := range s.failures {
		if failure != "" {
			code = exitFinding
			fmt.Fprintf(out, "%s %s.\n", sides[i], term.Plain(failure))
		}
	}
	switch {
	case len(r.Partings) > 0:
		return exit(exitFinding)
	case r.Agreed == 0:
		return fmt.Errorf("no call or return in --functions %v could be compared", s.window)
	case code == exitOK:
		fmt.Fprintf(out, "%s: ", style.Good("No divergence"))
	}
	fmt.Fprintf(out, "%d calls and returns in --functions %v agree; %d were left out as timing.\n", r.Agreed, s.window, r.Timing)
	if s.traces[0][0].Full() || s.traces[1][0].Full() {
		fmt.Fprintf(out, "The search ended at the limit of %d steps: start the window later to see the rest.\n", funcdiff.MaxSteps)
	}
	return exit(code)
}
