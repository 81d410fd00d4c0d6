package capture

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cpu"
	"github.com/xeparity/xeparity/harness/internal/flow"
	"github.com/xeparity/xeparity/harness/internal/functions"
)

const wordSize = flow.WordSize

// instruction is one word of a function, and all that capture has learned about it.
type instruction struct {
	word ppc.Word
	op   ppc.Op
	// kind is flow.Invalid for whatever no case may run.
	kind        flow.Kind
	conditional bool
	data        flow.Data
	accesses    bool
	records     bool
	begins      bool // a case may start here
	function    int32

	covered [2]bool // a case has fallen through it; one has taken it
	kept    uint8   // how many cases start here, up to a few
	loads   hint
}

// code is a title's functions as the machine has loaded them.
type code struct {
	*functions.Program
	start        uint32
	instructions []instruction
	// jumps holds the edges of jump tables, and whether a case covers each.
	jumps   map[edge]bool
	imports map[uint32]*abi.Signature // by thunk; nil if it is not known
}

// An edge is a way out of a conditional branch or a jump table.
type edge struct{ site, next uint32 }

func loadCode(p *functions.Program, space *mem.Space) *code {
	c := &code{Program: p, jumps: map[edge]bool{}, imports: map[uint32]*abi.Signature{}}
	if len(p.Functions) == 0 {
		return c
	}
	for _, imp := range p.Image.Imports {
		c.imports[imp.Thunk] = abi.SignatureOf(imp.Name())
	}
	c.start = p.Functions[0].Start
	c.instructions = slices.Repeat([]instruction{{kind: flow.Invalid}}, int(p.Functions[len(p.Functions)-1].End-c.start)/wordSize)
	for n := range p.Functions {
		c.load(n, space)
	}
	for _, r := range p.Data {
		c.forget(r)
	}
	for _, t := range p.Tables {
		for _, target := range t.Targets {
			c.jumps[edge{t.Site, target}] = false
		}
	}
	// The file holds the code as it was at first.
	space.OnCodeChange(func(page uint32) { c.forget(functions.Range{Start: page, End: page + mem.PageSize}) })
	return c
}

func (c *code) load(n int, space *mem.Space) {
	f := &c.Functions[n]
	for addr := f.Start; addr < f.End; addr += wordSize {
		w := cpu.WordAt(space, addr)
		op, kind := ppc.Decode(w), flow.KindOf(w)
		*c.at(addr) = instruction{
			word: w, op: op, kind: kind, conditional: kind.Branches() && flow.Conditional(w), data: flow.DataOf(w),
			accesses: op.Family() == ppc.FamilyLoadStore, records: op != ppc.Invalid && op.Records(w), function: int32(n),
		}
		if readsClock := op == ppc.Mftb || op == ppc.Mfspr && w.SPR() >= ppc.SprTimeBase; readsClock {
			c.at(addr).kind = flow.Invalid
		}
	}
	switch s := c.imports[f.Start]; {
	// A recompiler leaves these to its host, and they do not return as calls do.
	case f.Start == c.Routines[functions.Setjmp], f.Start == c.Routines[functions.Longjmp], s != nil && s.Traits&(abi.NoReturn|abi.Frames) != 0:
		c.at(f.Start).kind = flow.Invalid
	case f.Evidence != functions.Import && !c.IsHelper(f):
		for _, addr := range append([]uint32{f.Start}, f.Entries...) {
			c.at(addr).begins = true
		}
	}
}

func (c *code) forget(r functions.Range) {
	for addr := r.Start; addr < r.End; addr += wordSize {
		if in := c.at(addr); in != nil {
			in.kind = flow.Invalid
		}
	}
}

// at returns nil outside the code.
func (c *code) at(addr uint32) *instruction {
	if i := (addr - c.start) / wordSize; i < uint32(len(c.instructions)) {
		return &c.instructions[i]
	}
	return nil
}

// isNew reports whether e is an edge that no case covers.
func (c *code) isNew(e edge) bool {
	if in := c.at(e.site); in.conditional {
		return !in.covered[e.side()]
	} else if in.kind != flow.IndirectJump {
		return false
	}
	covered, isEdge := c.jumps[e]
	return isEdge && !covered
}

func (e edge) side() int {
	if e.next == e.site+wordSize {
		return 0
	}
	return 1
}

func (c *code) cover(e edge) {
	if in := c.at(e.site); in.conditional {
		in.covered[e.side()] = true
	} else {
		c.jumps[e] = true
	}
}

// edgesOf counts a function's edges, and those that cases cover.
func (c *code) edgesOf(f *functions.Function) (count Count) {
	for addr := f.Start; addr < f.End; addr += wordSize {
		switch in := c.at(addr); {
		case in.conditional:
			count.add(in.covered[0])
			count.add(in.covered[1])
		case in.op == ppc.Bcctr && c.TableAt(addr) != nil:
			for _, target := range slices.Compact(slices.Sorted(slices.Values(c.TableAt(addr).Targets))) {
				count.add(c.jumps[edge{addr, target}])
			}
		}
	}
	return count
}
