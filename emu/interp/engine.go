// Package interp is the interpreter, and so the definition of what each
// instruction means. Its results do not depend on the host.
package interp

import (
	"sync"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	wordsPerPage = mem.PageSize / 4
	recentPages  = 1024

	// maxPages bounds the decoded code, at 32 KiB a page. Past it the engine starts afresh.
	maxPages = 8192
)

// page is one guest page's instructions, each decoded when it first runs, and
// after them a stand-in for the next page's first.
type page [wordsPerPage + 1]instr

// Engine runs guest code from pages of decoded instructions.
type Engine struct {
	mem    *mem.Space
	pages  map[uint32]*page // nil in the engine that Execute borrows
	recent [recentPages]*page

	onlyKnown bool     // in RunKnown
	hot       Arrivals // 0 outside RunToHot
	indirect  func(pc, target uint32, isCall bool)

	stop  ppc.Stop
	clock *instr   // set with a nil next instruction by one that needs State.Clock
	lone  [2]instr // Execute's instruction, and wherever it leads

	spins  Spins
	tracer Tracer
	traced uint // how much of trace is in use
	trace  *[traceBatch]Traced
}

// New returns an interpreter for the code in space.
func New(space *mem.Space) *Engine {
	e := &Engine{pages: map[uint32]*page{}}
	e.spins = newSpins(e, dispatchToJump, nativePatience)
	e.MoveTo(space)
	return e
}

// MoveTo has the engine serve another space, which must adopt the code of the last before it runs.
func (e *Engine) MoveTo(space *mem.Space) {
	e.mem = space
	space.OnCodeChange(e.forget)
}

// Close implements [ppc.Engine]. The interpreter holds nothing outside the Go heap.
func (*Engine) Close() {}

// Run implements [ppc.Engine].
func (e *Engine) Run(s *ppc.State, budget uint64) ppc.Stop {
	return e.start(s, budget, dispatch)
}

// RunToJump is Run, but also returns, as if the budget were used up, after an
// instruction that does not lead to the next one.
func (e *Engine) RunToJump(s *ppc.State, budget uint64) ppc.Stop {
	return e.start(s, budget, dispatchToJump)
}

// RunKnown is Run, but also returns, as if the budget were used up, before an
// instruction that has not run since its page last changed.
func (e *Engine) RunKnown(s *ppc.State, budget uint64) ppc.Stop {
	e.onlyKnown = true
	stop := e.Run(s, budget)
	e.onlyKnown = false
	return stop
}

// Step is Run with a budget of 1, at an aligned address.
func (e *Engine) Step(s *ppc.State) ppc.Stop { return e.run(s, e.at(s.PC), 1, dispatchToJump) }

func (e *Engine) start(s *ppc.State, budget uint64, loop innerLoop) ppc.Stop {
	switch {
	case budget == 0:
		return ppc.Stop{}
	case s.PC%4 != 0:
		return ppc.Stop{Kind: ppc.FetchFault, Value: s.PC}
	}
	return e.run(s, e.at(s.PC), budget, loop)
}

var loneEngines = sync.Pool{New: func() any { return new(Engine) }}

// Execute runs word as the instruction at s.PC, as Run would with a budget of
// 1 if it were there.
func Execute(s *ppc.State, space *mem.Space, word uint32) ppc.Stop {
	e := loneEngines.Get().(*Engine)
	e.mem = space
	e.lone[0].pc, e.lone[1].pc = s.PC, s.PC+4
	e.lone[0].decode(ppc.Word(word))
	stop := e.run(s, &e.lone[0], 1, dispatchToJump)
	e.mem = nil
	loneEngines.Put(e)
	return stop
}

// Prepare is Execute for a floating-point instruction that is to run many times. It leaves PC and the clock alone.
func Prepare(word ppc.Word) func(*ppc.State) {
	var lone [2]instr
	lone[0].decode(word)
	return func(s *ppc.State) { lone[0].run(s, &lone[0], nil) }
}

func (e *Engine) run(s *ppc.State, i *instr, budget uint64, loop innerLoop) ppc.Stop {
	for {
		next, left := loop(s, i, e, budget)
		s.Clock += budget - left
		switch {
		case next != nil:
			s.PC = next.pc
			return ppc.Stop{}
		case e.clock == nil:
			if e.stop.Kind == ppc.Syscall {
				s.Clock++
			}
			return e.stop
		}
		i, e.clock = readTimeBase(s, e.clock), nil
		s.Clock++
		budget = left - 1
	}
}

// innerLoop runs instructions from i on. It is apart from run so that it has
// few registers to reload after each.
type innerLoop func(s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64)

func dispatch(s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64) {
	for ; budget > 0; budget-- {
		if i.shortcut != none {
			i, budget = takeShortcuts[plain](s, i, e, budget)
			if budget == 0 {
				break
			}
		}
		i = i.run(s, i, e)
		if i == nil {
			break
		}
	}
	return i, budget
}

func dispatchToJump(s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64) {
	for following := i.pc; budget > 0 && i.pc == following; budget-- {
		i, following = i.run(s, i, e), following+4
		if i == nil {
			break
		}
	}
	return i, budget
}

// halt ends the run at an instruction that has changed nothing.
func (e *Engine) halt(s *ppc.State, i *instr, kind ppc.StopKind, value uint32) *instr {
	s.PC, e.stop = i.pc, ppc.Stop{Kind: kind, Value: value}
	return nil
}

// at returns the instruction at an aligned address, without fetching it.
func (e *Engine) at(addr uint32) *instr {
	if i := e.atRecent(addr); i != nil {
		return i
	}
	return e.find(addr)
}

// atRecent is at for the pages last used, and otherwise nil.
func (e *Engine) atRecent(addr uint32) *instr {
	if p := e.recent[addr/mem.PageSize%recentPages]; p != nil {
		if i := &p[addr/4%wordsPerPage]; i.pc == addr {
			return i
		}
	}
	return nil
}

func (e *Engine) find(addr uint32) *instr {
	if e.pages == nil {
		e.lone[1].pc = addr
		return &e.lone[1]
	}
	start := addr &^ (mem.PageSize - 1)
	p := e.pages[start]
	if p == nil {
		if len(e.pages) == maxPages {
			clear(e.pages)
			clear(e.recent[:])
		}
		p = newPage(start)
		e.pages[start] = p
	}
	e.recent[addr/mem.PageSize%recentPages] = p
	return &p[addr/4%wordsPerPage]
}

func newPage(start uint32) *page {
	p := new(page)
	for n := range p {
		p[n].run, p[n].pc = fetch, start+4*uint32(n)
	}
	p[wordsPerPage].run = turnPage
	return p
}

// forget makes a page's instructions fetch again. It leaves their operands
// alone, since the store that caused this may be one of them.
func (e *Engine) forget(start uint32) {
	e.spins.forget()
	if p := e.pages[start]; p != nil {
		for n := range wordsPerPage {
			p[n].run, p[n].op, p[n].shortcut, p[n].arrivals = fetch, ppc.Invalid, none, 0
		}
	}
}

func fetch(s *ppc.State, i *instr, e *Engine) *instr {
	if e.onlyKnown {
		return e.halt(s, i, ppc.Budget, 0)
	}
	if !e.fetch(i) {
		return e.halt(s, i, ppc.FetchFault, i.pc)
	}
	return i.run(s, i, e)
}

// fetch decodes an instruction, if it can be read.
func (e *Engine) fetch(i *instr) bool {
	word, ok := e.mem.Fetch(i.pc)
	if ok {
		i.decode(ppc.Word(word))
		i.linkWithinPage()
	}
	return ok
}

func turnPage(s *ppc.State, i *instr, e *Engine) *instr {
	i = e.at(i.pc)
	return i.run(s, i, e)
}
