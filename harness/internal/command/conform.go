package command

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/harness/internal/conform"
	"github.com/xeparity/xeparity/harness/internal/junit"
	"github.com/xeparity/xeparity/harness/internal/parallel"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type conformCmd struct {
	Paths []string `arg:"" name:"path" type:"input" help:"A .s file of cases, or a folder to search for them."`
	engineFlags
	Quiet   bool `short:"q" help:"Name each failed case in one line."`
	Verbose bool `short:"v" help:"Also give each file's counts, and name the skipped cases."`
	junitFlags
}

func (c *conformCmd) Run(env *Env) error {
	// Each case runs once, so only an eager JIT would be tested at all.
	newEngine, err := c.engineNamed(cmp.Or(env.Engine(c.Engine), defaultEngine()), jit.Options{Kind: jit.Eager})
	if err != nil {
		return err
	}
	found := make([][]string, len(c.Paths))
	for n, path := range c.Paths {
		if found[n], err = conform.Find(path); err != nil {
			return err
		}
	}
	files := slices.Concat(found...)
	results, err := runConformFiles(env, files, newEngine)
	if err != nil {
		return err
	}
	// A mistyped path must not pass for want of cases.
	rest := results
	for n, path := range c.Paths {
		if !slices.ContainsFunc(rest[:len(found[n])], func(r conform.Result) bool { return r.Cases() > 0 }) {
			return fmt.Errorf("%s: no test cases; each begins with a label such as test_add_1", path)
		}
		rest = rest[len(found[n]):]
	}
	if err := env.Write(junit.Files(c.JUnit, conformSuites(env, files, results)...)...); err != nil {
		return err
	}
	return c.print(env, files, results)
}

// conformSuites has a suite for each file with cases.
func conformSuites(env *Env, files []string, results []conform.Result) (suites []junit.Suite) {
	for n, r := range results {
		suite := junit.Suite{Name: env.Name(files[n])}
		for _, f := range r.Failures {
			suite.Cases = append(suite.Cases, junit.Case{Name: f.Label, Outcome: junit.Failed, Message: f.String(), Detail: f.Details()})
		}
		for _, c := range r.Skipped {
			suite.Cases = append(suite.Cases, junit.Case{Name: c.Label, Outcome: junit.Skipped, Message: "it checks nothing"})
		}
		for _, c := range r.Passed {
			suite.Cases = append(suite.Cases, junit.Case{Name: c.Label})
		}
		if r.Cases() > 0 {
			suites = append(suites, suite)
		}
	}
	return suites
}

// runConformFiles runs files side by side. Of several errors it returns the first file's.
func runConformFiles(env *Env, files []string, newEngine emu.Engine) ([]conform.Result, error) {
	results := make([]conform.Result, len(files))
	err := parallel.Each(len(files), runtime.GOMAXPROCS(0), func(n int) (err error) {
		results[n], err = conform.RunFile(env.Context, files[n], asm.Options{Origin: env.Origin}, newEngine)
		return err
	})
	return results, err
}

func (c *conformCmd) print(env *Env, files []string, results []conform.Result) error {
	const counts = "%d passed, %d failed, %d skipped\n"
	var passed, failed, skipped int
	for n, r := range results {
		var b strings.Builder
		for _, failure := range r.Failures {
			fmt.Fprintf(&b, "%s %s\n", env.Style.Bad("FAIL"), term.Plain(failure.String()))
			if !c.Quiet {
				b.WriteString(term.Lines(failure.Details()))
			}
		}
		if c.Verbose && r.Cases() > 0 {
			for _, which := range r.Skipped {
				fmt.Fprintf(&b, "%s %s checks nothing\n", env.Style.Warn("SKIP"), term.Plain(which.String()))
			}
			fmt.Fprintf(&b, "%s: "+counts, term.Plain(files[n]), len(r.Passed), len(r.Failures), len(r.Skipped))
		}
		fmt.Fprint(env.Stdout, b.String())
		passed, failed, skipped = passed+len(r.Passed), failed+len(r.Failures), skipped+len(r.Skipped)
	}
	fmt.Fprintf(env.Stdout, counts, passed, failed, skipped)
	if failed > 0 {
		return exit(exitFinding)
	}
	if passed == 0 {
		return errors.New("nothing was checked: no case has a REGISTER_OUT or MEMORY_OUT annotation")
	}
	return nil
}
