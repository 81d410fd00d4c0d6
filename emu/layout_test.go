package emu_test

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestNoPackageHoldsOverATenthOfTheSource(t *testing.T) {
	root, lines, total := os.DirFS(".."), map[string]int{}, 0
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(root, name)
		n := bytes.Count(text, []byte("\n"))
		lines[path.Dir(name)] += n
		total += n
		return err
	})
	if err != nil || lines["emu/kernel"] == 0 {
		t.Fatal("the source was not found: ", err)
	}
	for dir, n := range lines {
		if n > total/10 {
			t.Errorf("%s has %d of the %d lines outside tests: split it", dir, n, total)
		}
	}
}
