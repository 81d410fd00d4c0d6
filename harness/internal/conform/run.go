package conform

import (
	"context"
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
)

// Result is how one file's cases went.
type Result struct {
	Passed   []Case
	Skipped  []Case // those that check nothing
	Failures []Failure
}

// Cases is how many there were.
func (r *Result) Cases() int { return len(r.Passed) + len(r.Skipped) + len(r.Failures) }

// Case says which case is meant.
type Case struct {
	File  string
	Line  int
	Label string
}

func (c Case) String() string { return fmt.Sprintf("%s:%d: %s", c.File, c.Line, c.Label) }

// Failure is a case that did not end as it must.
type Failure struct {
	Case
	Code     []string // its first instructions
	Inputs   []string
	Problems []string // got against wanted
}

// Details gives the code, the inputs and the problems, as indented lines.
func (f *Failure) Details() string {
	var b strings.Builder
	for _, part := range []struct {
		prefix string
		lines  []string
	}{{"", f.Code}, {"in   ", f.Inputs}, {"", f.Problems}} {
		for _, line := range part.lines {
			b.WriteString("    " + part.prefix + line + "\n")
		}
	}
	return b.String()
}

// RunFile assembles a file and runs its cases, each from the same clean state.
// A file without cases is not assembled, since it may be a part of others.
func RunFile(ctx context.Context, path string, opts asm.Options, newEngine emu.Engine) (Result, error) {
	source, err := read(path, opts)
	if err != nil {
		return Result{}, err
	}
	return run(ctx, source, opts, newEngine)
}

func run(ctx context.Context, source asm.Source, opts asm.Options, newEngine emu.Engine) (Result, error) {
	cases, err := parse(source)
	if err != nil || len(cases) == 0 {
		return Result{}, err
	}
	opts.Base, opts.NoEntry = codeBase, true
	im, err := asm.Assemble([]asm.Source{source}, opts)
	if err != nil {
		return Result{}, err
	}
	m, err := newMachine(im, newEngine)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", source.Name, err)
	}
	defer m.close()

	var result Result
	for _, c := range cases {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if err := m.judge(&c, Case{source.Name, c.line, c.label}, &result); err != nil {
			return Result{}, &asm.Error{File: source.Name, Line: c.line, Cause: err.Error()}
		}
	}
	return result, nil
}
