package command

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/known"
	"github.com/xeparity/xeparity/harness/internal/scenario"
	"github.com/xeparity/xeparity/harness/internal/side"
)

// SuiteOptions say on which engines scenarios run.
type SuiteOptions struct {
	// Engines are sides. Our own replace the usual passes; on any other, each guest is compared with ours.
	Engines []string
	// Host is where those others start. Rules and Timeout are as for compare.
	Host    side.Host
	Rules   known.Choice
	Timeout time.Duration
	// Console is what they lack.
	Console console.Settings
}

// Suite is what the scenarios of one test or one "run" share.
type Suite struct {
	SuiteOptions
	passes []string
	others []compare.Party
	native nativeTally
}

// The bounds on another engine's run of one scenario guest.
const (
	defaultGuestTimeout = time.Minute
	maxGuestLog         = 1 << 30
)

// NewSuite checks the engines' names.
func NewSuite(options SuiteOptions) (*Suite, error) {
	s := &Suite{SuiteOptions: options}
	for _, text := range options.Engines {
		name, err := side.Parse(text, programKinds...)
		if err != nil {
			return nil, err
		}
		if name.IsOwn() {
			s.passes = append(s.passes, text)
			continue
		}
		party, err := programParty(name, options.Host)
		if err != nil {
			return nil, err
		}
		s.others = append(s.others, party)
	}
	if s.passes == nil {
		s.passes = slices.Compact([]string{interpEngine, defaultEngine()})
	}
	if slices.Contains(s.passes, jitEngine) && !slices.Contains(s.passes, string(side.ProfiledJIT)) {
		s.passes = append(s.passes, string(side.ProfiledJIT))
	}
	return s, nil
}

// Runner returns a scenario runner that knows the table of commands.
func (s *Suite) Runner(goldenDir string, updateCommand func(path string) string) *scenario.Runner {
	return &scenario.Runner{Xeparity: s.runLine, Engines: s.passes, HasJIT: defaultEngine() == jitEngine, GoldenDir: goldenDir, UpdateCommand: updateCommand}
}

// Native says how much of the JIT's work so far ran natively, or returns "" if it had none.
func (s *Suite) Native() string { return compare.DescribeNative(s.native.shares()) }

// runLine runs one line of a scenario and returns its exit code. An error means
// that the scenario has failed, whatever code it expected.
func (s *Suite) runLine(call *scenario.Call) (int, error) {
	env := &Env{
		Context: call.Context, Stdout: call.Stdout, Stderr: call.Stderr, Getenv: call.Getenv,
		dir: call.Dir, call: call, native: &s.native,
	}
	err := dispatch(call.Args, env)
	if errors.Is(err, errEndless) || errors.As(err, new(panicError)) {
		return exitTrouble, err
	}
	code := conclude(err, env.Stderr)
	if session, ok := env.command.(interface{ guestFlags() runFlags }); ok && code != exitTrouble && len(s.others) > 0 {
		return code, s.compareGuest(env, session.guestFlags())
	}
	return code, nil
}

func (f *sessionFlags) guestFlags() runFlags { return f.runFlags }

// compareGuest compares a line's guest on each other engine with ours, once for each scenario.
func (s *Suite) compareGuest(env *Env, flags runFlags) error {
	// The rest of the flags shape a run in ways that another engine cannot be told.
	plain := runFlags{Guest: flags.Guest, Limit: flags.Limit, Until: flags.Until, Unimplemented: "stop", mapFlags: flags.mapFlags}
	flags.Seed, flags.Schedule, flags.Quiet = 0, nil, false
	t, err := plain.openTitle(env)
	if err != nil {
		return err
	}
	defer t.Close()
	guest := env.Name(flags.Guest)
	if !env.call.Comparisons.Claim(fmt.Sprint(guest, flags.Until, sha256.Sum256(t.Image.Data), reflect.DeepEqual(flags, plain))) {
		return nil
	}
	if !reflect.DeepEqual(flags, plain) {
		env.call.Comparisons.Skip(guest, "its line has flags that only our machine takes")
		return nil
	}
	for _, other := range s.others {
		settings := s.Console
		if x, ok := other.Side.(*side.Xenia); ok {
			x.Match(&settings)
		}
		t.flags.consoleFlags = consoleFlags(settings)
		exits, err := t.exitsAlone()
		if err != nil {
			return err
		}
		if !exits {
			env.call.Comparisons.Skip(guest, "it does not exit on our machine, set up as "+other.Name+" is")
			continue
		}
		differences, err := s.differences(t, other)
		if err := env.Context.Err(); err != nil {
			return err
		}
		if errors.Is(err, errEndless) || errors.Is(err, errOursFails) {
			env.call.Comparisons.Skip(guest, "once instrumented, it does not exit on our machine")
			continue
		}
		if err != nil {
			differences = err.Error()
		}
		env.call.Comparisons.Add(guest, other.Name, differences)
	}
	return nil
}

func (t *title) exitsAlone() (bool, error) {
	session, stop, err := t.runAlone()
	if err != nil {
		return false, err
	}
	return stop.Kind == kernel.Exit || session.Reached(), session.Close()
}

// errOursFails is for a guest that notices the shim, as by the clock or its stack.
var errOursFails = errors.New("our machine fails too")

// differences returns the report on a guest, or "" if there is no divergence.
func (s *Suite) differences(t *title, other compare.Party) (string, error) {
	ours, err := (&parties{title: t}).machine(side.Interp, nil)
	if err != nil {
		return "", err
	}
	both := [2]compare.Party{other, ours}
	result, err := t.compare(compare.Options{
		Parties: both, Rules: s.Rules.Rules(areXenia(both)),
		Bounds: side.Bounds{Until: t.flags.Until, Timeout: cmp.Or(s.Timeout, defaultGuestTimeout), MaxLog: maxGuestLog},
	}, shimFlags{Unbuffered: true})
	if err != nil || result.ExitCode == exitOK {
		return "", err
	}
	if result.Sides[1].Failure != "" {
		return "", errOursFails
	}
	var text strings.Builder
	compare.Report{Result: result, Symbol: symbolsOf(t.Guest)}.Summary(&text, false)
	return text.String(), nil
}
