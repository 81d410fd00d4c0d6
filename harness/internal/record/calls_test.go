package record_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// outputsGuest writes a buffer and a number, and then fails to write one. A label follows each call.
const outputsGuest = `
function _start
	.fill %d, 4, 0x60000000
	call RtlFillMemoryUlong, buffer, %d, %d
filled:	call NtCreateSemaphore, handle, 0, %d, %[4]d + 1
	call NtReleaseSemaphore, [handle], 1, buffer
released:
	call NtReleaseSemaphore, [handle], 1, buffer
refused:
	return 0
	.data
handle:	.long 0
buffer:	.space 256
`

// The diff's laws change what a log holds, so they would not miss what it lacks.
func TestLogHasEachCallsSiteAndOutputs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words, pattern, count := rapid.IntRange(1, 64).Draw(t, "words"), rapid.Uint32().Draw(t, "pattern"), rapid.IntRange(0, 1<<30).Draw(t, "count")
		guest := testguest.Assemble(t, fmt.Sprintf(outputsGuest, rapid.IntRange(0, 99).Draw(t, "nops"), 4*words, pattern, count))
		data := bytes.Repeat(binary.BigEndian.AppendUint32(nil, pattern), words)
		filled := fmt.Sprintf("%x", data)
		if len(data) > abi.MaxPlain {
			filled = fmt.Sprintf("%d:%08x", len(data), abi.Hash(data))
		}

		got := map[string]string{} // by site
		for line := range bytes.Lines(testguest.Log(t, guest, 100)) {
			var e struct {
				LR      string
				Payload struct{ Out json.RawMessage }
			}
			if err := json.Unmarshal(line, &e); err != nil {
				t.Fatal(err)
			}
			got[e.LR] += string(e.Payload.Out)
		}
		for label, want := range map[string]string{
			"filled": `{"address":"` + filled + `"}`, "released": fmt.Sprintf(`{"former_out":"%08x"}`, count), "refused": `{"former_out":null}`,
		} {
			site, _ := guest.Image.Names().Addr(label)
			if out := got[fmt.Sprintf("0x%08x", site)]; out != want {
				t.Fatalf("the call before %s logs %q, want %s", label, out, want)
			}
		}
	})
}
