package harness_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/testflags"
)

// varying matches what differs between runs on Xenia: large counts, and the order of findings.
var varying = regexp.MustCompile(`(?m)^\d+\. |\b\d{4,} (events|steps)`)

// TestOutsideManual runs what the manual shows of a real title and a real Xenia.
func TestOutsideManual(t *testing.T) {
	xenia := os.Getenv("XEPARITY_XENIA")
	if xenia == "" {
		t.Skip("set XEPARITY_XENIA to the absolute path of a Xenia executable")
	}
	actual := strings.NewReplacer("dolphin.xex", testflags.Title(t, "dolphin.xex"), "PATH", xenia)
	dir, tool := t.TempDir(), filepath.Join(installSelf(t), "xeparity")
	for page, text := range manual(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			first, rest, _ := strings.Cut(block[2], "\n")
			if block[1] == "asm" { // its first line names it
				if err := os.WriteFile(filepath.Join(dir, strings.TrimPrefix(first, "# ")), []byte(rest), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if !needsOutside(block[2]) {
				continue
			}
			cmd := exec.CommandContext(t.Context(), tool)
			for _, word := range strings.Fields(first)[2:] {
				cmd.Args = append(cmd.Args, actual.Replace(word))
			}
			cmd.Dir = dir
			output, _ := cmd.CombinedOutput() // the text tells how it ended
			got := varying.ReplaceAllString(string(output), "")
			for shown := range strings.SplitSeq(varying.ReplaceAllString(rest, ""), "...\n") {
				if !strings.Contains(got, shown) {
					t.Errorf("%s: %s\nlacks:\n%s\nin:\n%s", page, first, shown, output)
				}
			}
		}
	}
}
