package outfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func mustHold(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestOneFailureReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "first"), filepath.Join(dir, "second")
	if err := Write(Bytes(first, []byte("old"))); err != nil {
		t.Fatal(err)
	}
	planted := errors.New("planted")
	err := Write(Bytes(first, []byte("new")), File{second, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 2*bufferSize))
		return planted
	}})
	if !errors.Is(err, planted) {
		t.Errorf("got %v", err)
	}
	mustHold(t, first, "old")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left behind %v", entries)
	}
}

func TestLinksAndNeighboursSurvive(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := Write(Bytes(target, []byte("old")), Bytes(filepath.Join(dir, "notes"), []byte("mine"))); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Skip("this host makes no links:", err)
	}
	if err := WriteFolder(dir, Durable, Bytes("link", []byte("new"))); err != nil {
		t.Fatal(err)
	}
	mustHold(t, target, "new")
	mustHold(t, filepath.Join(dir, "notes"), "mine")
}
