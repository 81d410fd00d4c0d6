package harness

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/xeparity/xeparity"

// kernelScenarios are the names of xeparity's scenarios of the kernel and XAM.
var kernelScenarios = []string{"audio_*", "file_*", "kernel_*", "video_*", "xam_*"}

// RunKernelSuite is Run on xeparity's own scenarios of the kernel, as a test of
// options.Engines. It finds them through the go command, so options.Dir is not used.
func RunKernelSuite(t *testing.T, options Options) {
	t.Helper()
	if len(options.Engines) == 0 {
		t.Fatal("harness.RunKernelSuite needs Options.Engines")
	}
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		t.Fatalf("cannot find the module %s: %v", module, err)
	}
	options.Dir = strings.TrimSpace(string(dir))
	run(t, options, kernelScenarios)
}
