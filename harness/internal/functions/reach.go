package functions

import (
	"cmp"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Reach is where a run has been in one image.
type Reach struct {
	*code
	// straight holds, for each word at which the run began a stretch, how many
	// instructions there are up to the next branch and with it.
	straight []uint16
	// taken holds the direct branches that were.
	taken []bool
	// indirect holds the calls and jumps through a register, with the registers at the first of each.
	indirect map[branch]*[32]uint64
}

// NewReach returns an empty Reach.
func NewReach(im *image.Image) *Reach {
	c := newCode(im)
	return &Reach{c, make([]uint16, len(c.marks)), make([]bool, len(c.marks)), map[branch]*[32]uint64{}}
}

// Engine makes an interpreter that notes where it goes.
func (r *Reach) Engine(space *mem.Space) (ppc.Engine, error) {
	return &follower{interp.New(space), r}, nil
}

type follower struct {
	*interp.Engine
	*Reach
}

func (f *follower) Run(s *ppc.State, budget uint64) (stop ppc.Stop) {
	for end := s.Clock + budget; s.Clock < end && stop.Kind == ppc.Budget; {
		start, began := s.PC, s.Clock
		if !f.has(start, inCode) {
			stop = f.RunToJump(s, end-s.Clock)
			continue
		}
		length := f.lengthFrom(start)
		stop = f.Engine.Run(s, min(end-s.Clock, length))
		if s.Clock-began == length && f.has(s.PC, inCode) {
			f.note(start+wordSize*uint32(length-1), s)
		}
	}
	return stop
}

func (r *Reach) index(addr uint32) uint32 { return (addr - r.im.Base) / wordSize }

func (r *Reach) lengthFrom(start uint32) uint64 {
	const longest = 1 << 10
	length := &r.straight[r.index(start)]
	if *length == 0 {
		*length = 1
		for at := start; *length < longest && r.kind(at) == flow.Plain; at += wordSize {
			*length++
		}
	}
	return uint64(*length)
}

func (r *Reach) note(site uint32, s *ppc.State) {
	switch b, kind := (branch{s.PC, site}), r.kind(site); {
	case !kind.Branches(), kind == flow.Return, s.PC == site+wordSize && flow.Conditional(r.word(site)):
	case kind == flow.Call, kind == flow.Jump:
		r.taken[r.index(site)] = true
	case r.indirect[b] == nil:
		r.indirect[b] = new(s.GPR)
	}
}

// transfers returns the calls and jumps that the run made, by site.
func (r *Reach) transfers() []branch {
	all := slices.Collect(maps.Keys(r.indirect))
	for i, taken := range r.taken {
		if site := r.im.Base + wordSize*uint32(i); taken {
			all = append(all, branch{r.word(site).Target(site), site})
		}
	}
	slices.SortFunc(all, func(a, b branch) int { return cmp.Or(cmp.Compare(a.site, b.site), cmp.Compare(a.target, b.target)) })
	return all
}

// Tally says how well a Program foresaw a run.
type Tally struct {
	// Targets counts the places that the run called, or jumped to through a register or from another function.
	Targets int
	// Missed are those that were no function's start or entry, and not in the jump's table.
	Missed []uint32
}

// Complete returns p with what the run reached added and marked, and how much of that p had.
func (r *Reach) Complete(p *Program) (_ *Program, tally Tally, err error) {
	targets := map[uint32]bool{}
	var starts []uint32
	for _, b := range r.transfers() {
		within := p.staysWithin(r.code, b)
		if within && r.kind(b.site) == flow.Jump {
			continue
		}
		targets[b.target] = true
		if !p.foresees(b) {
			tally.Missed = append(tally.Missed, b.target)
			if !within {
				starts = append(starts, b.target)
			}
		}
	}
	slices.Sort(tally.Missed)
	tally.Targets, tally.Missed = len(targets), slices.Compact(tally.Missed)
	if p, err = find(p.Image, starts); err != nil {
		return nil, tally, err
	}
	r.mark(p)
	return p, tally, nil
}

// staysWithin reports whether b is a jump to a label of its own function.
func (p *Program) staysWithin(c *code, b branch) bool {
	f := p.At(b.site)
	return f != nil && f.Contains(b.target) && b.target != f.Start && !c.kind(b.site).Calls()
}

func (p *Program) foresees(b branch) bool {
	f, t := p.At(b.target), p.TableAt(b.site)
	return f != nil && f.Begins(b.target) || t != nil && slices.Contains(t.Targets, b.target)
}

func (r *Reach) mark(p *Program) {
	for i, length := range r.straight {
		if f := p.At(r.im.Base + wordSize*uint32(i)); length != 0 && f != nil {
			f.Reached = true
		}
	}
	for _, b := range r.transfers() {
		registers, f := r.indirect[b], p.At(b.target)
		switch {
		case registers == nil || f == nil:
		case p.staysWithin(r.code, b):
			p.addTarget(b, registers)
		case !p.foresees(b):
			f.addEntry(b.target)
		}
		if t := p.TableAt(b.site); t != nil {
			t.Reached = true
		}
	}
}

// addTarget makes sure that a jump which the run made is in a table.
func (p *Program) addTarget(b branch, registers *[32]uint64) {
	i, found := p.searchTables(b.site)
	if !found {
		p.Tables = slices.Insert(p.Tables, i, Table{Site: b.site, Index: flow.None})
	}
	switch t := &p.Tables[i]; {
	case slices.Contains(t.Targets, b.target):
	case t.Index != flow.None && uint32(registers[t.Index]) < MaxTargets:
		index := int(uint32(registers[t.Index]))
		t.Targets = append(t.Targets, slices.Repeat([]uint32{b.target}, max(0, index+1-len(t.Targets)))...)
		t.Targets[index] = b.target
	default:
		t.Targets, t.Index = append(t.Targets, b.target), flow.None
	}
}
