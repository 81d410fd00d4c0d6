package harness_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/harness"
)

// TestOutsideTitles boots real executables. Its scenarios find each through a variable.
func TestOutsideTitles(t *testing.T) {
	root := os.Getenv("XEPARITY_TITLES")
	if root == "" {
		t.Skip("set XEPARITY_TITLES to a folder that holds the real executables")
	}
	paths := map[string]string{}
	for variable, name := range map[string]string{
		"DOLPHIN": "dolphin.xex", "FLASHER": "Default.xex", "DASHBOARD": "Original Xbox Dashboard.xex", "HIDDRIVER": "hiddriver.xex",
	} {
		paths[variable] = findFile(t, root, name)
	}
	paths["DOLPHIN_FOLDER"] = filepath.Dir(paths["DOLPHIN"])
	harness.Run(t, harness.Options{Dir: "testdata/titles", Setup: func(env *testscript.Env) error {
		for variable, path := range paths {
			env.Setenv(variable, path)
		}
		return nil
	}})
}

func findFile(t *testing.T, root, name string) (found string) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && found == "" && strings.EqualFold(d.Name(), name) {
			found, err = filepath.Abs(path)
		}
		return err
	})
	if err != nil || found == "" {
		t.Fatalf("%s is not under %s: %v", name, root, err)
	}
	return found
}
