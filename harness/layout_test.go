package harness_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/harness"
)

// One package without the flag would fail "go test ./... -update".
func TestEveryTestedPackageKnowsUpdate(t *testing.T) {
	knows := map[string]bool{}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		dir := filepath.Dir(path)
		knows[dir] = knows[dir] || bytes.Contains(source, []byte(`xeparity/emu/testflags"`))
		return err
	})
	if err != nil || len(knows) < 2 {
		t.Fatalf("found %d packages with tests: %v", len(knows), err)
	}
	for dir, ok := range knows {
		if !ok {
			t.Errorf("no test in %s imports emu/testflags", dir)
		}
	}
}

func TestScenariosInTheManualPass(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	dir := t.TempDir()
	scripts := filepath.Join(dir, "testdata", "scripts")
	if err := os.MkdirAll(scripts, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../README.md") {
		text, _ := os.ReadFile(page)
		for i, block := range regexp.MustCompile("(?s)```txtar\r?\n(.*?)```").FindAllSubmatch(text, -1) {
			if err := os.WriteFile(filepath.Join(scripts, fmt.Sprintf("%s_%d.txtar", filepath.Base(page), i)), block[1], 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	harness.Run(t, harness.Options{Dir: dir})
}
