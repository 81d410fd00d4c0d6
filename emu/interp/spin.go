package interp

import (
	"slices"
	"unsafe"

	"github.com/xeparity/xeparity/emu/ppc"
)

// A title spends most of each frame spinning until the GPU is done. Nothing else
// runs during one Run, so a loop that has come back to the same registers and memory
// goes on doing so until the budget ends, and the state at that end is one already seen.

const (
	maxLap       = 400 // instructions
	maxSpinWords = 96
	// lapsToLearn is one to see that the registers repeat, one to find the words, and one to record.
	lapsToLearn = 3

	// A search comes at least so many instructions after a stop or another search. Each
	// doubles that distance, up to mostPatience times, unless the one before skipped worthSkipping times as many.
	nativePatience, tracedPatience = 1 << 12, 1 << 8
	mostPatience, worthSkipping    = 1 << 12, 16
)

// scalars is the part of a state before its FPRs and VRs, with the clock at 0.
type scalars [unsafe.Offsetof(ppc.State{}.FPR)]byte

// swapClock lets the scalars be used in place.
func swapClock(s *ppc.State, clock uint64) (former uint64) {
	former, s.Clock = s.Clock, clock
	return former
}

func scalarsIn(s *ppc.State) *scalars { return (*scalars)(unsafe.Pointer(s)) }

func scalarsOf(s *ppc.State) scalars {
	clock := swapClock(s, 0)
	all := *scalarsIn(s)
	s.Clock = clock
	return all
}

// phase is all that a spin depends on, before one of its instructions.
type phase struct {
	scalars
	instr  *instr
	values int // where its words' begin
}

// spinWord is an aligned word that a spin touches.
type spinWord struct {
	addr    uint32
	written bool
}

// Spins passes over loops that change nothing, on behalf of a faster way of running code.
type Spins struct {
	interp *Engine
	loop   innerLoop

	phases []phase // of the latest spin, if any
	at     int     // the phase in which it was left
	words  []spinWord
	values [][4]byte

	leastPatience, patience, untilSearch int64
	skippedBefore                        uint64 // the latest search

	// Skipped counts the instructions passed over.
	Skipped uint64
}

func newSpins(e *Engine, loop innerLoop, patience int64) Spins {
	return Spins{interp: e, loop: loop, leastPatience: patience, patience: patience, untilSearch: patience}
}

// Spins returns the engine's. Its own Run does not use them, since it defines what they must give.
func (e *Engine) Spins() *Spins { return &e.spins }

// Run retires some of a budget, which is not 0: by skipping, by searching for a spin, or else with run.
func (p *Spins) Run(s *ppc.State, budget uint64, run func(*ppc.State, uint64) ppc.Stop) (stop ppc.Stop) {
	if len(p.phases) > 0 && p.phases[p.at].instr.pc == s.PC && p.skip(s, budget) {
		return ppc.Stop{}
	}
	start := s.Clock
	switch {
	case p.untilSearch > 0:
		stop = run(s, min(budget, uint64(max(p.untilSearch, p.leastPatience))))
	case budget <= lapsToLearn*maxLap || s.PC%4 != 0:
		stop = run(s, budget)
	default:
		return p.search(s)
	}
	p.untilSearch -= int64(s.Clock - start)
	if stop.Kind != ppc.Budget {
		p.untilSearch = max(p.untilSearch, p.leastPatience)
	}
	return stop
}

func (p *Spins) forget() { p.phases, p.at = p.phases[:0], 0 }

// skip retires a whole budget, if the spin is as it was left.
func (p *Spins) skip(s *ppc.State, budget uint64) bool {
	from, next := &p.phases[p.at], int((uint64(p.at)+budget%uint64(len(p.phases)))%uint64(len(p.phases)))
	to, space := &p.phases[next], p.interp.mem
	clock := swapClock(s, 0)
	unchanged := *scalarsIn(s) == from.scalars
	s.Clock = clock
	if !unchanged || !p.memoryHolds(from.values) {
		return false
	}
	if to.values != from.values {
		for n, w := range p.words {
			if w.written {
				*(*[4]byte)(space.ForWrite(w.addr, 4)[:]) = p.values[to.values+n]
			}
		}
	}
	p.interp.traceSkipped(p.phases, p.at, budget)
	*scalarsIn(s), p.at = to.scalars, next
	s.Clock, p.Skipped = clock+budget, p.Skipped+budget
	p.untilSearch -= int64(min(budget, uint64(p.patience)))
	return true
}

// memoryHolds reports whether the words have some values, and need no check when they are used.
func (p *Spins) memoryHolds(values int) bool {
	space, want := p.interp.mem, p.values[values:][:len(p.words)]
	for n, w := range p.words {
		bytes := space.ForRead(w.addr, 4)
		if bytes == nil || [4]byte(bytes[:]) != want[n] || w.written && space.ForWrite(w.addr, 4) == nil {
			return false
		}
	}
	return true
}

// search runs a few laps of the loop that s is in, and keeps the last if that changed nothing.
func (p *Spins) search(s *ppc.State) ppc.Stop {
	if p.Skipped-p.skippedBefore >= uint64(worthSkipping*p.leastPatience) {
		p.patience /= 8
	}
	p.patience = min(max(2*p.patience, p.leastPatience), mostPatience*p.leastPatience)
	p.untilSearch, p.skippedBefore = p.patience, p.Skipped
	stop, closed := p.lap(s, func(*instr) bool { return true })
	if !closed {
		return stop
	}
	p.forget()
	p.words, p.values = p.words[:0], p.values[:0]
	stop, closed = p.lap(s, func(i *instr) bool { return p.addWords(i.access(s, p.interp)) })
	if !closed {
		return stop
	}
	start, words, stored := s.Clock, len(p.words), true
	stop, closed = p.lap(s, func(i *instr) bool {
		if stored && !p.addValues() {
			return false
		}
		p.phases = append(p.phases, phase{scalarsOf(s), i, len(p.values) - len(p.words)})
		access := i.access(s, p.interp)
		stored = access.Store
		return p.addWords(access) && len(p.words) == words
	})
	// A change to code on the way has made it forget some phases.
	if !closed || s.Clock-start != uint64(len(p.phases)) || !p.memoryHolds(0) {
		p.forget()
	}
	return stop
}

// lap steps until the scalars are as they were, for as long as admit allows.
func (p *Spins) lap(s *ppc.State, admit func(*instr) bool) (stop ppc.Stop, closed bool) {
	e, pc, start := p.interp, s.PC, scalarsOf(s)
	for range maxLap {
		i := e.at(s.PC)
		if i.op == ppc.Invalid || !i.keepsToScalars() || !admit(i) {
			return stop, false
		}
		stop = e.run(s, i, 1, p.loop)
		if stop.Kind != ppc.Budget {
			return stop, false
		}
		if s.PC == pc && scalarsOf(s) == start {
			return stop, true
		}
	}
	return stop, false
}

// keepsToScalars reports whether an instruction has no use for the clock, FPRs and VRs.
func (i *instr) keepsToScalars() bool {
	switch i.op.Family() {
	case ppc.FamilyFloat, ppc.FamilyVector:
		return false
	case ppc.FamilyLoadStore:
		kind := i.op.Operands()[0].Kind
		return kind != ppc.FPR && kind != ppc.VR
	case ppc.FamilySystem:
		return i.op != ppc.Mfspr && i.op != ppc.Mftb || !isTimeBase(i.word().SPR())
	default:
		return true
	}
}

// addWords reports whether there is room for those of an access.
func (p *Spins) addWords(a ppc.Access) bool {
	for addr := range a.Words {
		n := slices.IndexFunc(p.words, func(w spinWord) bool { return w.addr == addr })
		if n < 0 {
			n, p.words = len(p.words), append(p.words, spinWord{addr: addr})
		}
		p.words[n].written = p.words[n].written || a.Store
	}
	return len(p.words) <= maxSpinWords
}

// addValues reports whether all the words are plain memory.
func (p *Spins) addValues() bool {
	for _, w := range p.words {
		bytes := p.interp.mem.ForRead(w.addr, 4)
		if bytes == nil {
			return false
		}
		p.values = append(p.values, [4]byte(bytes[:]))
	}
	return true
}
