package harness_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
