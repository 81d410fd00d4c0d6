package translate

import (
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// A signal costs as much as thousands of instructions, so arithmetic that has
// raised several is translated again in one of these two ways.

// screenOperands sends a scalar instruction to the interpreter if its operands
// might make it trap. This only saves time: whatever gets past still traps.
func (c *compiler) screenOperands(i *instr) {
	const doubleReach, singleReach, singlePrimary = 500, 60, 59
	reach := uint32(doubleReach)
	if i.word>>26 == singlePrimary || i.op == ppc.Frsp {
		reach = singleReach
	}
	for _, r := range [...]reg{i.a, i.b, i.c} {
		if r != noReg {
			c.screen(c.get(r), c.formatOf(r), reach)
		}
	}
}

// screen exits unless a number is zero, or its exponent is within reach of 0. It keeps rdx.
func (c *compiler) screen(value operand, f *format, reach uint32) {
	// Doubling the high word drops the sign, and leaves the exponent at the top.
	bias, shift := uint32(exponentBias), exponentShift+1
	if f == singles {
		reach = min(reach, exponentBias-1)
		c.V2(amd64.VmovdStore, value, rax)
	} else {
		bias, shift = doubleBias, highExponentShift+1
		c.V2(amd64.VmovqStore, value, rax)
		c.Shift(amd64.Shr, b64, rax, 32)
	}
	c.Do(amd64.Add, b32, rax, rax)
	c.Cmov(amd64.Equal, b32, rax, c.splat(bias<<shift))
	c.Do(amd64.Sub, b32, rax, imm((bias-reach)<<shift))
	c.Do(amd64.Cmp, b32, rax, imm((2*reach+1)<<shift))
	c.exitIf(amd64.AboveOrEqual, Unusual)
}

// Tolerant vector code runs with every exception masked, and with the host
// flushing denormals if the guest does. Changing MXCSR is slow, so a region's
// vector arithmetic is all tolerant or none of it is.

const (
	smallestNormal = 1 << exponentShift
	quietBit       = smallestNormal >> 1
)

// finishTolerantly moves a result from x0 to d. It leaves the smallest normal
// number to the interpreter, for the reason that trapIfTiny gives, and replaces
// each NaN with the first among the operands, or else the guest's own.
func (c *compiler) finishTolerantly(d operand, operands ...operand) {
	c.V(amd64.Vpand, x1, x0, c.splat(singleSign-1))
	c.VImm(amd64.Vcmpps, x2, x1, c.splat(smallestNormal), amd64.IsEqualOrUnordered)
	c.V2(amd64.Vptest, x2, x2)
	c.aside(amd64.NotEqual, func(resume *fragment) {
		c.V(amd64.Vpcmpeqd, x1, x1, c.splat(smallestNormal))
		c.exitIfAny(x1, x1)
		c.VBlend(amd64.Vblendvps, x0, x0, c.splat(singleInfinity), x2)
		for _, in := range slices.Backward(operands) {
			c.VImm(amd64.Vcmpps, x1, in, in, amd64.IsUnordered)
			c.VBlend(amd64.Vblendvps, x0, x0, in, x1)
		}
		c.V(amd64.Vpand, x2, x2, c.splat(quietBit))
		c.V(amd64.Vpor, x0, x0, x2)
		c.current.next = resume
	})
	c.move(d, x0)
}

// tolerantArithmetic is the tolerant form of an instruction that packedRule describes.
func (c *compiler) tolerantArithmetic(v lanes, op amd64.Vector) {
	if v.instr.c == noReg {
		c.V(op, x0, v.a, v.b)
		c.finishTolerantly(v.d, v.a, v.b)
		return
	}
	c.move(x0, v.b)
	c.V(op, x0, v.a, v.c)
	if v.op == ppc.Vnmsubfp {
		c.V(amd64.Vpxor, x0, x0, c.splat(singleSign))
	}
	c.finishTolerantly(v.d, v.a, v.b, v.c)
}
