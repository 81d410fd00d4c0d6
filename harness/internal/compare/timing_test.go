package compare_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// tampering is the interpreter, with a say in each call from one site.
type tampering struct {
	ppc.Engine
	site uint32
	// tamper reports whether the call is to be made.
	tamper func(*ppc.State) bool
}

func (e tampering) Run(s *ppc.State, budget uint64) ppc.Stop {
	stop := e.Engine.Run(s, budget)
	if stop.Kind == ppc.Syscall && uint32(s.LR) == e.site && !e.tamper(s) {
		return ppc.Stop{Kind: ppc.Budget}
	}
	return stop
}

// underTwoSeeds compares the interpreter with an engine under another schedule.
func underTwoSeeds(t *rapid.T, guest *emu.Guest, ours emu.Engine, runs int) (exitCode int, summary string) {
	options := compare.Options{Stage: &side.Stage{Guest: guest}, Scratch: testguest.TempDir(t), Runs: runs}
	for i, engine := range []emu.Engine{emu.Interpreter, ours} {
		seed := 2*rapid.Uint64Range(0, 1000).Draw(t, "seed") + uint64(i)
		options.Parties[i] = compare.Party{Name: side.Labels[i], Side: &side.Machine{
			Seed: seed, Limit: 1_000_000, Config: func() emu.Config { return emu.Config{Engine: engine, Policy: kernel.Seeded(seed)} },
		}}
	}
	result, err := compare.Run(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	compare.Report{Result: result}.Summary(&text, false)
	return result.ExitCode, text.String()
}

func TestSchedulesAreQuiet(t *testing.T) {
	noisy := 0
	rapid.Check(t, func(t *rapid.T) {
		guest, _ := testguest.DrawTimed(t)
		exitCode, summary := underTwoSeeds(t, guest, emu.Interpreter, 0)
		if exitCode != 0 {
			t.Fatal(summary)
		}
		if strings.Contains(summary, "Timing was told") {
			noisy++
		}
	})
	if noisy < 20 {
		t.Errorf("only %d guests needed further runs", noisy)
	}
}

func TestFaultsShowThroughTiming(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guest, workers := testguest.DrawTimed(t)
		names := guest.Image.Names()
		site, _ := names.Addr(fmt.Sprint("steady", rapid.IntRange(0, workers-1).Draw(t, "victim")))
		spin, _ := names.Addr("spin")
		faults := []func(*ppc.State) bool{
			func(s *ppc.State) bool { s.GPR[3] += 8; return true }, // a wrong argument
			func(s *ppc.State) bool { s.PC = site; return false },  // a lost call
			func(s *ppc.State) bool { s.PC = spin; return false },  // a thread that gets no further
		}
		fault := rapid.IntRange(0, len(faults)-1).Draw(t, "fault")
		// By default a finding costs all the runs that there may be, so that is tried seldom.
		runs := compare.DefaultRuns
		if rapid.IntRange(0, 39).Draw(t, "runs") == 20 {
			runs = 0
		}
		exitCode, summary := underTwoSeeds(t, guest, func(space *mem.Space) (ppc.Engine, error) {
			return tampering{interp.New(space), site, faults[fault]}, nil
		}, runs)
		if named := [...]string{"RtlDowncaseUnicodeChar", "RtlDowncaseUnicodeChar", "spins at"}[fault]; exitCode != 1 || !strings.Contains(summary, named) {
			t.Fatalf("no finding of %q:\n%s", named, summary)
		}
	})
}
