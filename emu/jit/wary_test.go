package jit

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Tolerant vector code has no trap behind it, so it must get every NaN and denormal right itself.
func TestTolerantVectorCodeEqualsTheInterpreter(t *testing.T) {
	needJIT(t)
	reference := ppctest.NewRig(t, func(space *mem.Space) ppc.Engine { return interp.New(space) })
	var engine *Engine
	translated := ppctest.NewRig(t, func(space *mem.Space) ppc.Engine {
		_, engine = startEngine(t, space, Options{Kind: Eager})
		engine.leastTreatment = translate.Wary
		return engine
	})
	rapid.Check(t, func(t *rapid.T) {
		g := ppctest.NewGenerator(rapid.Uint64().Draw(t, "seed"))
		for _, op := range []ppc.Op{
			ppc.Vaddfp, ppc.Vsubfp, ppc.Vmulfp128, ppc.Vmaddfp, ppc.Vnmsubfp, ppc.Vmsum3fp128, ppc.Vmsum4fp128, ppc.Vmaxfp, ppc.Vminfp,
			ppc.Vcmpeqfp, ppc.Vcmpgefp, ppc.Vcmpgtfp, ppc.Vcmpbfp, ppc.Vrfin, ppc.Vrfim, ppc.Vrfip, ppc.Vrfiz,
			ppc.Vrefp, ppc.Vrsqrtefp, ppc.Vcfsx, ppc.Vcfux, ppc.Vctsxs, ppc.Vctuxs,
		} {
			word := g.Instruction(op)
			for range 8 {
				c := g.Case(word)
				if got, want := translated.Run(c), reference.Run(c); *got != *want {
					t.Fatal(c.Explain(got, want))
				}
			}
		}
	})
	if stats := engine.Stats(); stats.Signals > 0 || stats.Native == 0 {
		t.Errorf("want native code and no signals: %+v", stats)
	}
}
