package conform

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// docs/accuracy.md has the evidence against the two cases that must fail.

func TestOutsideConsoleCaptures(t *testing.T) {
	checkCorpus(t, "XEPARITY_CONSOLE_TESTS", "the testing folder of Xenia's gen_tests branch", true, "test_fctiwz_12_cr_GEN")
}

func TestOutsideXeniasOwnTests(t *testing.T) {
	checkCorpus(t, "XEPARITY_XENIA_TESTS", "Xenia's src/xenia/cpu/ppc/testing", false, "test_vmaddfp_1")
}

// rehearsed is the profiled JIT, which would interpret a case that runs once. It repeats
// each, so the case must write no memory. Every result must be the same, through all
// the treatments that signals bring. Only the last run is tallied.
type rehearsed struct {
	*jit.Engine
	t           *testing.T
	native, all *uint64
}

func (r rehearsed) Run(s *ppc.State, budget uint64) (stop ppc.Stop) {
	const enough, most, warmUp = 8, 1500, 200_000
	start, first, native := *s, ppc.State{}, uint64(0)
	for run, whole := 0, 0; whole < enough && (run < most || run < warmUp && r.Stats().Regions == 0); run++ {
		before := r.Stats().Native
		*s = start
		stop = r.Engine.Run(s, budget)
		native = r.Stats().Native - before
		if native == s.Clock-start.Clock {
			whole++
		}
		if run == 0 {
			first = *s
		} else if *s != first {
			r.t.Fatalf("run %d of the case at %#x differs from its first", run, start.PC)
		}
	}
	*r.native, *r.all = *r.native+native, *r.all+s.Clock-start.Clock
	return stop
}

// checkCorpus runs a folder's captured files, or else its written ones. One branch has both.
func checkCorpus(t *testing.T, variable, what string, captured bool, wrong ...string) {
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("set %s to %s", variable, what)
	}
	files, err := Find(dir)
	if err != nil {
		t.Fatal(err)
	}
	files = slices.DeleteFunc(files, func(path string) bool { return strings.Contains(filepath.Base(path), "__gen_") != captured })
	for _, name := range []string{"interp", "jit:eager", "jit:profiled"} {
		t.Run(name, func(t *testing.T) {
			if name == "jit:profiled" && !captured {
				t.Skip("these cases write memory")
			}
			var tally jit.Tally
			var native, all uint64
			engine := map[string]emu.Engine{
				"interp":    emu.Interpreter,
				"jit:eager": emu.JIT(jit.Options{Kind: jit.Eager, Tally: &tally}),
				"jit:profiled": func(space *mem.Space) (ppc.Engine, error) {
					e, err := jit.New(space, jit.Options{})
					if err != nil {
						return nil, err
					}
					return rehearsed{e.(*jit.Engine), t, &native, &all}, nil
				},
			}[name]
			var passed, skipped int
			var failed []string
			for _, path := range files {
				result, err := RunFile(t.Context(), path, asm.Options{}, engine)
				if errors.Is(err, jit.ErrUnavailable) {
					t.Skip(err)
				} else if err != nil {
					t.Fatal(err)
				}
				passed, skipped = passed+len(result.Passed), skipped+len(result.Skipped)
				for _, failure := range result.Failures {
					failed = append(failed, failure.Label)
					t.Logf("%v\n%s", failure.Case, failure.Details())
				}
			}
			if all == 0 {
				native, all = tally.Counts()
			}
			t.Logf("%d passed, %d failed, %d skipped; %d%% ran natively", passed, len(failed), skipped, 100*native/max(all, 1))
			if !slices.Equal(failed, wrong) {
				t.Errorf("the failures should be exactly %v", wrong)
			}
		})
	}
}
