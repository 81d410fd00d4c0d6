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

func TestTheProcessorsSpeedHoldsWhereverTheRunPauses(t *testing.T) {
	g := assemble(t, timedLoop)
	ticks := func(config emu.Config, step uint64) uint32 {
		m := g.boot(t, config)
		defer m.Close()
		for limit := step; m.Kernel.Run(limit).Kind == kernel.Budget; {
			limit += step
		}
		return peek(m, g.labels["ticks"])
	}
	const atOnce = 1 << 30
	usual := ticks(emu.Config{}, atOnce)
	for want, config := range map[float64]emu.Config{3: {TimeScale: 300}, 0.125: {Speedup: 3}} {
		got := ticks(config, atOnce)
		if ratio := float64(got) / float64(usual) / want; ratio < 0.97 || ratio > 1.03 {
			t.Errorf("the loop takes %d ticks, not %v times %d", got, want, usual)
		}
		if paused := ticks(config, 999); paused != got {
			t.Errorf("the loop takes %d ticks in one run, and %d with pauses", got, paused)
		}
	}
}
