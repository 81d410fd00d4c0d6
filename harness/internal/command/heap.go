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
func growHeap(titleHeap int) {
	const runtimesFirstGoal = 4 << 20
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(titleHeap / (runtimesFirstGoal / 100))
	preferHugePages(make([]byte, titleHeap/2))
	runtime.GC()
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual) // at the next collection
}

var growing sync.Once

// prepareHeap grows the heap if the guest is as large as a real title.
func prepareHeap(guest string) {
	const leastTitle, perByte, leastHeap, mostHeap = 1 << 17, 24, 48 << 20, 256 << 20
	info, err := os.Stat(guest)
	if err == nil && (info.IsDir() || info.Size() >= leastTitle) {
		growing.Do(func() { growHeap(int(min(max(perByte*info.Size(), leastHeap), mostHeap))) })
	}
}
