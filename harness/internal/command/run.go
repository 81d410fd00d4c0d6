package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/harness/internal/junit"
	"github.com/xeparity/xeparity/harness/internal/scenario"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type runCmd struct {
	Scripts []string      `arg:"" optional:"" name:"script" type:"input" help:"A .txtar scenario, or a folder of them; by default testdata/scripts. For a folder, a golden that no scenario uses fails too."`
	Update  bool          `help:"Rewrite goldens, and embedded files that cmp compares with, wherever both engines agree."`
	Golden  string        `type:"output" placeholder:"DIR" help:"Where the goldens are. By default golden/ beside testdata/ for a scenario in testdata/scripts, and otherwise beside the scenario."`
	Verbose bool          `short:"v" help:"Show every line and its output, also of scenarios that pass."`
	Engine  []string      `sep:"none" placeholder:"SIDE" help:"Also compare each guest on this engine, such as cmd:COMMAND, with ours. interp or jit runs the scenarios on that alone. May be repeated."`
	Timeout time.Duration `default:"1m" placeholder:"TIME" help:"Stop that engine after this long on one guest, and fail."`
	consoleFlags
	ruleFlags
	junitFlags
}

func (c *runCmd) Run(env *Env) error {
	if len(c.Scripts) == 0 {
		c.Scripts = []string{env.Path(scenario.UsualDir)}
	}
	if c.consoleFlags != (consoleFlags{}) && len(c.Engine) == 0 {
		return errors.New("--no-pad and its like say what an --engine lacks; a scenario's own lines take them too")
	}
	paths, unused, err := c.find()
	if err != nil {
		return err
	}
	accepted, err := c.loadRules()
	if err != nil {
		return err
	}
	engines, err := NewSuite(SuiteOptions{
		Engines: c.Engine, Host: env.host(), Rules: accepted, Timeout: c.Timeout, Console: console.Settings(c.consoleFlags),
	})
	if err != nil {
		return err
	}
	// Scenarios keep so little alive that the collector would run after every few.
	if env.call == nil && env.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	if err := env.ExpectToWrite(c.JUnit); err != nil {
		return err
	}
	counts, suite := map[scenario.Status]int{}, junit.Suite{Name: "scenarios"}
	var guests scenario.GuestCounts
	finished := func(path string, result scenario.Result) {
		counts[result.Status]++
		guests.Add(result.Guests)
		printResult(env, path, result)
		outcome := map[scenario.Status]junit.Outcome{scenario.Failed: junit.Failed, scenario.Skipped: junit.Skipped}[result.Status]
		suite.Cases = append(suite.Cases, junit.Case{Name: env.Name(path), Outcome: outcome, Message: string(result.Status), Detail: result.Log})
	}
	run := func(path string) (scenario.Result, error) { return c.runner(env, engines, path).Run(env.Context, path) }
	err = scenario.RunAll(paths, runtime.GOMAXPROCS(0), run, func(path string, result scenario.Result) error {
		if err := env.Context.Err(); err != nil {
			return err
		}
		finished(path, result)
		return nil
	})
	if err != nil {
		return err
	}
	for _, path := range unused {
		finished(path, scenario.Result{Status: scenario.Failed, Log: "no scenario uses this golden"})
	}
	if err := env.Write(junit.Files(c.JUnit, suite)...); err != nil {
		return err
	}
	if native := engines.Native(); native != "" {
		fmt.Fprintln(env.Stdout, native)
	}
	if len(engines.others) > 0 {
		fmt.Fprintln(env.Stdout, guests)
	}
	fmt.Fprintf(env.Stdout, "%d passed, %d failed, %d skipped\n",
		counts[scenario.Passed], counts[scenario.Failed], counts[scenario.Skipped])
	if counts[scenario.Failed] > 0 {
		return exit(exitFinding)
	}
	if len(engines.others) > 0 && guests.Equal == 0 {
		return errors.New("no guest ran on the engine, so it was not tested")
	}
	return nil
}

// find expands the arguments to scenarios, and lists their folders' unused goldens.
func (c *runCmd) find() (paths, unused []string, err error) {
	for _, arg := range c.Scripts {
		info, err := os.Stat(arg)
		if err != nil {
			// Windows shells leave wildcards to the program.
			matches, _ := filepath.Glob(arg)
			if len(matches) == 0 {
				return nil, nil, err
			}
			paths = append(paths, matches...)
			continue
		}
		if !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		inside, err := scenario.List(arg)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, inside...)
		if c.Golden == "" { // a named folder may serve other scenarios too
			orphans, err := scenario.UnusedGoldens(scenario.GoldenDir(arg), inside)
			if err != nil {
				return nil, nil, err
			}
			unused = append(unused, orphans...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), unused, nil
}

func (c *runCmd) runner(env *Env, suite *Suite, path string) *scenario.Runner {
	goldenDir, goldenFlag := scenario.GoldenDir(filepath.Dir(path)), ""
	if c.Golden != "" {
		goldenDir, goldenFlag = c.Golden, " --golden "+c.Golden
	}
	r := suite.Runner(goldenDir, func(path string) string { return program + " run " + path + goldenFlag + " --update" })
	r.Update, r.Verbose = c.Update, c.Verbose
	r.Setup = func(script *testscript.Env) error {
		// "exec xeparity" then starts this very program.
		self, err := os.Executable()
		script.Setenv("PATH", filepath.Dir(self)+string(filepath.ListSeparator)+env.Getenv("PATH"))
		script.Setenv(scenario.NoSkipVariable, env.Getenv(scenario.NoSkipVariable))
		return err
	}
	return r
}

func printResult(env *Env, path string, result scenario.Result) {
	paint := map[scenario.Status]func(string) string{
		scenario.Passed: env.Style.Good, scenario.Failed: env.Style.Bad, scenario.Skipped: env.Style.Warn,
	}[result.Status]
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n", paint(string(result.Status)), term.Plain(path))
	for line := range strings.Lines(term.Lines(result.Log)) {
		fmt.Fprintf(&b, "    %s\n", strings.TrimSuffix(line, "\n"))
	}
	for _, updated := range result.Updated {
		fmt.Fprintf(&b, "    updated %s\n", term.Plain(updated))
	}
	fmt.Fprint(env.Stdout, b.String())
}
