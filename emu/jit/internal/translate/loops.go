package translate

import (
	"iter"
	"slices"
)

// loop is a strongly connected part of the graph. The outermost stands for the
// whole region, and has no header.
type loop struct {
	parent   *loop
	header   *node
	depth    int
	hasInner bool
	sets     flagSet // by any instruction within it

	usage
	fixed     hostSet // the host registers whose guests it never writes
	carried   hostSet // those whose guests take a value from one of its blocks to another
	fixedFPRs fprSet  // the FPRs that it never writes
	registers         // where guest registers are at each join within it
}

func (l *loop) contains(n *node) bool {
	inner := n.loop
	for inner.depth > l.depth {
		inner = inner.parent
	}
	return inner == l
}

// plan is what the analyses say about a block.
type plan struct {
	loop      *loop // the innermost
	position  int   // in graph.order
	arrivals  int   // edges into it
	frequency float32
	shares    [2]float32 // of a fork's traffic: next's and taken's

	sets flagSet // by its instructions
	dead flagSet // overwritten before anything can observe them

	// need is how many instructions one check of the budget at its start covers.
	need         int32
	credit               // at the start of all its versions
	creditWeight float32 // of the edge that it suits

	threaded bool // it is part of a switch's dispatch, which every case gets a copy of

	// For Tarjan's algorithm.
	number, lowest int
	stacked        bool
	enteredFrom    *node // the first predecessor that the search came by
}

func (n *node) isHeader() bool { return n.loop.header == n }
func (n *node) isJoin() bool   { return n.arrivals > 1 || n.isHeader() }

func goesBack(from, to *node) bool { return from != nil && to.position <= from.position }

func (c *compiler) findLoops() {
	root := c.loops.get()
	for _, n := range c.nodes.all() {
		n.loop = root
	}
	c.arrange(root, c.entry)
	c.entry.arrivals, c.entry.frequency = 1, 1
	for _, n := range c.order {
		n.findLiveFlags()
		if n.ending == forks {
			c.orient(n)
		}
		n.passOnFrequency()
	}
	for _, n := range c.order {
		n.findThreading()
	}
}

// arrange appends a loop's blocks to the order. Without the edges to its
// header, whatever is still strongly connected is an inner loop.
func (c *compiler) arrange(l *loop, start *node) {
	for component := range c.search.components(l, start) {
		if n := component[0]; len(component) == 1 && (n == l.header || n.next != n && n.taken != n && !slices.Contains(n.cases, n)) {
			n.position, c.order = len(c.order), append(c.order, n)
			continue
		}
		inner := c.loops.get()
		inner.parent, inner.depth, inner.header, l.hasInner = l, l.depth+1, chooseHeader(component), true
		for _, n := range component {
			n.loop, n.number = inner, 0
		}
		c.arrange(inner, inner.header)
	}
}

// chooseHeader prefers the block by which the loop is entered. A region that
// begins within a nest of loops has none, and its first block is no guide to the
// nesting, so the lowest address stands in. A header has instructions, since the
// budget is checked on the way to it.
//
// A switch comes before all that, or some of its cases could become a loop within that of the rest.
func chooseHeader(component []*node) *node {
	if n := slices.IndexFunc(component, func(n *node) bool { return n.ending == switches }); n >= 0 {
		return component[n]
	}
	if first := component[0]; first.enteredFrom != nil && len(first.instrs) > 0 {
		return first
	}
	var lowest *node
	for _, n := range component {
		if lowest == nil || rank(n) < rank(lowest) {
			lowest = n
		}
	}
	return lowest
}

func rank(n *node) uint64 {
	switch {
	case len(n.instrs) == 0:
		return 2 << 32
	case n.returnTo != 0:
		return 1 << 32
	}
	return uint64(n.pc)
}

// components yields the strongly connected components of a loop's blocks, without
// the edges to its header, in topological order. Their numbers must be 0.
func (s *componentSearch) components(l *loop, start *node) iter.Seq[[]*node] {
	return func(yield func([]*node) bool) {
		// The caller may search again meanwhile, which adds to these lists and takes that away.
		found, sizes := len(s.found), len(s.sizes)
		s.loop, s.count = l, 0
		s.visit(start, nil)
		end := len(s.found)
		for _, size := range slices.Backward(s.sizes[sizes:]) {
			end -= size
			if !yield(s.found[end : end+size]) {
				break
			}
		}
		s.found, s.sizes = s.found[:found], s.sizes[:sizes]
	}
}

// componentSearch is Tarjan's algorithm. It finds components in reverse topological order.
type componentSearch struct {
	loop         *loop
	count        int
	stack, found []*node
	sizes        []int
}

func (s *componentSearch) visit(n, from *node) {
	s.count++
	base := len(s.stack)
	n.number, n.lowest, n.stacked, n.enteredFrom = s.count, s.count, true, from
	s.stack = append(s.stack, n)
	for to := range n.successors {
		if to.loop != s.loop || s.loop != nil && to == s.loop.header {
			continue
		}
		if to.number == 0 {
			s.visit(to, n)
		}
		if to.stacked {
			n.lowest = min(n.lowest, to.lowest)
		}
	}
	if n.lowest == n.number {
		for _, member := range s.stack[base:] {
			member.stacked = false
		}
		s.found, s.sizes = append(s.found, s.stack[base:]...), append(s.sizes, len(s.stack)-base)
		s.stack = s.stack[:base]
	}
}

func (n *node) findLiveFlags() {
	live := allFlags
	for k := len(n.instrs) - 1; k >= 0; k-- {
		i := &n.instrs[k]
		i.live = live
		live = i.liveBefore()
		n.sets |= i.sets
	}
	n.dead = allFlags &^ live
	for l := n.loop; l != nil; l = l.parent {
		l.sets |= n.sets
	}
}
