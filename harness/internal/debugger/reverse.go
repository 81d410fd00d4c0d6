package debugger

import (
	"context"

	"github.com/xeparity/xeparity/emu/kernel"
)

// rewind starts a replay, tells visit of the points up to count, and leaves the
// timeline there. If it fails, the timeline has not moved.
func (tl *timeline) rewind(ctx context.Context, count uint64, visit func(halt)) (halt, error) {
	r, err := tl.replay()
	if err != nil {
		return halt{}, err
	}
	h, _, err := tl.scan(ctx, r, count, func(h halt) bool {
		visit(h)
		return false
	})
	if err != nil {
		r.Close()
		return halt{}, err
	}
	tl.dropPast()
	tl.past = r
	return h, nil
}

// seek goes back to a count, with no breakpoint or watch to slow the replay.
func (tl *timeline) seek(ctx context.Context, count uint64) (halt, error) {
	breakpoints, watches := tl.breakpoints, tl.watches
	tl.breakpoints, tl.watches = nil, nil
	defer func() { tl.breakpoints, tl.watches = breakpoints, watches }()
	return tl.rewind(ctx, count, func(halt) {})
}

// beginning is the kind of the halt at which there is no further back to go.
const beginning kernel.StopKind = "beginning"

// stepBack goes to just before a thread's latest instruction.
func (tl *timeline) stepBack(ctx context.Context, thread uint32) (halt, error) {
	last := tl.now().turns.lastRetired(thread)
	if last == 0 {
		return halt{Stop: kernel.Stop{Kind: beginning}, thread: thread}, nil
	}
	h, err := tl.seek(ctx, last-1)
	h.Kind = kernel.Paused
	return h, err
}

// resumeBack goes to the latest breakpoint or watch before now.
func (tl *timeline) resumeBack(ctx context.Context) (halt, error) {
	now, latest := tl.now().count(), halt{Stop: kernel.Stop{Kind: beginning}, thread: tl.live.Kernel.Main().ID}
	if len(tl.breakpoints)+len(tl.watches) > 0 {
		_, err := tl.rewind(ctx, now, func(h halt) {
			if h.Kind == kernel.Watchpoint && !h.written {
				h.count++ // going backwards, before an instruction is after it
			}
			if isPoint(h) {
				latest = h
			}
		})
		if err != nil {
			return halt{}, err
		}
	}
	_, err := tl.seek(ctx, latest.count)
	return latest, err
}
