package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/sebdah/goldie/v2"

	"github.com/xeparity/xeparity/emu/textfile"
)

const (
	goldenExtension = ".golden"
	mostDiffLines   = 40
)

// GoldenDir is where the scenarios in scriptDir keep their goldens: beside
// testdata for testdata/scripts, and otherwise in scriptDir itself.
func GoldenDir(scriptDir string) string {
	abs, _ := filepath.Abs(scriptDir)
	if strings.HasSuffix(filepath.ToSlash(abs), "/"+UsualDir) {
		return filepath.Join(scriptDir, "..", "..", "golden")
	}
	return filepath.Join(scriptDir, "golden")
}

// recorded is what a golden will hold after an update, and the engine that said so.
type recorded struct {
	data   []byte
	engine string
}

func (p *pass) golden(ts *testscript.TestScript, args []string) {
	name := p.script.goldenName(args)
	if strings.ContainsAny(name, `/\:`) {
		ts.Fatalf("golden: the name %q must not be a path", name)
	}
	got := []byte(strings.ReplaceAll(ts.ReadFile(args[0]), p.env.WorkDir, "$WORK"))
	path := filepath.Join(p.GoldenDir, name+goldenExtension)
	if p.updating() {
		p.record(ts, path, got)
		return
	}
	update := "To accept it: " + p.UpdateCommand(p.script.path)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		ts.Fatalf("there is no golden %s for this output.\n%s", path, update)
	}
	t := goldieT{fail: func(why string) { ts.Fatalf("%s\n%s", strings.TrimSpace(why), update) }}
	goldie.New(t, goldie.WithFixtureDir(p.GoldenDir), goldie.WithEqualFn(matches),
		goldie.WithDiffFn(func(got, want string) string {
			return shortDiff(path, textfile.Clean([]byte(want)), args[0], []byte(got))
		})).Assert(t, name, got)
}

func (p *pass) record(ts *testscript.TestScript, path string, got []byte) {
	if old, err := os.Stat(path); len(got) == 0 && (err != nil || old.Size() > 0) {
		ts.Fatalf("%s is not updated, since the output is empty; if that is meant, say: ! stdout . or ! grep . FILE", path)
	}
	earlier, ok := p.goldens[path]
	if !ok {
		p.goldens[path] = recorded{got, p.engine}
		return
	}
	if !bytes.Equal(earlier.data, got) {
		who := "the engines"
		if earlier.engine == p.engine {
			who = "two lines of the scenario"
		}
		ts.Fatalf("%s is not updated, since %s disagree:\n%s", path, who, shortDiff(earlier.engine, earlier.data, p.engine, got))
	}
}

// matches allows for a golden that Windows or git has given other line ends.
func matches(got, golden []byte) bool {
	return bytes.Equal(got, golden) || bytes.Equal(got, textfile.Clean(golden))
}

// goldieT makes a mismatch stop the script at its line. goldie would only mark
// the test, and let the script run on to PASS.
type goldieT struct {
	testing.TB
	fail func(why string)
}

func (goldieT) Helper()             {}
func (t goldieT) Error(args ...any) { t.fail(fmt.Sprint(args...)) }

func shortDiff(oldName string, old []byte, newName string, updated []byte) string {
	lines := slices.Collect(strings.Lines(string(diff.Diff(oldName, old, newName, updated))))[1:]
	if more := len(lines) - mostDiffLines; more > 0 {
		lines = append(lines[:mostDiffLines], fmt.Sprintf("... and %d more lines\n", more))
	}
	return strings.Join(lines, "")
}

// UnusedGoldens lists the goldens in dir that none of the scenarios names. It
// reads the scripts, so that skipped scenarios and lines keep their goldens.
func UnusedGoldens(dir string, scenarios []string) ([]string, error) {
	goldens, err := filesEnding(dir, goldenExtension)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	named := map[string]bool{}
	var prefixes []string // of the names that hold a variable
	for _, path := range scenarios {
		s, err := readScript(path)
		if err != nil {
			return nil, err
		}
		for _, name := range s.goldenNames() {
			named[name] = true
			if before, _, ok := strings.Cut(name, "$"); ok {
				prefixes = append(prefixes, before)
			}
		}
	}
	return slices.DeleteFunc(goldens, func(path string) bool {
		name := Name(path)
		return named[name] || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
	}), nil
}

// goldenNames returns the names on the script's golden lines, unexpanded.
func (s *script) goldenNames() []string {
	var names []string
	for _, args := range s.lines("golden") {
		names = append(names, s.goldenName(args))
	}
	return names
}

// goldenName names the golden of a golden line with these arguments.
func (s *script) goldenName(args []string) string {
	return strings.Join(append([]string{s.name}, args[1:]...), ".")
}
