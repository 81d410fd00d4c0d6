package compare_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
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
func underTwoSeeds(t *rapid.T, guest *emu.Guest, ours emu.Engine) *compare.Result {
	options := compare.Options{Stage: &side.Stage{Guest: guest}, Scratch: testguest.TempDir(t), Runs: rapid.SampledFrom([]int{0, 0, 0, 3}).Draw(t, "runs")}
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
	return result
}

func summary(r *compare.Result) string {
	var text strings.Builder
	compare.Report{Result: r}.Summary(&text, false)
	return text.String()
}

// plant draws a fault in one worker's steady call, and checks that it is found there.
func plant(t *rapid.T, guest *emu.Guest, workers int) {
	names := guest.Image.Names()
	site, _ := names.Addr(fmt.Sprint("steady", rapid.IntRange(0, workers-1).Draw(t, "victim")))
	spin, _ := names.Addr("spin")
	fault := rapid.SampledFrom([]string{"a wrong argument", "a lost call", "a hang"}).Draw(t, "fault")
	tamper := map[string]func(*ppc.State) bool{
		"a wrong argument": func(s *ppc.State) bool { s.GPR[3] += 8; return true },
		"a lost call":      func(s *ppc.State) bool { s.PC = site; return false },
		"a hang":           func(s *ppc.State) bool { s.PC = spin; return false },
	}[fault]
	r := underTwoSeeds(t, guest, func(space *mem.Space) (ppc.Engine, error) { return tampering{interp.New(space), site, tamper}, nil })
	found := slices.ContainsFunc(r.Events.Differences, func(f eventdiff.Finding) bool { return f.Site == site })
	if fault == "a hang" {
		found = strings.Contains(strings.Join(r.Findings, " "), fmt.Sprintf("spins at 0x%08x", spin))
	}
	if r.ExitCode != 1 || !found {
		t.Fatalf("%s at %#x was missed:\n%s", fault, site, summary(r))
	}
}

func TestSchedulesAreQuietAndFaultsAreNot(t *testing.T) {
	noisy, planted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		guest, workers := testguest.DrawTimed(t)
		if rapid.IntRange(0, 2).Draw(t, "faulty") == 2 {
			plant(t, guest, workers)
			planted++
			return
		}
		r := underTwoSeeds(t, guest, emu.Interpreter)
		if r.ExitCode != 0 {
			t.Fatal(summary(r))
		}
		if len(r.Events.Timing) > 0 {
			noisy++
		}
	})
	if noisy < 10 || planted < 10 {
		t.Errorf("only %d guests needed further runs, and %d had a fault", noisy, planted)
	}
}
