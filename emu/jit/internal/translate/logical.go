package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

func logicalRules() ruleSet {
	return ruleSet{
		ppc.Ori: logicImmediate(amd64.Or, 0), ppc.Oris: logicImmediate(amd64.Or, 16),
		ppc.Xori: logicImmediate(amd64.Xor, 0), ppc.Xoris: logicImmediate(amd64.Xor, 16),
		ppc.Andi: {andi, alwaysRecords}, ppc.Andis: {andi, alwaysRecords},
		ppc.And: logic(amd64.And), ppc.Or: logic(amd64.Or), ppc.Xor: logic(amd64.Xor),
		ppc.Nand: invertedLogic(amd64.And), ppc.Nor: invertedLogic(amd64.Or), ppc.Eqv: invertedLogic(amd64.Xor),
		ppc.Andc: {emit: andc}, ppc.Orc: {emit: orc},
		ppc.Extsb: unary(amd64.MovsxB, b64), ppc.Extsh: unary(amd64.MovsxW, b64), ppc.Extsw: unary(amd64.MovsxL, b64),
		ppc.Cntlzw: unary(amd64.Lzcnt, b32), ppc.Cntlzd: unary(amd64.Lzcnt, b64),
		ppc.Slw: {emit: slw}, ppc.Srw: {emit: srw}, ppc.Sld: shiftDoubleword(amd64.Shl), ppc.Srd: shiftDoubleword(amd64.Shr),
		ppc.Sraw: {sraw, setsCarry}, ppc.Srawi: {srawi, setsCarry}, ppc.Srad: {srad, setsCarry}, ppc.Sradi: {sradi, setsCarry},
		ppc.Rlwinm: {emit: rotate}, ppc.Rldicl: {emit: rotate}, ppc.Rldicr: {emit: rotate}, ppc.Rldic: {emit: rotate},
		ppc.Rlwimi: {rotateInsert, keepsPart}, ppc.Rldimi: {rotateInsert, keepsPart},
		ppc.Rlwnm: {emit: rotateBy}, ppc.Rldcl: {emit: rotateBy}, ppc.Rldcr: {emit: rotateBy},
	}
}

// wideImmediate returns an operand for any 64-bit value. It may be rdx.
func (c *compiler) wideImmediate(value uint64) operand {
	if value == uint64(int32(value)) {
		return imm(value)
	}
	c.MovConstant(rdx, value)
	return rdx
}

// mask sets a host register to from & mask.
func (c *compiler) mask(dst, from operand, mask uint64) {
	switch {
	case mask == math.MaxUint64:
		c.move(dst, from)
	case mask == math.MaxUint32:
		c.Mov(b32, dst, from)
	case mask == math.MaxUint16:
		c.To(amd64.MovzxW, b32, dst, from)
	case mask == math.MaxUint8:
		c.To(amd64.MovzxB, b32, dst, from)
	case mask < math.MaxUint32:
		c.move(dst, from)
		c.Do(amd64.And, b32, dst, imm(mask))
	default:
		c.move(dst, from)
		c.Do(amd64.And, b64, dst, c.wideImmediate(mask))
	}
}

func logicImmediate(op amd64.Arithmetic, shift int) rule {
	return rule{emit: func(c *compiler, i *instr) {
		if i.word.UI() == 0 {
			c.copy(i.d, i.a)
		} else {
			c.combine(op, i.d, c.get(i.a), c.wideImmediate(i.word.UI()<<shift))
		}
	}}
}

func andi(c *compiler, i *instr) {
	d, mask := c.target(i.d), i.word.UI()
	if i.op == ppc.Andis {
		mask <<= 16
	}
	c.mask(d, c.get(i.a), mask)
	c.put(i.d, d)
}

func logic(op amd64.Arithmetic) rule {
	return rule{emit: func(c *compiler, i *instr) {
		if i.a == i.b && op != amd64.Xor {
			c.copy(i.d, i.a)
		} else {
			c.combine(op, i.d, c.get(i.a), c.get(i.b))
		}
	}}
}

func invertedLogic(op amd64.Arithmetic) rule {
	plain := logic(op)
	return rule{emit: func(c *compiler, i *instr) {
		plain.emit(c, i)
		c.On(amd64.Not, b64, c.get(i.d))
		c.put(i.d, c.get(i.d))
	}}
}

func andc(c *compiler, i *instr) {
	d := c.target(i.d)
	c.Andn(b64, d, c.inRegister(i.b, rdx), c.get(i.a))
	c.put(i.d, d)
}

func orc(c *compiler, i *instr) {
	c.move(rdx, c.get(i.b))
	c.On(amd64.Not, b64, rdx)
	c.combine(amd64.Or, i.d, c.get(i.a), rdx)
}

func unary(op amd64.Into, size amd64.Size) rule {
	return rule{emit: func(c *compiler, i *instr) {
		d := c.target(i.d)
		c.To(op, size, d, c.get(i.a))
		c.put(i.d, d)
	}}
}

// A word shift's count has six bits, as the host's 64-bit shifts do.

func slw(c *compiler, i *instr) {
	d := c.target(i.d)
	c.ShiftBy(amd64.Shl, b64, rdx, c.get(i.a), c.inRegister(i.b, rdx))
	c.Mov(b32, d, rdx)
	c.put(i.d, d)
}

func srw(c *compiler, i *instr) {
	c.Mov(b32, rax, c.get(i.a))
	c.putShifted(i.d, amd64.Shr, rax, c.inRegister(i.b, rdx))
}

func (c *compiler) putShifted(r reg, op amd64.Shift, value, count operand) {
	d := c.target(r)
	c.ShiftBy(op, b64, d, value, count)
	c.put(r, d)
}

// wholeShift is the bit of a doubleword shift's count that shifts everything out.
const wholeShift = 64

func shiftDoubleword(op amd64.Shift) rule {
	return rule{emit: func(c *compiler, i *instr) {
		count := c.inRegister(i.b, rdx)
		c.Do(amd64.Xor, b32, rax, rax)
		c.Test(b8, count, imm(wholeShift))
		c.Cmov(amd64.Equal, b64, rax, c.get(i.a))
		c.putShifted(i.d, op, rax, count)
	}}
}

func (c *compiler) postponeLostBits(i *instr, m method, count uint32) {
	c.postponeOnInputs(i, carry, comparison(m, i.a, i.b, int32(count)).oneIf(less))
}

func sraw(c *compiler, i *instr) {
	c.postponeLostBits(i, shiftedWord, 0)
	c.To(amd64.MovsxL, b64, rax, c.get(i.a))
	c.putShifted(i.d, amd64.Sar, rax, c.inRegister(i.b, rdx))
}

func srad(c *compiler, i *instr) {
	c.postponeLostBits(i, shiftedDoubleword, 0)
	c.Mov(b32, rdx, c.get(i.b))
	c.Test(b8, rdx, imm(wholeShift))
	c.Cmov(amd64.NotEqual, b32, rdx, c.splat(wholeShift-1))
	c.putShifted(i.d, amd64.Sar, c.get(i.a), rdx)
}

func srawi(c *compiler, i *instr) {
	c.postponeLostBits(i, shiftedWord, i.word.RB())
	d := c.target(i.d)
	c.To(amd64.MovsxL, b64, d, c.get(i.a))
	c.Shift(amd64.Sar, b64, d, uint8(i.word.RB()))
	c.put(i.d, d)
}

func sradi(c *compiler, i *instr) {
	c.postponeLostBits(i, shiftedDoubleword, i.word.SH64())
	d := c.target(i.d)
	c.move(d, c.get(i.a))
	c.Shift(amd64.Sar, b64, d, uint8(i.word.SH64()))
	c.put(i.d, d)
}

func (i *instr) rotateSize() amd64.Size {
	if i.op == ppc.Rlwinm || i.op == ppc.Rlwimi || i.op == ppc.Rlwnm {
		return b32
	}
	return b64
}

// rotated puts a rotation by a constant, masked, in a host register other than rdx.
func (c *compiler) rotated(dst operand, i *instr) {
	size, count, a := i.rotateSize(), uint8(i.word.SH64()), c.get(i.a)
	if size == b32 {
		count = uint8(i.word.RB())
	}
	width, mask := 8*uint8(size), ppc.RotateMask(i.op, i.word)
	ones := uint64(math.MaxUint64) >> (64 - width)
	switch {
	case count == 0 && mask <= ones:
		c.mask(dst, a, mask)
	case mask == ones<<count&ones && count == 1 && a.IsRegister():
		c.To(amd64.Lea, size, dst, amd64.At(a, 0).Indexed(a, 0))
	case mask == ones<<count&ones:
		c.move(dst, a)
		c.Shift(amd64.Shl, size, dst, count)
	case mask == ones>>(width-count):
		c.move(dst, a)
		c.Shift(amd64.Shr, size, dst, width-count)
	default:
		c.Rorx(size, dst, a, -count%width)
		c.maskRotated(dst, size, mask)
	}
}

// maskRotated finishes a rotation. A word's is in both halves, where a mask that wraps round can see it.
func (c *compiler) maskRotated(dst operand, size amd64.Size, mask uint64) {
	if size == b32 && mask == math.MaxUint32 {
		return
	}
	if size == b32 && mask > math.MaxUint32 {
		c.Rorx(b64, rdx, dst, 32)
		c.Do(amd64.Or, b64, dst, rdx)
	}
	c.mask(dst, dst, mask)
}

func rotate(c *compiler, i *instr) {
	d := c.target(i.d)
	c.rotated(d, i)
	c.put(i.d, d)
}

func rotateInsert(c *compiler, i *instr) {
	c.rotated(rax, i)
	d := c.get(i.d)
	c.Do(amd64.And, b64, d, c.wideImmediate(^ppc.RotateMask(i.op, i.word)))
	c.Do(amd64.Or, b64, d, rax)
	c.put(i.d, d)
}

// rotateBy uses two shifts, since the host rotates only by CL, which holds a guest register.
func rotateBy(c *compiler, i *instr) {
	size, a := i.rotateSize(), c.get(i.a)
	c.Mov(b32, rdx, c.get(i.b))
	c.ShiftBy(amd64.Shl, size, rax, a, rdx)
	c.On(amd64.Neg, b32, rdx)
	c.ShiftBy(amd64.Shr, size, rdx, a, rdx)
	c.Do(amd64.Or, size, rax, rdx)
	c.maskRotated(rax, size, ppc.RotateMask(i.op, i.word))
	c.put(i.d, rax)
}
