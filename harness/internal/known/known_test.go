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
absorbed. A 'xenia:' side implies it, and '--known none' shows them again. A rule names both values, so a row has none
where that could hide a bug, as a read that ends too soon. Such a row can show up as a finding, and so can what a title
does differently because of an accepted one.

A row is *measured* if a run of a canary of March 2026 (2912da02) on Linux showed it, and *read* if it comes from the
source of that build. Statuses are in hex.

With '--known xenia', three titles built with Microsoft's kit were clean to 'VdSwap:100' in all of five comparisons each, both
on that build and on one with [hooks](your-engine.md). The [kernel suite](scenarios.md#on-your-engine) is stricter, since it tries
errors and rare calls: 24 of its guests do the same there. The others meet a row below, or need what an instrumented title or Xenia's settings change.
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
func TestRulesAreMeasuredAndNarrow(t *testing.T) {
	for _, d := range Differences() {
		for _, r := range d.Rules {
			if !d.Measured {
				t.Errorf("%s: a rule for what was not measured", d.Topic)
			}
			if abi.SignatureOf(r.Call) == nil {
				t.Errorf("%s: %q is not one export", d.Topic, r.Call)
			}
			if r.Field == "" || r.Canary == "" || r.Ours == "" || strings.Contains(r.String(), "*") {
				t.Errorf("%s: %s does not name one field and both values", d.Topic, r)
			}
		}
	}
}

func TestRulesFollowTheSideThatIsXenia(t *testing.T) {
	const asCanary, asOurs = "canary=1 ours=0", "canary=0 ours=1"
	for _, c := range []struct {
		set     string
		isXenia [2]bool
		want    string
	}{
		{"", [2]bool{false, false}, ""},
		{"", [2]bool{true, true}, ""},
		{"", [2]bool{true, false}, asCanary},
		{"", [2]bool{false, true}, asOurs},
		{"Xenia", [2]bool{false, false}, asCanary},
		{"xenia", [2]bool{false, true}, asOurs},
		{"none", [2]bool{true, false}, ""},
	} {
		choice, err := Load("", c.set)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, r := range choice.Rules(c.isXenia) {
			if r.Call == "KeSetEvent" {
				got = fmt.Sprintf("canary=%s ours=%s", r.Canary, r.Ours)
			}
		}
		if got != c.want {
			t.Errorf("--known %q, where canary and ours are Xenia %v: KeSetEvent's rule has %q, want %q", c.set, c.isXenia, got, c.want)
		}
	}
}
