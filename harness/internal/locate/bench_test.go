package locate

import (
	"fmt"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// BenchmarkLocate gives a search's time in plain runs on the interpreter.
func BenchmarkLocate(b *testing.B) {
	if !jit.Available() {
		b.Skip(jit.ErrUnavailable)
	}
	const at = 100_000_000
	guest := assemble(b, fmt.Sprintf(loop, at/lap))
	eager := func(space *mem.Space) (ppc.Engine, error) { return jit.New(space, jit.Options{Kind: jit.Eager}) }
	for name, ours := range map[string]emu.Engine{
		"equal": eager,
		"fault": spoiled(eager, at, func(s *ppc.State, _ *mem.Space) { s.GPR[3]++ }),
	} {
		b.Run(name, func(b *testing.B) {
			var plain, search time.Duration
			for b.Loop() {
				start := time.Now()
				m, err := guest.Boot(emu.Config{})
				if err != nil {
					b.Fatal(err)
				}
				m.Kernel.Run(emu.Unbounded)
				m.Close()
				middle := time.Now()
				if r := between(b, guest, ours, 0, false); r.differs() != (name == "fault") {
					b.Fatal(describe(r))
				}
				plain, search = plain+middle.Sub(start), search+time.Since(middle)
			}
			b.ReportMetric(float64(search)/float64(plain), "runs")
		})
	}
}
