package kernel_test

import (
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
)

const timedLoop = `
function _start
	mftb r14
	load r3, 100000
	mtctr r3
1:	nop
	bdnz 1b
	mftb r3
	sub r3, r3, r14
	store r3, [ticks]
	return 0
	.data
ticks:	.long 0
`

func TestTimeScaleStretchesInstructionsWhereverTheRunPauses(t *testing.T) {
	g := assemble(t, timedLoop)
	ticks := func(scale uint32, step uint64) uint32 {
		m := g.boot(t, emu.Config{TimeScale: scale})
		defer m.Close()
		for limit := step; m.Kernel.Run(limit).Kind == kernel.Budget; {
			limit += step
		}
		return peek(m, g.labels["ticks"])
	}
	const atOnce = 1 << 30
	usual, slow := ticks(0, atOnce), ticks(300, atOnce)
	if ratio := float64(slow) / float64(usual); ratio < 2.9 || ratio > 3.1 {
		t.Errorf("the loop takes %d ticks, and %d at 300%%", usual, slow)
	}
	if paused := ticks(300, 999); paused != slow {
		t.Errorf("the loop takes %d ticks in one run, and %d with pauses", slow, paused)
	}
}
