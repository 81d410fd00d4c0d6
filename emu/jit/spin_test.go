package jit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

func forever(body ...ppc.Word) []byte {
	return assemble(append(body, encode(ppc.B, -4*int64(len(body))))...)
}

// spin copies the word at r1, and r7, through the next word, which thus has three values in a lap.
var spin = []ppc.Word{
	encode(ppc.Lwz, 4, 0, 1), encode(ppc.Stw, 4, 4, 1), encode(ppc.Stw, 7, 4, 1), encode(ppc.Lwz, 5, 4, 1),
	encode(ppc.Addi, 4, 0, 9), encode(ppc.Stb, 4, 5, 1), encode(ppc.Cmpi, 0, 0, 5, 0),
}

func startSpin(t *testing.T, body []ppc.Word) *pair {
	p := newPair(t, forever(body...), []byte{1, 2, 3, 4}, Options{})
	p.start(func(s *ppc.State) { s.GPR[7], s.FPR[1], s.VR[1][0] = 77, math.Float64bits(1), 1 })
	return p
}

// runSlices returns how many instructions were skipped.
func (p *pair) runSlices(t *testing.T) uint64 {
	t.Helper()
	before, sizes := p.jit.Stats().Skipped, rand.New(rand.NewPCG(1, 2))
	for range 100 {
		p.mustRun(t, 1+sizes.Uint64N(3000), ppc.Budget)
	}
	return p.jit.Stats().Skipped - before
}

func TestOnlyALoopThatChangesNothingIsSkipped(t *testing.T) {
	needJIT(t)
	clear4 := encode(ppc.Addi, 4, 0, 0)
	flip := []ppc.Word{encode(ppc.Lwz, 4, 0, 1), encode(ppc.Xori, 4, 4, 1), encode(ppc.Stw, 4, 0, 1)}
	for name, c := range map[string]struct {
		body    []ppc.Word
		skipped bool
	}{
		"a spin":              {spin, true},
		"a branch to itself":  {nil, true},
		"a failing lock":      {[]ppc.Word{encode(ppc.Lwarx, 4, 0, 1), encode(ppc.Stwcx, 4, 0, 1), encode(ppc.Sync)}, true},
		"a count in a GPR":    {[]ppc.Word{encode(ppc.Addi, 4, 4, 1)}, false},
		"a count in memory":   {[]ppc.Word{encode(ppc.Lwz, 4, 2, 1), encode(ppc.Addi, 4, 4, 1), encode(ppc.Stw, 4, 2, 1), clear4}, false},
		"a GPR that flips":    {[]ppc.Word{encode(ppc.Xori, 4, 4, 1)}, true},
		"a word that flips":   {slices.Concat(flip, slices.Repeat([]ppc.Word{clear4}, 100)), false},
		"a count in an FPR":   {[]ppc.Word{encode(ppc.Fadd, 2, 2, 1)}, false},
		"a count in a VR":     {[]ppc.Word{encode(ppc.Vadduwm, 2, 2, 1)}, false},
		"a load of an FPR":    {[]ppc.Word{encode(ppc.Lfd, 2, 0, 1), encode(ppc.Lfd, 2, 8, 1)}, false},
		"a load of a VR":      {[]ppc.Word{encode(ppc.Lvx, 2, 0, 1), encode(ppc.Lvx, 2, 7, 1)}, false},
		"a look at the clock": {[]ppc.Word{encode(ppc.Mftb, 4, ppc.SprTimeBase), clear4}, false},
	} {
		t.Run(name, func(t *testing.T) {
			if skipped := startSpin(t, c.body).runSlices(t); skipped > 100_000 != c.skipped {
				t.Errorf("%d instructions were skipped", skipped)
			}
		})
	}
}

func TestASpinNoticesWhatChangesBetweenRuns(t *testing.T) {
	needJIT(t)
	protect := func(p mem.Protection) func(*mem.Space, *ppc.State) {
		return func(space *mem.Space, _ *ppc.State) {
			_, err := space.Protect(dataAddr, mem.PageSize, p)
			check(t, err)
			space.Load(dataAddr, 4)
		}
	}
	for name, c := range map[string]struct {
		change func(*mem.Space, *ppc.State)
		stop   ppc.StopKind
	}{
		"a register":   {func(_ *mem.Space, s *ppc.State) { s.GPR[7]++ }, ppc.Budget},
		"a word":       {func(space *mem.Space, _ *ppc.State) { space.Poke(dataAddr, []byte{9}) }, ppc.Budget},
		"its code":     {func(space *mem.Space, _ *ppc.State) { space.Poke(codeAddr+16, assemble(encode(ppc.Addi, 4, 0, 8))) }, ppc.Budget},
		"a breakpoint": {func(space *mem.Space, _ *ppc.State) { space.SetBreakpoint(codeAddr, true) }, ppc.Illegal},
		"no writing":   {protect(mem.ReadOnly), ppc.WriteFault},
		"no reading":   {protect(mem.NoAccess), ppc.ReadFault},
		"a watch": {func(space *mem.Space, _ *ppc.State) {
			space.SetWatch(mem.Watch{Addr: dataAddr + 4, Size: 1, Access: mem.Write}, true)
			space.Arm()
		}, ppc.WriteFault},
	} {
		t.Run(name, func(t *testing.T) {
			p := startSpin(t, spin)
			p.runSlices(t)
			for p.want.PC != codeAddr {
				p.mustRun(t, 1, ppc.Budget)
			}
			c.change(p.spaces[0], &p.got)
			c.change(p.spaces[1], &p.want)
			p.mustRun(t, 1000, c.stop)
			if c.stop == ppc.Budget && p.runSlices(t) == 0 {
				t.Error("the new spin was not skipped")
			}
		})
	}
}
