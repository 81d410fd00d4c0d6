package command

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/emu/textfile"
	"github.com/xeparity/xeparity/harness/internal/report"
)

const manualPath = "../../../docs/commands.md"

const manualIntroduction = `# Commands

<!-- Generated from the command table: go test ./harness/internal/command -run Manual -update -->

A command line is the same in a shell and in a [scenario](scenarios.md). 'xeparity COMMAND --help' prints what
stands here, and 'xeparity --version' the version. A 'COUNT' is written '50000000', '50M' or '4B'.

| Exit | Meaning |
|---|---|
| 0 | No divergence; or the guest ended, or used up '-n' |
| 1 | A divergence or a failed test; or the guest faulted, deadlocked or called a missing export |
| 2 | STOP: the two sides did not start equal. Nothing else exits with 2 |
| 3 | A wrong call, unreadable input, unwritable output, an interrupt or an internal error |

Reports, snapshots and executables are replaced only once the new ones are whole, so a full disk or Ctrl-C leaves
the earlier ones as they were. An output that names an input is refused. Colour and progress bars appear on a
terminal only; 'NO_COLOR=1' turns colour off there too.

| Command | Job |
|---|---|
`

func manual() string {
	var index, pages strings.Builder
	for _, r := range table() {
		fmt.Fprintf(&index, "| [%s](#%[1]s) | %s |\n", r.name, report.Prose(r.help))
		usage, options := describe(r)
		fmt.Fprintf(&pages, "\n## %s\n\n`%s`\n\n%s\n\n", r.name, usage, report.Prose(strings.TrimSpace(r.help+" "+r.detail)))
		if len(options) > 0 {
			pages.WriteString("| Argument or flag | Meaning |\n|---|---|\n")
			for _, o := range options {
				fmt.Fprintf(&pages, "| %s | %s |\n", report.Cell(o.spelling), report.Prose(o.help))
			}
			pages.WriteString("\n")
		}
		fmt.Fprintf(&pages, "```\n%s\n```\n", r.example)
	}
	return strings.ReplaceAll(manualIntroduction, "'", "`") + index.String() + pages.String()
}

func TestManualIsCurrent(t *testing.T) {
	if testflags.Update() {
		if err := os.WriteFile(manualPath, []byte(manual()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(manualPath); err != nil || string(textfile.Clean(saved)) != manual() {
		t.Errorf("%s is stale (%v): go test ./harness/internal/command -run Manual -update", manualPath, err)
	}
}

func TestEveryCommandIsDescribedAndItsExampleParses(t *testing.T) {
	for _, r := range table() {
		line, _, _ := strings.Cut(r.example, " > ")
		args, ok := strings.CutPrefix(line, program+" "+r.name)
		env := &Env{Stdout: io.Discard, Getenv: func(string) string { return "" }}
		if _, err := parse(r, strings.Fields(args), env); !ok || err != nil {
			t.Errorf("the example of %s, %q, is no call of it: %v", r.name, r.example, err)
		}
		_, options := describe(r)
		for _, o := range append(options, option{"itself", r.help}) {
			if !strings.HasSuffix(o.help, ".") {
				t.Errorf("%s: the help of %s is not a sentence: %q", r.name, o.spelling, o.help)
			}
		}
	}
}
