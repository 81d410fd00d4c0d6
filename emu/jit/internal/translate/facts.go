package translate

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Host and guest differ over NaNs in a multiply-add, and over a result that rounds up to
// the smallest normal number, which only the guest counts as tiny. Native code rules both
// out by checking operands. A check of a result would wait in the host's scheduler for the
// whole chain of sums before it, and no other instruction could share it.

// facts are what checks have shown about the values in host registers.
type facts struct {
	numbers hostSet // no NaN and no denormal
	// coarse marks what is zero, or so far from it that the product of two has no bit
	// below the smallest denormal. A tiny result is then exact, and the host traps on it.
	coarse hostSet
	// large marks what is coarse and not zero. Any product that nearly cancels it is
	// as coarse as need be.
	large hostSet
}

// Multiplying by these underflows unless a number is coarse: 2^-51 or more in
// single precision, and 2^-485 or more in double.
const (
	singleProbe = (exponentBias - 75) << exponentShift
	doubleProbe = (doubleBias - 537) << highExponentShift
)

func (f facts) of(hosts hostSet) facts {
	return facts{f.numbers & hosts, f.coarse & hosts, f.large & hosts}
}

func (f *facts) forget(host operand) { *f = f.of(^(1 << host)) }

// inherit gives a register the facts that another had.
func (f *facts) inherit(to, from operand, had facts) {
	f.numbers.put(to, had.numbers.has(from))
	f.coarse.put(to, had.coarse.has(from))
	f.large.put(to, had.large.has(from))
}

func (f facts) imply(others facts) bool {
	return others.numbers&^f.numbers|others.coarse&^f.coarse|others.large&^f.large == 0
}

func (f facts) countFacts() int {
	return bits.OnesCount32(uint32(f.numbers)) + bits.OnesCount32(uint32(f.coarse)) + bits.OnesCount32(uint32(f.large))
}

// checkNumbers takes the maximum of two registers at a time, which traps on any NaN or denormal.
func (c *compiler) checkNumbers(f *format, hosts hostSet) {
	for hosts &^= c.numbers; hosts != 0; hosts &^= c.numbers {
		first, last := operand(bits.TrailingZeros32(uint32(hosts))), operand(bits.Len32(uint32(hosts))-1)
		c.mayFault()
		c.V(f.max, x1, first, last)
		c.numbers |= 1<<first | 1<<last
	}
}

func (c *compiler) checkCoarse(f *format, hosts hostSet) {
	for host := range (hosts &^ c.coarse).all {
		c.mayFault()
		c.V(f.mul, x1, host, c.get(f.probes.constant()))
		c.coarse.add(host)
	}
}

// checkLarge divides a number by itself, which is exact unless it is zero or infinite.
func (c *compiler) checkLarge(f *format, host operand) {
	if c.large.has(host) {
		return
	}
	c.checkCoarse(f, 1<<host)
	c.mayFault()
	c.V(f.div, x1, host, host)
	c.large.add(host)
}

// invariants returns the registers that only a loop's first pass need check.
func (c *compiler) invariants() (hosts hostSet) {
	l := c.block.loop
	for host := range l.fixed.all {
		hosts.put(host, l.calls == 0 && c.holds[host] == l.holds[host])
	}
	return hosts
}

// trapIfTiny is the check of a result, for operands that may not be coarse.
// Halving the smallest normal number underflows.
func (c *compiler) trapIfTiny(f *format, result operand) { c.V(f.mul, x1, result, c.constant(f.half)) }

// vspltw checks its source if it is making a factor, as in a product with a matrix.
// That serves for the other three words too.
func vspltw(c *compiler, i *instr) {
	d, from := c.get(i.d), c.get(i.b)
	if !c.careful && !c.tolerant && c.makesFactor(i) {
		c.require(vectorReady)
		c.checkNumbers(packed, 1<<from)
		c.checkCoarse(packed, 1<<from)
	}
	had := c.facts
	c.shuffleWords(d, from, i.imm, i.imm, i.imm, i.imm)
	c.put(i.d, d)
	c.inherit(d, from, had)
}

// makesFactor reports whether the block next names the result as a factor of a multiply-add.
func (c *compiler) makesFactor(i *instr) bool {
	after := int(c.pc-c.block.pc)/4 + 1
	later := c.uses[i.d] >> after
	if later == 0 {
		return false
	}
	user := &c.block.instrs[after+bits.TrailingZeros64(later)]
	return (user.op == ppc.Vmaddfp || user.op == ppc.Vnmsubfp) && (user.a == i.d || user.c == i.d)
}
