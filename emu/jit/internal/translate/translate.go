// Package translate turns regions of guest code into x86-64, and turns the
// host's registers back into a guest state wherever that code stops.
//
// A region is translated in four steps: graph.go finds its blocks, loops.go and
// assign.go plan registers for its loops, edge.go walks it while the files named
// after instruction families emit code, and layout.go places that code.
package translate

import (
	"encoding/binary"
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Source is the guest's code, and the engine's say in what becomes of it.
type Source interface {
	Fetch(pc uint32) (word uint32, ok bool)
	Treatment(pc uint32, op ppc.Op) Treatment
	// Runs is how often an instruction has been seen to run, up to some limit, where hot code has HotRuns.
	Runs(pc uint32) int
	// Jumps is the part of Runs that came straight from a branch.
	Jumps(pc uint32) int
	// HasEntry reports whether some region can be entered at pc.
	HasEntry(pc uint32) bool
	// Cases returns, in order, the addresses that the indirect jump at pc has been
	// seen to go to, or none if it is not to be treated as a switch.
	Cases(pc uint32) []uint32
	// Callee returns where the indirect call at pc has been seen to go.
	Callee(pc uint32) (target uint32, ok bool)
}

// HotRuns is the scale of Source.Runs.
const HotRuns = 100

// Treatment is how an instruction is translated.
type Treatment uint8

// Each is slower than the one before, and raises fewer signals.
const (
	Trusting    Treatment = iota
	Careful               // it has met very small factors, and checks its product instead
	Wary                  // it has met NaNs, denormals or misalignment, and looks out for them
	Interpreted           // it gets no native code
)

// Region is one translation. Offsets are in the arena.
type Region struct {
	// Entries are the places at which it can be entered. The first is the one asked for.
	Entries []Place
	// Links are its jumps and calls to other regions.
	Links []Link
	// Blocks are the runs of instructions that it holds.
	Blocks []Span

	sites
}

// Place ties a guest address to an offset in the arena.
type Place struct {
	PC     uint32
	Offset int32
}

// Link is a jump or call to a guest address, which ends at the offset.
type Link struct {
	Place
	stub int32
}

// Span is a run of guest instructions.
type Span struct{ PC, Count uint32 }

// Translator fills one arena with code, and runs it. One call of Emit at a time
// may run beside its other methods, Reset excepted.
type Translator struct {
	arena  *native.Arena
	source Source
	routines
	// overflowed makes comparisons copy XER.SO. Until a guest sets it, they assume 0.
	overflowed bool

	regions []installed // by offset
	drafts  []*Draft    // spare ones, kept for their buffers
	running *ppc.State  // being here keeps it on the heap, where it does not move
	replays [ppc.NumOps]replayer
	scratch ppc.State // for replaying an operation

	// The rest is Emit's.
	out       amd64.Assembler  // appends to the arena
	stubs     map[uint32]int32 // by guest address
	constants map[constantKey]amd64.Operand
	pooled    []ppc.Vector // in the arena
	firstSite uint32       // of the next region
	compiler  compiler     // kept for its buffers
}

// installed is a region, and where its code and its sites' numbers end.
type installed struct {
	*Region
	codeEnd  int32
	sitesEnd uint32
}

// New returns a translator that owns the arena's code.
func New(arena *native.Arena, source Source) *Translator {
	t := &Translator{arena: arena, source: source, constants: map[constantKey]amd64.Operand{}, pooled: arena.Constants[:0]}
	t.compiler.Translator = t
	for _, v := range heldConstants {
		t.constant(v)
	}
	t.Reset(false)
	return t
}

// Reset forgets every region. Later ones are right whatever XER.SO is if
// overflowed is set, and otherwise only while it is clear.
func (t *Translator) Reset(overflowed bool) {
	t.out.Code = t.arena.Bytes[:native.CodeStart]
	t.regions, t.firstSite, t.stubs, t.overflowed = nil, 0, map[uint32]int32{}, overflowed
	t.writeRoutines()
}

// Suits reports whether the translations are right for a state.
func (t *Translator) Suits(s *ppc.State) bool { return s.SO == 0 || t.overflowed }

// Used returns how many bytes of code the installed regions take.
func (t *Translator) Used() int {
	if len(t.regions) == 0 {
		return 0
	}
	return int(t.regions[len(t.regions)-1].codeEnd - native.CodeStart)
}

// Draft is a translation under way. It goes from Discover through Emit to
// Install, and drafts keep their order.
type Draft struct {
	graph
	low, high uint32 // bounds on what it covers
	result    installed
}

// Size returns how many instructions have been read for it.
func (d *Draft) Size() int { return len(d.instrs) }

// Covers reports whether the instruction at pc is among them, and not inlined.
func (d *Draft) Covers(pc uint32) bool {
	return d.low <= pc && pc < d.high && slices.ContainsFunc(d.blocks, func(n *node) bool { return n.returnTo == 0 && n.pc <= pc && pc < n.end() })
}

// Discover reads the code that pc leads to, up to about limit instructions.
// With a limit of 1 it is exactly one.
func (t *Translator) Discover(pc uint32, limit int) *Draft {
	if len(t.drafts) == 0 {
		t.drafts = append(t.drafts, &Draft{graph: graph{source: t.source}})
	}
	d := t.drafts[len(t.drafts)-1]
	t.drafts = t.drafts[:len(t.drafts)-1]
	d.reset()
	d.discover(pc, limit)
	d.low, d.high = pc, pc
	for _, n := range d.blocks {
		if len(n.instrs) > 0 && n.returnTo == 0 {
			d.low, d.high = min(d.low, n.pc), max(d.high, n.end())
		}
	}
	return d
}

// Emit writes a draft's code.
func (t *Translator) Emit(d *Draft) {
	c := &t.compiler
	c.start(&d.graph)
	c.findLoops()
	c.planBudget()
	c.assignRegisters()
	c.emitRegion()
	c.layOut()
	region := &Region{make([]Place, len(c.entries)), slices.Clone(c.links), slices.Clone(c.blockSpans), c.clone()}
	for n, e := range c.entries {
		region.Entries[n] = Place{e.pc, e.code.destination().offset}
	}
	t.firstSite += uint32(len(c.list))
	d.result = installed{region, t.out.Len(), t.firstSite}
}

// Install makes a draft's code ready to run.
func (t *Translator) Install(d *Draft) *Region {
	t.regions, t.drafts = append(t.regions, d.result), append(t.drafts, d)
	return d.result.Region
}

// Link makes one of a region's links go straight to an entry.
func (t *Translator) Link(link Link, entry int32) {
	binary.LittleEndian.PutUint32(t.arena.Bytes[link.Offset-4:], uint32(entry-link.Offset))
}

// Unlink makes it search for its target again.
func (t *Translator) Unlink(link Link) { t.Link(link, link.stub) }

// compiler is the state of one Emit.
type compiler struct {
	*Translator
	amd64.Assembler // holds the fragments, in the order in which they were made
	*graph
	layout
	sites

	loops      pool[loop]
	order      []*node // the blocks that can be reached; only a loop's back edges go backward
	versions   pool[version]
	blockSpans []Span
	queue      []edge

	path                    // what is known at the point being translated
	pc      uint32          // the instruction that an exit from that point resumes at
	careful bool            // the instruction being translated has at least that Treatment
	block   *node           // the block being translated
	uses    [numRegs]uint64 // by register, a bit for each instruction of the block that names it
	where   [256]uint8      // by guest register, the host register that last held it
}

func (c *compiler) start(g *graph) {
	c.Assembler.Reset()
	c.layout.reset()
	c.sites.reset()
	c.graph, c.order, c.blockSpans, c.loops.used, c.versions.used = g, c.order[:0], c.blockSpans[:0], 0, 0
}

// constant returns a place in memory that holds v, and after it the rest of a table
// that no other begins with v. The instruction set needs far fewer than there is room for.
func (t *Translator) constant(v ppc.Vector, rest ...ppc.Vector) amd64.Operand {
	key := constantKey{v, len(rest)}
	at, ok := t.constants[key]
	if !ok {
		at = constantPool.Plus(int32(vectorSize * len(t.pooled)))
		t.constants[key], t.pooled = at, append(append(t.pooled, v), rest...)
	}
	return at
}

type constantKey struct {
	first ppc.Vector
	more  int
}

// splat is a constant with the same value in each word.
func (t *Translator) splat(word uint32) amd64.Operand {
	return t.constant(ppc.Vector{word, word, word, word})
}

// pool hands out zeroed values, and takes them all back at once.
type pool[T any] struct {
	items []*T
	used  int
}

func (p *pool[T]) get() *T {
	if p.used == len(p.items) {
		p.items = append(p.items, new(T))
	}
	item := p.items[p.used]
	p.used++
	*item = *new(T)
	return item
}

// all returns the values handed out, oldest first.
func (p *pool[T]) all() []*T { return p.items[:p.used] }
