package translate

import (
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
)

// Native code pays for instructions before it runs them, a stretch at a time. If
// the budget will not cover a stretch, the interpreter runs what there is of it.
const (
	// MinBudget is how many instructions must remain when a region is entered.
	MinBudget = 24

	// MaxStretch is the most that one check asks for. A check covers code outside
	// its own loop only up to cheapStretch, so as not to force a second one within it.
	MaxStretch   = 100
	cheapStretch = 40
)

// credit is what is known about the budget at a point in the code: its register
// is short of the instructions that remain by paid, and at least safe remain.
type credit struct{ paid, safe int32 }

var entryCredit = credit{MinBudget, MinBudget}

func (c credit) after(instructions int) credit {
	return credit{c.paid - int32(instructions), c.safe - int32(instructions)}
}

// planBudget gives each block the credit that its busiest edge brings, so that
// this edge needs no code. A loop's header asks for a whole pass.
func (c *compiler) planBudget() {
	for _, n := range slices.Backward(c.order) {
		n.findNeed()
	}
	c.entry.credit = entryCredit
	for _, n := range c.order {
		if n.isHeader() || n.safe < int32(len(n.instrs)) {
			n.credit = credit{n.need, n.need}
		}
		n.safe = min(n.safe, n.need)
		left := n.after(len(n.instrs))
		left.paid += int32(n.guarded)
		if !n.staysInRegion() {
			left = entryCredit
		}
		for to := range n.successors {
			if goesBack(n, to) {
				continue
			}
			weight := n.frequency * n.share(to)
			if to == n.taken {
				weight *= 2 // code for it would come before the fork, and so cost both sides
			}
			if weight >= to.creditWeight {
				to.credit, to.creditWeight = left, weight
			}
		}
	}
}

func (n *node) findNeed() {
	own := int32(len(n.instrs))
	n.need = own
	for to := range n.successors {
		if goesBack(n, to) || !n.staysInRegion() {
			continue
		}
		if need := own + to.need; need <= cheapStretch || need <= MaxStretch && to.loop == n.loop {
			n.need = max(n.need, need)
		}
	}
}

// pay gives the path a block's credit.
func (c *compiler) pay(n *node) {
	if c.safe < n.safe {
		c.charge(max(n.safe, n.paid))
		c.exitIf(amd64.Sign, OutOfBudget)
	}
	c.adjust(n.paid)
	c.safe = n.safe
}

// charge pays for the next instructions. The sign flag is set if there are not so many.
func (c *compiler) charge(amount int32) {
	c.Do(amd64.Sub, b64, budget, imm(amount-c.paid))
	c.credit = credit{amount, amount}
}

// adjust changes what has been paid without finding out what remains.
func (c *compiler) adjust(paid int32) {
	if paid != c.paid {
		c.Do(amd64.Sub, b64, budget, imm(paid-c.paid))
		c.paid = paid
	}
}
