// Package harness runs xeparity scenarios from a Go test.
//
// A scenario is a txtar file in testdata/scripts: lines of xeparity commands and
// checks, then the guests and other files that they use. Its goldens are in
// golden/. One test runs them all:
//
//	func TestScenarios(t *testing.T) { harness.Run(t, harness.Options{}) }
//
// "go test" then runs each scenario on both engines, and "go test -update"
// rewrites the goldens on which they agree. The folder harness/example is a
// whole suite to copy, with a command of its own; docs/scenarios.md describes
// the language.
package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/harness/internal/command"
	"github.com/xeparity/xeparity/harness/internal/known"
	"github.com/xeparity/xeparity/harness/internal/scenario"
	"github.com/xeparity/xeparity/harness/internal/side"
)

// Options adjusts Run. The zero value suits a test that stands beside testdata/.
type Options struct {
	// Dir holds testdata/scripts and golden. It defaults to the test's folder.
	Dir string
	// Commands adds verbs to the scenarios' language.
	Commands map[string]func(ts *testscript.TestScript, neg bool, args []string)
	// Setup, if not nil, prepares each run of a scenario.
	Setup func(*testscript.Env) error
	// Engines names sides, such as "cmd:myemu {guest} --log {log}". Each guest that
	// a scenario runs is compared on each with ours, and a difference fails the
	// scenario. "interp" or "jit" runs the scenarios on that engine alone.
	Engines []string
	// Rules is a file of those engines' known differences.
	Rules string
	// Known is "xenia" to accept its known differences, as a xenia: side implies, or "none".
	Known string
	// Timeout bounds such an engine's run of one guest. It defaults to a minute.
	Timeout time.Duration
	// These say what those engines lack, as the flags of the same names do. A xenia: side sets its own.
	NoPad, NoUser, NoAudio, ReadOnlyGame bool
}

// Run runs every scenario as a parallel subtest of t, and fails if a golden
// belongs to none of them.
func Run(t *testing.T, options Options) {
	t.Helper()
	run(t, options, nil)
}

// run leaves out the scenarios whose names match none of the patterns, if there are any.
func run(t *testing.T, options Options, patterns []string) {
	t.Helper()
	suite := newSuite(t, options)
	scriptDir := filepath.Join(options.Dir, scenario.UsualDir)
	paths, err := scenario.List(scriptDir)
	if err != nil {
		t.Fatal(err)
	}
	runner := suite.Runner(scenario.GoldenDir(scriptDir), func(path string) string {
		return fmt.Sprintf("go test -run '^%s$/^%s$' -update (in this package's folder)", t.Name(), regexp.QuoteMeta(scenario.Name(path)))
	})
	runner.Verbs, runner.Setup, runner.Verbose = options.Commands, options.Setup, testing.Verbose()
	runner.Deadline, _ = t.Deadline()

	for _, path := range paths {
		matches := func(pattern string) bool {
			ok, _ := filepath.Match(pattern, scenario.Name(path))
			return ok
		}
		if patterns != nil && !slices.ContainsFunc(patterns, matches) {
			continue
		}
		t.Run(scenario.Name(path), func(t *testing.T) {
			t.Parallel()
			runOne(t, runner, path)
		})
	}
	t.Run("no unused goldens", func(t *testing.T) {
		unused, err := scenario.UnusedGoldens(runner.GoldenDir, paths)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range unused {
			t.Errorf("no scenario uses %s: delete it", path)
		}
	})
}

func newSuite(t *testing.T, options Options) *command.Suite {
	t.Helper()
	accepted, err := known.Load(options.Rules, options.Known)
	if err != nil {
		t.Fatal(err)
	}
	suite, err := command.NewSuite(command.SuiteOptions{
		Engines: options.Engines, Host: side.Host{Path: os.Getenv("PATH")}, Rules: accepted, Timeout: options.Timeout,
		Console: console.Settings{NoPad: options.NoPad, NoUser: options.NoUser, NoAudio: options.NoAudio, ReadOnlyGame: options.ReadOnlyGame},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if native := suite.Native(); native != "" {
			t.Log(native)
		}
	})
	return suite
}

func runOne(t *testing.T, runner *scenario.Runner, path string) {
	result, err := runner.Run(t.Context(), path)
	switch {
	case err != nil:
		t.Fatal(err)
	case result.Status == scenario.Failed:
		t.Fatal("\n" + result.Log)
	case result.Status == scenario.Skipped:
		t.Skip(result.Log)
	case result.Log != "":
		t.Log("\n" + result.Log)
	}
	for _, updated := range result.Updated {
		t.Log("updated", updated)
	}
}
