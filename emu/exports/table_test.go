package exports

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestEveryFullExportIsInAScenario(t *testing.T) {
	scripts, err := filepath.Glob("../../testdata/scripts/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	comment, word := regexp.MustCompile(`(?m)(^|\s)# .*`), regexp.MustCompile(`\w+`)
	used := map[string]bool{}
	for _, path := range scripts {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		_, files, _ := bytes.Cut(text, []byte("\n-- "))
		for _, name := range word.FindAll(comment.ReplaceAll(files, nil), -1) {
			used[string(name)] = true
		}
	}
	for _, e := range Table().All() {
		if e.Support == kernel.Full && !used[e.Name] {
			t.Errorf("%s is marked full, but no scenario's guest uses it", e.Name)
		}
	}
}

const exportsIntro = `# Exports

This page is generated from the export table: ` + "`go test ./emu/exports -update`" + ` rewrites it.

A **full** export keeps its contract, and a scenario calls it. A **partial** one leaves out what its note says.
Every export not listed is **missing**: a call to it stops the run and names it, unless ` + "`--unimplemented continue`" + `
is given. ` + "`xeparity info`" + ` lists a title's imports with their levels.

| Module | Full | Partial | Missing |
|---|--:|--:|--:|
`

func TestExportsPage(t *testing.T) {
	var counts, tables strings.Builder
	for _, module := range []string{abi.Kernel, abi.XAM, abi.XBDM} {
		fmt.Fprintf(&tables, "\n## %s\n\n| Ordinal | Export | Support | Note |\n|--:|---|---|---|\n", module)
		count := map[kernel.Support]int{}
		for _, e := range Table().All() {
			if e.Module != module {
				continue
			}
			count[e.Support]++
			if e.Support != kernel.Missing {
				fmt.Fprintf(&tables, "| %d | `%s` | %s | %s |\n", e.Ordinal, e.Name, e.Support, e.Note)
			}
		}
		fmt.Fprintf(&counts, "| %s | %d | %d | %d |\n", module, count[kernel.Full], count[kernel.Partial], count[kernel.Missing])
	}
	page := exportsIntro + counts.String() + tables.String()
	goldie.New(t, goldie.WithFixtureDir("../../docs"), goldie.WithNameSuffix(".md")).Assert(t, "exports", []byte(page))
}
