package translate

import (
	"cmp"
	"slices"

	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// maxBlock lets one word have a bit for each instruction of a block. Longer
	// runs are cut at aligned addresses, so that runs that overlap share their cuts.
	maxBlock = 64
	cutAlign = maxBlock / 2 * 4

	// maxInlined is the size of the largest leaf function that is translated into its caller.
	maxInlined = 48

	// A block is cold until it has run minRuns times. A region looks at up to maxCold
	// instructions of such blocks, to learn whether they lie in its loops.
	minRuns = 8
	maxCold = 300

	// maxRepeated is the size up to which a region takes in code that another already has.
	maxRepeated = 100
)

// ending is how control leaves a block.
type ending uint8

const (
	goesOn        ending = iota // to next
	forks                       // to taken if the test holds, and otherwise to next
	calls                       // target, and then next
	callsVia                    // the register in via, and then next
	jumpsVia                    // the register in via
	switches                    // to the case at CTR
	returns                     // to LR
	leaves                      // for target, in some other region
	isInterpreted               // the instruction at target, and then next if there is one
)

// place names a block. Each inlined call has its own copy of the callee's.
type place struct {
	returnTo uint32 // 0 outside an inlined call
	pc       uint32
}

// node is a block. One with no instructions is only a way of ending another,
// such as the return of a conditional return, and is emitted wherever it is reached.
type node struct {
	place
	instrs  []instr
	guarded int // how many of them, at the end, run only if the test fails

	ending      ending
	test        test
	via         reg
	target      uint32
	taken, next *node
	cases       []*node // by address
	isCase      bool
	tables      []*jumpTable
	rare        bool // a fork is expected not to come here

	plan
	versions []*version
	offered  bool // it has an entry
}

func (n *node) end() uint32 { return n.pc + 4*uint32(len(n.instrs)) }

func (n *node) staysInRegion() bool {
	return n.ending == goesOn || n.ending == forks || n.ending == switches
}

func (n *node) successors(yield func(*node) bool) {
	if n.taken != nil && !yield(n.taken) || n.next != nil && !yield(n.next) {
		return
	}
	for _, to := range n.cases {
		if !yield(to) {
			return
		}
	}
}

// graph is a region's control flow.
type graph struct {
	nodes    pool[node]
	loops    pool[loop]
	byPlace  map[place]*node
	blocks   []*node // those in byPlace, oldest first
	order    []*node // those that can be reached; only a loop's back edges go backward
	entry    *node
	lone     bool // the region is one instruction
	tolerant bool // its vector arithmetic is to raise no signals
	instrs   []instr
	leaf     map[uint32]bool // by callee, whether it can be inlined
}

func (g *graph) reset() {
	g.nodes.used, g.loops.used, g.tolerant = 0, 0, false
	g.blocks, g.order, g.instrs = g.blocks[:0], g.order[:0], g.instrs[:0]
	g.byPlace, g.leaf = map[place]*node{}, map[uint32]bool{}
}

// discover reads blocks breadth first, so that those beyond the limit are the furthest from pc.
func (c *compiler) discover(pc uint32, limit int) {
	c.entry, c.lone = c.blockAt(place{pc: pc}), limit == 1
	if c.lone {
		clear(c.byPlace) // even a branch to itself must leave
	}
	for n, cold := 0, 0; n < len(c.blocks); n++ {
		b := c.blocks[n]
		warm := c.isWarm(b)
		if b.returnTo == 0 && (len(c.instrs) >= limit || !warm && cold >= maxCold) {
			b.omit()
			continue
		}
		c.read(b)
		if !warm {
			cold += len(b.instrs)
		}
	}
	c.cutOverlaps()
	for _, n := range c.blocks {
		c.absorbSkipped(n)
	}
	c.prune()
}

func (c *compiler) isWarm(n *node) bool {
	return n == c.entry || n.isCase || c.source.Runs(n.pc) >= minRuns
}

// omit leaves a block to some other region.
func (n *node) omit() { *n = node{place: n.place, ending: leaves, target: n.pc} }

// prune drops cold code, which is most of a real title's, and what can be left to
// another region. It never splits a loop, since leaving one to come back is dear.
func (c *compiler) prune() {
	for component := range components(nil, c.entry) {
		first := component[0]
		repeated := first != c.entry && len(c.instrs) > maxRepeated && c.source.HasEntry(first.pc)
		unwanted := repeated || !slices.ContainsFunc(component, c.isWarm)
		for _, n := range component {
			n.number = 0
			if unwanted && len(n.instrs) > 0 && n.returnTo == 0 {
				n.omit()
			}
		}
	}
}

func (g *graph) blockAt(p place) *node {
	n := g.byPlace[p]
	if n == nil {
		n = g.nodes.get()
		n.place, g.byPlace[p], g.blocks = p, n, append(g.blocks, n)
	}
	return n
}

// after returns the block that follows n in memory.
func (g *graph) after(n *node) *node { return g.blockAt(place{n.returnTo, n.end()}) }

// fetch decodes the instruction at pc, and reports whether it is to have native code.
func (c *compiler) fetch(pc uint32, i *instr) bool {
	word, ok := c.source.Fetch(pc)
	if !ok {
		*i = instr{}
		return false
	}
	op := ppc.Decode(ppc.Word(word))
	native, treatment := i.decode(op, ppc.Word(word)), c.source.Treatment(pc, op)
	i.careful, i.wary = treatment >= Careful, treatment == Wary
	c.tolerant = c.tolerant || i.wary && op.Family() == ppc.FamilyVector
	return native && treatment != Interpreted
}

func (c *compiler) read(n *node) {
	first := len(c.instrs)
	for {
		c.instrs = append(c.instrs, instr{})
		i, pc := &c.instrs[len(c.instrs)-1], n.end()
		if !c.fetch(pc, i) {
			n.ending, n.target = isInterpreted, pc
			if i.op != ppc.Invalid && i.op.Family() != ppc.FamilyBranch {
				n.next = c.blockAt(place{pc: pc + 4})
			}
			return
		}
		n.instrs = c.instrs[first:]
		switch {
		case i.op.Family() == ppc.FamilyBranch:
			c.endWithBranch(n, i)
			return
		case c.lone || len(n.instrs) >= maxBlock/2 && n.end()%cutAlign == 0:
			n.next = c.after(n)
			return
		}
	}
}

// cutOverlaps ends each block where another begins.
func (g *graph) cutOverlaps() {
	slices.SortFunc(g.blocks, func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.returnTo, b.returnTo), cmp.Compare(a.pc, b.pc))
	})
	var inner *node
	for _, n := range slices.Backward(g.blocks) {
		if len(n.instrs) == 0 {
			continue
		}
		if inner != nil && inner.returnTo == n.returnTo && inner.pc < n.end() {
			*n = node{place: n.place, isCase: n.isCase, instrs: n.instrs[:(inner.pc-n.pc)/4], next: inner}
		}
		inner = n
	}
}

// inlines reports whether the function at pc is small, all native, and leaves
// LR alone, so that each of its returns is known to come back to the caller.
func (c *compiler) inlines(pc uint32) bool {
	leaf, known := c.leaf[pc]
	if !known {
		leaf = !c.lone && c.isSmallLeaf(pc)
		c.leaf[pc] = leaf
	}
	return leaf
}

func (c *compiler) isSmallLeaf(start uint32) bool {
	var buffer [maxInlined + 2]uint32
	reached := append(buffer[:0], start)
	reach := func(pc uint32) {
		if !slices.Contains(reached, pc) {
			reached = append(reached, pc)
		}
	}
	for n := 0; n != len(reached); n++ { // which grows
		var i instr
		pc := reached[n]
		if len(reached) > maxInlined || !c.fetch(pc, &i) || i.op == ppc.Bcctr {
			return false
		}
		isBranch := i.op.Family() == ppc.FamilyBranch
		if i.d == lr || i.readsRegister(lr) && !isBranch || isBranch && i.word.LK() {
			return false
		}
		if i.op == ppc.B || i.op == ppc.Bc {
			reach(i.word.Target(pc))
		}
		if !isBranch || i.isConditional() {
			reach(pc + 4)
		}
	}
	return true
}
