package translate

import (
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Xenon has no conditional move, so a minimum, a clamp or a choice is a branch
// over an instruction or two, and often one that no predictor can learn. Such
// instructions join the block before them, and take effect through the host's.

const (
	maxGuarded = 2
	// An instruction that runs less than once in so many times is better branched over.
	seldom = 16

	// proposal is where a guarded instruction puts its result.
	proposal = savedSingle + 1
)

// canBeGuarded lists what cannot exit, sets no flag, and leaves rdx to hold its result.
func (i instr) canBeGuarded() bool {
	switch i.op {
	case ppc.Addi, ppc.Addis, ppc.Add, ppc.Subf, ppc.Neg, ppc.And, ppc.Or, ppc.Xor, ppc.Ori, ppc.Xori, ppc.Extsb, ppc.Extsh:
		return !i.record
	case ppc.Rlwinm:
		return !i.record && ppc.RotateMask(i.op, i.word) <= math.MaxUint32
	default:
		return false
	}
}

// absorbSkipped makes guarded instructions of what a fork only skips.
func (g *graph) absorbSkipped(n *node) {
	if n.ending != forks || n.test.onCTR {
		return
	}
	skipped := n.next
	if skipped.ending != goesOn || skipped.next != n.taken || skipped.pc != n.end() ||
		len(skipped.instrs) > maxGuarded || len(n.instrs)+maxGuarded > maxBlock ||
		slices.ContainsFunc(skipped.instrs, func(i instr) bool { return !i.canBeGuarded() }) ||
		skipped.runs*seldom < n.runs || g.source.Jumps(n.taken.pc) == 0 {
		return
	}
	field, _ := crBit(n.test.value)
	n.instrs = slices.Concat(n.instrs, skipped.instrs)
	n.ending, n.next, n.taken, n.guarded = goesOn, n.taken, nil, len(skipped.instrs)
	for k := len(n.instrs) - n.guarded; k < len(n.instrs); k++ {
		i := &n.instrs[k]
		i.emit, i.c, i.reads = guarded, i.d, field.set()
	}
}

// guarded emits an instruction that runs only if its block's test fails. The block
// has checked the budget for it, but it pays for itself.
func guarded(c *compiler, i *instr) {
	attempt := *i
	attempt.d = proposal
	c.hold(rdx, proposal)
	rules()[i.op].emit(c, &attempt)
	c.dirty.remove(rdx)
	c.evict(rdx)

	cond := c.evaluateTest(c.block.test).Not()
	c.preserve(i.d, i.live)
	d := c.inRegister(i.d, rax)
	c.Cmov(cond, b64, d, rdx)
	c.put(i.d, d)
	c.To(amd64.Lea, b64, rax, amd64.At(budget, -1))
	c.Cmov(cond, b64, budget, rax)
	c.paid++
}
