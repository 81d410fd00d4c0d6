package command

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// deferCollection lets the heap grow to about what a real title needs, as a file, an
// image and translations, before it is first collected. Collecting on the way there
// takes a tenth of the title's first hundred million instructions.
var deferCollection = sync.OnceFunc(func() {
	const titleHeap, runtimesFirstGoal = 48 << 20, 4 << 20
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(100 * titleHeap / runtimesFirstGoal)
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
})
