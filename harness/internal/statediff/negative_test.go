package statediff_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/statediff"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// The negative gate: any one changed, removed or added compared value is
// reported at that place and nowhere else, with the right class and exit code.

func TestNegativeGateOnGeneratedGuests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRandom(t)
		for _, files := range []snapshot.Encoded{testguest.Record(t, testguest.Draw(t)).Snapshot, invent(t, r)} {
			groups := spotsByShape(t, files)
			group := groups[r.IntN(len(groups))]
			checkFaults(t, files, group[r.IntN(len(group))], r)
		}
	})
}

func TestNegativeGateOnEveryKey(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	files := invent(t, r)
	for _, group := range spotsByShape(t, files) {
		for _, s := range group[:min(len(group), 4)] {
			checkFaults(t, files, s, r)
		}
	}
}

// A second thread that claims to be the entry thread must not take the real one's partner.
func TestTwoEntryThreads(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		files := invent(t, r)
		for _, s := range spots(spot{file: snapshot.KernelFile, value: decode(t, files[snapshot.KernelFile])}) {
			if s.key == "is_entry_thread" {
				checkFaults(t, files, s, r)
			}
		}
	}
}

// spotsByShape groups a snapshot's places, so that 128 vector registers are
// chosen no more often than one key.
func spotsByShape(t failer, files snapshot.Encoded) (groups [][]spot) {
	byShape := map[string][]spot{}
	for _, name := range snapshot.FileNames[:5] {
		for _, s := range spots(spot{file: name, value: decode(t, files[name])}) {
			if s.key != "schema_version" && s.key != "deterministic_skip" {
				byShape[name+s.shape] = append(byShape[name+s.shape], s)
			}
		}
	}
	for _, shape := range slices.Sorted(maps.Keys(byShape)) {
		groups = append(groups, byShape[shape])
	}
	return groups
}

// fault is one edit, and what the specification says of it.
type fault struct {
	replacement any
	class       statediff.Class // "" if nothing must be reported
	path        string
	// also matches the paths of the other findings that follow from the edit.
	also string
}

func checkFaults(t failer, files snapshot.Encoded, s spot, r *rand.Rand) {
	original := tree(t, files)
	for _, f := range faultsAt(s) {
		if strings.HasPrefix(s.shape, "cache_root_listing") {
			f.class = statediff.Cache
		}
		canary, ours := original, tree(t, withFile(t, files, s.file, encode(t, edited(decode(t, files[s.file]), s.steps, f.replacement))))
		if r.IntN(2) == 0 {
			canary, ours = ours, canary
		}
		result := compare(t, canary, ours)
		if problem := f.judge(s.file, result); problem != "" {
			t.Fatalf("%s %s, from %v to %#v: %s; want %q at %s, got exit %d and %v",
				s.file, s.path, s.value, f.replacement, problem, f.class, f.path, result.ExitCode, result.Findings)
		}
	}
}

func (f fault) judge(file string, result *statediff.Result) string {
	matches := func(pattern, path string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(path)
	}
	found := f.class == ""
	for _, got := range result.Findings {
		if got.File == file && matches(f.path, got.Path) && got.Class == f.class {
			found = true
		} else if f.also == "" || !matches(f.also, got.Path) {
			return "a false finding"
		}
	}
	exitCode, ok := map[statediff.Class]int{"": 0, statediff.Timing: 0, statediff.Stop: 2}[f.class]
	if !ok {
		exitCode = 1
	}
	switch {
	case !found:
		return "not reported"
	case result.ExitCode != exitCode:
		return "the wrong exit code"
	}
	return ""
}

func faultsAt(s spot) (faults []fault) {
	switch v := s.value.(type) {
	case map[string]any:
		grown := maps.Clone(v)
		grown["extra"] = 0
		faults = append(faults, fault{grown, statediff.Structural, strings.TrimPrefix(s.path+".extra", "."), ""})
	case []any:
		faults = append(faults, fault{append(slices.Clip(v), map[string]any{"name": "extra"}), statediff.Structural, s.path + "[*]", s.path})
	default:
		faults = append(faults, change(s))
	}
	if len(s.steps) > 0 {
		faults = append(faults, removal(s))
	}
	return faults
}

var (
	skippedKeys = []string{
		"engine", "handle_semantic_id", "raw_handle_id", "exports_registered_count",
		"phase_b_snapshot_dir", "phase_b_snapshot_and_exit", "phase_b_dump_section_content",
	}
	gateKeys       = []string{"image_loaded_sha256", "xex_entry_point", "pc"}
	optionalShapes = []string{"regions[].name", "sections", "import_records", "section_contents[].content_b64", "image_canonical_sha256", "snapshot_instruction"}
	allocatorKeys  = []string{
		"thread_id", "owner_thread_id", "stack_base", "stack_limit", "tls_base", "pcr_base",
		"committed_pages_total", "free", "reserved", "committed",
	}
)

// common settles the cases in which it does not matter what the edit is.
func (f *fault) common(s spot) bool {
	list, member, _ := strings.Cut(s.shape, "[].")
	switch {
	case slices.Contains(skippedKeys, s.key):
		f.class = ""
	case slices.Contains(snapshot.ClockKeys, s.key):
		f.class = statediff.Timing
	case slices.Contains(gateKeys, s.shape):
		f.class, f.also = statediff.Stop, "pc"
	case member != "" && setKeys[list] == member: // the element is another one now
		f.class, f.path, f.also = statediff.Structural, strings.TrimSuffix(s.path, "."+member), list+"[*]"
	default:
		return false
	}
	return true
}

func change(s spot) fault {
	f := fault{replacement: other(s.value), class: statediff.Content, path: s.path}
	switch {
	case f.common(s):
	case s.value == nil:
		f.class = statediff.Structural
	case s.key == "iso_sha256":
		f.class = statediff.Stop
	case strings.HasSuffix(s.key, "sha256"):
		f.class = statediff.Hash
	case slices.Contains(allocatorKeys, s.key), strings.HasPrefix(s.shape, "regions[]") && s.element["name"] != "image":
		f.class = statediff.Allocator
	}
	return f
}

func removal(s spot) fault {
	f := fault{replacement: removed{}, class: statediff.Structural, path: s.path}
	list, isElement := strings.CutSuffix(s.path[:strings.LastIndex(s.path, "[")+1], "[")
	switch {
	case slices.Contains(optionalShapes, s.shape):
		f.class = ""
	case f.common(s):
	case isElement && strings.HasSuffix(s.shape, "[]"):
		f.also = list
		if s.element == nil { // one of several equal values could be the one
			f.path = list + "[*]"
		}
	}
	return f
}

// other returns a different value of the same type.
func other(v any) any {
	switch v := v.(type) {
	case bool:
		return !v
	case json.Number:
		n, _ := v.Int64()
		return n + 1
	case string:
		if strings.HasSuffix(v, "1") {
			return v[:len(v)-1] + "2"
		}
		return fmt.Sprint(v[:max(0, len(v)-1)], 1)
	}
	return 0
}
