package locate

import (
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"sync"

	"github.com/xeparity/xeparity/emu"
)

// A step costs a few hundred instructions, and a look at a page about a hundred.
// These keep each to a fraction of the run so far.
const (
	// Opening is how many instructions are always stepped through, from the first.
	Opening = 1 << 15
	// steppedShare: stepping through one instruction in this many costs about as much as a pass.
	steppedShare = 128

	// Memory is compared after 1/CheckpointShare of the instructions so far, within
	// these bounds, or after InstructionsPerPage for each page in use if that is more.
	CheckpointShare     = 1024
	minCheckpoint       = 1 << 13
	MaxCheckpoint       = 1 << 20
	InstructionsPerPage = 512

	// coarser is how much more seldom the later passes compare memory. They go over
	// ground that the first has checked, and long spans run better in parallel.
	coarser = 8

	// magnification is how many parts a span is cut into, when it is too long to step through.
	magnification = 32
)

// Engine is one of our own engines, in a machine.
type Engine struct {
	// Config is called for each run, and names the engine.
	Config func() emu.Config
	// Uniform is set if the engine does the same however a run is cut up, as an interpreter does.
	Uniform bool
	// Usual, if set, is the form in which exec runs it. That must agree too.
	Usual func() emu.Config
}

func (e Engine) usual() Engine {
	if e.Usual == nil {
		return e
	}
	return Engine{Config: e.Usual}
}

// Options adjust a search.
type Options struct {
	Limit uint64 // of instructions
	// Exhaustive compares everything after every instruction.
	Exhaustive bool
	// Progress, if set, is told of instructions run.
	Progress func(instructions int64)
}

type search struct {
	Options
	guest   *emu.Guest
	engines [2]Engine
	seed    maphash.Seed
}

// Between compares two of our own engines, by running the guest several times.
//
// The first pass compares registers densely and memory at checkpoints, and tries
// each instruction alone when it first runs. The second steps through the
// opening, and wherever the first saw a difference. If that shows nothing, the
// difference needs instructions to run together, and a third pass takes apart
// the stride that has it. Meanwhile each engine also runs as exec runs it.
func Between(ctx context.Context, guest *emu.Guest, engines [2]Engine, options Options) (Result, error) {
	s := &search{options, guest, engines, maphash.MakeSeed()}
	background, cancel := context.WithCancel(ctx)
	var (
		courses  [2]course
		uncutErr error
		running  sync.WaitGroup
	)
	running.Go(func() { courses, uncutErr = s.runUncut(background) })
	defer running.Wait()
	defer cancel()

	first, err := s.pass(ctx, plan{dense: true, scouted: true}, s.Limit)
	if err != nil {
		return Result{}, err
	}
	stepped := []span{{0, math.MaxUint64}}
	if !s.Exhaustive {
		stepped = append([]span{{0, Opening}}, slices.DeleteFunc(first.doubts, func(d span) bool { return d.to <= Opening })...)
	}
	result, err := s.narrow(ctx, stepped, first.suspect)
	if err != nil || result.differs() {
		return result, err
	}
	running.Wait()
	for i, e := range engines {
		if uncutErr == nil && !e.Uniform && courses[i] != first.course {
			return s.retrace(ctx, i)
		}
	}
	return first.Result, uncutErr
}

// retrace looks for the place at which a side goes astray when it runs as exec runs it.
func (s *search) retrace(ctx context.Context, side int) (result Result, err error) {
	e := &s.engines[side]
	plans := []plan{{}}
	if e.Usual != nil {
		*e, plans = e.usual(), []plan{{dense: true}, {}}
		defer func() { result.Usual[side] = true }()
	}
	for _, p := range plans {
		f, err := s.pass(ctx, p, s.Limit)
		if err != nil {
			return Result{}, err
		}
		if f.suspect != nil {
			return s.narrow(ctx, nil, f.suspect)
		}
	}
	return Result{Unplaced: "by the end of the run, when nothing interrupts it, but not when it is looked at on the way"}, nil
}

const notAgain = ", but not when that was replayed: an engine is not deterministic"

// narrow steps through the given spans and the suspect, which may be nil.
func (s *search) narrow(ctx context.Context, stepped []span, sus *suspect) (Result, error) {
	for {
		p, end := plan{stepped: stepped}, endOf(stepped)
		if sus != nil {
			var err error
			sus, err = s.magnify(ctx, sus)
			if err != nil {
				return Result{}, err
			}
			end, p.watched = sus.until, sus.watched
			p.stepped = slices.DeleteFunc(slices.Clone(stepped), func(s span) bool { return s.from >= sus.from })
			p.stepped = append(p.stepped, span{sus.from, end})
		}
		f, err := s.pass(ctx, p, min(end, s.Limit))
		switch {
		case err != nil, f.Difference != nil, f.suspect == nil && sus == nil:
			return f.Result, err
		case f.suspect == nil:
			return s.dissect(ctx, sus)
		case sus != nil && f.suspect.from >= sus.from && (len(f.suspect.watched) == len(sus.watched) || len(sus.watched) > maxWatched):
			return s.dissect(ctx, f.suspect) // another round would learn nothing
		}
		sus = f.suspect
	}
}

// maxWatched bounds the passes spent on engines that differ in a new place each time.
const maxWatched = 8

func endOf(stepped []span) uint64 {
	if len(stepped) == 0 {
		return 0
	}
	return stepped[len(stepped)-1].to
}

// magnify shortens a suspect until stepping through it costs less than another pass.
func (s *search) magnify(ctx context.Context, sus *suspect) (*suspect, error) {
	for !s.Exhaustive && sus.until-sus.from > Opening+sus.until/steppedShare {
		p := sus.plan
		p.magnified = append(slices.Clone(p.magnified), sus.span)
		f, err := s.pass(ctx, p, sus.to)
		if err != nil || f.suspect == nil || f.suspect.length() >= sus.length() {
			return sus, err
		}
		sus = f.suspect
	}
	return sus, nil
}

func (s *search) dissect(ctx context.Context, sus *suspect) (Result, error) {
	p := sus.plan
	p.dissected = sus
	f, err := s.pass(ctx, p, sus.to)
	if f.Difference == nil {
		f.Result = Result{Unplaced: fmt.Sprintf("after between %d and %d instructions", sus.from, sus.until) + notAgain}
	}
	return f.Result, err
}

// runUncut runs each engine that is not uniform, left alone.
func (s *search) runUncut(ctx context.Context) (courses [2]course, err error) {
	for i, e := range s.engines {
		if e.Uniform {
			continue
		}
		alone, err := boot(s.guest, e.usual(), s.seed)
		if err != nil {
			return courses, err
		}
		alone.uncut = true
		stop, err := alone.Run(ctx, s.Limit)
		if err == nil {
			courses[i] = alone.course(stop)
		}
		alone.Close()
		if err != nil {
			return courses, err
		}
	}
	return courses, nil
}
