package eventdiff

import (
	"flag"
	"os"
	"runtime/debug"
	"testing"
)

// TestMain keeps the laws quick. Each check makes several diffs, whose tables are
// sized for large logs and are garbage at once. RAPID_CHECKS searches further.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_CHECKS") == "" {
		err := flag.Set("rapid.checks", "50")
		if err != nil {
			panic(err)
		}
	}
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(800)
	}
	m.Run()
}
