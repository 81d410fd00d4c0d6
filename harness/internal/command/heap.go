package command

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// growHeap gives the process, in one go, about the heap that a real title needs as
// a file, an image and translations. Growing into it a page and a collection at a
// time takes an eighth of the title's first hundred million instructions.
var growHeap = sync.OnceFunc(func() {
	const titleHeap, runtimesFirstGoal = 48 << 20, 4 << 20
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(100 * titleHeap / runtimesFirstGoal)
	preferHugePages(make([]byte, titleHeap/2))
	runtime.GC()
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual) // at the next collection
})

// prepareHeap grows the heap if the guest is as large as a real title.
func prepareHeap(guest string) {
	const leastTitle = 1 << 17
	if info, err := os.Stat(guest); err == nil && (info.IsDir() || info.Size() >= leastTitle) {
		growHeap()
	}
}
