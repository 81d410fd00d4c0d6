package kernel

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
)

func TestEveryImplementedNameIsAnExport(t *testing.T) {
	for name, e := range implemented {
		if o, ok := abi.ByName(name); !ok {
			t.Errorf("%s is in no module's table, so no title can import it", name)
		} else if o.Variable != (e.locate != nil) {
			t.Errorf("%s is a variable in only one of its table and its code", name)
		}
	}
}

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
	for _, e := range Exports() {
		if e.Support == Full && !used[e.Name] {
			t.Errorf("%s is marked full, but no scenario's guest uses it", e.Name)
		}
	}
}

const exportsIntro = `# Exports

This page is generated from the export table: ` + "`go test ./emu/kernel -update`" + ` rewrites it.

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
		count := map[Support]int{}
		for _, e := range Exports() {
			if e.Module != module {
				continue
			}
			if count[e.Support]++; e.Support != Missing {
				fmt.Fprintf(&tables, "| %d | `%s` | %s | %s |\n", e.Ordinal, e.Name, e.Support, e.Note)
			}
		}
		fmt.Fprintf(&counts, "| %s | %d | %d | %d |\n", module, count[Full], count[Partial], count[Missing])
	}
	page := exportsIntro + counts.String() + tables.String()
	goldie.New(t, goldie.WithFixtureDir("../../docs"), goldie.WithNameSuffix(".md")).Assert(t, "exports", []byte(page))
}
