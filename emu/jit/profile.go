package jit

import (
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// hot is how many times the interpreter arrives at an address before it is translated.
	hot = 100

	// resumeJumps is how far the interpreter goes, from the middle of a region,
	// in search of an entry before it asks for a new region.
	resumeJumps = 8

	// shortRun is the fewest native instructions that repay an entry and an exit.
	shortRun = 10

	// An indirect jump is a switch while it has few cases, all nearby, and its
	// translations do not keep missing new ones.
	maxCases   = 256
	caseReach  = 16 << 10
	maxRetries = 10

	// An instruction gets a slower treatment after maxStrikes signals. Unless it
	// is a page fault, one counts only within strikeWindow native instructions of the
	// last, which is about what the signal itself costs. An eager engine is there
	// to test native code, and gives it more chances.
	maxStrikes   = 4
	eagerStrikes = 16
	strikeWindow = 30_000
)

var thresholds = [...]uint8{Profiled: hot, Early: 10, Eager: 0}

// profile is what the engine has learnt by running the guest. It guides
// translation, and nothing depends on its being true.
type profile struct {
	sinceLongRun uint64            // instructions since native code last made more than a short run
	resuming     int               // what is left of resumeJumps
	callees      map[uint32]uint32 // by indirect call; 0 once it has gone to two places
	strikes      map[uint32]strikes
	switches     map[uint32]indirectJump
}

type indirectJump struct {
	cases           []uint32 // in order
	misses, retries int
	abandoned       bool
}

type strikes struct {
	treatment translate.Treatment
	count     int
	last      uint64 // Stats.Native
}

func newProfile() profile {
	return profile{callees: map[uint32]uint32{}, strikes: map[uint32]strikes{}, switches: map[uint32]indirectJump{}}
}

func (e *Engine) count(pc uint32) *native.Count {
	return &e.arena.Counts[int(pc/4)%len(e.arena.Counts)]
}
func (e *Engine) heat(pc uint32) *uint8 { return &e.count(pc).Arrivals }

// find returns native code for PC, and translates it if the time has come.
func (e *Engine) find(s *ppc.State) (int32, bool) {
	slot := e.slot(s.PC)
	if slot.PC == s.PC {
		return e.arena.Offset(slot.Code), true
	}
	heat := e.heat(s.PC)
	if *heat < thresholds[e.options.Kind] {
		*heat++
		return 0, false
	}
	found, ok := e.entries[s.PC]
	if !ok && e.postpones(s.PC) {
		*heat = 0
		return 0, false
	}
	if !ok {
		found = e.translate(s.PC, maxRegion)
	}
	slot.PC, slot.Code = s.PC, e.arena.Address(found.code)
	return found.code, true
}

// postpones reports whether hot code had better not be translated yet.
func (e *Engine) postpones(pc uint32) bool {
	p := e.pages[pageOf(pc)]
	switch {
	case p == nil:
		return false
	case p.delay > 0 && !e.isEager():
		p.delay--
		return true
	}
	return e.resuming > 0 && p.covers(pc)
}

// runCold interprets as far as the next jump.
func (e *Engine) runCold(s *ppc.State, budget uint64) ppc.Stop {
	pc, clock := s.PC, s.Clock
	stop := e.interp.RunToJump(s, budget)
	e.resuming--
	after := pc + 4*uint32(s.Clock-clock)
	for ; pc != after; pc += 4 {
		if runs := &e.count(pc).Runs; *runs < math.MaxUint8 {
			*runs++
		}
	}
	switch {
	case s.PC != uint32(s.CTR)&^3 || s.Clock == clock:
	case uint32(s.LR) == after:
		e.noteCallee(after-4, s.PC)
	default:
		e.noteCase(after-4, s.PC)
	}
	return stop
}

func (p *profile) noteCallee(pc, callee uint32) {
	if earlier, seen := p.callees[pc]; seen && earlier != callee {
		callee = 0
	}
	p.callees[pc] = callee
}

func (p *profile) noteCase(pc, target uint32) {
	s := p.switches[pc]
	at, known := slices.BinarySearch(s.cases, target)
	if known || s.abandoned {
		return
	}
	s.cases = slices.Insert(s.cases, at, target)
	s.abandoned = len(s.cases) > maxCases || target-pc+caseReach > 2*caseReach
	p.switches[pc] = s
}

// noteMissingCase has a switch translated again after twice as many misses each time.
func (e *Engine) noteMissingCase(pc uint32, region *translate.Region) {
	s := e.switches[pc]
	s.misses++
	if s.misses >= hot<<s.retries || s.abandoned {
		s.misses, s.retries = 0, min(s.retries+1, maxRetries)
		s.abandoned = s.abandoned || s.retries == maxRetries
		e.drop(region)
	}
	e.switches[pc] = s
}

// noteFault deals with a signal, and reports whether a second try would get further.
// The first touch of any memory raises one, and opens it. Device registers, watched
// pages and code never open, and some arithmetic meets a denormal every time: those
// must stop raising signals.
func (e *Engine) noteFault(pc uint32, region *translate.Region) (opened bool) {
	e.stats.Signals++
	opened, inMemory := e.arena.Admit()
	if opened {
		return true
	}
	s := e.strikes[pc]
	if !inMemory && e.stats.Native-s.last > strikeWindow {
		s.count = 0
	}
	s.count, s.last = s.count+1, e.stats.Native
	if s.count >= e.options.maxStrikes() {
		s.count, s.treatment = 0, s.treatment+1
		if inMemory || s.treatment > translate.Interpreted {
			s.treatment = translate.Interpreted
		}
		e.drop(region)
	}
	e.strikes[pc] = s
	return false
}

func (o Options) maxStrikes() int {
	if o.Kind == Eager {
		return eagerStrikes
	}
	return maxStrikes
}

// source is the engine as the translator sees it.
type source Engine

func (e *source) Fetch(pc uint32) (uint32, bool) { return e.space.Fetch(pc) }

func (e *source) Treatment(pc uint32, op ppc.Op) translate.Treatment {
	if e.options.Interpret.Has(op.Family()) {
		return translate.Interpreted
	}
	return max(e.strikes[pc].treatment, e.leastTreatment)
}

func (e *source) Callee(pc uint32) (uint32, bool) { return e.callees[pc], e.callees[pc] != 0 }

func (e *source) Runs(pc uint32) int {
	if e.options.Kind == Eager {
		return hot
	}
	return int((*Engine)(e).count(pc).Runs)
}

func (e *source) Cases(pc uint32) []uint32 {
	if s := e.switches[pc]; !s.abandoned {
		return s.cases
	}
	return nil
}

func (e *source) HasEntry(pc uint32) bool { return e.entries[pc].region != nil }
