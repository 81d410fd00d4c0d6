// Package example_test is a whole scenario suite, as another module would write
// it: this file, testdata/scripts and golden.
package example_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	_ "github.com/xeparity/xeparity/emu/testflags" // optional: it refuses goldie's -clean, and seeds rapid
	"github.com/xeparity/xeparity/harness"
)

func TestScenarios(t *testing.T) {
	harness.Run(t, harness.Options{
		Commands: map[string]func(*testscript.TestScript, bool, []string){"calls": calls},
	})
}

// calls is a command of our own: "calls LOG NAME" prints how often an event log
// names an export.
func calls(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: calls LOG NAME")
	}
	n := 0
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		if strings.Contains(line, `"kernel.call"`) && strings.Contains(line, `"`+args[1]+`"`) {
			n++
		}
	}
	fmt.Fprintln(ts.Stdout(), n)
}
