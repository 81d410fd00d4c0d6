package harness_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness"
	"github.com/xeparity/xeparity/harness/internal/command"
)

// TestMain lets this binary stand in for xeparity, for the few scenarios that
// need a process of its own and say "exec xeparity".
func TestMain(m *testing.M) {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "xeparity" {
		os.Exit(command.Main())
	}
	m.Run()
}

func TestScenarios(t *testing.T) {
	bin := installSelf(t)
	harness.Run(t, harness.Options{Dir: "..", Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
		return nil
	}})
}

// Our own binary stands in for another engine, in a process of its own.
func TestKernelSuiteOnAnotherEngine(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the suite is found through the go command")
	}
	engine := filepath.Join(installSelf(t), "xeparity")
	harness.RunKernelSuite(t, harness.Options{Engines: []string{"interp", `cmd:"` + engine + `" exec {guest} --engine interp --event-log {log}`}})
}

// installSelf returns a folder in which this binary is called xeparity.
func installSelf(t *testing.T) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	dir, name := t.TempDir(), "xeparity"
	if strings.HasSuffix(self, ".exe") {
		name += ".exe"
	}
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o777); err != nil {
		t.Fatal(err)
	}
	return dir
}
