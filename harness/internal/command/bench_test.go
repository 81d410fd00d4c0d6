package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/xeparity/xeparity/harness/internal/scenario"
)

func buildBinary(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "xeparity.exe")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/xeparity").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return binary
}

// BenchmarkScenario runs the scenario that "new" writes, on every engine, and
// sets that against starting the binary twice to print its version.
func BenchmarkScenario(b *testing.B) {
	dir := b.TempDir()
	binary, path := buildBinary(b), filepath.Join(dir, "small.txtar")
	if err := os.WriteFile(path, newScenario, 0o666); err != nil {
		b.Fatal(err)
	}
	suite, err := NewSuite(SuiteOptions{})
	if err != nil {
		b.Fatal(err)
	}
	runner := suite.Runner(dir, nil)
	var running, starting time.Duration
	for b.Loop() {
		start := time.Now()
		if result, err := runner.Run(b.Context(), path); err != nil || result.Status != scenario.Passed {
			b.Fatal(err, result.Log)
		}
		between := time.Now()
		for range 2 {
			if err := exec.Command(binary, "--version").Run(); err != nil {
				b.Fatal(err)
			}
		}
		running, starting = running+between.Sub(start), starting+time.Since(between)
	}
	b.ReportMetric(float64(running)/float64(b.N), "ns/op")
	b.ReportMetric(float64(running)/float64(starting), "x-two-starts")
}
