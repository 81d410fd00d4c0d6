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
	// instructions of those that have run at all, to learn whether they lie in its loops.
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

// identity is what a block keeps when it is cut or left out.
type identity struct {
	place
	runs     int // by the profile
	collides *node
}

// node is a block. One with no instructions is only a way of ending another,
// such as the return of a conditional return, and is emitted wherever it is reached.
type node struct {
	identity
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

// graph is a region's control flow. Once discovered, it needs nothing more of its source.
type graph struct {
	source   Source
	nodes    pool[node]
	byPlace  [1 << 9]*node // a hash table, chained through node.collides
	blocks   []*node       // those in byPlace, oldest first
	entry    *node
	lone     bool // the region is one instruction
	tolerant bool // its vector arithmetic is to raise no signals
	instrs   []instr
	leaves   []leaf
	search   componentSearch
}

// leaf says whether a callee can be inlined.
type leaf struct {
	pc      uint32
	inlines bool
}

func (g *graph) reset() {
	for _, n := range g.blocks {
		*g.bucket(n.place) = nil
	}
	g.nodes.used, g.tolerant = 0, false
	g.blocks, g.instrs, g.leaves = g.blocks[:0], g.instrs[:0], g.leaves[:0]
}

func (g *graph) bucket(p place) **node { return &g.byPlace[int((p.pc+p.returnTo)/4)%len(g.byPlace)] }

// discover reads blocks breadth first, so that those beyond the limit are the furthest from pc.
func (g *graph) discover(pc uint32, limit int) {
	g.entry, g.lone = g.blockAt(place{pc: pc}), limit == 1
	if g.lone {
		*g.bucket(g.entry.place) = nil // even a branch to itself must leave
	}
	for n, cold := 0, 0; n < len(g.blocks); n++ {
		b := g.blocks[n]
		warm := g.isWarm(b)
		if b.returnTo == 0 && (len(g.instrs) >= limit || !warm && (cold >= maxCold || b.runs == 0)) {
			b.omit()
			continue
		}
		g.read(b)
		if !warm {
			cold += len(b.instrs)
		}
	}
	g.cutOverlaps()
	for _, n := range g.blocks {
		g.absorbSkipped(n)
	}
	g.prune()
}

func (g *graph) isWarm(n *node) bool {
	return n == g.entry || n.isCase || n.runs >= minRuns
}

// omit leaves a block to some other region.
func (n *node) omit() { *n = node{identity: n.identity, ending: leaves, target: n.pc} }

// prune drops cold code, which is most of a real title's, and what can be left to
// another region. It never splits a loop, since leaving one to come back is dear.
func (g *graph) prune() {
	for component := range g.search.components(nil, g.entry) {
		first := component[0]
		repeated := first != g.entry && len(g.instrs) > maxRepeated && g.source.HasEntry(first.pc)
		unwanted := repeated || !slices.ContainsFunc(component, g.isWarm)
		for _, n := range component {
			n.number = 0
			if unwanted && len(n.instrs) > 0 && n.returnTo == 0 {
				n.omit()
			}
		}
	}
}

func (g *graph) blockAt(p place) *node {
	bucket := g.bucket(p)
	for n := *bucket; n != nil; n = n.collides {
		if n.place == p {
			return n
		}
	}
	n := g.nodes.get()
	n.place, n.runs, n.collides = p, g.source.Runs(p.pc), *bucket
	*bucket, g.blocks = n, append(g.blocks, n)
	return n
}

// after returns the block that follows n in memory.
func (g *graph) after(n *node) *node { return g.blockAt(place{n.returnTo, n.end()}) }

// fetch decodes the instruction at pc, and reports whether it is to have native code.
func (g *graph) fetch(pc uint32, i *instr) bool {
	word, ok := g.source.Fetch(pc)
	if !ok {
		*i = instr{}
		return false
	}
	op := ppc.Decode(ppc.Word(word))
	native, treatment := i.decode(op, ppc.Word(word)), g.source.Treatment(pc, op)
	i.careful, i.wary = treatment >= Careful, treatment == Wary
	g.tolerant = g.tolerant || i.wary && op.Family() == ppc.FamilyVector
	return native && treatment != Interpreted
}

func (g *graph) read(n *node) {
	first := len(g.instrs)
	for {
		g.instrs = append(g.instrs, instr{})
		i, pc := &g.instrs[len(g.instrs)-1], n.end()
		if !g.fetch(pc, i) {
			n.ending, n.target = isInterpreted, pc
			if i.op != ppc.Invalid && i.op.Family() != ppc.FamilyBranch {
				n.next = g.blockAt(place{pc: pc + 4})
			}
			return
		}
		n.instrs = g.instrs[first:]
		switch {
		case i.op.Family() == ppc.FamilyBranch:
			g.endWithBranch(n, i)
			return
		case g.lone || len(n.instrs) >= maxBlock/2 && n.end()%cutAlign == 0:
			n.next = g.after(n)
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
			*n = node{identity: n.identity, isCase: n.isCase, instrs: n.instrs[:(inner.pc-n.pc)/4], next: inner}
		}
		inner = n
	}
}

// inlines reports whether the function at pc is small, all native, and leaves
// LR alone, so that each of its returns is known to come back to the caller.
func (g *graph) inlines(pc uint32) bool {
	if n := slices.IndexFunc(g.leaves, func(l leaf) bool { return l.pc == pc }); n >= 0 {
		return g.leaves[n].inlines
	}
	found := leaf{pc, !g.lone && g.isSmallLeaf(pc)}
	g.leaves = append(g.leaves, found)
	return found.inlines
}

func (g *graph) isSmallLeaf(start uint32) bool {
	var buffer [maxInlined + 2]uint32
	reached, highest := append(buffer[:0], start), start
	reach := func(pc uint32) {
		if pc > highest || !slices.Contains(reached, pc) {
			reached, highest = append(reached, pc), max(highest, pc)
		}
	}
	// Most callees are too large, which their branches alone can tell.
	for n := 0; n != len(reached); n++ { // which grows
		pc := reached[n]
		word, _ := g.source.Fetch(pc)
		i := instr{word: ppc.Word(word), op: ppc.Decode(ppc.Word(word))}
		isBranch := i.op.Family() == ppc.FamilyBranch
		if len(reached) > maxInlined || i.op == ppc.Invalid || i.op == ppc.Bcctr || isBranch && i.word.LK() {
			return false
		}
		if i.op == ppc.B || i.op == ppc.Bc {
			reach(i.word.Target(pc))
		}
		if !isBranch || i.isConditional() {
			reach(pc + 4)
		}
	}
	return !slices.ContainsFunc(reached, func(pc uint32) bool {
		var i instr
		return !g.fetch(pc, &i) || i.d == lr || i.readsRegister(lr) && i.op.Family() != ppc.FamilyBranch
	})
}
