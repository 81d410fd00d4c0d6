package capture

import (
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cases"
)

// A function's first few calls are kept even if they cover no new edge, unless they are
// long, since code that never branches can still be wrong for only some values.
const (
	fewCases  = 4
	shortCase = 512 // events
)

// A recorder turns the calls that return into cases.
type recorder struct {
	*code
	space   *mem.Space
	engine  ppc.Engine
	out     *cases.Writer
	scratch [16]byte

	madeUp bool
	count  int
	paths  map[edgeFrom]*path
	// seeds holds a short case of the run for each function that has one.
	seeds map[uint32]*cases.Case
	// gains counts the cases that covered something new.
	gains int
}

type edgeFrom struct {
	start uint32
	edge
}

type path struct {
	id       uint32
	lastCase int
}

// consider keeps the call in f, which has returned, if it is of use.
func (r *recorder) consider(f *frame, events []event, after *ppc.State, length uint32) {
	entry := r.at(f.before.PC)
	gains := entry.kept == 0 || slices.ContainsFunc(f.fresh, r.isNew)
	if !gains && (entry.kept >= fewCases || len(events) > shortCase) {
		return
	}
	c := &cases.Case{Before: f.before, After: *after, MadeUp: r.madeUp, Length: length}
	if !r.addMemory(c, events) {
		return
	}
	r.count++
	r.addPaths(c, events)
	r.out.Case(c)
	for _, e := range f.fresh {
		r.cover(e)
	}
	entry.kept = min(entry.kept+1, fewCases)
	if gains {
		r.gains++
	}
	if !r.madeUp && len(events) <= 4*shortCase {
		r.seeds[c.Before.PC] = c
	}
}

// addPaths lists the case's paths, and writes those that are new to the file.
func (r *recorder) addPaths(c *cases.Case, events []event) {
	for _, e := range events {
		if e.kind != ran {
			continue
		}
		key := edgeFrom{e.addr, edge{uint32(e.value >> 32), uint32(e.value)}}
		if in := r.at(key.site); in.op == ppc.Bclr && key.side() == 1 {
			key.next = 0 // where it returns to is the caller's business
		}
		p := r.paths[key]
		if p == nil {
			p = &path{id: uint32(len(r.paths))}
			r.paths[key] = p
			r.writePath(key)
		}
		if p.lastCase != r.count {
			p.lastCase, c.Paths = r.count, append(c.Paths, p.id)
		}
	}
}

func (r *recorder) writePath(p edgeFrom) {
	var listing strings.Builder
	for addr := p.start; addr <= p.site; addr += wordSize {
		listing.WriteString(ppc.Disassemble(r.at(addr).word, addr))
		listing.WriteByte('\n')
	}
	out := cases.Path{Start: p.start, Site: p.site, Next: p.next}
	if r.at(p.site).conditional {
		out.Edge = cases.Conditional
	} else if _, inTable := r.jumps[p.edge]; inTable {
		out.Edge = cases.JumpTable
	}
	r.out.Path(out, listing.String())
}

// arguments keeps of r3 to r10 what the import takes, or all if that is not known.
func arguments(s *abi.Signature, registers []event) (args []cases.Arg) {
	for i, register := range registers {
		mask := ^uint32(0)
		switch {
		case s == nil:
		case i >= len(s.Args):
			return args
		case s.Args[i].Kind == abi.KindUnused, s.Args[i].Kind == abi.KindFloat:
			mask = 0
		default:
			mask = uint32(s.Args[i].Cut(^uint64(0)))
		}
		args = append(args, cases.Arg{Value: uint32(register.value), Mask: mask})
	}
	return args
}
