package locate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/parallel"
)

// span is the instructions from one count up to another.
type span struct{ from, to uint64 }

func (s span) length() uint64 { return s.to - s.from }

// pair is the two machines of one pass.
type pair struct {
	sides [2]*side
	stops [2]kernel.Stop
	// watched are addresses that an earlier pass found to differ.
	watched   []uint32
	everyPage bool // compare all memory after each step

	checkpoints, pagesInUse int
	scratch                 [2][]byte
}

func (p *pair) close() {
	for _, s := range p.sides {
		if s != nil && s.Machine != nil {
			s.Close()
		}
	}
}

func (p *pair) count() uint64 { return p.sides[Canary].Kernel.Counts().Instructions }

// runTo runs the two machines side by side, and returns the count of the first
// mark at which their registers differ.
func (p *pair) runTo(ctx context.Context, limit uint64, how mode) (count uint64, differ bool, err error) {
	err = parallel.Each(len(p.sides), len(p.sides), func(i int) (err error) {
		s := p.sides[i]
		s.mode, s.marks = how, s.marks[:0]
		p.stops[i], err = s.Run(ctx, limit)
		return err
	})
	err = cmp.Or(err, ctx.Err())
	canary, ours := p.sides[Canary].marks, p.sides[Ours].marks
	for i, m := range canary {
		if i == len(ours) || m != ours[i] {
			return m.count, true, err
		}
	}
	return limit, len(ours) > len(canary) || p.stops[Canary].Kind != p.stops[Ours].Kind, err
}

// walkTo runs the machines a stride each in turn, until they differ or reach limit.
func (p *pair) walkTo(ctx context.Context, limit uint64, how mode) (differ bool, err error) {
	how.paired = true
	canary, ours := p.sides[Canary], p.sides[Ours]
	canary.mode, ours.mode = how, how
	for n := 1; ; n++ {
		for i, s := range p.sides {
			p.stops[i] = s.Kernel.Run(limit)
		}
		if p.stops[Canary].Kind != kernel.Paused || p.stops[Ours].Kind != kernel.Paused {
			return false, cmp.Or(p.stops[Canary].Err, p.stops[Ours].Err, ctx.Err())
		}
		if p.strideDiffers(how) {
			return true, nil
		}
		if n%(1<<12) == 0 && ctx.Err() != nil {
			return false, ctx.Err()
		}
	}
}

func (p *pair) strideDiffers(how mode) bool {
	canary, ours := &p.sides[Canary].last, &p.sides[Ours].last
	if canary.stop != ours.stop || *canary.after != *ours.after {
		return true
	}
	if !how.single || p.everyPage {
		_, differ := p.memoryDiffers()
		return differ
	}
	if a := canary.first.Access; a.Store && (p.lineDiffers(a.Addr) || p.lineDiffers(a.Addr+a.Size)) {
		return true
	}
	return slices.ContainsFunc(p.watched, p.lineDiffers)
}

// lineSize is a cache line, which is also the most that one instruction stores.
const lineSize = 128

func (p *pair) lineDiffers(addr uint32) bool {
	for i, s := range p.sides {
		p.scratch[i] = peek(p.scratch[i][:0], s.Space, addr&^(lineSize-1), lineSize)
	}
	return !bytes.Equal(p.scratch[Canary], p.scratch[Ours])
}

func (p *pair) memoryDiffers() (home uint32, differ bool) {
	return p.sides[Canary].journal.Differ(p.sides[Ours].journal)
}

// checkpoint compares all memory. Now and then it empties the journals, so that
// its cost follows the memory in use of late, not all that ever was.
func (p *pair) checkpoint() (home uint32, differ bool) {
	const fewPages, clearEvery = 64, 4
	home, differ = p.memoryDiffers()
	if differ {
		return home, true
	}
	pages := max(p.sides[Canary].journal.Len(), p.sides[Ours].journal.Len())
	if p.checkpoints > 0 { // the first sees the loader's work
		p.pagesInUse = pages
	}
	if pages > fewPages && p.checkpoints%clearEvery == 0 {
		p.sides[Canary].journal.Clear()
		p.sides[Ours].journal.Clear()
	}
	p.checkpoints++
	return 0, false
}

// difference describes how the sides' last strides ended, which were these steps. The machines cannot go on afterwards.
func (p *pair) difference(count uint64, steps []Step) *Difference {
	canary := p.sides[Canary]
	thread := canary.Kernel.Current()
	d := &Difference{Thread: fmt.Sprint(thread.ID), Count: count, Steps: steps}
	access := d.Culprit().Access
	var stored [2][]byte
	for i, s := range p.sides {
		d.Outcomes[i] = Outcome{State: *s.last.after, Ending: ending(s.last.stop)}
		stored[i] = peek(nil, s.Space, access.Addr, access.Size)
	}
	a, b := &d.Outcomes[Canary], &d.Outcomes[Ours]
	d.Registers = differing(&a.State, &b.State)
	if a.State.Clock != b.State.Clock && a.Ending == b.Ending {
		for i := range d.Outcomes {
			d.Outcomes[i].Ending = fmt.Sprintf("counts %d instructions", int64(d.Outcomes[i].State.Clock-steps[0].Before.Clock))
		}
	}
	if home, differ := p.memoryDiffers(); !bytes.Equal(stored[Canary], stored[Ours]) {
		d.Addr, a.Memory, b.Memory = access.Addr, stored[Canary], stored[Ours]
	} else if differ {
		const shown = 16
		d.Addr = home &^ 3
		size := min(shown, mem.PageSize-d.Addr%mem.PageSize)
		a.Memory, b.Memory = peek(nil, canary.Space, d.Addr, size), peek(nil, p.sides[Ours].Space, d.Addr, size)
	}
	x := explain.New(canary.Machine)
	for i := range steps {
		s := &steps[i]
		s.Place, s.Stored = x.Place(s.Before.PC), peek(nil, canary.Space, s.Access.Addr, s.Access.Size)
	}
	*thread.State = d.Culprit().Before
	d.Stack = x.Stack(thread)
	return d
}

func differing(a, b *ppc.State) []ppc.Register {
	return slices.DeleteFunc(slices.Collect(ppc.Registers()), func(r ppc.Register) bool { return r.Get(a) == r.Get(b) })
}
