package compare_test

import (
	"context"
	"slices"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/side"
)

// The guest makes one call and returns, unless r20 tells it to spin.
const source = `
function _start
	call NtClose, 0
1:	cmpwi r20, 0
	bne 1b
	return 0
	.data
	.long 0
`

// faulty is the interpreter, with something done to the machine at each system call.
type faulty struct {
	ppc.Engine
	space *mem.Space
	plant func(*ppc.State, *mem.Space)
}

func (f faulty) Run(s *ppc.State, budget uint64) ppc.Stop {
	stop := f.Engine.Run(s, budget)
	if stop.Kind == ppc.Syscall {
		f.plant(s, f.space)
	}
	return stop
}

func party(name string, plant func(*ppc.State, *mem.Space)) compare.Party {
	engine := func(space *mem.Space) (ppc.Engine, error) { return faulty{interp.New(space), space, plant}, nil }
	return compare.Party{Name: name, Side: &side.Machine{Limit: emu.Unbounded, Config: func() emu.Config { return emu.Config{Engine: engine} }}}
}

func run(ctx context.Context, t *testing.T, canary, ours func(*ppc.State, *mem.Space), twins ...func(*ppc.State, *mem.Space)) *compare.Result {
	t.Helper()
	img, err := asm.Assemble([]asm.Source{{Name: "guest.s", Text: []byte(source)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	options := compare.Options{Stage: &side.Stage{Guest: &emu.Guest{Image: img, Name: "default.xex"}}, Scratch: t.TempDir(), SameTiming: true}
	options.Parties = [2]compare.Party{party("canary", canary), party("ours", ours)}
	for _, plant := range twins {
		options.Parties[1].Twin = new(party("twin", plant))
	}
	r, err := compare.Run(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func nothing(*ppc.State, *mem.Space)  {}
func spin(s *ppc.State, _ *mem.Space) { s.GPR[20] = 1 }

func TestPlantedFaultsAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		plant       func(*ppc.State, *mem.Space)
		eventsEqual bool
		digestKey   string
	}{
		"an argument":               {func(s *ppc.State, _ *mem.Space) { s.GPR[3] = 0xF8000008 }, false, "kernel_sha256"},
		"a register that none uses": {func(s *ppc.State, _ *mem.Space) { s.VR[127][3] ^= 1 }, true, "cpu_sha256"},
		"a byte that none reads":    {func(_ *ppc.State, m *mem.Space) { m.Store(0x82010003, 1, 1) }, true, "memory_sha256"},
		"a loop that never ends":    {spin, false, "stop"},
	} {
		t.Run(name, func(t *testing.T) {
			// A fault in a twin alone is reported as if the twin had been the side.
			r := run(t.Context(), t, nothing, nothing, c.plant)
			if r.Names[1] != "twin" || run(t.Context(), t, nothing, c.plant).ExitCode != 1 {
				t.Errorf("%q is blamed, or the fault passes with no twin", r.Names[1])
			}
			var keys []string
			for _, d := range r.Digests {
				keys = append(keys, d.Key)
			}
			if r.ExitCode != 1 || r.State.ExitCode != 0 || (r.Events.ExitCode == 0) != c.eventsEqual || !slices.Contains(keys, c.digestKey) {
				t.Errorf("exit %d, state %d, events %d, digests differ in %v", r.ExitCode, r.State.ExitCode, r.Events.ExitCode, keys)
			}
		})
	}
}

func TestAnInterruptComparesEqualLengths(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := run(ctx, t, spin, spin)
	if a, b := r.Sides[0].Digest, r.Sides[1].Digest; !r.Interrupted || r.ExitCode != 0 || a.Instructions == 0 || !a.Equal(*b) {
		t.Errorf("interrupted %t, exit %d, %+v against %+v", r.Interrupted, r.ExitCode, a, b)
	}
}
