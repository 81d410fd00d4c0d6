package record_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

type create struct {
	Kind    string
	TID     uint32
	Index   uint64 `json:"tid_event_idx"`
	Payload struct {
		ID     string   `json:"handle_semantic_id"`
		Type   sid.Type `json:"object_type"`
		Handle string   `json:"raw_handle_id"`
	}
}

func creates(t *rapid.T, log []byte) []create {
	var all []create
	for line := range bytes.Lines(log) {
		var c create
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if c.Kind == "handle.create" {
			all = append(all, c)
		}
	}
	return all
}

func TestSIDsDoNotDependOnTheSchedule(t *testing.T) {
	semaphore, event := fmt.Sprintf("%#x", testguest.Semaphore), fmt.Sprintf("%#x", testguest.Event)
	want := map[string]string{semaphore: "ac8315b371bcf7cb", event: sid.SharedGlobal(testguest.Event, sid.Event).String()}
	firstTouchers := map[uint32]bool{}
	rapid.Check(t, func(t *rapid.T) {
		seen, wrapped := map[string]bool{}, 0
		for _, c := range creates(t, testguest.Record(t, testguest.Draw(t)).Log) {
			p := c.Payload
			if seen[p.ID] {
				t.Fatalf("%s is created twice", p.ID)
			}
			seen[p.ID] = true
			own := sid.PerThread(c.TID, c.Index, p.Type).String()
			switch global, ok := want[p.Handle]; {
			case ok && (p.ID != global || p.ID == own):
				t.Fatalf("thread %d wrapped %s as %s, want %s", c.TID, p.Handle, p.ID, global)
			case ok:
				wrapped++
				firstTouchers[c.TID] = true
			case p.Handle >= "0xf8" && p.ID != own:
				t.Fatalf("thread %d created %s at index %d, want %s", c.TID, p.ID, c.Index, own)
			}
		}
		if wrapped != len(want) {
			t.Fatalf("%d wraps of %d objects", wrapped, len(want))
		}
	})
	if len(firstTouchers) < 3 {
		t.Errorf("only threads %v ever came first: the schedules hardly differ", firstTouchers)
	}
}

// digestAt runs a guest, pausing at each of the limits, and returns its digest at the last.
func digestAt(t *rapid.T, guest *emu.Guest, config emu.Config, options record.Options, limits ...uint64) digest.Digest {
	s, err := record.Start(guest, config, options)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var stop kernel.Stop
	for _, limit := range limits {
		if stop, err = s.Run(context.Background(), limit); err != nil {
			t.Fatal(err)
		}
	}
	return record.Digest(s.Machine, stop)
}

func TestDigestIgnoresCvarsEngineAndPauses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guest, seed := testguest.Draw(t), rapid.Uint64().Draw(t, "seed")
		total := digestAt(t, guest, emu.Config{Policy: kernel.Seeded(seed)}, record.Options{}, emu.Unbounded).Instructions
		// rapid favours small numbers, so count from either end.
		n := rapid.Uint64Range(0, total).Draw(t, "n")
		if rapid.Bool().Draw(t, "from the end") {
			n = total - n
		}
		want := digestAt(t, guest, emu.Config{Policy: kernel.Seeded(seed)}, record.Options{}, n)
		if want.Instructions != n {
			t.Fatalf("retired %d instructions of %d", want.Instructions, n)
		}

		dir := testguest.TempDir(t)
		options := record.Options{TakeSnapshot: rapid.Bool().Draw(t, "snapshot"), DumpSections: rapid.Bool().Draw(t, "dump")}
		if rapid.Bool().Draw(t, "log") {
			options.EventLog = filepath.Join(dir, "events.jsonl")
		}
		limits := append(rapid.SliceOfN(rapid.Uint64Range(0, n), 0, 4).Draw(t, "pauses"), n)
		config := emu.Config{Policy: kernel.Seeded(seed), Engine: drawEngine(t)}
		if got := digestAt(t, guest, config, options, limits...); !bytes.Equal(got.Encode(), want.Encode()) {
			t.Fatalf("got %s\nwant %s", got.Encode(), want.Encode())
		}
	})
}

func drawEngine(t *rapid.T) emu.Engine {
	engines := []emu.Engine{emu.Interpreter}
	if jit.Available() {
		engines = []emu.Engine{emu.JIT(jit.Options{Kind: jit.Eager}), emu.JIT(jit.Options{}), emu.Interpreter}
	}
	return engines[rapid.IntRange(0, len(engines)-1).Draw(t, "engine")]
}

// Each part of a machine must reach its own hash, or equal digests would prove nothing.
func TestDigestSeesEveryPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, err := testguest.Draw(t).Boot(emu.Config{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		stop := m.Kernel.Run(rapid.Uint64Range(0, 100).Draw(t, "n"))
		before := record.Digest(m, stop)
		thread := rapid.SampledFrom(m.Kernel.Threads()).Draw(t, "thread")
		i, bit := rapid.IntRange(0, 31).Draw(t, "register"), uint64(1)<<rapid.IntRange(0, 63).Draw(t, "bit")
		flip := func(addr uint32) {
			var b [1]byte
			m.Space.Peek(addr, b[:])
			m.Space.Poke(addr, []byte{b[0] ^ 1})
		}
		changes := []struct {
			key    string
			change func()
		}{
			{"cpu_sha256", func() { thread.GPR[i] ^= bit }},
			{"cpu_sha256", func() { thread.FPR[i] ^= bit }},
			{"cpu_sha256", func() { thread.VR[4*i+3][i%4] ^= 1 }},
			{"cpu_sha256", func() { thread.CR[i%8] ^= 1 }},
			{"cpu_sha256", func() { thread.CA ^= 1 }},
			{"cpu_sha256", func() { thread.CTR ^= bit }},
			{"cpu_sha256", func() { thread.FPSCR ^= 1 << i }},
			{"memory_sha256", func() { flip(thread.StackLimit + uint32(i)) }},
			{"memory_sha256", func() { flip(thread.StackLimit + mem.PageSize - 1 - uint32(i)) }}, // in a page that is in use
			{"memory_sha256", func() { flip(0xA0FFFF00 + uint32(i)) }},
			{"kernel_sha256", func() { thread.Priority++ }},
		}
		for _, c := range changes {
			c.change()
			after := record.Digest(m, stop)
			if d := digest.Compare(before.Value(), after.Value()); len(d) != 1 || d[0].Key != c.key {
				t.Fatalf("want a change of %s alone, got %v", c.key, d)
			}
			before = after
		}
	})
}
