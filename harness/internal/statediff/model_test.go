package statediff_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"pgregory.net/rapid"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/statediff"
)

// The laws edit snapshots through the standard library's JSON, so that they
// share no code with the reader that they test.

type failer interface{ Fatalf(string, ...any) }

// drawRandom returns a source of evenly spread choices; rapid's own favour the first.
func drawRandom(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "choices"), 0))
}

// invent returns a snapshot with something in every list, and objects that only
// their order tells apart.
func invent(t failer, r *rand.Rand) snapshot.Encoded {
	hash := func() snapshot.Hash { return sha256.Sum256(fmt.Append(nil, r.Uint64())) }
	region := func(name string, start, size snapshot.Word) snapshot.Region {
		return snapshot.Region{Span: snapshot.Span{Name: name, Start: start, End: start + size}, SHA256: hash()}
	}
	disc := hash()
	s := snapshot.Snapshot{
		Engine: "ours",
		CPU:    snapshot.CPU{PC: 0x82000010, ThreadID: 1, StackBase: 0x70020000, StackLimit: 0x70010000, TLSBase: 0x30001000, PCRBase: 0x30002000},
		Memory: snapshot.Memory{
			Regions: []snapshot.Region{
				region("image", 0x82000000, 0x40), region("stack", 0x70010000, 0x10000),
				region("tls", 0x30001000, 0x100), region("pcr", 0x30002000, 0x2D8),
			},
			Sections:      []snapshot.Region{region(".text", 0x82000000, 0x20), region(".data", 0x82000020, 0x20)},
			Heaps:         []snapshot.Heap{{Base: 0}, {Base: 0x40000000}, {Base: 0x80000000}, {Base: 0x90000000}},
			Contents:      snapshot.Contents{{Start: 0x82000000, End: 0x82000040, Data: make([]byte, 0x40)}},
			ImportRecords: []snapshot.Span{{Name: "DbgPrint", Start: 0x82000020, End: 0x82000024}},
		},
		Kernel: snapshot.Kernel{
			ExportsSHA256: hash(), ExportsSample: []string{"a", "b", "c"},
			Names: []snapshot.NamedObject{{Name: "ready", Handle: 4}, {Name: "ABCD", Handle: 8}},
			Objects: []snapshot.Object{
				{Type: sid.Event, Details: map[string]any{"name": "ready", "signaled": true}},
				{Type: sid.Mutant, Details: map[string]any{"name": "ABCD", "owner_thread_id": 1}},
				{Type: sid.Thread, Details: map[string]any{"is_entry_thread": true, "thread_id": 1}},
				{Type: sid.Thread, Details: map[string]any{"is_entry_thread": false, "thread_id": 2}},
				{Type: sid.Semaphore, Details: map[string]any{"guest_address": snapshot.Word(0x828a3230), "count": 0}},
			},
		},
		VFS: snapshot.VFS{
			Probes: []snapshot.Probe{{Path: `game:\`, Resolved: true}, {Path: `d:\x`}},
			Cache:  []snapshot.CacheEntry{{Path: "a/b", Size: 1, SHA256: hash()}, {Path: "c", SHA256: hash()}},
		},
		Config: snapshot.Config{
			Entry: 0x82000010, ImageBase: 0x82000000, ImageSize: 0x40, LoadedSHA256: hash(), CanonicalSHA256: hash(), DiscSHA256: &disc,
			Cvars: map[string]any{"clock_scale": 1, "phase_b_snapshot_dir": "out"},
		},
	}
	for i := range s.CPU.GPR {
		s.CPU.GPR[i], s.CPU.FPR[i], s.CPU.VR[i][r.IntN(4)] = snapshot.Quad(r.Uint64()), snapshot.Quad(r.Uint64()), r.Uint32()
	}
	for range 3 + r.IntN(4) {
		s.Kernel.Objects = append(s.Kernel.Objects, snapshot.Object{Type: sid.Event, Details: map[string]any{"signaled": r.IntN(2) == 0}})
	}
	for i := range s.Kernel.Objects {
		s.Kernel.Objects[i].ID, s.Kernel.Objects[i].Handle = sid.ID(r.Uint64()), snapshot.Word(4+4*i)
	}
	files, err := s.Encode(time.Unix(1, 0))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return files
}

func decode(t failer, data []byte) map[string]any {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var v map[string]any
	if err := dec.Decode(&v); err != nil {
		t.Fatalf("%v", err)
	}
	return v
}

// withFile returns the snapshot with one file replaced, and its manifest to match.
func withFile(t failer, files snapshot.Encoded, name string, data []byte) snapshot.Encoded {
	files = maps.Clone(files)
	files[name] = data
	manifest := decode(t, files[snapshot.ManifestFile])
	manifest["files"].(map[string]any)[name] = fmt.Sprintf("%x", sha256.Sum256(data))
	files[snapshot.ManifestFile] = encode(t, manifest)
	return files
}

func encode(t failer, v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return data
}

func tree(t failer, files snapshot.Encoded) *snapshot.Tree {
	tree, err := files.Tree()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return tree
}

func compare(t failer, canary, ours *snapshot.Tree) *statediff.Result {
	r, err := statediff.Compare(canary, ours, statediff.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return r
}

// spot is a value's place in a file.
type spot struct {
	file  string
	steps []any  // keys and indexes
	shape string // regions[].start
	path  string // as a finding has it, but with * for an object
	key   string // the last
	value any
	// element is the innermost list element on the way, if it is an object.
	element map[string]any
}

// setKeys gives, for each list that is a set, the key that names its elements.
var setKeys = map[string]string{"heaps": "base", "regions": "name", "handle_name_table": "name", "cache_root_listing": "relpath"}

// spots lists s and every place under it.
func spots(s spot) []spot {
	all := []spot{s}
	switch v := s.value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			dot := "."[:min(1, len(s.shape))]
			all = append(all, spots(spot{s.file, append(slices.Clip(s.steps), key), s.shape + dot + key, s.path + dot + key, key, v[key], s.element})...)
		}
	case []any:
		for i, item := range v {
			element, _ := item.(map[string]any)
			label := fmt.Sprint(i)
			if key, ok := setKeys[s.shape]; ok {
				label = fmt.Sprint(key, "=", element[key])
			} else if s.shape == "objects" {
				label = "*"
			}
			all = append(all, spots(spot{s.file, append(slices.Clip(s.steps), i), s.shape + "[]", s.path + "[" + label + "]", s.key, item, element})...)
		}
	}
	return all
}

// removed, as the result of an edit, takes the value out.
type removed struct{}

// edited returns a copy of v in which the value at steps is replacement.
func edited(v any, steps []any, replacement any) any {
	if len(steps) == 0 {
		return replacement
	}
	if key, ok := steps[0].(string); ok {
		m := maps.Clone(v.(map[string]any))
		m[key] = edited(m[key], steps[1:], replacement)
		if m[key] == (removed{}) {
			delete(m, key)
		}
		return m
	}
	list, i := slices.Clone(v.([]any)), steps[0].(int)
	list[i] = edited(list[i], steps[1:], replacement)
	if list[i] == (removed{}) {
		return slices.Delete(list, i, i+1)
	}
	return list
}
