package harness_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness"
)

// TestOutsideTitles boots real executables. Its scenarios find each through a variable.
func TestOutsideTitles(t *testing.T) {
	paths := map[string]string{}
	for variable, name := range map[string]string{
		"DOLPHIN": "dolphin.xex", "FLASHER": "Default.xex", "DASHBOARD": "Original Xbox Dashboard.xex", "HIDDRIVER": "hiddriver.xex",
	} {
		paths[variable] = testflags.Title(t, name)
	}
	paths["DOLPHIN_FOLDER"] = filepath.Dir(paths["DOLPHIN"])
	harness.Run(t, harness.Options{Dir: "testdata/titles", Commands: mediaVerbs, Setup: func(env *testscript.Env) error {
		for variable, path := range paths {
			env.Setenv(variable, path)
		}
		return nil
	}})
}
