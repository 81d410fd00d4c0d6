package capture_test

import (
	"bytes"
	"context"
	"io"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/capture"
	"github.com/xeparity/xeparity/harness/internal/cases"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// record captures a guest as the command does.
func record(t rapid.TB, guest *emu.Guest, seed uint64, effort int, out io.Writer) capture.Coverage {
	t.Helper()
	p, err := functions.Find(guest.Image)
	if err != nil {
		t.Fatal(err)
	}
	c, err := capture.Start(guest, emu.Config{Policy: kernel.Seeded(seed)}, p, out)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Machine.Close()
	if _, err := c.Machine.Run(context.Background(), 50e6); err != nil {
		t.Fatal(err)
	}
	if err := c.MakeUp(context.Background(), effort, func() {}); err != nil {
		t.Fatal(err)
	}
	c.End()
	return c.Coverage()
}

// However threads cut into each other's calls, each case runs again by itself.
func TestEveryCaseReplays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		got := record(t, testguest.Draw(t), rapid.Uint64Range(0, 99).Draw(t, "seed"), 1, &file)
		var report bytes.Buffer
		count, failed, err := cases.Replay(t.Context(), &file, emu.Interpreter, &report)
		if count == 0 || count != got.Cases || failed != 0 || err != nil {
			t.Fatalf("of %d cases, %d were read and %d failed: %v\n%s", got.Cases, count, failed, err, &report)
		}
	})
}

func FuzzReplay(f *testing.F) {
	var file bytes.Buffer
	guest, err := emu.Open("testdata/small.s", nil)
	if err != nil {
		f.Fatal(err)
	}
	defer guest.Close()
	record(f, guest, 0, 1, &file)
	f.Add(file.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		count, failed, err := cases.Replay(t.Context(), bytes.NewReader(data), emu.Interpreter, io.Discard)
		if bytes.Equal(data, file.Bytes()) && (count == 0 || failed != 0 || err != nil) {
			t.Errorf("%d of %d failed: %v", failed, count, err)
		}
	})
}
