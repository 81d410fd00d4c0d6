// Package scenario runs txtar scenarios through testscript, once for each
// engine, and keeps their goldens. It serves "go test" and "xeparity run" alike.
package scenario

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/harness/internal/outfile"
)

// Verb is a command that a scenario's line can start with.
type Verb = func(ts *testscript.TestScript, neg bool, args []string)

// Runner holds what the scenarios of one folder have in common.
type Runner struct {
	// Xeparity runs an xeparity line, and returns its exit code, or an error
	// that fails the scenario.
	Xeparity func(*Call) (int, error)
	// Engines are the default engines of the passes, in order.
	Engines []string
	// HasJIT is the value of the condition [jit].
	HasJIT    bool
	GoldenDir string
	// Update rewrites goldens, and the embedded files that cmp compares with.
	// goldie's -update flag and GOLDIE_UPDATE do the same.
	Update bool
	// UpdateCommand says how to update the scenario at path.
	UpdateCommand func(path string) string

	// The rest is optional.
	Verbs    map[string]Verb
	Setup    func(*testscript.Env) error
	Deadline time.Time // for the programs that a scenario starts
	Verbose  bool      // log the phases that pass, too
}

// Status is how a scenario ended.
type Status string

// The ways to end.
const (
	Passed  Status = "PASS"
	Failed  Status = "FAIL"
	Skipped Status = "SKIP"
)

// Result is the outcome of one scenario.
type Result struct {
	Status Status
	// Log shows the phase that failed, or the reason for a skip.
	Log string
	// Updated lists the files that were rewritten.
	Updated []string
	Guests  GuestCounts
}

// Run runs the scenario at path. Its error is for a scenario that cannot be
// read, or an update that cannot be written. Any number may run at once.
func (r *Runner) Run(ctx context.Context, path string) (Result, error) {
	s, err := readScript(path)
	if err != nil {
		return Result{}, err
	}
	comparisons := new(Comparisons)
	result, err := r.runPasses(ctx, s, comparisons)
	comparisons.addTo(&result, r.Verbose)
	return result, err
}

func (r *Runner) runPasses(ctx context.Context, s *script, comparisons *Comparisons) (result Result, err error) {
	var first *pass
	goldens := map[string]recorded{}
	for i, engine := range r.Engines {
		if i > 0 && family(engine) == family(r.Engines[i-1]) && !first.ranEngine {
			continue // $ENGINE is the same
		}
		p := &pass{Runner: r, ctx: ctx, script: s, engine: engine, goldens: goldens, comparisons: comparisons}
		if err := p.run(); err != nil {
			return Result{}, err
		}
		switch {
		case p.status == Failed:
			return Result{Status: Failed, Log: p.heading(first) + p.log}, nil
		case p.status == Skipped:
			return Result{Status: Skipped, Log: p.skipReason}, nil
		case first == nil:
			first = p
		case !bytes.Equal(first.updatedText, p.updatedText):
			return Result{Status: Failed, Log: fmt.Sprintf("FAIL: %s: not updated, since the engines disagree:\n%s",
				s.path, shortDiff(first.engine, first.updatedText, p.engine, p.updatedText))}, nil
		}
		if r.Verbose {
			result.Log += p.heading(nil) + p.log
		}
		if !p.usedEngine {
			break
		}
	}
	result.Status = Passed
	result.Updated, err = r.save(s, first.updatedText, goldens)
	return result, err
}

func (r *Runner) updating() bool { return r.Update || flag.Lookup("update").Value.String() == "true" }

// save writes what an update changed, now that every engine has agreed to it.
func (r *Runner) save(s *script, text []byte, goldens map[string]recorded) ([]string, error) {
	var files []outfile.File
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(goldens)) {
		if old, err := os.ReadFile(path); err == nil && matches(goldens[path].data, old) {
			continue
		}
		if err := os.MkdirAll(r.GoldenDir, 0o777); err != nil {
			return nil, err
		}
		files, paths = append(files, outfile.Bytes(path, goldens[path].data)), append(paths, path)
	}
	if !bytes.Equal(text, s.text) {
		files, paths = append(files, outfile.Bytes(s.path, s.asSaved(text))), append(paths, s.path)
	}
	return paths, outfile.Write(files...)
}
