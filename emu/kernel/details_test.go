package kernel_test

import (
	"reflect"
	"testing"

	"github.com/xeparity/xeparity/emu"
)

// Each of this guest's words changes only what the kernel keeps on the host.
const hidden = `
function _start
	call NtCreateEvent, handle, 0, 0, 0
	call ObReferenceObjectByHandle, [handle], 0, object
	load r3, [object]
	load r4, [dropped]
	mullw r3, r3, r4
	call ObDereferenceObject, r3
	thread handle, sleeper
	call Sleep, 1
	return 0

function sleeper
	load r3, [longer]
	call Sleep, 100(r3)
	return

	.data
dropped: .long 0
longer:	.long 0
handle:	.long 0
object:	.long 0
`

func TestDetailsCoverWhatOnlyTheHostKnows(t *testing.T) {
	g := assemble(t, hidden)
	details := func(word string, value uint32) map[string]any {
		m := g.boot(t, emu.Config{})
		defer m.Close()
		poke(m, g.labels[word], value)
		m.Kernel.Run(1000)
		return m.Kernel.Details()
	}
	for _, word := range []string{"dropped", "longer"} {
		if base := details(word, 0); !reflect.DeepEqual(base, details(word, 0)) || reflect.DeepEqual(base, details(word, 1)) {
			t.Errorf("the details do not follow %s, and it alone", word)
		}
	}
}
