package capture_test

import (
	"bytes"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/capture"
	"github.com/xeparity/xeparity/harness/internal/cases"
)

func TestOutsideDolphinIsCovered(t *testing.T) {
	guest, err := emu.Open(testflags.Title(t, "dolphin.xex"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()
	var file bytes.Buffer
	got := record(t, guest, 0, capture.DefaultEffort, &file)
	t.Logf("%d cases in %d bytes; functions %s, edges %s", got.Cases, file.Len(), got.Functions, got.Edges)
	if 10*got.Functions.Covered < 7*got.Functions.Total || 2*got.Edges.Covered < got.Edges.Total {
		t.Error("that is under 70% of the functions or half of the edges")
	}
	if !jit.Available() {
		return
	}
	count, failed, err := cases.Replay(t.Context(), &file, emu.JIT(jit.Options{Kind: jit.Eager}), t.Output())
	if count != got.Cases || failed != 0 || err != nil {
		t.Errorf("on the JIT, %d of %d failed: %v", failed, count, err)
	}
}
