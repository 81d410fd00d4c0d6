package command

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/progress"
	"github.com/xeparity/xeparity/harness/internal/scenario"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Env is all that a command may use of its surroundings. Scenarios run many
// commands at once in one process, so none may use the process's own streams,
// variables or working folder.
type Env struct {
	// Context ends on Ctrl-C, or when Stdout can take no more. A long command
	// watches it, closes its files and returns its error.
	Context context.Context
	// Stdout and Stderr are unbuffered. A failed write to Stdout is reported
	// after the command, which need not check.
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// Style colours what goes to Stdout, if that is a terminal.
	Style term.Style

	dir         string         // "" for the process's own
	hasTerminal bool           // on Stderr
	call        *scenario.Call // nil in a shell
	native      *nativeTally   // likewise
	command     runner         // once it is parsed
	inputs      []string
	outputs     []string // those that flags name
}

// Path resolves a path as the user typed it.
func (e *Env) Path(path string) string {
	if e.dir == "" || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.dir, path)
}

// Name undoes Path, for a report file. Stdout and Stderr need no such care.
func (e *Env) Name(path string) string {
	if e.dir == "" {
		return path
	}
	return filepath.ToSlash(strings.TrimPrefix(path, e.dir+string(filepath.Separator)))
}

// Protect adds inputs that no flag names, such as the files in an input folder.
func (e *Env) Protect(paths ...string) { e.inputs = append(e.inputs, paths...) }

// CheckOutputs refuses to let any of paths replace an input, or each other.
func (e *Env) CheckOutputs(paths ...string) error {
	if err := e.checkNotInputs(paths...); err != nil {
		return err
	}
	for i, path := range paths {
		for _, other := range paths[:i] {
			if outfile.Same(path, other) {
				return fmt.Errorf("will not write two outputs to %s", path)
			}
		}
	}
	return nil
}

func (e *Env) checkNotInputs(paths ...string) error {
	for _, path := range paths {
		for _, input := range e.inputs {
			if outfile.Same(path, input) {
				return fmt.Errorf("will not write %s: it is the input %s", path, input)
			}
		}
	}
	return nil
}

// ExpectToWrite lets a long command refuse, before it starts, an output that
// Write would refuse at its end. An empty path is no output.
func (e *Env) ExpectToWrite(path string) error {
	if path == "" {
		return nil
	}
	if err := e.CheckOutputs(path); err != nil {
		return err
	}
	return outfile.Probe(path)
}

// warnIfSame points out a diff of something with itself, which cannot fail.
func (e *Env) warnIfSame(canary, ours string) {
	if outfile.Same(canary, ours) {
		fmt.Fprintf(e.Stderr, "%s: --canary and --ours are the same, so nothing can differ\n", program)
	}
}

// Write replaces all the files or none, and never an input.
func (e *Env) Write(files ...outfile.File) error {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	if err := e.CheckOutputs(paths...); err != nil {
		return err
	}
	return outfile.Write(files...)
}

// Progress starts a bar if Stderr is a terminal. The nil bar that it returns
// otherwise is safe to use.
func (e *Env) Progress(label string, total int64) *progress.Bar {
	if !e.hasTerminal {
		return nil
	}
	return progress.Start(e.Stderr, label, total)
}

// Engine returns the engine to run: chosen, unless that is empty; then this
// pass's engine in a scenario; and "" in a shell, for the machine's default.
func (e *Env) Engine(chosen string) string {
	if chosen == "" && e.call != nil {
		return e.call.Engine()
	}
	return chosen
}

// host returns the surroundings for a program that the command starts.
func (e *Env) host() side.Host {
	h := side.Host{Dir: e.dir, Path: e.Getenv("PATH")}
	if e.call != nil {
		h.Env = e.call.Environ()
	}
	return h
}

// durability spares a scenario's work folder the wait for the disk.
func (e *Env) durability() outfile.Durability { return e.call != nil }

// Budget bounds a guest that is run without -n. It is 0, for no bound, in a
// shell. A command whose guest uses it up returns errEndless.
func (e *Env) Budget() uint64 {
	if e.call == nil {
		return 0
	}
	return scenario.DefaultBudget
}

// Origin returns the name by which errors should call the source file at path,
// and what to add to its line numbers. In a scenario these point into the txtar.
func (e *Env) Origin(path string) (name string, linesBefore int) {
	if e.call != nil {
		if txtar, before := e.call.Origin(path); txtar != "" {
			return txtar, before
		}
	}
	return e.Name(path), 0
}
