package translate

import (
	"math/bits"
)

// A block is emitted once for each context in which it is reached, up to a
// limit. So a loop's first pass is peeled off, and its later passes leave their
// flags as recipes from one to the next, at no cost.
const (
	maxVersions     = 2
	maxLoopVersions = 4
)

// context is what a version of a block assumes about the host.
type context struct {
	registers
	recipes
	ready  readiness
	narrow fprSet // known to be singles that registers.single could mark, wherever they are
}

// path is all that is known at a point in the code.
type path struct {
	context
	credit
	repeating bool // the path has gone round its loop
}

// entryPath holds at every entry, call and return.
var entryPath = path{context: context{registers: convention}, credit: entryCredit}

type version struct {
	context
	code *fragment
}

// edge is a transfer of control that is still to be emitted.
type edge struct {
	path
	from, to *node
	code     *fragment
}

func (c *compiler) emitRegion() {
	c.emitEntry(c.entry)
	// A run resumes wherever the last one stopped, and the interpreter takes it to an entry.
	for _, n := range c.order {
		if n.isHeader() {
			c.emitEntry(n)
		}
		if n.ending == isInterpreted && n.next != nil {
			c.emitEntry(n.next)
		}
		if len(n.instrs) > 0 {
			c.blockSpans = append(c.blockSpans, Span{n.pc, uint32(len(n.instrs))})
		}
	}
}

func (c *compiler) emitEntry(n *node) {
	code := c.fragments.get()
	if !c.offer(n, code) {
		return
	}
	c.queue = append(c.queue, edge{entryPath, nil, n, code})
	for len(c.queue) > 0 {
		e := &c.queue[len(c.queue)-1]
		c.queue = c.queue[:len(c.queue)-1]
		c.resume(&e.path)
		c.begin(e.code, e.from)
		if e.from != nil {
			e.code.weight *= e.from.share(e.to)
		}
		c.follow(e.from, e.to)
	}
}

// offer makes code the entry to a block, unless it has one or cannot have one.
func (c *compiler) offer(n *node, code *fragment) bool {
	if n.offered || n.returnTo != 0 || n.ending == leaves {
		return false
	}
	n.offered, c.entries = true, append(c.entries, entry{n.pc, code})
	return true
}

// follow emits an edge and what it leads to, until that joins code that exists.
func (c *compiler) follow(from, to *node) {
	for to != nil {
		if len(to.instrs) > 0 {
			if !c.arrive(from, to) {
				return
			}
			c.emitBlock(to)
		}
		from, to = to, c.emitEnding(to)
	}
}

func (c *compiler) emitBlock(n *node) {
	c.block = n
	c.findUses(n)
	for k := range n.instrs {
		c.translate(&n.instrs[k], k)
		c.pc, c.credit = c.pc+4, c.credit.after(1)
	}
}

// arrive brings the path into a version of a block, and reports whether that is a new one.
func (c *compiler) arrive(from, to *node) bool {
	c.pc = to.pc
	if to.isHeader() {
		c.repeating = goesBack(from, to)
	}
	if to.isJoin() {
		c.standardize(to)
	}
	v := c.chooseVersion(to)
	// A run can end at this check, so the dead flags are dropped only after it.
	c.pay(to)
	c.drop(to.dead)
	if v != nil && threads(from, to) {
		return true
	}
	if v != nil {
		c.current.next = v.code
		return false
	}
	v = c.versions.get()
	v.context, v.code = c.context, c.fragments.get()
	to.versions = append(to.versions, v)
	c.current.next = v.code
	c.begin(v.code, to)
	v.code.hot = c.repeating && !to.loop.hasInner
	return true
}

// standardize removes the differences between paths that are not worth a version each.
func (c *compiler) standardize(n *node) {
	// A recipe is worth keeping if it will be replaced before it must be settled.
	kept := n.loop.sets
	if n.loop.header == nil {
		kept, c.ready = n.sets, 0
	}
	c.settle(allFlags &^ kept &^ n.dead)
	for f := range c.pending.all {
		r := &c.of[f]
		if n.isHeader() {
			r.simplify()
		}
		if r.method != constant {
			r.possible = anyOutcome
		}
	}
	c.remap(&n.loop.registers)
	c.dirty, c.facts = n.loop.dirty, c.facts.of(n.loop.fixed|n.loop.carried)
	c.numbers |= c.single
	c.narrow &= n.loop.fixedFPRs
}

// chooseVersion returns nil if the path is to have a new version.
func (c *compiler) chooseVersion(n *node) *version {
	live := c.context
	live.drop(n.dead)
	var nearest *version
	for _, v := range n.versions {
		if v.context == live {
			return v
		}
		if live.canBecome(&v.context) && (nearest == nil || v.knowledge() > nearest.knowledge()) {
			nearest = v
		}
	}
	if len(n.versions) < maxVersions || n.loop.header != nil && len(n.versions) < maxLoopVersions {
		return nil
	}
	want := &context{registers: n.loop.registers} // one that any path can become
	if nearest != nil {
		want = &nearest.context
	}
	c.settle(allFlags &^ want.pending &^ n.dead)
	c.remap(&want.registers)
	for host := range (c.single &^ want.single).all {
		c.double(c.holds[host])
	}
	c.dirty, c.facts, c.ready, c.narrow = want.dirty, want.facts, want.ready, want.narrow
	return nearest
}

// canBecome reports whether settling flags and moving registers can turn one context into another.
func (x *context) canBecome(want *context) bool {
	for f := range want.pending.all {
		if x.of[f] != want.of[f] {
			return false
		}
	}
	if want.pending&statusFlags != 0 && want.pending&statusFlags != x.pending&statusFlags {
		return false
	}
	return want.ready&^x.ready == 0 && want.narrow&^x.narrow == 0 && want.single&^x.single == 0 && x.imply(want.facts) &&
		(want.facts == facts{} || want.holds == x.holds)
}

func (x *context) knowledge() int {
	return bits.OnesCount16(uint16(x.pending)) + bits.OnesCount32(uint32(x.single)) +
		x.countFacts() + bits.OnesCount32(uint32(x.narrow))
}

// prepare does before a fork what the edge to a later join would otherwise do
// after it, so that the host's branch can go straight there.
func (c *compiler) prepare(from, to *node) {
	if len(to.instrs) == 0 || !to.isJoin() || to.loop != from.loop || goesBack(from, to) {
		return
	}
	c.remap(&to.loop.registers)
	c.adjust(to.paid)
}

// conform brings the context back to that of entryPath.
func (c *compiler) conform() {
	c.settle(allFlags)
	c.remap(&convention)
}
