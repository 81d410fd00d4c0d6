package vfs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFileActsAsASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Places near the edges of blocks are where the faults would be.
		place := rapid.Custom(func(t *rapid.T) int {
			return max(0, rapid.IntRange(0, 3).Draw(t, "block")*blockSize+rapid.IntRange(-2, 2).Draw(t, "offset"))
		})
		model := bytes.Repeat([]byte{0xBA}, place.Draw(t, "size"))
		e := &entry{name: "f", size: int64(len(model)), data: bytes.NewReader(bytes.Clone(model))}
		files := New(&Medium{root: &entry{list: func() ([]*entry, error) { return []*entry{e}, nil }}}, nil)
		n, _ := files.Find(`game:\f`)
		grow := func(size int) { model = append(model, make([]byte, max(0, size-len(model)))...) }
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				at, data := place.Draw(t, "at"), bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, 1+place.Draw(t, "length"))
				grow(at + len(data))
				copy(model[at:], data)
				check(t, n.Write(data, int64(at)))
			},
			"truncate": func(t *rapid.T) {
				size := place.Draw(t, "size")
				grow(size)
				model = model[:size]
				check(t, n.Truncate(int64(size)))
			},
			"": func(t *rapid.T) {
				at := min(place.Draw(t, "from"), len(model))
				got := make([]byte, len(model)-at+1)
				if count, err := n.ReadAt(got, int64(at)); !errors.Is(err, io.EOF) || !bytes.Equal(got[:count], model[at:]) {
					t.Fatalf("read %d bytes and %v; the model has %d, or other contents", count, err, len(model)-at)
				}
			},
		})
		if check(t, n.Remove()); files.Free() != OverlayLimit {
			t.Fatalf("%d bytes leaked", OverlayLimit-files.Free())
		}
	})
}

func check(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func find(t *testing.T, files *FS, path string) *Node {
	t.Helper()
	n, err := files.Find(path)
	check(t, err)
	return n
}

func at(t *testing.T, files *FS, path string) Place {
	t.Helper()
	p, err := files.Locate(path)
	check(t, err)
	return p
}

func TestEveryChangeIsPrivateAndHashed(t *testing.T) {
	dir := folder(t, "a", "b", "sub/c")
	m := mustOpen(t, OpenFolder, dir)
	untouched := New(m, m)
	seen := map[[sha256.Size]byte]string{untouched.Hash(): "nothing"}
	for name, change := range map[string]func(*FS) error{
		"write":    func(f *FS) error { return find(t, f, `game:\a`).Write([]byte("x"), 0) },
		"write y":  func(f *FS) error { return find(t, f, `game:\a`).Write([]byte("y"), 0) },
		"cache":    func(f *FS) error { return find(t, f, `cache:\a`).Write([]byte("x"), 0) },
		"truncate": func(f *FS) error { return find(t, f, `game:\a`).Truncate(0) },
		"remove":   func(f *FS) error { return find(t, f, `game:\sub\c`).Remove() },
		"rename":   func(f *FS) error { return find(t, f, `game:\a`).Rename(at(t, f, `game:\sub\a`), false) },
		"replace":  func(f *FS) error { return find(t, f, `game:\a`).Rename(at(t, f, `game:\b`), true) },
		"recase":   func(f *FS) error { return find(t, f, `game:\a`).Rename(at(t, f, `game:\A`), false) },
		"create":   func(f *FS) error { _, err := at(t, f, `game:\new`).Create(true); return err },
		"link":     func(f *FS) error { return f.Link("e:", "d:") },
	} {
		files := New(m, m)
		check(t, change(files))
		if other, ok := seen[files.Hash()]; ok {
			t.Errorf("%s hashes as %s does", name, other)
		}
		seen[files.Hash()] = name
	}
	const original = `a=a b=b sub\ sub\c=c `
	for _, files := range []*FS{untouched, New(mustOpen(t, OpenFolder, dir), nil)} {
		if got := tree(t, files.title, ""); got != original {
			t.Errorf("the folder became %s", got)
		}
		if seen[files.Hash()] != "nothing" {
			t.Error("looking changed the hash")
		}
	}
}

func TestRefusals(t *testing.T) {
	files := New(mustOpen(t, OpenFolder, folder(t, "a", "b", "sub/c")), nil)
	a, sub := find(t, files, `game:\a`), find(t, files, `game:\sub`)
	files.overlay.used = OverlayLimit - blockSize
	for i, c := range []struct{ got, want error }{
		{sub.Remove(), ErrNotEmpty},
		{files.title.Remove(), ErrDenied},
		{a.Rename(at(t, files, `game:\b`), false), ErrExists},
		{a.Rename(at(t, files, `game:\sub`), true), ErrDenied},
		{a.Rename(at(t, files, `cache:\a`), false), ErrDevice},
		{sub.Rename(at(t, files, `game:\sub\in`), false), ErrDenied},
		{a.Write(make([]byte, blockSize+1), 0), ErrFull},
		{a.Write([]byte{1}, MaxFileSize), ErrFull},
		{files.Link("D:", "x"), ErrExists},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
	if got := tree(t, files.title, ""); got != `a=a b=b sub\ sub\c=c ` {
		t.Errorf("refused calls left %s", got)
	}
}

func TestPathsStayShort(t *testing.T) {
	files, name := New(nil, nil), strings.Repeat("n", MaxName)
	path := "cache:"
	for range 3 {
		path += separator + name
		_, err := at(t, files, path).Create(true)
		check(t, err)
	}
	if _, err := at(t, files, path+separator+name).Create(true); !errors.Is(err, ErrBadName) {
		t.Errorf("creating past the limit: %v", err)
	}
	other := `cache:\` + strings.Repeat("m", MaxName)
	_, err := at(t, files, other).Create(true)
	check(t, err)
	if err := find(t, files, `cache:\`+name).Rename(at(t, files, other+separator+name), false); !errors.Is(err, ErrBadName) {
		t.Errorf("moving past the limit: %v", err)
	}
}

func TestCacheListing(t *testing.T) {
	got, err := New(nil, mustOpen(t, OpenFolder, folder(t, "b", "C", "a/x"))).CacheListing()
	check(t, err)
	sum := func(s string) [sha256.Size]byte { return sha256.Sum256([]byte(s)) }
	if want := []CacheFile{{"C", 1, sum("C")}, {"a/x", 1, sum("x")}, {"b", 1, sum("b")}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
