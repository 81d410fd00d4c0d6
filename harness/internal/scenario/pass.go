package scenario

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/harness/internal/outfile"
)

// pass is one run of a scenario, with one default engine. It is also the
// testscript.T of that run, so that nothing depends on "go test".
type pass struct {
	*Runner
	ctx         context.Context
	script      *script
	engine      string
	goldens     map[string]recorded // by path; shared by the passes of an update
	comparisons *Comparisons

	env         *testscript.Env
	ranEngine   bool // a line took the default engine
	usedEngine  bool
	status      Status
	log         string
	skipReason  string
	updatedText []byte
}

// run gives testscript a private copy of the script if need be, since it can
// neither clean a script nor hold back an update.
func (p *pass) run() error {
	if !p.updating() && bytes.Equal(p.script.text, p.script.saved) {
		p.runFile(p.script.path)
		p.updatedText = p.script.text
		return nil
	}
	dir, remove, err := outfile.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	private := filepath.Join(dir, p.script.name+Extension)
	if err := os.WriteFile(private, p.script.text, 0o666); err != nil {
		return err
	}
	p.runFile(private)
	p.log = strings.ReplaceAll(p.log, private, p.script.path)
	p.updatedText, err = os.ReadFile(private)
	return err
}

func (p *pass) runFile(path string) {
	prepareProcess()
	verbs := p.verbs()
	maps.Copy(verbs, p.Verbs)
	p.status, p.usedEngine = Passed, strings.Contains(p.script.commands, "ENGINE")
	p.Run("", func(t testscript.T) {
		testscript.RunT(t, testscript.Params{
			Files: []string{path}, Cmds: verbs, Setup: p.setup, Condition: p.condition,
			UpdateScripts: p.updating(), Deadline: p.Deadline,
		})
	})
}

var prepareProcess = sync.OnceFunc(func() {
	// Outside "go test", the [short] condition would panic.
	if !flag.Parsed() {
		testing.Init()
		_ = flag.CommandLine.Parse(nil)
	}
})

func (p *pass) setup(env *testscript.Env) error {
	p.env = env
	scriptDir, err := filepath.Abs(filepath.Dir(p.script.path))
	if err != nil {
		return err
	}
	env.Setenv("SCRIPTDIR", scriptDir)
	env.Setenv("ENGINE", family(p.engine))
	env.Setenv("LF", "\n")
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "XEPARITY_") {
			env.Vars = append(env.Vars, variable)
		}
	}
	if p.Setup != nil {
		return p.Setup(env)
	}
	return nil
}

func (p *pass) condition(name string) (bool, error) {
	if name != "jit" {
		return false, errors.New("unknown condition")
	}
	return p.HasJIT, nil
}

// family is an engine's name without its kind: "jit" for "jit:profiled".
func family(engine string) string {
	name, _, _ := strings.Cut(engine, ":")
	return name
}

// heading names the pass's engine where that matters. passed is the pass that
// went well before it, if any.
func (p *pass) heading(passed *pass) string {
	switch {
	case passed != nil:
		return fmt.Sprintf("engine %s (the scenario passes on %s):\n", p.engine, passed.engine)
	case p.usedEngine:
		return fmt.Sprintf("engine %s:\n", p.engine)
	}
	return ""
}

// errUnwind is the panic by which FailNow and Skip leave a script.
var errUnwind = errors.New("the script has ended")

func (p *pass) Run(_ string, f func(testscript.T)) {
	defer func() {
		if v := recover(); v != nil && v != any(errUnwind) {
			p.status = Failed
			p.log += fmt.Sprintf("FAIL: %s: panic: %v\n%s", p.script.path, v, debug.Stack())
		}
	}()
	f(p)
}

func (p *pass) Skip(args ...any) {
	p.status, p.skipReason = Skipped, fmt.Sprint(args...)
	panic(errUnwind)
}

func (p *pass) FailNow() {
	p.status = Failed
	panic(errUnwind)
}

func (p *pass) Fatal(args ...any) {
	p.Log(args...)
	p.FailNow()
}

func (p *pass) Log(args ...any) { p.log += strings.TrimRight(fmt.Sprint(args...), "\n") + "\n" }
func (p *pass) Verbose() bool   { return p.Runner.Verbose }
func (p *pass) Parallel()       {}
