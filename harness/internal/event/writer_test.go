package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

func TestWrittenEventsReadBack(t *testing.T) {
	type payload = map[string]any
	const id = sid.ID(0xac8315b371bcf7cb)
	var log bytes.Buffer
	w, export, at := NewWriter(&log, "ours"), NewExport("xam.xex", 7, "F"), Origin{TID: 3, LR: 0x82000004}
	w.Call(at, export, []uint64{1, 1 << 63}, []Arg{
		Uint("u", 1), Int("i", -1), Word("w", 0xabcdef09), Text("path", "\"\\\x01é"), Object("o", id),
	})
	w.HandleCreate(at, id, sid.Semaphore, 4, "s")
	w.WaitBegin(at, Wait{[]sid.ID{id}, Forever, true, true})
	w.HandleDestroy(at, id, 4)
	w.ThreadCreate(at, 9, 0x82000000)
	w.Return(at, export, 1<<40|5)
	w.ThreadExit(Origin{TID: 9}, 6)
	want := []plainEvent{
		{KindImportCall, 3, payload{"module": "xam.xex", "ord": uint64(7), "name": "F"}},
		{KindKernelCall, 3, payload{"name": "F", "args": []any{uint64(1), uint64(1 << 63)}, "args_resolved": payload{
			"u": uint64(1), "i": int64(-1), "w": uint64(0xabcdef09), "path": "\"\\\x01é", "o_sid": id,
		}}},
		{KindHandleCreate, 3, payload{"handle_semantic_id": id, "object_type": uint64(3), "raw_handle_id": uint64(4), "object_name": "s"}},
		{KindWaitBegin, 3, payload{"handles_semantic_ids": []any{id}, "timeout_ns": int64(-1), "alertable": true, "wait_type": "all"}},
		{KindHandleDestroy, 3, payload{"handle_semantic_id": id, "raw_handle_id": uint64(4)}},
		{KindThreadCreate, 3, payload{"child_tid": uint64(9), "entry_pc": uint64(0x82000000)}},
		{KindKernelReturn, 3, payload{"name": "F", "return_value": uint64(1<<40 | 5), "status": uint64(5)}},
		{KindThreadExit, 9, payload{"exit_code": uint64(6)}},
	}
	// The reader checks the indexes, which by now have carried into new digits.
	for range 1001 {
		w.ThreadExit(Origin{TID: 9}, 6)
		want = append(want, want[len(want)-1])
	}
	if err := w.Flush(); err != nil || w.NextIndex(3) != 7 {
		t.Fatal(err, w.NextIndex(3))
	}
	if got, err := readText(log.String()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v\nwant %v", got[:min(len(got), 8)], err, want[:8])
	}
}

func TestGuestTextIsValidJSONAndLosesNothing(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\xff", "\xee", "\uefff", "\ufffd", "\xc3"}))
	rapid.Check(t, func(t *rapid.T) {
		text := piece.Draw(t, "a") + piece.Draw(t, "b") + piece.Draw(t, "c")
		var decoded string
		if written := AppendText(nil, text); !utf8.Valid(written) || json.Unmarshal(written, &decoded) != nil {
			t.Fatalf("%q is not JSON", written)
		}
		var restored []byte
		for _, r := range decoded {
			if r&^0xff == rawByteBase {
				restored = append(restored, byte(r))
			} else {
				restored = utf8.AppendRune(restored, r)
			}
		}
		if string(restored) != text {
			t.Fatalf("got %q", restored)
		}
	})
}

type fullDisk struct{ writes [][]byte }

func (d *fullDisk) Write(p []byte) (int, error) {
	d.writes = append(d.writes, bytes.Clone(p))
	return 0, io.ErrShortWrite
}

func TestWriterSendsWholeLinesAndStopsAtAnError(t *testing.T) {
	var disk fullDisk
	w := NewWriter(&disk, "ours")
	for range flushSize / 32 {
		w.ThreadExit(Origin{}, 0)
	}
	if err := w.Flush(); !errors.Is(err, io.ErrShortWrite) || len(disk.writes) != 1 || !bytes.HasSuffix(disk.writes[0], []byte("}}\n")) {
		t.Errorf("got %v after %d writes", err, len(disk.writes))
	}
}

// BenchmarkWriter logs calls, and reports how many times as fast that is as
// encoding/json writing the same lines from structs.
func BenchmarkWriter(b *testing.B) {
	w, export := NewWriter(io.Discard, "ours"), NewExport("xboxkrnl.exe", 246, "NtSetEvent")
	args, resolved := []uint64{0xf8000004, 0}, []Arg{Object("event", 0xac8315b371bcf7cb)}
	b.ReportAllocs()
	for cycle := uint64(0); b.Loop(); cycle += 1000 {
		at := Origin{1, 0x82001000, cycle}
		w.Call(at, export, args, resolved)
		w.Return(at, export, 0)
	}
	b.ReportMetric(float64(timeLibraryCall())*float64(b.N)/float64(b.Elapsed()), "x-encoding/json")
}

func timeLibraryCall() time.Duration {
	type resolved struct {
		Event string `json:"event_sid"`
	}
	type payload struct {
		Module   string    `json:"module,omitempty"`
		Ordinal  int       `json:"ord,omitempty"`
		Name     string    `json:"name"`
		Args     []string  `json:"args,omitempty"`
		Resolved *resolved `json:"args_resolved,omitempty"`
		Result   *uint64   `json:"return_value,omitempty"`
		Status   string    `json:"status,omitempty"`
	}
	line := struct {
		Version       int      `json:"schema_version"`
		Engine        string   `json:"engine"`
		Kind          string   `json:"kind"`
		TID           int      `json:"tid"`
		Index         int      `json:"tid_event_idx"`
		Cycle         int      `json:"guest_cycle"`
		HostNS        int      `json:"host_ns"`
		Deterministic bool     `json:"deterministic"`
		LR            string   `json:"lr"`
		Payload       *payload `json:"payload"`
	}{Version: 1, Engine: "ours", TID: 1, Deterministic: true, LR: "0x82001000"}
	kinds := []string{KindImportCall, KindKernelCall, KindKernelReturn}
	payloads := []payload{
		{Module: "xboxkrnl.exe", Ordinal: 246, Name: "NtSetEvent"},
		{Name: "NtSetEvent", Args: []string{"0xf8000004", "0x00000000"}, Resolved: &resolved{"ac8315b371bcf7cb"}},
		{Name: "NtSetEvent", Result: new(uint64), Status: "0x00000000"},
	}
	const calls = 200_000
	encoder, start := json.NewEncoder(io.Discard), time.Now()
	for i := range 3 * calls {
		line.Kind, line.Payload, line.Index, line.Cycle = kinds[i%3], &payloads[i%3], i, i/3*1000
		_ = encoder.Encode(&line)
	}
	return time.Since(start) / calls
}
