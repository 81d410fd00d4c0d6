package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/harness"
)

// readAll returns the text of the files that match the patterns, by path.
func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

func manual(t *testing.T) map[string]string {
	return readAll(t, "../README.md", "../CHANGELOG.md", "../docs/*.md")
}

var (
	codeBlock    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	shownCommand = regexp.MustCompile(`(?m)^(?:\$ )?(xeparity .*)$`)
	runCommand   = regexp.MustCompile(`(?m)^[^#\n]*?\b(xeparity .*?)(?: &\w*&?)?$`)
	link         = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func TestScenariosInTheManualPass(t *testing.T) {
	dir := t.TempDir()
	scripts := filepath.Join(dir, "testdata", "scripts")
	if err := os.MkdirAll(scripts, 0o777); err != nil {
		t.Fatal(err)
	}
	for page, text := range manual(t) {
		for i, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if block[1] != "txtar" {
				continue
			}
			if err := os.WriteFile(filepath.Join(scripts, fmt.Sprintf("%s_%d.txtar", filepath.Base(page), i)), []byte(block[2]), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	harness.Run(t, harness.Options{Dir: dir})
}

func TestEveryCommandInTheManualIsInAScenario(t *testing.T) {
	run, goldens := map[string]bool{}, map[string]bool{}
	for _, text := range readAll(t, "../testdata/scripts/*.txtar") {
		for _, line := range runCommand.FindAllStringSubmatch(text, -1) {
			run[line[1]] = true
		}
	}
	for _, text := range readAll(t, "../golden/*") {
		goldens[text] = true
	}
	for page, text := range manual(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if needsOutside(block[2]) {
				continue
			}
			for _, line := range shownCommand.FindAllStringSubmatch(block[2], -1) {
				if block[1] != "txtar" && !run[line[1]] {
					t.Errorf("%s shows a command that no scenario runs: %s", page, line[1])
				}
			}
			if command, output, _ := strings.Cut(block[2], "\n"); block[1] == "console" && !goldens[output] {
				t.Errorf("%s shows output that is no golden, after %s", page, command)
			}
		}
	}
}

// needsOutside reports whether a block shows a run on a real title or a real Xenia.
func needsOutside(block string) bool {
	command, _, _ := strings.Cut(block, "\n")
	return strings.HasPrefix(command, "$ ") && (strings.Contains(command, "dolphin.xex") || strings.Contains(command, "xenia:PATH"))
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	for page, text := range manual(t) {
		for _, target := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
