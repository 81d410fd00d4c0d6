package interp_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// forEveryRow checks a law on random cases of each instruction. Each check takes
// a quarter of the table, because drawing single rows would miss many.
func forEveryRow(t *testing.T, law func(t *rapid.T, op ppc.Op, c *ppctest.Case)) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g := ppctest.NewGenerator(rapid.Uint64().Draw(t, "seed"))
		for op := ppc.Op(rapid.IntRange(1, 4).Draw(t, "first")); op < ppc.NumOps; op += 4 {
			law(t, op, g.Case(g.Instruction(op)))
		}
	})
}

// executor is an engine that runs one instruction through Execute.
type executor struct{ *mem.Space }

func (e executor) Run(s *ppc.State, _ uint64) ppc.Stop {
	word, _ := e.Load(s.PC, 4)
	return interp.Execute(s, e.Space, uint32(word))
}

func (executor) Close() {}

func TestExecuteIsRunAndFaultsChangeNothing(t *testing.T) {
	running, executing := newRig(t), ppctest.NewRig(t, func(space *mem.Space) ppc.Engine { return executor{space} })
	forEveryRow(t, func(t *rapid.T, _ ppc.Op, c *ppctest.Case) {
		got, want := executing.Run(c), running.Run(c)
		if kind := want.Stop.Kind; kind != ppc.Budget && kind != ppc.Syscall {
			want.State, want.Data = c.State, c.Data
		}
		if *got != *want {
			t.Fatal(c.Explain(got, want))
		}
	})
}

func TestAccessThatEndsInAForbiddenPageChangesNothing(t *testing.T) {
	rig := newRig(t)
	const secondPage = ppctest.DataAddr + ppctest.DataSize/2
	if _, err := rig.Space.Protect(secondPage, mem.PageSize, mem.NoAccess); err != nil {
		t.Fatal(err)
	}
	g := ppctest.NewGenerator(1)
	g.Tame = true
	for op := range ppc.Ops() {
		for faults := 0; op.Family() == ppc.FamilyLoadStore && faults < 20; {
			c := g.Case(g.Instruction(op))
			got := rig.Run(c)
			if got.Stop.Kind == ppc.Budget {
				continue
			}
			if want := (&ppctest.Outcome{Stop: got.Stop, State: c.State, Data: c.Data}); *got != *want {
				t.Fatal(c.Explain(got, want))
			}
			faults++
		}
	}
}

func TestReservedBitsAreIgnored(t *testing.T) {
	rig := newRig(t)
	forEveryRow(t, func(t *rapid.T, op ppc.Op, c *ppctest.Case) {
		want := rig.Run(c)
		for bit := ppc.Word(1); bit != 0; bit <<= 1 {
			if op.FreeBits()&bit == 0 && ppc.Decode(c.Word|bit) == op {
				c.Word |= bit
			}
		}
		got := rig.Run(c)
		if got.Stop.Value == uint32(c.Word) {
			want.Stop.Value = got.Stop.Value
		}
		if *got != *want {
			t.Fatal(c.Explain(got, want))
		}
	})
}

// twinOperands says which of a VMX128 instruction's operands its VMX twin takes, where that is not all in order.
var twinOperands = map[ppc.Op][]int{
	ppc.Vmaddfp128: {0, 1, 2, 0}, ppc.Vnmsubfp128: {0, 1, 2, 0}, ppc.Vsel128: {0, 1, 2, 0},
	ppc.Vmaddcfp128: {0, 1, 0, 2}, ppc.Vspltisw128: {0, 2},
}

// QEMU has no VMX128, but it checks the twins. This carries that over, to all 128 registers.
func TestVMX128EqualsItsTwinOnOtherRegisters(t *testing.T) {
	rig := newRig(t)
	forEveryRow(t, func(t *rapid.T, op ppc.Op, c *ppctest.Case) {
		name, is128 := strings.CutSuffix(op.String(), "128")
		twins := ppc.Lookup(strings.Replace(name, "vmaddc", "vmadd", 1))
		if !is128 || op == ppc.Dcbz128 || twins == nil {
			return
		}
		twinCase, operands := *c, op.Operands()
		twinCase.Word = twins[0].Op.Bits()
		if op.Records(c.Word) {
			twinCase.Word |= 1 << 10
		}
		for n, to := range twins[0].Operands {
			from := operands[min(n, len(operands)-1)]
			if order := twinOperands[op]; order != nil {
				from = operands[order[n]]
			}
			value := from.Value(c.Word)
			if to.Kind == ppc.VR {
				twinCase.State.VR[n], value = c.State.VR[value], int64(n)
			}
			twinCase.Word = to.Set(twinCase.Word, value)
		}
		got, want := rig.Run(c), rig.Run(&twinCase)
		result := want.State.VR[0]
		want.State.VR = c.State.VR
		want.State.VR[operands[0].Value(c.Word)] = result
		if *got != *want {
			t.Fatal(c.Explain(got, want))
		}
	})
}

func TestExecuteAllocatesNothing(t *testing.T) {
	space, g := newRig(t).Space, ppctest.NewGenerator(1)
	for op := range ppc.Ops() {
		c, s := g.Case(g.Instruction(op)), new(ppc.State)
		if testing.AllocsPerRun(10, func() { *s = c.State; interp.Execute(s, space, uint32(c.Word)) }) > 0 {
			t.Errorf("%v allocates", op)
		}
	}
}

// selfChanging loops across a page boundary, reading the clock and adding to
// one of its own immediates, by a store with update that invalidates itself.
const selfChanging = `
	.org 0xFE0
_start:	li r3, 0
	li r4, 50
	mtctr r4
1:	lis r5, (2f - 4)@ha
	addi r5, r5, (2f - 4)@l
	lwz r6, 4(r5)
	addi r6, r6, 1
	mftb r7
	add r8, r8, r7
	stwu r6, 4(r5)
2:	addi r3, r3, 0
	bdnz 1b
	sc 2
`

func TestAnySlicingOfTheBudgetGivesOneResult(t *testing.T) {
	im, err := asm.Assemble([]asm.Source{{Name: "loop.s", Text: []byte(selfChanging)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const turns, perTurn, prologue = 50, 9, 3
	var clocks uint64
	for turn := range uint64(turns) {
		clocks += (prologue + turn*perTurn + 4) / ppc.ClocksPerTimeBase
	}
	rig := newRig(t)
	engine := rig.Engine.(*interp.Engine)
	rapid.Check(t, func(t *rapid.T) {
		rig.Space.Poke(im.Base, im.Data)
		s, stop := ppc.State{PC: im.Entry}, ppc.Stop{}
		for stop.Kind == ppc.Budget {
			budget, before := rapid.Uint64Range(0, 40).Draw(t, "budget"), s.Clock
			switch rapid.IntRange(0, 2).Draw(t, "way") {
			case 0:
				stop = engine.RunToJump(&s, budget)
				continue
			case 1:
				stop = engine.RunToHot(&s, budget, 3)
				continue
			}
			stop = engine.Run(&s, budget)
			if stop.Kind == ppc.Budget && s.Clock != before+budget {
				t.Fatalf("retired %d of %d", s.Clock-before, budget)
			}
		}
		var patched [4]byte
		rig.Space.Peek(uint32(s.GPR[5]), patched[:])
		got := [...]uint64{uint64(stop.Kind), s.Clock, s.GPR[3], s.GPR[8], uint64(binary.BigEndian.Uint16(patched[2:]))}
		if want := [...]uint64{uint64(ppc.Syscall), prologue + turns*perTurn + 1, turns * (turns + 1) / 2, clocks, turns}; got != want {
			t.Fatalf("stop, clock, sum, time and immediate are %v, want %v", got, want)
		}
	})
}
