package jit

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

func needJIT(tb testing.TB) {
	tb.Helper()
	if !Available() {
		tb.Skip(ErrUnavailable)
	}
}

// failer is what testing.TB and rapid.T share.
type failer interface {
	Helper()
	Fatal(args ...any)
	Cleanup(func())
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSpace(t failer, code, data []byte) *mem.Space {
	space, err := mem.New()
	check(t, err)
	t.Cleanup(space.Close)
	check(t, space.Map(codePages, codeSize, mem.ReadWrite))
	check(t, space.Map(dataAddr, dataSize, mem.ReadWrite))
	space.Poke(codeAddr, code)
	space.Poke(dataAddr, data)
	return space
}

func startEngine(t failer, space *mem.Space, options Options) (ppc.Engine, *Engine) {
	engine, err := New(space, options)
	check(t, err)
	t.Cleanup(engine.Close)
	if l, ok := engine.(*lease); ok {
		return engine, l.Engine
	}
	return engine, engine.(*Engine)
}

// pair is the two engines, each with its own copy of a guest.
type pair struct {
	engine    ppc.Engine
	jit       *Engine // within it
	interp    ppc.Engine
	spaces    [2]*mem.Space
	got, want ppc.State
	memory    [2][codeSize + dataSize]byte
}

func newPair(t failer, code, data []byte, options Options) *pair {
	p := &pair{spaces: [...]*mem.Space{newSpace(t, code, data), newSpace(t, code, data)}}
	p.engine, p.jit = startEngine(t, p.spaces[0], options)
	p.interp = interp.New(p.spaces[1])
	return p
}

// run returns the stop that both engines came to, or how they differ.
func (p *pair) run(budget uint64) (ppc.Stop, error) {
	from := p.want.PC
	got, want := p.engine.Run(&p.got, budget), p.interp.Run(&p.want, budget)
	for n, space := range p.spaces {
		space.Peek(codePages, p.memory[n][:codeSize])
		space.Peek(dataAddr, p.memory[n][codeSize:])
	}
	if got == want && p.got == p.want && p.memory[0] == p.memory[1] {
		return got, nil
	}
	return got, fmt.Errorf("with a budget of %d from %08X, the JIT stopped with %x at %08X and the interpreter with %x at %08X; same memory: %t%s",
		budget, from, got, p.got.PC, want, p.want.PC, p.memory[0] == p.memory[1], ppctest.Differences(p.got, p.want))
}

// exercise runs a program in slices of any size, and steps over whatever stops it.
func (p *pair) exercise(g *program, slices int) error {
	for n := range slices {
		if n%8 == 0 {
			p.got = g.state()
			p.want = p.got
		}
		stop, err := p.run(g.Uint64N(choose[uint64](g.Rand, 4, 40, 150, 150, 1000)))
		switch {
		case err != nil:
			return err
		case stop.Kind == ppc.FetchFault || stop == ppc.Stop{Kind: ppc.Illegal}:
			p.got.PC = codeAddr
		case stop.Kind > ppc.Syscall:
			p.got.PC += 4
		}
		p.want.PC = p.got.PC
	}
	return nil
}

func TestProgramsAgreeWithTheInterpreter(t *testing.T) {
	needJIT(t)
	for _, mode := range []struct {
		name   string
		slices int
		engine func(*program, *Engine)
		kind   Kind
	}{
		{"eager", 40, func(*program, *Engine) {}, Eager},
		{"when hot", 100, func(_ *program, e *Engine) { e.warmed = warmUp }, Profiled},
		{"early", 40, func(*program, *Engine) {}, Early},
		{"wary", 20, func(g *program, e *Engine) { e.leastTreatment, g.awkward = translate.Wary, 30 }, Eager},
		{"careful", 20, func(_ *program, e *Engine) { e.leastTreatment = translate.Careful }, Eager},
		{"with families off", 20, func(g *program, e *Engine) { e.options.Interpret = Families(g.Uint32() & g.Uint32()) }, Eager},
		{"with little room for code", 20, func(_ *program, e *Engine) { e.maxCode = 4096 }, Eager},
	} {
		t.Run(mode.name, func(t *testing.T) {
			var native uint64
			rapid.Check(t, func(t *rapid.T) {
				g := drawProgram(t)
				p := newPair(t, assemble(g.words...), g.data(), Options{Kind: mode.kind})
				mode.engine(g, p.jit)
				if err := p.exercise(g, mode.slices); err != nil {
					t.Fatalf("%v\n%v", err, g)
				}
				native += p.jit.Stats().Native
			})
			if native == 0 {
				t.Error("nothing ran natively")
			}
		})
	}
}
