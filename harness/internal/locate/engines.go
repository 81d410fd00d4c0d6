package locate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/harness/internal/record"
)

// A step costs a few hundred instructions, and a look at a page about a hundred.
// These keep each to a fraction of the run so far.
const (
	// Opening is how many instructions are always stepped through, from the first.
	Opening = 1 << 15
	// SteppedShare: beyond the opening, one instruction in this many may be stepped, for being new code.
	SteppedShare = 256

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
}

// Between compares two of our own engines, by running the guest several times.
//
// The first pass compares registers densely and memory at checkpoints, and
// notes where code ran for the first time. The second steps through those
// places, and through the span in which the first saw a difference. If that
// shows nothing, the difference needs instructions to run together, and a third
// pass takes apart the stride that has it.
func Between(ctx context.Context, guest *emu.Guest, engines [2]Engine, options Options) (Result, error) {
	s := &search{options, guest, engines}
	first, err := s.pass(ctx, plan{dense: true}, s.Limit)
	if err != nil {
		return Result{}, err
	}
	stepped := []span{{0, math.MaxUint64}}
	if !s.Exhaustive {
		stepped = affordable(first.fresh, first.count)
	}
	result, err := s.narrow(ctx, stepped, first.suspect)
	if err != nil || result.differs() {
		return result, err
	}
	// So far no engine has run as exec runs it, and what it does may depend on that.
	if same, err := s.sameUncut(ctx, first.digest); same || err != nil {
		return first.Result, err
	}
	last, err := s.pass(ctx, plan{}, s.Limit)
	if err != nil || last.suspect == nil {
		return Result{Unplaced: "by the end of the run" + notAgain}, err
	}
	return s.narrow(ctx, nil, last.suspect)
}

const notAgain = ", but not when that was replayed: an engine is not deterministic"

// affordable returns the opening, and the earliest spans that a run of so many instructions can pay for.
func affordable(fresh []span, instructions uint64) []span {
	spans, allowance := []span{{0, Opening}}, Opening+instructions/SteppedShare
	for _, s := range fresh {
		last := &spans[len(spans)-1]
		s.from = max(s.from, last.to)
		if s.to <= s.from {
			continue
		}
		if s.length() > allowance {
			break
		}
		allowance -= s.length()
		if s.from == last.to {
			last.to = s.to
		} else {
			spans = append(spans, s)
		}
	}
	return spans
}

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
	for !s.Exhaustive && sus.until-sus.from > Opening+2*sus.until/SteppedShare {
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

// sameUncut reports whether each engine, left alone, ends with the digest that both had.
func (s *search) sameUncut(ctx context.Context, digest string) (bool, error) {
	for _, e := range s.engines {
		if e.Uniform {
			continue
		}
		m, err := s.guest.Boot(e.Config())
		if err != nil {
			return false, err
		}
		stop, err := m.Run(ctx, s.Limit)
		same := string(record.Digest(m, stop).Encode()) == digest
		m.Close()
		if !same || err != nil {
			return false, err
		}
	}
	return true, nil
}
