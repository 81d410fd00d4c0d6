package statediff_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/statediff"
)

// Key order, spacing, line ends, the spelling of numbers, the order of sets and
// the engine's own ids mean nothing.
func TestSpellingMeansNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRandom(t)
		files := invent(t, r)
		respelled := files
		for _, name := range snapshot.FileNames[:5] {
			text := []string{"", "\ufeff"}[r.IntN(2)] + respell(t, r, "", decode(t, files[name])) + "\r\n\r\n"
			respelled = withFile(t, respelled, name, []byte(text))
		}
		if result := compare(t, tree(t, files), tree(t, respelled)); len(result.Findings) > 0 {
			t.Fatalf("found %v", result.Findings)
		}
	})
}

func respell(t failer, r *rand.Rand, key string, v any) string {
	var parts []string
	shuffle := func() { r.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] }) }
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, fmt.Sprintf("%q :\t%s", key, respell(t, r, key, v[key])))
		}
		shuffle()
		return "{\r\n" + strings.Join(parts, ",\r\n\r\n") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, respell(t, r, key, item))
		}
		if setKeys[key] != "" || key == "objects" {
			shuffle()
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case json.Number:
		n, _ := strconv.ParseUint(string(v), 10, 64)
		return spellNumber(r, n)
	case string:
		if n, err := strconv.ParseUint(v, 0, 64); err == nil && strings.HasPrefix(v, "0x") {
			return spellNumber(r, n)
		}
		if key == "handle_semantic_id" { // other ids, in the same order
			n, _ := strconv.ParseUint(v, 16, 64)
			return fmt.Sprintf(`"%016X"`, n/2)
		}
		if strings.HasSuffix(key, "sha256") || key == "vr" || key == "vscr" {
			return `"` + []string{"", "0x"}[r.IntN(2)] + strings.ToUpper(v) + `"`
		}
	}
	return string(encode(t, v))
}

func spellNumber(r *rand.Rand, n uint64) string {
	if r.IntN(8) == 0 {
		return strconv.FormatInt(int64(n), 10)
	}
	return fmt.Sprintf([]string{`%d`, `"0x%x"`, `"0X%020X"`}[r.IntN(3)], n)
}

// No pair of files may crash the diff, and a snapshot that differs from itself
// must be one that the gate refuses.
func FuzzCompare(f *testing.F) {
	files := invent(f, rand.New(rand.NewPCG(1, 0)))
	files[snapshot.ManifestFile] = []byte("{}")
	for i, name := range snapshot.FileNames[:5] {
		f.Add(uint8(i), encode(f, decode(f, files[name])))
	}
	original := tree(f, files)
	title := &statediff.Title{Base: 0x82000000, Size: 0x40, Records: []snapshot.Span{{Start: 0x82000010, End: 0x82000020}}}
	f.Fuzz(func(t *testing.T, file uint8, data []byte) {
		name := snapshot.FileNames[file%5]
		parsed, err := snapshot.Parse(data)
		if err != nil {
			return
		}
		changed := &snapshot.Tree{Names: original.Names, Files: maps.Clone(original.Files)}
		changed.Files[name] = parsed
		if self := compare(t, changed, changed); len(self.Findings) != self.Count(statediff.Stop) {
			t.Fatalf("a snapshot differs from itself: %v", self.Findings)
		}
		for _, options := range []statediff.Options{{Identical: true}, {Title: title, Disassemble: func(uint32, uint32) string { return "" }}} {
			result, err := statediff.Compare(original, changed, options)
			if err != nil {
				t.Fatal(err)
			}
			encode(t, result)
		}
	})
}
