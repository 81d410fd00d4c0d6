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

func eagerJIT(space *mem.Space) (ppc.Engine, error) {
	return jit.New(space, jit.Options{Kind: jit.Eager})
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
	for name, engine := range map[string]emu.Engine{"interp": emu.Interpreter, "jit": eagerJIT} {
		t.Run(name, func(t *testing.T) {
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
			t.Logf("%d passed, %d failed, %d skipped", passed, len(failed), skipped)
			if !slices.Equal(failed, wrong) {
				t.Errorf("the failures should be exactly %v", wrong)
			}
		})
	}
}
