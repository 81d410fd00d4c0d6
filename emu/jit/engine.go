package jit

import (
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// warmUp is how many instructions are interpreted before anything is set up, so that a short run never loses.
const warmUp = 200_000

// Engine implements [ppc.Engine].
type Engine struct {
	options        Options
	space          *mem.Space
	interp         *interp.Engine
	warmed         uint64 // instructions of the warm-up so far
	interpretOnly  bool
	leastTreatment translate.Treatment // tests raise it
	maxCode        int
	stats          Stats

	// These are nil until setUp.
	arena      *native.Arena
	translator *translate.Translator
	queue
	cache
	profile
}

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	e.stats.Skipped = e.interp.Spins().Skipped
	return e.stats
}

func (e *Engine) setUp() error {
	arena, err := native.New(e.space)
	if err != nil {
		return err
	}
	e.arena, e.cache, e.profile = arena, newCache(), newProfile()
	e.translator = translate.New(arena, (*source)(e))
	e.queue = newQueue(e.translator)
	e.interp.OnIndirect(e.noteIndirect)
	e.clearTable()
	e.space.OnCodeChange(e.forget)
	return nil
}

// Close implements [ppc.Engine]. Closing twice is harmless.
func (e *Engine) Close() {
	if e.arena != nil {
		e.finish(len(e.jobs))
		e.arena.Close()
	}
	e.arena, e.translator, e.cache, e.queue, e.interpretOnly = nil, nil, cache{}, queue{}, true
}

// Run implements [ppc.Engine].
func (e *Engine) Run(s *ppc.State, budget uint64) (stop ppc.Stop) {
	spins := e.interp.Spins()
	start, native, skipped := s.Clock, e.stats.Native, spins.Skipped
	e.resuming = resumeJumps
	for end := start + budget; s.Clock != end && stop.Kind == ppc.Budget; {
		if e.isEager() { // it is there to test native code
			stop = e.advance(s, end-s.Clock)
		} else {
			stop = spins.Run(s, end-s.Clock, e.advance)
		}
	}
	if t := e.options.Tally; t != nil {
		t.all.Add(s.Clock - start - (spins.Skipped - skipped))
		t.native.Add(e.stats.Native - native)
	}
	return stop
}

// elapsed is a clock that goes at about the host's pace, but depends only on the run.
func (e *Engine) elapsed() uint64 {
	return e.cold + e.stats.Native/nativeShare + e.stats.Exits*exitCost
}

func (e *Engine) isEager() bool { return e.options.Kind == Eager }

// advance runs some of a budget, in whichever way suits the code at PC.
func (e *Engine) advance(s *ppc.State, budget uint64) ppc.Stop {
	switch {
	case e.arena == nil:
		return e.runWarmUp(s, budget)
	case s.PC%4 != 0:
		return e.interp.Run(s, budget)
	case !e.translator.Suits(s):
		e.overflowed = true
		e.flush()
	}
	for len(e.jobs) > 0 && e.jobs[0].due <= e.elapsed() {
		e.finish(1)
	}
	if budget < translate.MinBudget {
		return e.runTail(s, budget)
	}
	if code, ok := e.find(s); ok {
		return e.runNative(s, code, min(budget, native.MaxSlice), budget)
	}
	if e.isEager() {
		return e.runToEntry(s, budget)
	}
	return e.runCold(s, budget)
}

// runToEntry is an eager engine's way from the middle of a region to one of its entries.
func (e *Engine) runToEntry(s *ppc.State, budget uint64) ppc.Stop {
	following, resuming := s.PC+4, e.resuming
	stop := e.runTail(s, budget)
	e.resuming = resuming
	if s.PC != following {
		e.resuming--
	}
	return stop
}

func (e *Engine) runWarmUp(s *ppc.State, budget uint64) ppc.Stop {
	if e.interpretOnly {
		return e.interp.Run(s, budget)
	}
	if e.warmed >= warmUp {
		// A host that refuses memory for native code still has the interpreter.
		e.interpretOnly = e.setUp() != nil
		return ppc.Stop{}
	}
	start := s.Clock
	stop := e.interp.Run(s, min(budget, warmUp-e.warmed))
	e.warmed += s.Clock - start
	return stop
}

// runTail is for a budget too small for a region.
func (e *Engine) runTail(s *ppc.State, budget uint64) ppc.Stop {
	if !e.isEager() || budget == 0 {
		return e.interp.Run(s, budget)
	}
	// A lone instruction leaves too little of MinBudget to go on to another.
	return e.runNative(s, e.lone(s.PC), translate.MinBudget, 1)
}

// runNative enters native code with a slice of the budget, and gets past whatever stops it.
func (e *Engine) runNative(s *ppc.State, code int32, slice, budget uint64) ppc.Stop {
	start := s.Clock
	why, region := e.translator.Run(s, code, slice)
	e.stats.Exits++
	retired := s.Clock - start
	isLone := slice > budget
	e.stats.Native, budget = e.stats.Native+retired, budget-retired
	e.sinceLongRun += retired
	if retired >= shortRun || e.isEager() {
		e.sinceLongRun = 0
	}

	e.resuming = resumeJumps
	if e.isEager() && why != translate.Untranslated && why != translate.OutOfBudget {
		e.resuming = 0 // what follows is to be tested as part of a region too
	}
	switch why {
	case translate.Untranslated:
		if !isLone {
			e.resuming = 0
			e.noteExit(s)
		}
		return ppc.Stop{}
	case translate.OutOfBudget:
		if budget < translate.MaxStretch {
			return e.runTail(s, budget)
		}
	case translate.NewCase:
		e.noteCase(s.PC, uint32(s.CTR)&^3)
		e.noteMissingCase(s.PC, region)
	case translate.Faulted:
		if e.noteFault(s.PC, region) && e.isEager() {
			return ppc.Stop{} // to try again, or no first access to a page would be tested
		}
	case translate.Interpret, translate.Unusual:
	}
	return e.runPast(s, budget)
}

// runPast interprets the instruction at which native code stopped. Where that keeps
// stopping within a few instructions, the interpreter alone is faster, and goes on for
// a share of the time that this has lasted.
func (e *Engine) runPast(s *ppc.State, budget uint64) ppc.Stop {
	const share, least, most = 8, 256, 1 << 14
	start, count := s.Clock, uint64(1)
	if e.sinceLongRun >= least {
		count = min(e.sinceLongRun/share, most)
	}
	var stop ppc.Stop
	if count == 1 && budget > 0 {
		stop = e.interp.Step(s)
	} else {
		stop = e.interp.Run(s, min(budget, count))
	}
	e.sinceLongRun += s.Clock - start
	if stop.Kind != ppc.Budget {
		e.sinceLongRun = 0 // this exit was needed anyway
	}
	return stop
}
