package functions

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// MaxTargets is the most entries that a jump table is taken to have.
const MaxTargets = 1 << 16

// A tableFinder recovers jump tables by running their dispatch code for each index.
type tableFinder struct {
	*code
	found map[uint32]Table    // by site
	sites map[uint32][]uint32 // of the tables that lead to each label
	space *mem.Space          // holds what the dispatch code has read of the image
	err   error
}

func newTableFinder(c *code) *tableFinder {
	return &tableFinder{code: c, found: map[uint32]Table{}, sites: map[uint32][]uint32{}}
}

func (t *tableFinder) close() {
	if t.space != nil {
		t.space.Close()
	}
}

// inside returns the tables whose jumps have turned out to be in functions, in order.
func (t *tableFinder) inside(functions []Function) []Table {
	all := slices.SortedFunc(maps.Values(t.found), func(a, b Table) int { return cmp.Compare(a.Site, b.Site) })
	return slices.DeleteFunc(all, func(table Table) bool { return functionAt(functions, table.Site) == nil })
}

// execute runs the instruction at addr. Only the image can be read.
func (t *tableFinder) execute(addr uint32, s *ppc.State) bool {
	if t.space == nil && t.err == nil {
		if t.space, t.err = mem.New(); t.err != nil {
			t.err = fmt.Errorf("evaluating a jump table: %w", t.err)
		} else {
			_ = t.space.Map(t.im.Base, uint32(len(t.im.Data)), mem.ReadOnly) // at a base where nothing can load, loads fail
		}
	}
	if t.err != nil {
		return false
	}
	if a := ppc.AccessOf(t.word(addr), s); a.Size != 0 {
		t.space.Poke(a.Addr, t.im.Bytes(a.Addr, a.Size))
	}
	s.PC = addr
	return interp.Execute(s, t.space, uint32(t.word(addr))).Kind == ppc.Budget
}

// find looks for a table at the indirect jump at site, in a function that lies
// within a range. It returns the furthest target, or 0.
func (t *tableFinder) find(site uint32, within Range) uint32 {
	delete(t.found, site)
	d := t.dispatchOf(site, within)
	for _, index := range d.candidates() {
		entries := d.enumerate(index)
		if len(entries) == 0 || len(entries) == 1 && index.guard == nil {
			continue
		}
		table := d.table(index, entries)
		t.found[site] = table
		for _, e := range entries {
			if !slices.Contains(t.sites[e.target], site) {
				t.sites[e.target] = append(t.sites[e.target], site)
			}
			t.set(e.target, labelled)
			for _, addr := range e.reads {
				t.set(addr&^(wordSize-1), inTable)
			}
		}
		return slices.Max(table.Targets)
	}
	return 0
}

// An index is a value of the chain that may select the target.
type index struct {
	link  int    // its place in the chain
	guard *guard // nil if nothing checks its range
	count uint64 // the most values that it can have
}

// candidates returns the values that a branch checks, nearest the jump first, and
// then the likeliest index for a switch whose default cannot be reached.
func (d *dispatch) candidates() (all []index) {
	for i, l := range d.chain {
		if g := d.guardOf(l.input); g != nil {
			all = append(all, index{i, g, MaxTargets})
		}
	}
	// Such an index is the last table's, before it is scaled and added to the table's address.
	i := slices.IndexFunc(d.chain, func(l link) bool { return d.loads(l.addr) })
	if i < 0 {
		i = slices.IndexFunc(d.chain, func(l link) bool { return scales(d.word(l.addr)) })
	}
	if i < 0 {
		return all
	}
	for i+1 < len(d.chain) && d.addresses(d.chain[i+1]) {
		i++
	}
	return append(all, index{i, nil, d.valuesOf(i)})
}

func (d *dispatch) loads(addr uint32) bool {
	return ppc.Decode(d.word(addr)).Family() == ppc.FamilyLoadStore
}

// scales reports whether w multiplies by a constant.
func scales(w ppc.Word) bool {
	op := ppc.Decode(w)
	return op == ppc.Mulli || op == ppc.Rlwinm && w.RB() != 0 && w.RB() == 31-w.ME() && w.RB() <= 8
}

// addresses reports whether a link is part of turning an index into an address.
func (d *dispatch) addresses(l link) bool {
	return scales(d.word(l.addr)) || ppc.Decode(d.word(l.addr)) == ppc.Add
}

// valuesOf bounds the input of a link by the mask or the load that made it, and by the link's own mask.
func (d *dispatch) valuesOf(i int) uint64 {
	count := uint64(MaxTargets)
	if w := d.word(d.chain[i].addr); ppc.Decode(w) == ppc.Rlwinm {
		count = min(count, ppc.RotateMask(ppc.Rlwinm, w)>>w.RB()+1)
	}
	maker := d.chain[i].input.addr
	if maker == 0 {
		return count
	}
	switch w := d.word(maker); ppc.Decode(w) {
	case ppc.Rlwinm:
		return min(count, ppc.RotateMask(ppc.Rlwinm, w)+1)
	case ppc.Andi:
		return min(count, w.UI()+1)
	case ppc.Lbz, ppc.Lbzx:
		return min(count, 1<<8)
	}
	return count
}

// An entry is what the dispatch code does with one value of the index.
type entry struct {
	target uint32
	reads  []uint32 // the addresses that it loads
	inputs []uint64 // of each link
}

// enumerate tries each value from 0. With a guard it returns nothing unless every
// value that passes leads into the function. Without one, it stops at the first
// that does not, or that reads what must be something else.
func (d *dispatch) enumerate(x index) (entries []entry) {
	firstLabel := d.within.End // after the jump, where a table in the code must end
	for value := range x.count {
		if x.guard != nil && !d.passes(x.guard, value) {
			return entries
		}
		e, ok := d.evaluate(x.link, value)
		ok = ok && d.within.Contains(e.target) && d.has(e.target, inCode) && d.kind(e.target) != flow.Invalid
		if !ok && x.guard != nil {
			return nil
		}
		if !ok || x.guard == nil && d.overruns(e, entries, firstLabel) {
			return entries
		}
		if e.target > d.site {
			firstLabel = min(firstLabel, e.target)
		}
		entries = append(entries, e)
	}
	if x.count == MaxTargets {
		return nil
	}
	return entries
}

// overruns reports whether an entry of an unguarded table lies past its end.
func (d *dispatch) overruns(e entry, before []entry, firstLabel uint32) bool {
	if e.target == d.within.Start {
		return true
	}
	if len(e.reads) == 0 || len(before) == 0 {
		return false
	}
	read, first := e.reads[0], before[0].reads[0]
	return read/wordSize != first/wordSize && d.has(read, computed) || d.within.Contains(first) && read >= firstLabel
}

// evaluate runs the chain from a link on, with a value as that link's input.
func (d *dispatch) evaluate(from int, value uint64) (e entry, ok bool) {
	s := &d.state
	e.inputs = make([]uint64, from+1)
	for i, l := range slices.Backward(d.chain[:from+1]) {
		e.inputs[i] = value
		l.load(s, value)
		if a := ppc.AccessOf(d.word(l.addr), s); a.Size != 0 {
			e.reads = append(e.reads, a.Addr)
		}
		if !d.execute(l.addr, s) {
			return e, false
		}
		value = flow.DataOf(d.word(l.addr)).Result.Get(s)
	}
	e.target = uint32(value)
	return e, true
}

// table picks a register by which a recompiler can switch at the jump: the one
// with the index if that survives, or else one with a small value made from it.
func (d *dispatch) table(x index, entries []entry) Table {
	for i, l := range slices.Backward(d.chain[:x.link+1]) {
		r := flow.Register(slices.Index(d.last[:flow.CTR], l.input))
		largest := slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.inputs[i], b.inputs[i]) }).inputs[i]
		if r >= flow.CTR || largest >= MaxTargets {
			continue
		}
		targets := slices.Repeat([]uint32{entries[0].target}, int(largest)+1)
		for _, e := range entries {
			targets[e.inputs[i]] = e.target
		}
		return Table{Site: d.site, Targets: targets, Index: r}
	}
	t := Table{Site: d.site, Index: flow.None}
	for _, e := range entries {
		t.Targets = append(t.Targets, e.target)
	}
	return t
}
