package jit

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The test loops over the table, because rapid's own draws would miss many rows.
func TestEveryRowEqualsTheInterpreter(t *testing.T) {
	needJIT(t)
	t.Parallel()
	const statesPerWord = 2
	reference := ppctest.NewRig(t, func(space *mem.Space) ppc.Engine { return interp.New(space) })
	translated := ppctest.NewRig(t, func(space *mem.Space) ppc.Engine {
		engine, err := New(space, Options{Kind: Eager})
		check(t, err)
		return engine
	})
	var native, total uint64
	rapid.Check(t, func(t *rapid.T) {
		g := ppctest.NewGenerator(rapid.Uint64().Draw(t, "seed"))
		// One budget ends at the instruction, and the other runs on to an illegal word.
		reference.Budget = rapid.SampledFrom([]uint64{1, 100}).Draw(t, "budget")
		translated.Budget = reference.Budget
		for op := range ppc.Ops() {
			word := g.Instruction(op)
			for range statesPerWord {
				c, before := g.Case(word), translated.Engine.(*Engine).Stats().Native
				if got, want := translated.Run(c), reference.Run(c); *got != *want {
					t.Fatal(c.Explain(got, want))
				}
				native, total = native+min(translated.Engine.(*Engine).Stats().Native-before, 1), total+1
			}
		}
	})
	if native < total/2 {
		t.Errorf("only %d of %d cases ran natively, so the interpreter was mostly compared with itself", native, total)
	}
}
