package jit

import (
	"encoding/binary"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

func assemble(words ...ppc.Word) (code []byte) {
	for _, w := range words {
		code = binary.BigEndian.AppendUint32(code, uint32(w))
	}
	return code
}

// loopOf repeats some instructions for ever, and counts the passes in r3.
func loopOf(body ...ppc.Word) []byte {
	body = append(body, encode(ppc.Addi, 3, 3, 1))
	return assemble(append(body, encode(ppc.B, -4*int64(len(body))))...)
}

// start gives both engines a state at the first instruction, with r1 at the data.
func (p *pair) start(change func(*ppc.State)) {
	p.got = ppc.State{PC: codeAddr, VSCR: ppc.NonJava, GPR: [32]uint64{1: dataAddr}}
	change(&p.got)
	p.want, p.jit.warmed = p.got, warmUp
}

func (p *pair) mustRun(t failer, budget uint64, want ppc.StopKind) {
	t.Helper()
	stop, err := p.run(budget)
	check(t, err)
	if stop.Kind != want {
		t.Fatal("both engines stopped with ", stop, ", want kind ", want)
	}
}

type counterDevice struct{ reads uint32 }

func (d *counterDevice) ReadRegister(uint32) uint32 { d.reads++; return d.reads }
func (d *counterDevice) WriteRegister(_, _ uint32)  {}

func TestWhatAlwaysFaultsStopsRaisingSignals(t *testing.T) {
	needJIT(t)
	const deviceAddr = 0x7FC80000
	for name, body := range map[string]ppc.Word{
		"a device":               encode(ppc.Lwz, 5, 0, 4),
		"data beside code":       encode(ppc.Stw, 3, -4, 6),
		"a misaligned vector":    encode(ppc.Lvx, 1, 1, 7),
		"division by zero":       encode(ppc.Divw, 5, 3, 0),
		"a denormal":             encode(ppc.Fadd, 2, 2, 1),
		"a denormal in a vector": encode(ppc.Vaddfp, 2, 2, 1),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, loopOf(body), nil, Options{})
			for _, space := range p.spaces {
				space.MapDevice(deviceAddr, mem.PageSize, new(counterDevice))
			}
			p.start(func(s *ppc.State) { s.GPR[4], s.GPR[6], s.GPR[7], s.FPR[1], s.VR[1][2] = deviceAddr, codeAddr, 4, 1, 1 })
			p.mustRun(t, 30_000, ppc.Budget)
			if stats := p.jit.Stats(); stats.Signals < maxStrikes || stats.Signals > 3*maxStrikes {
				t.Errorf("want a few signals: %+v", stats)
			}
		})
	}
}

// The guest calls a result tiny before rounding it, and the host after.
func TestRoundingUpToTheSmallestNormalUnderflows(t *testing.T) {
	needJIT(t)
	single := func(bits uint32) uint64 { return math.Float64bits(float64(math.Float32frombits(bits))) }
	ops := []ppc.Op{ppc.Fmul, ppc.Fmuls, ppc.Fmadd, ppc.Fmadds, ppc.Frsp, ppc.Vmulfp128, ppc.Vmaddfp, ppc.Vmsum4fp128}
	for n, op := range slices.Repeat(ops, int(translate.Interpreted)) {
		// Each product is the smallest normal number times (1 + ulp)(1 - ulp).
		const a, b = 0x01000001, 0x3EFFFFFE
		p := newPair(t, assemble(encode(op, []int64{0, 1, 2, 3}[:len(op.Operands())]...)), nil, Options{Kind: Eager})
		p.jit.leastTreatment = translate.Treatment(n / len(ops))
		p.start(func(s *ppc.State) {
			s.FPSCR, s.FPR[1], s.FPR[2], s.VR[1][0], s.VR[2][0] = fpu.XX, single(a), single(b), a, b
			switch op {
			case ppc.Fmul, ppc.Fmadd:
				s.FPR[1], s.FPR[2] = 0x0020000000000001, 0x3FDFFFFFFFFFFFFE
			case ppc.Frsp:
				s.FPR[1] = 0x380FFFFFFFFFFFFF
			default:
			}
		})
		p.mustRun(t, 100, ppc.Illegal)
		if underflowed := p.got.FPSCR&fpu.UX != 0; underflowed != (op.Family() == ppc.FamilyFloat) || p.got.VR[0][0] != 0 {
			t.Errorf("%v leaves FPSCR %08X and v0 %08X", op, p.got.FPSCR, p.got.VR[0])
		}
	}
}

// Squares and quotients have no such check. These come as close from below as any can.
func TestNearMissesOfTheSmallestNormalAgree(t *testing.T) {
	needJIT(t)
	for word, operands := range map[ppc.Word][2]float64{
		encode(ppc.Fmul, 0, 1, 1):  {0x1p-511 - 0x1p-564},
		encode(ppc.Fmuls, 0, 1, 1): {0x1p-63 - 0x1p-87},
		encode(ppc.Fdiv, 0, 1, 2):  {0x1p-511 - 0x1p-563, 0x1p511 - 0x1p458},
		encode(ppc.Fdivs, 0, 1, 2): {0x1p-63 - 0x1p-86, 0x1p63 - 0x1p39},
	} {
		p := newPair(t, assemble(word), nil, Options{Kind: Eager})
		for rounding := range uint32(fpu.RN + 1) {
			p.start(func(s *ppc.State) {
				s.FPSCR, s.FPR[1], s.FPR[2] = fpu.XX|rounding, math.Float64bits(operands[0]), math.Float64bits(operands[1])
			})
			p.mustRun(t, 100, ppc.Illegal)
			if p.got.FPSCR&fpu.UX == 0 {
				t.Errorf("%s did not underflow", ppc.Disassemble(word, 0))
			}
		}
	}
}

func TestChangesToLinkedCodeTakeEffect(t *testing.T) {
	needJIT(t)
	const callee = codePages + mem.PageSize
	p := newPair(t, loopOf(encode(ppc.B, callee-codeAddr)|linkBit), nil, Options{})
	both := func(change func(*mem.Space)) {
		change(p.spaces[0])
		change(p.spaces[1])
	}
	p.start(func(*ppc.State) {})
	for _, first := range []ppc.Word{encode(ppc.Ori), encode(ppc.Mfspr, 5, ppc.SprLR), encode(ppc.Addi, 4, 4, 7)} {
		// Only the function that reads LR is not inlined.
		both(func(space *mem.Space) { space.Poke(callee, assemble(first, encode(ppc.Bclr, always))) })
		before := p.jit.Stats().Native
		p.mustRun(t, 20_000, ppc.Budget)
		if p.jit.Stats().Native-before < 10_000 {
			t.Errorf("the new code did not run natively: %+v", p.jit.Stats())
		}
		both(func(space *mem.Space) { space.SetBreakpoint(callee+4, true) })
		p.mustRun(t, 1000, ppc.Illegal)
		both(func(space *mem.Space) { space.SetBreakpoint(callee+4, false) })
	}
	both(func(space *mem.Space) {
		_, err := space.Protect(callee, mem.PageSize, mem.NoAccess)
		check(t, err)
	})
	p.mustRun(t, 1000, ppc.FetchFault)
}

func TestAPooledEngineKeepsOnlyWhatStillHolds(t *testing.T) {
	needJIT(t)
	const callee = codePages + mem.PageSize
	var pool Pool
	defer pool.Close()
	for n, c := range []struct {
		before, after ppc.Word // the callee's first word, at the start and halfway
		breakpoint    bool
		translates    bool
	}{
		{encode(ppc.Addi, 4, 4, 1), encode(ppc.Addi, 4, 4, 1), false, true},
		{encode(ppc.Addi, 4, 4, 1), encode(ppc.Addi, 4, 4, 2), false, false},
		{encode(ppc.Addi, 4, 4, 3), encode(ppc.Addi, 4, 4, 3), false, true},
		{encode(ppc.Addi, 4, 4, 3), encode(ppc.Addi, 4, 4, 3), true, false},
		{encode(ppc.Addi, 4, 4, 3), encode(ppc.Addi, 4, 4, 3), false, true},
	} {
		p := newPair(t, loopOf(encode(ppc.B, callee-codeAddr)|linkBit), nil, Options{Kind: Early, Pool: &pool})
		p.start(func(*ppc.State) {})
		for half, word := range []ppc.Word{c.before, c.after} {
			for _, space := range p.spaces {
				space.Poke(callee, assemble(word, encode(ppc.Bclr, always)))
				space.SetBreakpoint(callee+4, c.breakpoint)
			}
			regions := p.jit.Stats().Regions
			if _, err := p.run(20_000); err != nil {
				t.Fatal(n, err)
			}
			if translated := p.jit.Stats().Regions > regions; half == 0 && translated != c.translates {
				t.Errorf("run %d translated: %t", n, translated)
			}
		}
		p.engine.Close()
	}
}

func TestALongBudgetIsRunInSlices(t *testing.T) {
	needJIT(t)
	const count = 8
	p := newPair(t, assemble(encode(ppc.B, 0)|linkBit), nil, Options{Kind: Eager}) // it also fills the host's stack
	p.start(func(*ppc.State) {})
	p.jit.Run(&p.got, count*native.MaxSlice)
	if p.got.Clock != count*native.MaxSlice || p.jit.Stats().Exits < count {
		t.Errorf("retired %d instructions: %+v", p.got.Clock, p.jit.Stats())
	}
}

func TestGoStillHandlesItsOwnFaults(t *testing.T) {
	needJIT(t)
	newPair(t, nil, nil, Options{Kind: Eager})
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			t.Error("a nil pointer did not panic")
		}
	}()
	t.Log((*ppc.State)(nil).TimeBase())
}

// mappings counts those of the kinds that a machine makes: executable, or shared.
func mappings(t *testing.T) int {
	text, err := os.ReadFile("/proc/self/maps")
	check(t, err)
	return strings.Count(string(text), " rwxp ") + strings.Count(string(text), "/dev/zero")
}

func TestManyMachinesRunAtOnceAndFreeTheirMemory(t *testing.T) {
	needJIT(t)
	machines := func(t *testing.T) {
		before := mappings(t)
		var running sync.WaitGroup
		for n := range 24 {
			body := []ppc.Word{encode(ppc.Lfd, 1, 0, 1), encode(ppc.Fadd, 1, 1, 2), encode(ppc.Stfd, 1, 0, 1), encode(ppc.Divw, 5, 3, 3)}
			p := newPair(t, loopOf(body...), nil, Options{Kind: Kind(n % 3)})
			p.start(func(s *ppc.State) { s.FPR[2], s.FPSCR = math.Float64bits(1/float64(n+3)), uint32(n%4) })
			running.Go(func() {
				// Yielding moves machines among threads, and collecting sends those signals.
				for slice := range 20 {
					if _, err := p.run(5000); err != nil {
						t.Error(err)
					}
					runtime.Gosched()
					if slice == n {
						runtime.GC()
					}
				}
			})
		}
		running.Wait()
		if mappings(t) <= before {
			t.Error("the machines' mappings were not counted")
		}
	}
	t.Run("first", machines) // which fills the few backings that mem keeps for reuse
	before := mappings(t)
	t.Run("second", machines)
	if after := mappings(t); after != before {
		t.Errorf("%d mappings before, and %d after", before, after)
	}
}

// The first touch of a page raises a signal, and so does whatever is left to the interpreter.
func TestAnEagerEngineInterpretsOnlyWhatHasNoNativeCode(t *testing.T) {
	needJIT(t)
	var tally Tally
	count, interpreted := encode(ppc.Cntlzw, 3, 4), encode(ppc.Mcrxr, 1)
	p := newPair(t, loopOf(encode(ppc.Stw, 4, 0, 1), count, interpreted, count, count, count, count, count), nil, Options{Kind: Eager, Tally: &tally})
	p.start(func(*ppc.State) {})
	for _, budget := range []uint64{205, 3, 1, 191} {
		p.mustRun(t, budget, ppc.Budget)
	}
	if got := tally.String(); got != "90.0%" {
		t.Errorf("%s ran natively, want nine instructions in ten", got)
	}
}

func TestFamiliesSwitchOff(t *testing.T) {
	needJIT(t)
	off, err := ParseFamilies([]string{"Float", "vector"})
	check(t, err)
	p := newPair(t, assemble(encode(ppc.Fmr, 1, 2), encode(ppc.Addi, 3, 3, 1), encode(ppc.Vor, 1, 2, 3)), nil, Options{Kind: Eager, Interpret: off})
	p.start(func(*ppc.State) {})
	p.mustRun(t, 100, ppc.Illegal)
	if p.jit.Stats().Native != 1 {
		t.Errorf("want only addi native: %+v", p.jit.Stats())
	}
	if _, err := ParseFamilies([]string{"floats"}); err == nil || !strings.Contains(err.Error(), "loadstore, float") {
		t.Errorf("an unknown name gives %v, want a list of the known", err)
	}
}
