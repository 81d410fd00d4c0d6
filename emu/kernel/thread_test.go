package kernel_test

import (
	"runtime"
	"testing"

	"github.com/xeparity/xeparity/emu"
)

const leakedThreads = `
function _start
	li r14, 2000
1:	thread handle, worker
	join handle
	addic. r14, r14, -1
	bne 1b
	return 0
worker:	blr
	.data
handle:	.long 0
`

func TestAnExitedThreadKeepsLittleOfTheHostsHeap(t *testing.T) {
	const threads, most = 2000, 1500
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	m := assemble(t, leakedThreads).boot(t, emu.Config{})
	defer m.Close()
	before := heap()
	m.Kernel.Run(1 << 30)
	if each := (heap() - before) / threads; each > most || m.Kernel.ThreadByID(threads) == nil {
		t.Errorf("each of %d exited threads keeps %d bytes, want at most %d", threads, each, most)
	}
}
