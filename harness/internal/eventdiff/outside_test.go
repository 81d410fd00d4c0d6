package eventdiff

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestOutsideNoise judges logs of a real Xenia, leaving one out at a time.
// XEPARITY_XENIA_LOGS names a folder with a folder for each title, which holds
// the clean runs a.jsonl.zst to d.jsonl.zst and runs with a planted bug. Beside
// them, each row of bugs.tsv has a title, a file, the bug, and what a report must
// name: call sites as 0x82001040, exports, or a thread as "tid 6".
func TestOutsideNoise(t *testing.T) {
	dir := os.Getenv("XEPARITY_XENIA_LOGS")
	if dir == "" {
		t.Skip("set XEPARITY_XENIA_LOGS to a folder of Xenia's logs")
	}
	table, err := os.ReadFile(filepath.Join(dir, "bugs.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	firsts, _ := filepath.Glob(filepath.Join(dir, "*", "a.jsonl.zst"))
	for _, c := range []struct {
		name       string
		references int
		options    Options
		alarmsIn12 int
	}{{"three references", 3, Options{}, 0}, {"two references", 2, Options{}, 1}, {"by site", 1, Options{BySite: true}, 1}} {
		var clean, alarms, bugs, named int
		for _, first := range firsts {
			title := filepath.Dir(first)
			runs, _ := filepath.Glob(filepath.Join(title, "[a-d].jsonl.zst"))
			for _, references := range choices(runs, c.references) {
				for _, candidate := range runs {
					if !slices.Contains(references, candidate) {
						clean++
						if found := judge(t, references, candidate, c.options); len(found) > 0 {
							alarms++
							t.Logf("%s: false alarm in %s against %s: %s: %s", c.name, candidate, references, found[0].Key, found[0].Text)
						}
					}
				}
				for _, row := range rows {
					if cells := strings.Split(row, "\t"); cells[0] == filepath.Base(title) {
						bugs++
						if found := judge(t, references, filepath.Join(title, cells[1]), c.options); names(found, cells[3]) {
							named++
						} else {
							t.Errorf("%s: %s against %s: %d findings, and none of the first names %s", c.name, cells[1], references, len(found), cells[3])
						}
						// The first run had the least load, so it gets as far as any bug.
						if c.references == 1 && references[0] == first && len(judge(t, []string{filepath.Join(title, cells[1])}, references[0], c.options)) == 0 {
							t.Errorf("%s: %s passes as the reference of %s", c.name, cells[1], references[0])
						}
					}
				}
			}
		}
		t.Logf("%s: %d false alarms in %d; %d bugs named of %d", c.name, alarms, clean, named, bugs)
		if clean == 0 || 12*alarms > c.alarmsIn12*clean {
			t.Errorf("%s: too many false alarms, or no logs", c.name)
		}
	}
}

// choices returns every way to choose n of some paths.
func choices(paths []string, n int) (all [][]string) {
	if n == 0 {
		return [][]string{nil}
	}
	for i, path := range paths {
		for _, rest := range choices(paths[i+1:], n-1) {
			all = append(all, append([]string{path}, rest...))
		}
	}
	return all
}

func judge(t *testing.T, references []string, candidate string, options Options) []Finding {
	var runs []Run
	for _, path := range references {
		runs = append(runs, Run{Path: path})
	}
	r, err := Compare(t.Context(), runs, []Run{{Path: candidate}}, options)
	if err != nil {
		t.Fatal(err)
	}
	return r.Differences
}

var (
	namedSite   = regexp.MustCompile(`0x8[0-9a-f]{7}`)
	namedThread = regexp.MustCompile(`tid \d+`)
)

// names reports whether one of the first three findings is on the thread that a
// text names, and at a site or an export that it names, unless it stands still.
func names(found []Finding, text string) bool {
	return slices.ContainsFunc(found[:min(len(found), 3)], func(f Finding) bool {
		return f.TID.Canary != nil && fmt.Sprint("tid ", *f.TID.Canary) == namedThread.FindString(text) &&
			(f.Kind == KindStall || strings.Contains(text, "another path") || f.Call != "" && strings.Contains(text, f.Call) ||
				slices.Contains(namedSite.FindAllString(text, -1), fmt.Sprintf("0x%08x", f.Site)))
	})
}
