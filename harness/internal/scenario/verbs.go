package scenario

import (
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// NoSkipVariable makes a missing tool a failure, for a machine that is meant to
// have them all.
const NoSkipVariable = "XEPARITY_NO_SKIP"

func (p *pass) verbs() map[string]Verb {
	return map[string]Verb{
		"xeparity": p.xeparity,
		"json":     checkJSON,
		"status":   positive("status N xeparity|exec ARGS...", 2, anyNumber, p.checkStatus),
		"golden":   positive("golden FILE|stdout|stderr [NAME]", 1, 2, p.golden),
		"need":     positive("need COMMAND PACKAGE", 2, 2, p.need),
		"replace":  positive("replace [-all] FILE REGEXP TEXT", 3, 4, replace),
		"poke":     positive("poke FILE OFFSET HEX", 3, 3, poke),
		"truncate": positive("truncate FILE SIZE", 2, 2, truncate),
	}
}

const anyNumber = 1 << 30

// positive makes a verb that cannot be negated and takes least to most arguments.
func positive(usage string, least, most int, run func(*testscript.TestScript, []string)) Verb {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < least || len(args) > most {
			ts.Fatalf("usage: %s", usage)
		}
		run(ts, args)
	}
}

// troubleCode is what a mistyped flag or file gives, so "!" does not accept it.
const troubleCode = 3

func (p *pass) xeparity(ts *testscript.TestScript, neg bool, args []string) {
	switch code := p.callXeparity(ts, args); {
	case neg && code == 0:
		ts.Fatalf("xeparity succeeded, but should have failed")
	case neg && code == troubleCode:
		ts.Fatalf("xeparity exited with 3, for a wrong call or bad input; if that is meant, say: status 3 xeparity ...")
	case !neg && code != 0:
		ts.Fatalf("xeparity exited with %d", code)
	}
}

func (p *pass) checkStatus(ts *testscript.TestScript, args []string) {
	want, err := strconv.Atoi(args[0])
	if err != nil {
		ts.Fatalf("status: %q is not an exit code", args[0])
	}
	var got int
	switch command := args[1:]; {
	case command[0] == "xeparity":
		got = p.callXeparity(ts, command[1:])
	case command[0] == "exec" && len(command) > 1:
		got = execute(ts, command[1:])
	default:
		got = execute(ts, command)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

func execute(ts *testscript.TestScript, command []string) int {
	err := ts.Exec(command[0], command[1:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exited.ExitCode()
	}
	ts.Check(err)
	return 0
}

func (p *pass) callXeparity(ts *testscript.TestScript, args []string) int {
	ts.Check(p.ctx.Err())
	var stdout, stderr strings.Builder
	dir := ts.MkAbs(".")
	code, err := p.Xeparity(&Call{
		Context: p.ctx, Args: args, Dir: dir, Getenv: ts.Getenv, Stdout: &stdout, Stderr: &stderr,
		Comparisons: p.comparisons, Engine: p.useEngine, Origin: p.origin, Environ: func() []string { return p.environ(ts) },
	})
	_, _ = io.WriteString(ts.Stdout(), relative(stdout.String(), dir))
	_, _ = io.WriteString(ts.Stderr(), relative(stderr.String(), dir))
	if err != nil {
		ts.Fatalf("%s", relative(err.Error(), dir))
	}
	ts.Check(p.ctx.Err())
	return code
}

// environ gathers the variables by their names, since testscript lists none.
func (p *pass) environ(ts *testscript.TestScript) (variables []string) {
	assignments := slices.Clone(p.env.Vars)
	for _, args := range p.script.lines("env") {
		assignments = append(assignments, args...)
	}
	for _, assignment := range assignments {
		if name, _, _ := strings.Cut(assignment, "="); ts.Getenv(name) != "" {
			variables = append(variables, name+"="+ts.Getenv(name))
		}
	}
	return variables
}

func (p *pass) useEngine() string {
	p.usedEngine, p.ranEngine = true, true
	return p.engine
}

func (p *pass) origin(path string) (txtar string, linesBefore int) {
	name, _ := filepath.Rel(p.env.WorkDir, path)
	if before, ok := p.script.linesBefore[name]; ok {
		return filepath.Base(p.script.path), before
	}
	return "", 0
}

// relative rewrites the paths under dir in text as a shell in dir would have
// shown them, with the same separators on every host.
func relative(text, dir string) string {
	pieces := strings.Split(text, dir+string(filepath.Separator))
	for i := 1; i < len(pieces); i++ {
		end := strings.IndexAny(pieces[i]+"\n", " \n")
		pieces[i] = filepath.ToSlash(pieces[i][:end]) + pieces[i][end:]
	}
	return strings.ReplaceAll(strings.Join(pieces, ""), dir, ".")
}

// need skips the scenario unless a program is installed. A command with
// arguments is a probe, for a library say, and must also succeed.
func (p *pass) need(ts *testscript.TestScript, args []string) {
	command := strings.Fields(args[0])
	if len(command) == 0 {
		ts.Fatalf("need: the command is empty")
	}
	_, err := exec.LookPath(command[0])
	if err == nil && len(command) > 1 {
		err = ts.Exec(command[0], command[1:]...)
	}
	switch {
	case err == nil:
	case ts.Getenv(NoSkipVariable) != "":
		ts.Fatalf("install %s: %v (%s is set)", args[1], err, NoSkipVariable)
	default:
		p.Skip("install " + args[1] + " to run this scenario")
	}
}
