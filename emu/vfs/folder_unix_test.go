//go:build unix

package vfs

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"
)

func TestPipesNeverBlock(t *testing.T) {
	dir := folder(t, "a")
	pipe := filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := tree(t, New(mustOpen(t, OpenFolder, dir), nil).title, ""); got != "a=a " {
		t.Errorf("got %s", got)
	}
	if _, err := Open(pipe); !errors.Is(err, ErrNotImage) {
		t.Errorf("a pipe as a disc: %v", err)
	}
	if _, err := OpenFolder(pipe); err == nil {
		t.Error("a pipe opened as a folder")
	}
}
