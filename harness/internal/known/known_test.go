package known

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/emu/textfile"
)

const manualPath = "../../../docs/xenia.md"

const introduction = `# Differences from Xenia

<!-- Generated from harness/internal/known/xenia.txt: go test ./harness/internal/known -update -->

The machine takes its addresses, structure layouts and import patching from xenia-canary, so that a diff against it is
quiet. Where Xenia departs from NT or the console, the machine does not follow.

'--known xenia' accepts the rows that have [rules](rules.md), with Xenia as canary, and the report counts what each
absorbed. A 'xenia:' side implies it, and '--known none' shows them again. Any other row can show up as a finding, and so
can what a title does differently because of an accepted one.

A row is *measured* if a run of a canary of March 2026 (2912da02) on Linux showed it, and *read* if it comes from the
source of that build. Statuses are in hex.
`

func manual() string {
	var b strings.Builder
	b.WriteString(strings.ReplaceAll(introduction, "'", "`"))
	section := ""
	for _, d := range Differences() {
		if d.Section != section {
			section = d.Section
			fmt.Fprintf(&b, "\n## %s\n\n| Topic | Xenia | xeparity | Evidence | Rules |\n|---|---|---|---|---|\n", section)
		}
		var rules []string
		for _, r := range d.Rules {
			rules = append(rules, "`"+r.String()+"`")
		}
		evidence := map[bool]string{false: "Read", true: "Measured"}[d.Measured]
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s |\n", d.Topic, d.Xenia, d.Ours, evidence, strings.Join(rules, "<br>"))
	}
	return b.String()
}

func TestManualIsCurrent(t *testing.T) {
	if testflags.Update() {
		if err := os.WriteFile(manualPath, []byte(manual()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := os.ReadFile(manualPath)
	if err != nil || string(textfile.Clean(saved)) != manual() {
		t.Errorf("%s is stale (%v): go test ./harness/internal/known -update", manualPath, err)
	}
}

// A rule that is wider than its difference, or that no run has borne out, would hide users' bugs.
func TestRulesAreMeasuredAndNameAnExport(t *testing.T) {
	for _, d := range Differences() {
		for _, r := range d.Rules {
			if !d.Measured {
				t.Errorf("%s: a rule for what was not measured", d.Topic)
			}
			if r.Verb != "state" && abi.SignatureOf(r.Call) == nil {
				t.Errorf("%s: %q is not one export", d.Topic, r.Call)
			}
		}
	}
}
