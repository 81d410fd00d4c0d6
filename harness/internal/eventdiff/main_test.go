package eventdiff

import (
	"flag"
	"runtime/debug"
	"testing"
)

// TestMain keeps the laws quick. Each check makes several diffs, whose tables are
// sized for large logs and are garbage at once.
func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(800)
	}
	m.Run()
}
