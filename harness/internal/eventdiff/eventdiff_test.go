package eventdiff

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

func (l workload) text(side Side) []byte {
	var text bytes.Buffer
	_ = l.write(&text, side) // a Buffer does not fail
	return text.Bytes()
}

// The laws' logs are too small to fill a block, a bucket or a cache.
func TestLargerThanMemory(t *testing.T) {
	for _, l := range []workload{{threads: 3, events: 60_000}, {threads: 3000, events: 30_000}} {
		canary, ours := l.text(Canary), l.text(Ours)
		last := bytes.LastIndex(ours, []byte(`"return_value":`))
		ours[last+len(`"return`)] = '-'
		r, err := diffText(canary, ours, Options{memory: 100_000})
		if err != nil || r.Findings != (Findings{Diverged: 1, Other: 1}) || r.Matched != r.Logs.Canary.Events-1 {
			t.Fatalf("%+v: got %+v, %v", l, r, err)
		}
	}
}

func TestNoRoomForTheTemporaryFile(t *testing.T) {
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, filepath.Join(t.TempDir(), "missing"))
	}
	text := workload{threads: 2, events: 1000}.text(Ours)
	if _, err := diffText(text, text, Options{}); err != nil {
		t.Errorf("a small log needs no file, yet: %v", err)
	}
	if _, err := diffText(text, text, Options{memory: 1000}); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestFindingsPastTheReportsBoundsAreCounted(t *testing.T) {
	const threads = MaxContexts + 20
	var texts both[bytes.Buffer]
	for side := range texts {
		w := event.NewWriter(&texts[side], "")
		for tid := range uint32(threads) {
			pointer := 0x82000000 + 16*tid + 4*uint32(side)
			w.HandleCreate(event.Origin{TID: tid}, sid.SharedGlobal(pointer, sid.Event), sid.Event, pointer, "")
			w.ThreadExit(event.Origin{TID: tid}, uint32(side))
		}
		_ = w.Flush()
	}
	r, err := diffText(texts[Canary].Bytes(), texts[Ours].Bytes(), Options{})
	if err != nil || r.Findings != (Findings{Diverged: threads, Wrapped: 2 * threads}) {
		t.Fatalf("got %+v, %v", r, err)
	}
	if last := r.Threads[threads-1].FirstDivergence; last.Context != nil || last.Field != "payload.exit_code" {
		t.Errorf("the last divergence is %+v", last)
	}
	if len(r.Wrapped) != MaxWrapped || r.Wrapped[0].Pointer != 0x82000000 {
		t.Errorf("the one-sided objects are %+v", r.Wrapped)
	}
}

// Values that are easy to take for equal, and some that are.
func TestPairsOfValues(t *testing.T) {
	for _, c := range []struct {
		kind, canary, ours string
		equal              bool
	}{
		{"k", `"v":1`, `"v":true`, false},
		{"k", `"v":0`, `"v":null`, false},
		{"k", `"v":1`, `"v":"1"`, false},
		{"k", `"v":1`, `"v":1.0`, true},
		{"k", `"v":0.1`, `"v":0.10000000000000001`, false},
		{"k", `"v":[]`, `"v":{}`, false},
		{"k", `"v":{"a":1}`, `"v.a":1`, false},
		{"k", `"v":"\udc80"`, `"v":"\udc81"`, false},
		{"k", `"v":18446744073709551616`, `"v":0`, false},
		{"k", `"v":"0123456789abcdef"`, `"v":"0123456789abcdee"`, false},
		{"k", `"args":[1]`, `"args":[2]`, false},
		{"wait.begin", `"timeout_ns":-1`, `"timeout_ns":4294967295`, false},
		{"wait.begin", `"timeout_ns":-1`, `"timeout_ns":"0xffffffffffffffff"`, true},
		{"kernel.call", `"name":"A"`, `"name":["A"]`, false},
		{"kernel.call", `"args_resolved":{"a":[1]}`, `"args_resolved":{"a":[1,2]}`, false},
		{"kernel.call", `"args_resolved":{"a":1}`, `"args_resolved":1`, false},
		{"kernel.call", `"args_resolved":{"handle":"0123456789abcdef"}`, `"args_resolved":{"handle":"0123456789abcdee"}`, true},
		{"kernel.call", `"args_resolved":{"handle_path":"0123456789abcdef"}`, `"args_resolved":{"handle_path":"0123456789abcdee"}`, false},
		{"kernel.call", `"name":"KeInitializeEvent","args":[0,0,1]`, `"name":"KeInitializeEvent","args":[0,0,2]`, true},
		{"kernel.call", `"name":"KeInitializeEvent","args":[0,0,1]`, `"name":"KeInitializeEvent","args":[0,0,0]`, false},
		{"kernel.return", `"return_value":-1`, `"return_value":4294967295`, true},
		{"kernel.return", `"return_value":"0x100000001"`, `"return_value":1`, false},
		{"kernel.return", `"return_value":"0xffffffff00000001"`, `"return_value":1`, false},
		{"kernel.return", `"name":"ExAllocatePool","return_value":8,"status":0`, `"name":"ExAllocatePool","return_value":16,"status":0`, true},
		{"kernel.return", `"name":"ExAllocatePool","return_value":8,"status":0`, `"name":"ExAllocatePool","return_value":16,"status":1`, false},
	} {
		line := func(payload string) []byte {
			return fmt.Appendf(nil, `{"kind":%q,"tid":1,"tid_event_idx":0,"payload":{%s}}`, c.kind, payload)
		}
		if r, err := diffText(line(c.canary), line(c.ours), Options{}); err != nil || (r.ExitCode == 0) != c.equal {
			t.Errorf("%+v: got %+v, %v", c, r, err)
		}
	}
}

// Whatever can be read equals itself, differs from another log both ways or
// neither, and gives a result that can be written.
func FuzzDiff(f *testing.F) {
	f.Add(workload{threads: 2, events: 16}.text(Canary), workload{threads: 2, events: 16}.text(Ours))
	f.Fuzz(func(t *testing.T, canary, ours []byte) {
		r, err := diffText(canary, ours, Options{})
		if err != nil {
			return
		}
		same, sameErr := diffText(canary, canary, Options{})
		swapped, swappedErr := diffText(ours, canary, Options{})
		_, marshalErr := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
		if err := errors.Join(sameErr, swappedErr, marshalErr); err != nil || same.ExitCode != 0 || swapped.Findings != r.Findings {
			t.Fatalf("%v\nitself: %+v\nswapped: %+v\nresult: %+v", err, same, swapped, r)
		}
	})
}
