package locate

import (
	"context"
	"slices"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/record"
)

// plan says how one pass runs. The same plan cuts a run in the same places.
type plan struct {
	dense     bool
	scouted   bool
	stepped   []span // in order of their starts
	magnified []span
	watched   []uint32
	// dissected is the suspect that this plan gave, to be looked into.
	dissected *suspect
}

// suspect is a span that began with equal machines and ended with different ones.
type suspect struct {
	span
	// until is where registers were first seen to differ, or else the span's end.
	until   uint64
	watched []uint32
	plan    plan
}

// finding is what a pass came to.
type finding struct {
	Result
	suspect *suspect
	doubts  []span
	count   uint64
	course  course // if the machines ended equal
}

// pass runs both engines from the start, until they differ or reach end.
func (s *search) pass(ctx context.Context, how plan, end uint64) (f finding, err error) {
	p := &pair{watched: how.watched, everyPage: s.Exhaustive}
	defer p.close()
	for i, e := range s.engines {
		p.sides[i], err = boot(s.guest, e, s.seed)
		if err != nil {
			return f, err
		}
	}
	var scouting *scout
	if how.scouted {
		scouting = s.addScout(p)
	}
	p.checkpoint()
	for next := (cursor{how, p}); f.Difference == nil && f.suspect == nil; {
		part, stepped := next.span(end)
		if err := s.runSpan(ctx, p, how, part, stepped, &f); err != nil {
			return f, err
		}
		f.count = p.count()
		if s.Progress != nil {
			s.Progress(int64(f.count - part.from))
		}
		if f.count >= end || p.stops[Canary].Final() {
			break
		}
	}
	if scouting != nil {
		f.doubts, err = scouting.doubts, scouting.err
	}
	if canary, stop := p.sides[Canary], p.stops[Canary]; f.Difference == nil && f.suspect == nil && how.scouted {
		f.End, f.Endless, f.Stopped = explain.New(canary.Machine).Stop(stop), stop.Kind == kernel.Budget, stop.Final() && stop.Kind != kernel.Exit
		if !s.engines[Canary].Uniform || !s.engines[Ours].Uniform {
			f.course = canary.course(stop)
		}
	}
	return f, err
}

// addScout makes a scout of the side that is the interpreter, if there is one.
func (s *search) addScout(p *pair) *scout {
	for i, side := range p.sides {
		if reference, ok := side.engine.(*interp.Engine); ok {
			side.scout = &scout{interp: reference, space: side.Space, other: s.engines[1-i].Config().Engine}
			return side.scout
		}
	}
	return nil
}

// course sums up a whole run.
type course struct {
	digest string
	calls  uint64
}

func (s *side) course(stop kernel.Stop) course {
	return course{string(record.Digest(s.Machine, stop).Encode()), s.calls}
}

// runSpan takes the machines to the end of one span, and adds to f what it finds.
func (s *search) runSpan(ctx context.Context, p *pair, how plan, part span, stepped bool, f *finding) (err error) {
	var differ bool
	until := part.to
	switch canary := p.sides[Canary]; {
	case stepped:
		differ, err = p.walkTo(ctx, part.to, mode{single: true})
		if differ {
			f.Difference = p.difference(canary.last.count, []Step{canary.last.first})
		}
	case how.dissected != nil && how.dissected.from == part.from:
		differ, err = p.walkTo(ctx, part.to, mode{dense: how.dense, saving: true})
		if differ {
			f.Difference = p.takeApart()
		}
	default:
		until, differ, err = p.runTo(ctx, part.to, mode{dense: how.dense})
	}
	if err != nil || f.Difference != nil {
		return err
	}
	watched := how.watched
	home, memoryDiffers := p.checkpoint()
	if memoryDiffers && !slices.Contains(watched, home) {
		watched = append(slices.Clone(watched), home)
	}
	if differ || memoryDiffers {
		how.scouted = false // which cuts nothing
		// An instruction that faults is not counted, so go one further.
		f.suspect = &suspect{part, min(until+1, part.to), watched, how}
	}
	return nil
}

// cursor cuts a pass into spans. Its plan's stepped spans are those still to come.
type cursor struct {
	plan
	pair *pair
}

func (c *cursor) span(end uint64) (part span, stepped bool) {
	from := c.pair.count()
	for len(c.stepped) > 0 && c.stepped[0].to <= from {
		c.stepped = c.stepped[1:]
	}
	length := max(min(max(from/CheckpointShare, minCheckpoint), MaxCheckpoint), InstructionsPerPage*uint64(c.pair.pagesInUse))
	if !c.dense {
		length *= coarser
	}
	for _, m := range c.magnified {
		if m.from <= from && from < m.to {
			length = min(length, m.length()/magnification+1)
		}
	}
	part = span{from, from + min(length, end-from)}
	if len(c.stepped) > 0 {
		stepped = c.stepped[0].from <= from
		if stepped {
			part.to = min(part.to, c.stepped[0].to)
		} else {
			part.to = min(part.to, c.stepped[0].from)
		}
	}
	return part, stepped
}
