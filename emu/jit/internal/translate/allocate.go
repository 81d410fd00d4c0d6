package translate

import "math/bits"

// Within a block, a guest register that the loop's plan left in memory may
// borrow the host register whose own guest is needed furthest ahead. FPRs and
// VRs always do. A GPR does only if that saves accesses, since x86 can work on
// memory directly.

// findUses prepares allocate for a block.
func (c *compiler) findUses(n *node) {
	clear(c.uses[:])
	for k := range n.instrs {
		for _, r := range n.instrs[k].named() {
			c.uses[r] |= 1 << k
		}
	}
	c.uses[noReg] = 0
}

// allocate finds host registers for the nth instruction. One that it only writes
// is not loaded. That stays clean until put, so an exit in between ignores it.
func (c *compiler) allocate(i *instr, n int) {
	for _, r := range i.named() {
		if _, held := c.find(r); held || r == noReg {
			continue
		}
		host, worthwhile := c.borrow(r, n)
		if !worthwhile {
			continue
		}
		c.evict(host)
		c.hold(host, r)
		if i.readsRegister(r) {
			c.load(host, r)
		}
	}
}

func (c *compiler) borrow(r reg, n int) (host operand, worthwhile bool) {
	const (
		ownCost  = 3 // more than the borrower's load and store
		planCost = 2 // the lender's store and load, if the plan wants it back
	)
	plan, uses := &c.block.loop.registers, c.uses[r]>>n
	if !r.isGeneral() {
		if host, planned := plan.find(r); planned && c.uses[c.holds[host]]>>n == 0 {
			return host, true
		}
		return c.leastNeeded(vectorHosts[:], n), true
	}
	if bits.OnesCount64(uses) < ownCost {
		return 0, false
	}
	host = c.leastNeeded(generalHosts[:], n)
	cost := ownCost
	if _, planned := plan.find(r); !planned && c.holds[host] == plan.holds[host] {
		cost += planCost
	}
	lenderUses := c.uses[c.holds[host]] >> n
	return host, bits.OnesCount64(uses&(lenderUses&-lenderUses-1)) >= cost
}

// leastNeeded returns the host whose guest is next used furthest ahead. Among
// those that the block is done with, it spares the plan's and then the dirty ones.
func (c *compiler) leastNeeded(hosts []operand, n int) (best operand) {
	bestScore := -1
	for _, host := range hosts {
		r := c.holds[host]
		score := 8 * bits.TrailingZeros64(c.uses[r]>>n)
		if planned := c.block.loop.holds[host]; planned == noReg || planned != r {
			score += 4
		}
		if r == noReg {
			score += 2
		}
		if !c.dirty.has(host) {
			score++
		}
		if score > bestScore {
			best, bestScore = host, score
		}
	}
	return best
}
