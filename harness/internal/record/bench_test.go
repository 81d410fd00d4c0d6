package record_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/record"
)

const callsOnly = `
function _start
	call NtCreateEvent, event, 0, 1, 0
	load r31, 20000
1:	call NtSetEvent, [event], 0
	call NtWaitForSingleObjectEx, [event], 1, 0, 0
	call RtlEnterCriticalSection, section
	call RtlLeaveCriticalSection, section
	addic. r31, r31, -1
	bne 1b
	return 0
	.data
event:	.long 0
section: .long 0x01000000, 0, 0, 0, -1, 0, 0
`

// line is an event as a program that uses encoding/json well would hold it: in structs, not maps.
type line struct {
	Version       int    `json:"schema_version"`
	Engine        string `json:"engine"`
	Kind          string `json:"kind"`
	TID           uint32 `json:"tid"`
	Index         uint64 `json:"tid_event_idx"`
	Cycle         uint64 `json:"guest_cycle"`
	HostNS        uint64 `json:"host_ns"`
	Deterministic bool   `json:"deterministic"`
	LR            string `json:"lr"`
	Payload       struct {
		Module   string   `json:"module,omitempty"`
		Ordinal  int      `json:"ord,omitempty"`
		Name     string   `json:"name,omitempty"`
		Args     []string `json:"args,omitempty"`
		Resolved *struct {
			Event     string `json:"event_sid,omitempty"`
			Handle    string `json:"handle_sid,omitempty"`
			Alertable *int   `json:"alertable,omitempty"`
			Timeout   string `json:"timeout,omitempty"`
		} `json:"args_resolved,omitempty"`
		Value     *int     `json:"return_value,omitempty"`
		Status    string   `json:"status,omitempty"`
		Objects   []string `json:"handles_semantic_ids,omitempty"`
		Timeout   int64    `json:"timeout_ns,omitempty"`
		Alertable *bool    `json:"alertable,omitempty"`
		WaitType  string   `json:"wait_type,omitempty"`
	} `json:"payload"`
}

// BenchmarkEventLog times a guest that only makes kernel calls, with and
// without its log, beside encoding/json writing the same lines and running nothing.
func BenchmarkEventLog(b *testing.B) {
	img, err := asm.Assemble([]asm.Source{{Name: "calls.s", Text: []byte(callsOnly)}}, asm.Options{})
	if err != nil {
		b.Fatal(err)
	}
	run := func(out io.Writer) time.Duration {
		config, recorder := emu.Config{}, record.New(out, "ours")
		if out != nil {
			config.Observer = recorder
		}
		m, err := (&emu.Guest{Image: img, Name: "default.xex"}).Boot(config)
		if err != nil {
			b.Fatal(err)
		}
		defer m.Close()
		start := time.Now()
		if stop := m.Kernel.Run(emu.Unbounded); stop.Kind != kernel.Exit || out != nil && recorder.Flush() != nil {
			b.Fatal(stop)
		}
		return time.Since(start)
	}
	var log bytes.Buffer
	run(&log)
	var lines []line
	for text := range bytes.Lines(log.Bytes()) {
		lines = append(lines, line{})
		if err := json.Unmarshal(text, &lines[len(lines)-1]); err != nil {
			b.Fatal(err)
		}
	}
	var unlogged, logged, library time.Duration
	for b.Loop() {
		unlogged += run(nil)
		logged += run(io.Discard)
		start, encoder := time.Now(), json.NewEncoder(bufio.NewWriter(io.Discard))
		for i := range lines {
			if err := encoder.Encode(&lines[i]); err != nil {
				b.Fatal(err)
			}
		}
		library += time.Since(start)
	}
	events := float64(b.N * len(lines))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(unlogged)/events, "ns/event-unlogged")
	b.ReportMetric(float64(logged)/events, "ns/event-logged")
	b.ReportMetric(float64(library)/float64(logged), "x-encoding/json")
}
