package record_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

func TestDigestIgnoresProbesWatchesAndStops(t *testing.T) {
	hits, writes := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		guest, seed := testguest.Draw(t), rapid.Uint64().Draw(t, "seed")
		want := digestAt(t, guest, emu.Config{Policy: kernel.Seeded(seed)}, record.Options{}, emu.Unbounded)

		code := rapid.Map(rapid.Uint32Range(0, 300), func(n uint32) uint32 { return guest.Image.Entry + 4*n })
		shared, _ := guest.Image.Names().Addr("shared")
		options := record.Options{
			TakeSnapshot: rapid.IntRange(0, 4).Draw(t, "snapshot") == 4,
			SnapshotAt:   rapid.SampledFrom([]record.Moment{{Count: want.Instructions / 2}, {Addr: code.Draw(t, "symbol")}}).Draw(t, "at"),
			Probes:       rapid.SliceOfN(code, 1, 20).Draw(t, "probes"),
			OnProbe:      func(*emu.Machine, *kernel.Thread) { hits++ },
			Watches:      []mem.Watch{{Addr: shared, Size: 8, Access: mem.Write}, {Addr: testguest.Semaphore, Size: 16, Access: mem.Write}},
			OnOverwrite:  func(*emu.Machine, mem.Overwrite) { writes++ },
			Event:        &record.EventID{Thread: rapid.Uint32Range(1, 3).Draw(t, "thread"), Index: rapid.Uint64Range(0, 12).Draw(t, "index")},
		}
		got := digestAt(t, guest, emu.Config{Policy: kernel.Seeded(seed), Engine: drawEngine(t)}, options, emu.Unbounded, emu.Unbounded)
		if !bytes.Equal(got.Encode(), want.Encode()) {
			t.Fatalf("got %s\nwant %s", got.Encode(), want.Encode())
		}
	})
	if hits == 0 || writes == 0 {
		t.Errorf("%d probe hits and %d watched writes", hits, writes)
	}
}
