package testflags

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Titles returns the absolute path of every .xex file under XEPARITY_TITLES. It
// skips the test if that is not set.
func Titles(t testing.TB) (paths []string) {
	t.Helper()
	root := os.Getenv("XEPARITY_TITLES")
	if root == "" {
		t.Skip("set XEPARITY_TITLES to a folder that holds the real executables")
	}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.EqualFold(filepath.Ext(path), ".xex") {
			path, err = filepath.Abs(path)
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no executable under %s: %v", root, err)
	}
	return paths
}

// Title returns the one of Titles that has the file name.
func Title(t testing.TB, name string) string {
	t.Helper()
	for _, path := range Titles(t) {
		if strings.EqualFold(filepath.Base(path), name) {
			return path
		}
	}
	t.Fatalf("%s is not under XEPARITY_TITLES", name)
	return ""
}
