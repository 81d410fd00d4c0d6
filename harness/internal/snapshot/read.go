package snapshot

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/textfile"
)

// Tree is a snapshot as read, from any engine.
type Tree struct {
	// Names lists the usual files, present or not, then any other that the
	// manifest lists.
	Names []string
	// Files holds the JSON files that are present.
	Files map[string]*Value
	// Faults lists the files of which the manifest says something else.
	Faults []Fault

	// saved holds the bytes of each file that is present.
	saved Encoded
}

// Fault is a file that does not match its manifest.
type Fault struct {
	File   string
	Listed *Value // nil if the manifest leaves the file out
	Actual *Value // nil if the file is missing
}

// Read reads the snapshot in dir. A missing file is left for the diff to report;
// a file that cannot be read or parsed is an error.
func Read(dir string) (*Tree, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, but a snapshot is a folder", dir)
	}
	t, err := read(dir, func(name string) ([]byte, error) { return textfile.Read(filepath.Join(dir, name), MaxFileSize) })
	if err != nil || len(t.Files) > 0 {
		return t, err
	}
	hint := ""
	for _, label := range []string{"canary", "ours"} {
		if Exists(filepath.Join(dir, label)) {
			hint += "; there is one in " + filepath.Join(dir, label)
		}
	}
	return nil, fmt.Errorf("%s holds no snapshot%s", dir, hint)
}

// Exists reports whether dir holds any file of a snapshot.
func Exists(dir string) bool {
	return slices.ContainsFunc(Paths(dir), func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// Tree reads the files without their ever being written.
func (e Encoded) Tree() (*Tree, error) {
	return read("", func(name string) ([]byte, error) {
		if data, ok := e[name]; ok {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
}

// ReadFile is Parse for a file that is no part of a snapshot.
func ReadFile(path string) (*Value, error) {
	data, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	v, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return v, nil
}

func read(dir string, load func(name string) ([]byte, error)) (*Tree, error) {
	t := &Tree{Names: slices.Clone(FileNames), Files: map[string]*Value{}, saved: Encoded{}}
	if err := t.add(dir, ManifestFile, nil, load); err != nil {
		return nil, err
	}
	listing := t.Files[ManifestFile].Get("files")
	if kind := listing.Kind(); kind != Map && kind != Absent {
		return nil, fmt.Errorf("%s: files is %s, not an object of names and hashes", filepath.Join(dir, ManifestFile), kind)
	}
	for _, entry := range listing.Items() {
		if !filepath.IsLocal(entry.key) || strings.ContainsAny(entry.key, `/\`) {
			return nil, fmt.Errorf("%s: %q is not the name of a file in the snapshot", filepath.Join(dir, ManifestFile), entry.key)
		}
		if !slices.Contains(FileNames, entry.key) {
			t.Names = append(t.Names, entry.key)
		}
	}
	for _, name := range t.Names {
		if name == ManifestFile {
			continue
		}
		if err := t.add(dir, name, listing, load); err != nil {
			return nil, err
		}
	}
	// These two are compared as memory, not as files.
	t.Names = slices.DeleteFunc(t.Names, func(name string) bool { return name == PagesFile || name == ImageFile })
	return t, t.addImage(load)
}

// addImage makes ImageFile the section contents of a snapshot that has none.
func (t *Tree) addImage(load func(string) ([]byte, error)) (err error) {
	memory := t.Files[MemoryFile]
	base, ok := t.Files[ConfigFile].Get("xex_image_base").Uint()
	if !ok || memory == nil || len(memory.Get("section_contents").Items()) > 0 {
		return nil
	}
	data, ok := t.saved[ImageFile]
	if !ok {
		data, err = load(ImageFile)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	t.saved[ImageFile] = data
	memory.set(&Value{kind: Array, key: "section_contents", items: []*Value{{kind: Map, items: []*Value{
		{kind: String, key: "content_b64", text: base64.StdEncoding.EncodeToString(data)},
		{kind: String, key: "end", text: Word(base + uint64(len(data))).String()},
		{kind: String, key: "start", text: Word(base).String()},
	}}}})
	return nil
}

// add reads one file, and checks it against the manifest's listing, if any.
func (t *Tree) add(dir, name string, listing *Value, load func(string) ([]byte, error)) error {
	listed := listing.Get(name)
	saved, err := load(name)
	if errors.Is(err, fs.ErrNotExist) {
		// The diff reports the absence of a usual file in any case.
		if !slices.Contains(FileNames, name) {
			t.Faults = append(t.Faults, Fault{File: name, Listed: listed})
		}
		return nil
	} else if err != nil {
		return err
	}
	t.saved[name] = saved
	// Git and Windows change line ends without anyone's editing the file.
	if listing != nil && !hashIs(listed, saved) && !hashIs(listed, textfile.Clean(saved)) {
		t.Faults = append(t.Faults, Fault{name, listed, HashOf(saved)})
	}
	if name == PagesFile || name == ImageFile {
		return nil
	}
	if filepath.Ext(name) != ".json" {
		t.Files[name] = &Value{kind: Map, items: []*Value{{kind: String, key: "sha256", text: HashOf(saved).text}}}
		return nil
	}
	path := filepath.Join(dir, name)
	v, err := Parse(saved)
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	if version := v.Get("schema_version"); version != nil {
		if n, _ := version.Uint(); n != SchemaVersion {
			return fmt.Errorf("%s: schema_version is %s, and only the number %d is known", path, version.AppendJSON(nil, 40), SchemaVersion)
		}
	}
	t.Files[name] = v
	return nil
}

// HashOf returns the SHA-256 of data as a snapshot writes it.
func HashOf(data []byte) *Value { return Text(Hash(sha256.Sum256(data)).String()) }

func hashIs(hash *Value, data []byte) bool {
	return strings.TrimPrefix(strings.ToLower(hash.Text()), "0x") == HashOf(data).text
}
