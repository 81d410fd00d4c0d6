package jit

import (
	"slices"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// hot is how many times the interpreter arrives at an address before it is translated.
	// A title's start-up goes through much code a few hundred times. What runs after longRun
	// instructions is likelier to go on running.
	hot          = 256
	hotInLongRun = 24
	hotEarly     = 10
	longRun      = 40_000_000

	// exitWeight is how many more arrivals one from native code counts for.
	exitWeight = 3

	// resumeJumps is how far the interpreter goes, from the middle of a region,
	// in search of an entry before it asks for a new region.
	resumeJumps = 8

	// shortRun is the fewest native instructions that repay an entry and an exit.
	shortRun = 10

	// An indirect jump is a switch while it has few cases, all nearby, and its
	// translations do not keep missing new ones.
	maxCases    = 256
	caseReach   = 16 << 10
	maxRetries  = 10
	firstMisses = 100

	// An instruction gets a slower treatment after maxStrikes signals. Unless it
	// is a page fault, one counts only within strikeWindow native instructions of the
	// last, which is about what the signal itself costs, or several times that once they
	// keep coming. An eager engine is there to test native code, and gives it more chances.
	maxStrikes   = 4
	eagerStrikes = 16
	strikeWindow = 30_000
	mostWindows  = 16
)

// profile is what the engine has learnt by running the guest. It guides
// translation, and nothing depends on its being true.
type profile struct {
	sinceLongRun  uint64            // instructions since native code last made more than a short run
	cold          uint64            // instructions that the interpreter has counted
	retiredBefore uint64            // the present run, by an engine from a pool
	resuming      int               // what is left of resumeJumps
	callees       map[uint32]uint32 // by indirect call; 0 once it has gone to two places
	strikes       map[uint32]strikes
	struck        [1 << 12]bool // spares most look-ups in strikes
	switches      map[uint32]indirectJump
}

type indirectJump struct {
	cases           []uint32 // in order
	misses, retries int
	abandoned       bool
}

type strikes struct {
	treatment translate.Treatment
	count     int
	total     uint64
	last      uint64 // Stats.Native
}

func (p *profile) mayHaveStrikes(pc uint32) *bool { return &p.struck[int(pc/4)%len(p.struck)] }

func newProfile() profile {
	return profile{callees: map[uint32]uint32{}, strikes: map[uint32]strikes{}, switches: map[uint32]indirectJump{}}
}

// retired is about how many instructions the engine has run.
func (e *Engine) retired() uint64 { return e.cold + e.stats.Native + e.interp.Spins().Skipped }

// threshold is how many arrivals make an address hot.
func (e *Engine) threshold() interp.Arrivals {
	switch {
	case e.options.Kind == Early:
		return hotEarly
	case e.retired()-e.retiredBefore > longRun:
		return hotInLongRun
	}
	return hot
}

// find returns native code for PC. If there is none and the time has come, it has some made.
func (e *Engine) find(s *ppc.State) (int32, bool) {
	slot := e.slot(s.PC)
	if slot.PC == s.PC {
		return e.arena.Offset(slot.Code), true
	}
	marked := false
	if !e.isEager() {
		arrivals := e.interp.ArrivalsAt(s.PC)
		if *arrivals < e.threshold() {
			*arrivals++
			return 0, false
		}
		marked = *arrivals >= interp.Marked
	}
	if !marked && e.isResuming(s.PC) {
		return 0, false
	}
	found, ok := e.entries[s.PC]
	switch {
	case ok:
		e.publish(s.PC, found.code)
	case e.postpones(s.PC):
	case e.isEager():
		found, ok = e.build(s.PC, maxEagerRegion), true
		e.link(found.region)
	default:
		e.request(s.PC)
	}
	return found.code, ok
}

// postpones reports whether hot code has been rewritten too often to be translated yet.
func (e *Engine) postpones(pc uint32) bool {
	p := e.pageAt(pc)
	if p == nil || p.delay == 0 || e.isEager() {
		return false
	}
	p.delay--
	*e.interp.ArrivalsAt(pc) = 0
	return true
}

// isResuming reports whether pc is in the middle of a region, whose next entry may be near.
func (e *Engine) isResuming(pc uint32) bool {
	if e.resuming <= 0 {
		return false
	}
	p := e.pageAt(pc)
	return p != nil && p.covers(pc)
}

// request starts a translation of hot code. If one is under way, and the
// interpreter has spent as long again on that code, it is finished at once.
func (e *Engine) request(pc uint32) {
	const patience = 2
	switch n := e.covering(pc); {
	case n < 0:
		if len(e.jobs) == maxJobs { // hot code is coming faster than it can be translated, so it is better to wait
			e.finish(1)
		}
		e.add(pc, e.discover(pc, maxRegion), e.elapsed())
	case e.jobs[n].pc == pc:
		e.jobs[n].wanted++
		if e.jobs[n].wanted == patience {
			e.finish(n + 1)
			return
		}
	}
	*e.interp.ArrivalsAt(pc) /= 2
}

// noteExit counts the cost of leaving native code for PC. A return is left out, so
// that a function gets hot at its start.
func (e *Engine) noteExit(s *ppc.State) {
	if s.PC != uint32(s.LR) && !e.isEager() {
		if arrivals := e.interp.ArrivalsAt(s.PC); *arrivals < e.threshold() {
			*arrivals += exitWeight
		}
	}
}

// runCold interprets as far as hot code.
func (e *Engine) runCold(s *ppc.State, budget uint64) ppc.Stop {
	const betweenLooks = 1 << 12 // at the jobs and the threshold
	start := s.Clock
	stop := e.interp.RunToHot(s, min(budget, betweenLooks), e.threshold())
	e.cold += s.Clock - start
	e.resuming--
	return stop
}

func (p *profile) noteIndirect(pc, target uint32, isCall bool) {
	if !isCall {
		p.noteCase(pc, target)
		return
	}
	if earlier, seen := p.callees[pc]; seen && earlier != target {
		target = 0
	}
	p.callees[pc] = target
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
	if s.misses >= firstMisses<<s.retries || s.abandoned {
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
	if !inMemory && e.stats.Native-s.last > strikeWindow*min(1+s.total/maxStrikes, mostWindows) {
		s.count = 0
	}
	s.count, s.total, s.last = s.count+1, s.total+1, e.stats.Native
	if s.count >= e.options.maxStrikes() {
		s.count, s.treatment = 0, s.treatment+1
		if inMemory || s.treatment > translate.Interpreted {
			s.treatment = translate.Interpreted
		}
		e.drop(region)
	}
	e.strikes[pc], *e.mayHaveStrikes(pc) = s, true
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
	if !*e.mayHaveStrikes(pc) {
		return e.leastTreatment
	}
	return max(e.strikes[pc].treatment, e.leastTreatment)
}

func (e *source) Callee(pc uint32) (uint32, bool) { return e.callees[pc], e.callees[pc] != 0 }

func (e *source) Runs(pc uint32) int {
	if e.options.Kind == Eager {
		return translate.HotRuns
	}
	threshold := int((*Engine)(e).threshold())
	return e.interp.Runs(pc, 2*threshold) * translate.HotRuns / threshold
}

func (e *source) Jumps(pc uint32) int {
	if e.options.Kind == Eager {
		return translate.HotRuns
	}
	return int(*e.interp.ArrivalsAt(pc) &^ interp.Marked)
}

func (e *source) Cases(pc uint32) []uint32 {
	if s := e.switches[pc]; !s.abandoned {
		return s.cases
	}
	return nil
}

func (e *source) HasEntry(pc uint32) bool { return (*Engine)(e).slot(pc).PC == pc }
