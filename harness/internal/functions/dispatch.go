package functions

import (
	"slices"

	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Bounds on the search backwards from one indirect jump, in instructions.
const (
	maxPath   = 128     // of the only way that leads to it
	maxSearch = 1 << 14 // in all, for what gave registers their constants
)

// A value is what a register holds. Two that are computed alike are the same *value.
type value struct {
	addr   uint32 // of the instruction that makes it; 0 if it is from before the path
	inputs [2]*value
}

// A link is an instruction with one input that varies, and otherwise constants.
type link struct {
	addr      uint32
	input     *value
	registers [2]flow.Register
	varies    [2]bool
	constants [2]uint64
}

func (l *link) load(s *ppc.State, input uint64) {
	for i, r := range l.registers {
		if l.varies[i] {
			r.Set(s, input)
		} else if r != flow.None {
			r.Set(s, l.constants[i])
		}
	}
}

// A guard is a comparison, and the branch on it that must go to stay for the jump to be reached.
type guard struct {
	compare      link
	branch, stay uint32
}

// dispatch is the code that leads to an indirect jump.
type dispatch struct {
	*tableFinder
	site   uint32
	within Range
	// chain computes the target, from the write of CTR backwards.
	chain  []link
	guards []guard
	last   [flow.Registers]*value // at the jump
	steps  int
	buffer [1]uint32
	state  ppc.State
}

func (t *tableFinder) dispatchOf(site uint32, within Range) *dispatch {
	d := &dispatch{tableFinder: t, site: site, within: within}
	d.number(d.path())
	for v := d.last[flow.CTR]; v.addr != 0; {
		l, ok := d.linkAt(v.addr, v.inputs)
		if !ok {
			break
		}
		d.chain, v = append(d.chain, l), l.input
	}
	return d
}

// before returns the instructions of the function that can run just before the one at addr. They last until its next call.
func (d *dispatch) before(addr uint32) []uint32 {
	sites := d.buffer[:0]
	if d.has(addr, labelled) {
		sites = slices.DeleteFunc(append(d.jumpsTo(addr), d.sites[addr]...), func(site uint32) bool { return !d.within.Contains(site) })
	}
	if previous := addr - wordSize; addr > d.within.Start && d.continues(previous) && !d.has(previous, inTable) {
		sites = append(sites, previous)
	}
	return sites
}

// path returns the instructions that always run just before the jump, and the jump, in order.
func (d *dispatch) path() []uint32 {
	path := []uint32{d.site}
	for at := d.site; len(path) < maxPath && at != d.within.Start; path = append(path, at) {
		before := d.before(at)
		if len(before) != 1 {
			break
		}
		at = before[0]
	}
	slices.Reverse(path)
	return path
}

// number follows values along the path, and collects its guards. Stores are ignored,
// so that an index which is loaded again after its check is still the same.
func (d *dispatch) number(path []uint32) {
	type recipe struct {
		op       ppc.Op
		constant ppc.Word
		inputs   [2]*value
	}
	made := map[recipe]*value{}
	var compared [8]*value // by CR field
	unknown := make([]value, flow.None)
	for r := range unknown {
		d.last[r] = &unknown[r]
	}
	for i, addr := range path[:len(path)-1] {
		w := d.word(addr)
		op, data := ppc.Decode(w), flow.DataOf(w)
		v := &value{addr, [2]*value{d.last[data.Inputs[0]], d.last[data.Inputs[1]]}}
		switch {
		case d.kind(addr).Calls():
			for r := range flow.None {
				if r.Volatile() {
					d.last[r] = new(value)
				}
			}
			clear(compared[:])
		case op.Family() == ppc.FamilyBranch:
			d.noteGuard(compared[w.BI()/4], addr, path[i+1])
		case flow.Compares(op):
			compared[w.BF()] = v
		case op == ppc.Fcmpu, op == ppc.Fcmpo:
			compared[w.BF()] = nil
		case op == ppc.Or && w.RT() == w.RB() && !op.Records(w):
			d.last[data.Result] = v.inputs[0]
		case data.Result != flow.None:
			if op.Records(w) {
				compared[0] = nil
			}
			r := recipe{op, withoutRegisters(op, w), v.inputs}
			if made[r] == nil {
				made[r] = v
			}
			d.last[data.Result] = made[r]
		}
		if data.Updated != flow.None {
			d.last[data.Updated] = new(value)
		}
	}
}

func withoutRegisters(op ppc.Op, w ppc.Word) ppc.Word {
	for _, o := range op.Operands() {
		if o.Kind == ppc.GPR || o.Kind == ppc.GPROrZero {
			w = o.Set(w, 0)
		}
	}
	return w
}

// noteGuard keeps a branch that tests an order. One that tests for equality bounds nothing.
func (d *dispatch) noteGuard(comparison *value, branch, stay uint32) {
	w := d.word(branch)
	if comparison == nil || !flow.Conditional(w) || w.BO()&ppc.BOKeepCTR == 0 || ppc.LT>>(w.BI()%4) <= ppc.EQ {
		return
	}
	d.guards = append(d.guards, guard{link{addr: comparison.addr, input: comparison}, branch, stay})
}

// guardOf returns the last guard that gives v an upper bound, or nil.
func (d *dispatch) guardOf(v *value) *guard {
	for _, g := range slices.Backward(d.guards) {
		comparison := g.compare.input
		if !slices.Contains(comparison.inputs[:], v) {
			continue
		}
		var ok bool
		if g.compare, ok = d.linkAt(comparison.addr, comparison.inputs); ok && d.passes(&g, 0) && !d.passes(&g, MaxTargets) {
			return &g
		}
	}
	return nil
}

func (d *dispatch) passes(g *guard, index uint64) bool {
	g.compare.load(&d.state, index)
	d.state.LR = 0 // a conditional return leaves the path
	return d.execute(g.compare.addr, &d.state) && d.execute(g.branch, &d.state) && d.state.PC == g.stay
}

// linkAt returns the instruction at addr as a link, if just one of its inputs varies.
func (d *dispatch) linkAt(addr uint32, inputs [2]*value) (link, bool) {
	l := link{addr: addr, registers: flow.DataOf(d.word(addr)).Inputs}
	for i, r := range l.registers {
		if r == flow.None {
			continue
		}
		constant, ok := d.constant(r, addr, 0)
		if !ok && l.input != nil && l.input != inputs[i] {
			return l, false
		}
		if l.constants[i], l.varies[i] = constant, !ok; !ok {
			l.input = inputs[i]
		}
	}
	return l, l.input != nil
}

// constant returns what r holds before the instruction at addr, if that is always the same.
func (d *dispatch) constant(r flow.Register, addr uint32, depth int) (uint64, bool) {
	const maxDepth = 6
	writer, ok := d.onlyWriter(r, addr)
	w := d.word(writer)
	data := flow.DataOf(w)
	if !ok || depth == maxDepth || data.Result != r || ppc.Decode(w).Family() != ppc.FamilyInteger && !d.loads(writer) {
		return 0, false
	}
	l := link{registers: data.Inputs}
	for i, input := range data.Inputs {
		if input == flow.None {
			continue
		}
		if l.constants[i], ok = d.constant(input, writer, depth+1); !ok {
			return 0, false
		}
	}
	l.load(&d.state, 0)
	if a := ppc.AccessOf(w, &d.state); a.Size != 0 && d.im.Writable(a.Addr) || !d.execute(writer, &d.state) {
		return 0, false
	}
	return r.Get(&d.state), true
}

// onlyWriter returns the instruction that last wrote r on every known way to addr.
func (d *dispatch) onlyWriter(r flow.Register, addr uint32) (writer uint32, ok bool) {
	// Only a label can be come to twice.
	seen := map[uint32]bool{}
	for pending := []uint32{addr}; len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if d.steps++; at == d.within.Start || d.steps > maxSearch {
			return 0, false
		}
		if d.has(at, labelled) {
			if seen[at] {
				continue
			}
			seen[at] = true
		}
		for _, previous := range d.before(at) {
			data := flow.DataOf(d.word(previous))
			switch {
			case data.Result != r && data.Updated != r && (!r.Volatile() || !d.kind(previous).Calls()):
				pending = append(pending, previous)
			case writer != 0 && writer != previous:
				return 0, false
			default:
				writer = previous
			}
		}
	}
	return writer, writer != 0
}
