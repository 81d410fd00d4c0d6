package snapshot

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/outfile"
)

// Encoded is the bytes of a snapshot's files, by name.
type Encoded map[string][]byte

// Paths returns the paths of the files that a snapshot in dir may have.
func Paths(dir string) []string {
	var paths []string
	for _, name := range append(slices.Clip(FileNames), PagesFile, ImageFile) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// Write puts the files in dir, the manifest last. An earlier
// snapshot there stays whole until all of this one is on disk.
func (e Encoded) Write(dir string, durability outfile.Durability) error {
	var files []outfile.File
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if name != ManifestFile {
			files = append(files, outfile.Bytes(name, e[name]))
		}
	}
	if manifest, ok := e[ManifestFile]; ok {
		files = append(files, outfile.Bytes(ManifestFile, manifest))
	}
	return outfile.WriteFolder(dir, durability, files...)
}

// Copy writes the files that were read to another folder.
func (t *Tree) Copy(dir string, durability outfile.Durability) error {
	return t.saved.Write(dir, durability)
}

type stamp struct {
	Version int    `json:"schema_version"`
	Engine  string `json:"engine"`
}

type header struct {
	stamp
	Skip []string `json:"deterministic_skip"`
}

// Encode sorts the snapshot's lists and returns its files. now is the host's
// time, which is all that differs between two runs.
func (s *Snapshot) Encode(now time.Time) (Encoded, error) {
	s.sort()
	h := header{stamp: stamp{SchemaVersion, s.Engine}}
	contents := map[string]any{
		CPUFile: struct {
			header
			*CPU
		}{h, &s.CPU},
		MemoryFile: struct {
			header
			*Memory
		}{h, &s.Memory},
		KernelFile: struct {
			header
			*Kernel
		}{h, &s.Kernel},
		VFSFile: struct {
			header
			*VFS
		}{h, &s.VFS},
		ConfigFile: struct {
			header
			*Config
			HostNS    int64  `json:"host_ns_at_snapshot"`
			WallClock string `json:"wall_clock_iso8601"`
		}{header{h.stamp, ClockKeys}, &s.Config, now.UnixNano(), now.UTC().Format(time.RFC3339Nano)},
	}
	files, hashes := Encoded{}, map[string]Hash{}
	if len(s.PageBytes) > MaxFileSize {
		return nil, fmt.Errorf("%s: the guest's %d bytes in use are over the limit of %d for a dump", PagesFile, len(s.PageBytes), MaxFileSize)
	}
	if s.PageBytes != nil {
		files[PagesFile], hashes[PagesFile] = s.PageBytes, sha256.Sum256(s.PageBytes)
	}
	contents[ManifestFile] = struct {
		stamp
		Files map[string]Hash `json:"files"`
	}{h.stamp, hashes}
	for _, name := range FileNames {
		data, err := marshal(contents[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if name == MemoryFile {
			data = s.Memory.Contents.fillIn(data)
		}
		files[name], hashes[name] = data, sha256.Sum256(data)
	}
	return files, nil
}

// Blank returns a snapshot of zeros, for the sake of its keys.
var Blank = sync.OnceValue(func() *Tree {
	files, encodeErr := new(Snapshot).Encode(time.Time{})
	tree, readErr := files.Tree()
	if err := cmp.Or(encodeErr, readErr); err != nil {
		panic("BUG: " + err.Error())
	}
	return tree
})

func (s *Snapshot) sort() {
	slices.SortStableFunc(s.Memory.Regions, func(a, b Region) int { return cmp.Compare(a.Start, b.Start) })
	slices.SortStableFunc(s.Memory.Heaps, func(a, b Heap) int { return cmp.Compare(a.Base, b.Base) })
	slices.SortStableFunc(s.Memory.ImportRecords, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	slices.SortStableFunc(s.Kernel.Objects, func(a, b Object) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(s.Kernel.Names, func(a, b NamedObject) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(s.VFS.Cache, func(a, b CacheEntry) int { return cmp.Compare(a.Path, b.Path) })
}

// dumpMark is how marshal leaves the start of each piece's bytes. No string can
// hold it, since its quotes would be escaped there.
const dumpMark = `"content_b64": "`

// MarshalJSON tells no dump from an empty one. It leaves the bytes to fillIn,
// because sorting and indenting would copy them several times over.
func (c Contents) MarshalJSON() ([]byte, error) {
	hollow := slices.Clone([]Content(c))
	for i := range hollow {
		hollow[i].Data = nil
	}
	return json.Marshal(hollow, json.FormatNilSliceAsNull(c == nil))
}

func (c Contents) fillIn(text []byte) []byte {
	size := len(text)
	for _, piece := range c {
		size += base64.StdEncoding.EncodedLen(len(piece.Data))
	}
	filled := make([]byte, 0, size)
	for _, piece := range c {
		end := bytes.Index(text, []byte(dumpMark)) + len(dumpMark)
		filled, text = base64.StdEncoding.AppendEncode(append(filled, text[:end]...), piece.Data), text[end:]
	}
	return append(filled, text...)
}

// MarshalJSONTo adds the type's name to its code.
func (o Object) MarshalJSONTo(enc *jsontext.Encoder) error {
	type fields Object
	return json.MarshalEncode(enc, struct {
		fields
		Name string `json:"type"`
	}{fields(o), o.Type.String()})
}

func marshal(v any) ([]byte, error) {
	// Guest strings need not be UTF-8, and must stay distinct.
	guestText := json.MarshalFunc(func(s string) ([]byte, error) { return event.AppendText(nil, s), nil })
	data, err := json.Marshal(v, json.WithMarshalers(guestText))
	if err != nil {
		return nil, err
	}
	text := jsontext.Value(data)
	err = text.Indent(jsontext.WithIndent("  "), jsontext.ReorderRawObjects(true))
	return append(text, '\n'), err
}
