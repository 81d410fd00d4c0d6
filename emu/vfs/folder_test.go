package vfs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// folder makes a folder in which each file holds its own name.
func folder(t *testing.T, paths ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, path := range paths {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(filepath.Base(path)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLinksStayInsideTheFolder(t *testing.T) {
	dir := folder(t, "secret", "title/sub/a")
	for name, target := range map[string]string{
		"inside": "sub/a", "alias": "sub", "sub/loop": "..", "self": "self", "dangling": "nothing",
		"up": "../secret", "parent": "..", "absolute": filepath.Join(dir, "secret"),
	} {
		if err := os.Symlink(target, filepath.Join(dir, "title", name)); err != nil {
			t.Skip("this host makes no symbolic links:", err)
		}
	}
	files := New(mustOpen(t, OpenFolder, filepath.Join(dir, "title")), nil)
	if got, want := tree(t, files.title, ""), `alias\ alias\a=a inside=a sub\ sub\a=a `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestResolution(t *testing.T) {
	files := New(mustOpen(t, OpenFolder, filepath.Join(folder(t, "secret", "title/Media/A.bin"), "title")), nil)
	if err := errors.Join(files.Link(`\??\m:`, `game:\media`), files.Link("x:", "y:"), files.Link("y:", `x:\z`)); err != nil {
		t.Fatal(err)
	}
	const found = FolderDevice + `\Media\A.bin`
	for path, want := range map[string]string{
		`game:\media\a.BIN`:                        found,
		`\??\D:/MEDIA//./x/../a.bin`:               found,
		`game:media\a.bin`:                         found,
		`game:\..\..\media\a.bin`:                  found,
		`\System??\M:\a.bin`:                       found,
		`\device\harddisk0\partition1\media\a.bin`: found,
		`\Device\Harddisk0\partition0`:             `\Device\Harddisk0\Partition0`,
		`cache1:`:                                  `\CACHE1`,
		`game:\..\secret`:                          ErrNoName.Error(),
		FolderDevice + `\..\secret`:                ErrNoName.Error(),
		`game:\none\a.bin`:                         ErrNoPath.Error(),
		`game:\media\a.bin\b`:                      ErrNoPath.Error(),
		`game:\a*`:                                 ErrBadName.Error(),
		`x:\loops`:                                 ErrNoPath.Error(),
		`/etc/passwd`:                              ErrNoPath.Error(),
		``:                                         ErrNoPath.Error(),
	} {
		var got string
		if n, err := files.Find(path); err != nil {
			got = err.Error()
		} else {
			got = n.Path()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func readFile(m *Medium, path string) ([]byte, error) {
	n, err := m.Find(path)
	if err != nil {
		return nil, err
	}
	return n.Bytes()
}

func TestReadFile(t *testing.T) {
	dir := folder(t, "Default.XEX", "shrinks")
	m := mustOpen(t, OpenFolder, dir)
	if data, err := readFile(m, "default.xex"); string(data) != "Default.XEX" {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := readFile(m, "none"); !errors.Is(err, ErrNoName) {
		t.Errorf("a missing file: %v", err)
	}
	if err := os.Truncate(filepath.Join(dir, "shrinks"), 1); err != nil {
		t.Fatal(err)
	}
	if _, err := readFile(m, "shrinks"); err == nil || !strings.Contains(err.Error(), "shrank") {
		t.Errorf("a file that shrank: %v", err)
	}
	if _, err := (&Node{size: MaxWhole + 1}).Bytes(); err == nil || !strings.Contains(err.Error(), "over the limit of 512 MiB") {
		t.Errorf("a file over the limit: %v", err)
	}
}

func TestWithout(t *testing.T) {
	m := mustOpen(t, OpenFolder, folder(t, "a.XEXP", "b", "sub/c.xexp", "sub/d"))
	if got, want := tree(t, m.Without(".xexp").Root(), ""), `b=b sub\ sub\d=d `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*.*", "plain", true}, {"*.XPR", "a.b.xpr", true}, {"*.xpr", "a.xpr2", false},
		{"a?c", "ABC", true}, {"a?c", "ac", false}, {"a*b*", "ab", true}, {"a", "ab", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}
