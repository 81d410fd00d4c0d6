// Package translate turns regions of guest code into x86-64, and turns the
// host's registers back into a guest state wherever that code stops.
//
// A region is translated in four steps: graph.go finds its blocks, loops.go and
// assign.go plan registers for its loops, edge.go walks it while the files named
// after instruction families emit code, and layout.go places that code.
package translate

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Source is the guest's code, and the engine's say in what becomes of it.
type Source interface {
	Fetch(pc uint32) (word uint32, ok bool)
	Treatment(pc uint32, op ppc.Op) Treatment
	// Runs is how often an instruction has been seen to run, up to some limit.
	Runs(pc uint32) int
	// HasEntry reports whether some region can be entered at pc.
	HasEntry(pc uint32) bool
	// Cases returns, in order, the addresses that the indirect jump at pc has been
	// seen to go to, or none if it is not to be treated as a switch.
	Cases(pc uint32) []uint32
	// Callee returns where the indirect call at pc has been seen to go.
	Callee(pc uint32) (target uint32, ok bool)
}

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
	// Links are its jumps and calls to other regions, for Translator.Link.
	Links []Place
	// Blocks are the runs of instructions that it holds.
	Blocks []Span
}

// Place ties a guest address to an offset in the arena.
type Place struct {
	PC     uint32
	Offset int32
}

// Span is a run of guest instructions.
type Span struct{ PC, Count uint32 }

// Translator fills one arena with code, and runs it.
type Translator struct {
	arena  *native.Arena
	source Source
	out    amd64.Assembler // appends to the arena

	routines
	sites
	stubs     map[uint32]int32 // by guest address
	constants map[constantKey]amd64.Operand
	pooled    []ppc.Vector // in the arena

	// overflowed makes comparisons copy XER.SO. Until a guest sets it, they assume 0.
	overflowed bool

	running  *ppc.State // being here keeps it on the heap, where it does not move
	compiler compiler   // kept for its buffers
	scratch  ppc.State  // for replaying an operation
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
	t.sites, t.stubs, t.overflowed = sites{}, map[uint32]int32{}, overflowed
	t.writeRoutines()
}

// Suits reports whether the translations are right for a state.
func (t *Translator) Suits(s *ppc.State) bool { return s.SO == 0 || t.overflowed }

// Used returns how many bytes of code the arena holds.
func (t *Translator) Used() int { return int(t.out.Len() - native.CodeStart) }

// Translate translates the code that pc leads to, up to about limit instructions.
// With a limit of 1 it is exactly one.
func (t *Translator) Translate(pc uint32, limit int) *Region {
	c := &t.compiler
	c.start()
	t.regions = append(t.regions, c.region)
	c.discover(pc, limit)
	c.findLoops()
	c.planBudget()
	c.assignRegisters()
	c.emitRegion()
	c.layOut()
	return c.region
}

// Link makes one of a region's links go straight to an entry.
func (t *Translator) Link(link Place, entry int32) {
	binary.LittleEndian.PutUint32(t.arena.Bytes[link.Offset-4:], uint32(entry-link.Offset))
}

// Unlink makes it search for its target again.
func (t *Translator) Unlink(link Place) { t.Link(link, t.stubs[link.PC]) }

// compiler is the state of one translation.
type compiler struct {
	*Translator
	amd64.Assembler // holds the fragments, in the order in which they were made
	graph
	layout

	region *Region
	queue  []edge

	path                    // what is known at the point being translated
	pc      uint32          // the instruction that an exit from that point resumes at
	careful bool            // the instruction being translated has at least that Treatment
	block   *node           // the block being translated
	uses    [numRegs]uint64 // by register, a bit for each instruction of the block that names it
	where   [256]uint8      // by guest register, the host register that last held it
}

func (c *compiler) start() {
	c.Assembler.Reset()
	c.graph.reset()
	c.layout.reset()
	c.region = new(Region)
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
