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
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/harness/internal/command"
	"github.com/xeparity/xeparity/harness/internal/scenario"
)

// Options adjusts Run. The zero value suits a test that stands beside testdata/.
type Options struct {
	// Dir holds testdata/scripts and golden. It defaults to the test's folder.
	Dir string
	// Commands adds verbs to the scenarios' language.
	Commands map[string]func(ts *testscript.TestScript, neg bool, args []string)
	// Setup, if not nil, prepares each run of a scenario.
	Setup func(*testscript.Env) error
}

// Run runs every scenario as a parallel subtest of t, and fails if a golden
// belongs to none of them.
func Run(t *testing.T, options Options) {
	t.Helper()
	scriptDir := filepath.Join(options.Dir, scenario.UsualDir)
	paths, err := scenario.List(scriptDir)
	if err != nil {
		t.Fatal(err)
	}
	runner := command.NewRunner(scenario.GoldenDir(scriptDir), func(path string) string {
		return fmt.Sprintf("go test -run '^%s$/^%s$' -update (in this package's folder)", t.Name(), regexp.QuoteMeta(scenario.Name(path)))
	})
	runner.Verbs, runner.Setup, runner.Verbose = options.Commands, options.Setup, testing.Verbose()
	runner.Deadline, _ = t.Deadline()

	for _, path := range paths {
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
