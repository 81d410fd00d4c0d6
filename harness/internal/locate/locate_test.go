package locate

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/conform"
	"github.com/xeparity/xeparity/harness/internal/cpu"
	"github.com/xeparity/xeparity/harness/internal/debugger"
	"github.com/xeparity/xeparity/harness/internal/gdb"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// loop never sleeps, so its clock is its count. Nothing reads r20 or spare.
const loop = `
function _start
	load r4, table
	lis r5, %[1]d@h; ori r5, r5, %[1]d@l
	mtctr r5
1:	mulli r3, r3, 33
	rlwinm r6, r3, 2, 22, 29
	lwzx r7, r4, r6
sum:	addc r3, r3, r7
	addze r8, r8
	addi r3, r3, 1
save:	stwx r3, r4, r6
	bdnz 1b
once:	li r9, 1
	li r9, 2
	return 0
	.data
table:	.space 0x400, 7
spare:	.long 0
`

const lap, prologue = 8, 26

func assemble(t testing.TB, source string) *emu.Guest {
	img, err := asm.Assemble([]asm.Source{{Name: "test.s", Text: []byte(source)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &emu.Guest{Image: img, Name: "default.xex"}
}

func addressOf(guest *emu.Guest, name string) uint32 {
	addr, _ := guest.Image.Names().Addr(name)
	return addr
}

// faulty is an engine with a fault planted in it.
type faulty struct {
	ppc.Engine
	run func(e ppc.Engine, s *ppc.State, budget uint64) ppc.Stop
}

func (f faulty) Run(s *ppc.State, budget uint64) ppc.Stop { return f.run(f.Engine, s, budget) }

// atClock spoils the instruction that runs at a time.
func atClock(clock uint64, spoil func(*ppc.State, *mem.Space)) emu.Engine {
	return spoiled(emu.Interpreter, clock, spoil)
}

func spoiled(engine emu.Engine, clock uint64, spoil func(*ppc.State, *mem.Space)) emu.Engine {
	return func(space *mem.Space) (ppc.Engine, error) {
		sound, err := engine(space)
		return faulty{sound, func(e ppc.Engine, s *ppc.State, budget uint64) ppc.Stop {
			n := clock - s.Clock + 1
			if s.Clock > clock || n > budget {
				return e.Run(s, budget)
			}
			stop := e.Run(s, n)
			if s.Clock == clock+1 {
				spoil(s, space)
			}
			if stop.Kind != ppc.Budget {
				return stop
			}
			return e.Run(s, budget-n)
		}}, err
	}
}

// afterEach calls spoil after each instruction, with the addresses of those run in this go, and the budget.
func afterEach(spoil func(s *ppc.State, run []uint32, budget uint64)) emu.Engine {
	return func(space *mem.Space) (ppc.Engine, error) {
		var run []uint32
		return faulty{interp.New(space), func(e ppc.Engine, s *ppc.State, budget uint64) (stop ppc.Stop) {
			for run = run[:0]; uint64(len(run)) < budget && stop.Kind == ppc.Budget; {
				run = append(run, s.PC)
				stop = e.Run(s, 1)
				if stop.Kind == ppc.Budget {
					spoil(s, run, budget)
				}
			}
			return stop
		}}, nil
	}
}

type failer interface{ Fatalf(string, ...any) }

func between(t failer, guest *emu.Guest, ours emu.Engine, seed uint64, exhaustive bool) Result {
	config := func(e emu.Engine) func() emu.Config {
		return func() emu.Config { return emu.Config{Engine: e, Policy: kernel.Seeded(seed)} }
	}
	result, err := Between(context.Background(), guest, [2]Engine{{Config: config(emu.Interpreter), Uniform: true}, {Config: config(ours)}}, Options{Limit: emu.Unbounded, Exhaustive: exhaustive})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return result
}

func describe(r Result) string {
	if r.Difference == nil {
		return r.Unplaced + r.End
	}
	var b strings.Builder
	r.Difference.Write(&b, [2]string{"right", "wrong"})
	return b.String()
}

func wantAt(t failer, r Result, count uint64, parts ...string) {
	text := describe(r)
	if r.Difference == nil || r.Difference.Count != count || slices.ContainsFunc(parts, func(p string) bool { return !strings.Contains(text, p) }) {
		t.Fatalf("want a difference after %d instructions with %q, got %s", count, parts, text)
	}
}

func TestFaultAHundredMillionInstructionsIn(t *testing.T) {
	const at = 100_000_000 + prologue + 3
	guest := assemble(t, fmt.Sprintf(loop, 13_000_000))
	r := between(t, guest, atClock(at, func(s *ppc.State, _ *mem.Space) { s.GPR[3] ^= 1 << 40 }), 0, false)
	wantAt(t, r, at, "thread 1,", "(sum, test.s:9)", "addc r3, r3, r7", "  r7 ", "#0 ")
}

func TestKindsOfFault(t *testing.T) {
	const laps, middle = 16_000, prologue + 12_000*lap
	guest := assemble(t, fmt.Sprintf(loop, laps))
	spare, sum, once := addressOf(guest, "spare"), addressOf(guest, "sum"), addressOf(guest, "once")
	last := func(run []uint32) uint32 { return run[len(run)-1] }
	for _, c := range []struct {
		name       string
		engine     emu.Engine
		exhaustive bool
		count      uint64
		says       string
	}{
		{"a vector register", atClock(middle, func(s *ppc.State, _ *mem.Space) { s.VR[127][3]++ }), false, middle, "v127"},
		{"the clock", atClock(middle, func(s *ppc.State, _ *mem.Space) { s.Clock-- }), true, middle, "counts 0 instructions"},
		{"a jump to nowhere", atClock(middle+7, func(s *ppc.State, _ *mem.Space) { s.PC = 0 }), false, middle + 7, "pc  0x00000000"},
		{"a stray write that nothing reads", atClock(middle+1, func(_ *ppc.State, m *mem.Space) { m.Poke(spare, []byte{9}) }), false, middle + 1, "09 00 00 00"},
		{"a wrong store, seen when it is loaded", atClock(middle+6, func(s *ppc.State, m *mem.Space) {
			m.Poke(uint32(s.GPR[4]+s.GPR[6]), []byte{1, 2, 3, 4})
		}), false, middle + 6, "01 02 03 04"},
		{"overwritten at once, in code that is new", afterEach(func(s *ppc.State, run []uint32, _ uint64) {
			if last(run) == once {
				s.GPR[9] = 5
			}
		}), false, prologue + laps*lap, "li r9, 1"},
		{"overwritten at once, in a hot loop", atClock(middle+4, func(s *ppc.State, _ *mem.Space) { s.CA ^= 1 }), true, middle + 4, "xer"},
		{"only across instructions", afterEach(func(s *ppc.State, run []uint32, budget uint64) {
			if s.Clock == middle+5 && budget >= 24 && slices.Contains(run, sum) {
				s.GPR[8] += 2
			}
		}), false, middle + 4, "with those before it:\n  7c633814  addc"},
		{"only in long runs", afterEach(func(s *ppc.State, run []uint32, _ uint64) {
			if s.Clock == middle+4 && len(run) > MaxStride {
				s.FPR[2]++
			}
		}), false, middle + 3, "most likely"},
	} {
		t.Run(c.name, func(t *testing.T) { wantAt(t, between(t, guest, c.engine, 0, c.exhaustive), c.count, c.says) })
	}
}

// Only the form that exec runs is wrong, and the register is right again before the end.
func TestFaultInTheUsualFormAlone(t *testing.T) {
	const at = prologue + 10_000*lap
	guest := assemble(t, strings.Replace(fmt.Sprintf(loop, 16_000), "once:", "call NtYieldExecution; li r20, 0\nonce:", 1))
	sound := func() emu.Config { return emu.Config{Engine: emu.Interpreter} }
	usual := func() emu.Config {
		return emu.Config{Engine: atClock(at, func(s *ppc.State, _ *mem.Space) { s.GPR[20]++ })}
	}
	r, err := Between(t.Context(), guest, [2]Engine{{Config: sound, Uniform: true}, {Config: sound, Usual: usual}}, Options{Limit: emu.Unbounded})
	if err != nil || !r.Usual[Ours] {
		t.Fatalf("got %+v, %v", r, err)
	}
	wantAt(t, r, at, "r20")
}

// With much memory in use it is compared seldom, and the span is first narrowed.
func TestStrayWriteAmongManyPages(t *testing.T) {
	const at = 1_500_001
	guest := assemble(t, `
function _start
	load r4, big
	load r5, 400000
	mtctr r5
1:	addi r3, r3, 4100
	clrlwi r3, r3, 10
	stwx r5, r4, r3
	bdnz 1b
	return 0
	.bss
big:	.space 0x400000
spare:	.space 4`)
	spare := addressOf(guest, "spare")
	wantAt(t, between(t, guest, atClock(at, func(_ *ppc.State, m *mem.Space) { m.Poke(spare, []byte{1}) }), 0, false), at)
}

func TestFaultIsFoundInAnyThreadOfAnySchedule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guest, seed := testguest.Draw(t), rapid.Uint64().Draw(t, "seed")
		m, err := guest.Boot(emu.Config{Policy: kernel.Seeded(seed)})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		count := rapid.Uint64Range(0, 400).Draw(t, "count")
		stop := m.Kernel.Run(count)
		if stop.Final() {
			if r := between(t, guest, emu.Interpreter, seed, false); r.differs() {
				t.Fatalf("equal engines differ: %s", describe(r))
			}
			return
		}
		r := between(t, guest, atClock(stop.Thread.Now(), func(s *ppc.State, _ *mem.Space) { s.FPR[30]++ }), seed, false)
		wantAt(t, r, count, fmt.Sprintf("thread %d,", stop.Thread.ID), fmt.Sprintf("at 0x%08x", stop.PC), "f30")
	})
}

// The case passes on the engine that was right, and fails on the other.
func TestCaseTellsTheEnginesApart(t *testing.T) {
	guest := assemble(t, fmt.Sprintf(loop, 100))
	for name, op := range map[string]ppc.Op{"load": ppc.Lwzx, "store": ppc.Stwx, "carry": ppc.Addc} {
		wrong := func(space *mem.Space) (ppc.Engine, error) {
			return afterEach(func(s *ppc.State, run []uint32, _ uint64) {
				switch word := cpu.WordAt(space, run[len(run)-1]); {
				case ppc.Decode(word) != op:
				case op == ppc.Stwx:
					space.Store(ppc.AccessOf(word, s).Addr, 1, 0xAA)
				default:
					s.GPR[word.RT()]++
				}
			})(space)
		}
		text, err := between(t, guest, wrong, 0, false).Difference.Case()
		path := filepath.Join(t.TempDir(), "case.s")
		if err != nil || os.WriteFile(path, []byte(text), 0o666) != nil {
			t.Fatal(name, err)
		}
		for passes, engine := range []emu.Engine{wrong, emu.Interpreter} {
			if r, err := conform.RunFile(t.Context(), path, asm.Options{}, engine); err != nil || len(r.Passed) != passes || r.Cases() != 1 {
				t.Errorf("%s: want %d passed, got %+v, %v\n%s", name, passes, r, err, text)
			}
		}
	}
}

// stubOf serves a machine on an engine, over a pipe.
func stubOf(t *testing.T, guest *emu.Guest, engine emu.Engine) *gdb.Client {
	turns := debugger.NoteTurns(kernel.Seeded(0))
	m, err := guest.Boot(emu.Config{Engine: engine, Policy: turns})
	if err != nil {
		t.Fatal(err)
	}
	near, far := net.Pipe()
	served := make(chan error)
	go func() {
		_, err := debugger.Serve(context.Background(), far, debugger.Session{Machine: m, Turns: turns, Run: m.Run, Limit: emu.Unbounded})
		served <- err
	}()
	client, err := gdb.NewClient(context.Background(), near)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		client.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
		m.Close()
	})
	return client
}

func TestFaultInAStub(t *testing.T) {
	const at = prologue + 5*lap
	guest := assemble(t, fmt.Sprintf(loop, 10))
	against := func(engine emu.Engine, options StubOptions) Result {
		options.Limit = emu.Unbounded
		r, err := AgainstStub(t.Context(), guest, [2]Party{{Engine: emu.Interpreter}, {Name: "stub", Stub: stubOf(t, guest, engine)}}, options)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	upper := atClock(at, func(s *ppc.State, _ *mem.Space) { s.GPR[20] ^= 1 << 63 })
	wantAt(t, against(upper, StubOptions{}), at, "ours (wrong):\n  r20  0x8000000000000000")
	if r := against(upper, StubOptions{Ignore: []ppc.Register{ppc.RegR0 + 20}}); r.differs() {
		t.Errorf("r20 is ignored, but: %s", describe(r))
	}
	for _, offset := range []uint64{0, 4} { // in the stored word, and beside it
		store := atClock(at+6, func(s *ppc.State, m *mem.Space) { m.Poke(uint32((s.GPR[4]+s.GPR[6])^offset), []byte{0xAB, 0xCD}) })
		wantAt(t, against(store, StubOptions{}), at+6, "stwx", "ab cd")
	}
	stray := atClock(at+1, func(s *ppc.State, m *mem.Space) { m.Poke(uint32(s.GPR[4]), []byte{0xAB}) })
	if r := against(stray, StubOptions{}); !strings.Contains(r.Unplaced, "stub changed [0x82010000] from ") {
		t.Errorf("want the write to be noticed, got %s", describe(r))
	}
	if r := against(stray, StubOptions{Options: Options{Exhaustive: true}}); !strings.Contains(r.Unplaced, fmt.Sprintf("after %d instructions", at+1)) {
		t.Errorf("want the write to be placed, got %s", describe(r))
	}
	unnamed := atClock(at, func(s *ppc.State, _ *mem.Space) { s.VR[99][0] = 1 })
	if r := against(unnamed, StubOptions{}); !strings.Contains(r.Unplaced, "stub changed v99") {
		t.Errorf("want v99 to be noticed, got %s", describe(r))
	}
	wantAt(t, against(unnamed, StubOptions{Options: Options{Exhaustive: true}}), at, "v99")
}
