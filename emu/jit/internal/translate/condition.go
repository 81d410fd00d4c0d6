package translate

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

func conditionRules() ruleSet {
	logic := rule{emit: crLogic}
	return ruleSet{
		ppc.Crand: logic, ppc.Crandc: logic, ppc.Creqv: logic, ppc.Crnand: logic,
		ppc.Crnor: logic, ppc.Cror: logic, ppc.Crorc: logic, ppc.Crxor: logic,
		ppc.Mcrf: {emit: mcrf}, ppc.Mfcr: {emit: mfcr}, ppc.Mfocrf: {emit: mfcr},
		ppc.Mtcrf: {emit: mtcrf}, ppc.Mtocrf: {emit: mtcrf},
	}
}

// crBit returns the field of a bit of CR, and its mask there.
func crBit(n uint32) (flag, uint8) { return crField(n / 4 % 8), ppc.LT >> (n % 4) }

// shift is where a field is in the packed CR.
func (f flag) shift() uint8 { return 28 - 4*uint8(f) }

func (i *instr) decodeCondition() {
	selected := flagSet(bits.Reverse8(uint8(i.word.FXM())))
	switch i.op {
	case ppc.Mcrf:
		i.reads = crField(i.word.BFA()).set()
	case ppc.Mfcr:
		i.reads = carry.set() - 1
	case ppc.Mfocrf:
		i.reads = selected
	case ppc.Mtcrf, ppc.Mtocrf:
		i.sets = selected
	default:
		i.sets = crField(i.word.RT() / 4).set()
		i.reads = i.sets | crField(i.word.RA()/4).set() | crField(i.word.RB()/4).set()
	}
}

// crLogic uses the four bits of the extended opcode that are its truth table.
// Within one pending field, as after a floating-point comparison, it needs no
// code: it changes the value that each outcome gives.
func crLogic(c *compiler, i *instr) {
	truth := uint8(i.word.RC() & 15)
	d, dMask := crBit(i.word.RT())
	a, aMask := crBit(i.word.RA())
	b, bMask := crBit(i.word.RB())
	if i.reads == i.sets && c.pending.has(d) {
		for n, value := range c.of[d].values {
			row := min(value&aMask, 1)<<1 | min(value&bMask, 1)
			c.of[d].values[n] = value&^dMask | truth>>row&1*dMask
		}
		return
	}
	c.settle(i.reads)
	// Each operand picks half of what is left of the table.
	c.Mov(b32, rax, imm(uint32(truth)*uint32(dMask)))
	for _, pick := range [...]struct {
		field       flag
		mask, shift uint8
	}{{a, aMask, 2}, {b, bMask, 1}} {
		c.Rorx(b32, rdx, rax, pick.shift)
		c.Test(b8, pick.field.home(), imm(pick.mask))
		c.Cmov(amd64.NotEqual, b32, rax, rdx)
	}
	c.Do(amd64.Xor, b8, rax, d.home())
	c.Do(amd64.And, b32, rax, imm(dMask))
	c.Do(amd64.Xor, b8, d.home(), rax)
}

func mcrf(c *compiler, i *instr) {
	if from := crField(i.word.BFA()); c.pending.has(from) {
		c.evaluate(from, 0)
	} else {
		c.To(amd64.MovzxB, b32, rax, from.home())
	}
	c.Mov(b8, crField(i.word.BF()).home(), rax)
	c.drop(i.sets)
}

// mfcr reads a byte at a time, since a wider load would wait for the stores that
// wrote them. The pending fields come last, as the ones that are ready last.
func mfcr(c *compiler, i *instr) {
	c.Do(amd64.Xor, b32, rdx, rdx)
	stored := i.reads &^ c.pending
	for f := range carry {
		if stored.has(f) {
			c.Do(amd64.Or, b8, rdx, f.home())
		}
		if f < carry-1 && stored&(f.set()<<1-1) != 0 {
			c.Shift(amd64.Shl, b32, rdx, 4)
		}
	}
	for f := range (i.reads & c.pending).all {
		c.evaluate(f, f.shift())
		c.Do(amd64.Or, b32, rdx, rax)
	}
	c.put(i.d, rdx)
}

func mtcrf(c *compiler, i *instr) {
	c.drop(i.sets)
	for f := range i.sets.all {
		c.Rorx(b32, rax, c.get(i.a), f.shift())
		c.Do(amd64.And, b32, rax, imm(15))
		c.Mov(b8, f.home(), rax)
	}
}
