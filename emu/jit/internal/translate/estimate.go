package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The host's own estimates differ from the guest's, so these follow the same
// tables as the interpreter.

// The fields of a single.
const (
	singleSign     = 1 << 31
	singleInfinity = 0xFF << exponentShift
	exponentShift  = 23
	exponentBias   = 127
)

// The fields of a double's high word, which holds all of a scalar estimate.
const (
	highExponentShift = 20
	doubleBias        = 1023
)

func fres(c *compiler, i *instr) {
	const reach, indexBits, fractionBits = 120, 7, 12 // within reach, the result is a normal single
	var table [len(fpu.Reciprocals) / 4]ppc.Vector
	for n, fraction := range fpu.Reciprocals {
		table[n/4][n%4] = (2*doubleBias-1)<<highExponentShift + uint32(fraction)<<(highExponentShift-fractionBits)
	}
	c.lookUpEstimate(i, table[:], indexBits, singleSign-1, reach)
	// Subtracting the operand's top twelve bits negates its exponent, and brings its sign.
	c.Do(amd64.And, b32, rdx, imm(-1<<highExponentShift))
	c.putEstimate(i)
}

func frsqrte(c *compiler, i *instr) {
	const indexBits, fractionBits, evenExponent = 3, 8, 8
	var table [len(fpu.ReciprocalRoots) / 4]ppc.Vector
	for n := range fpu.ReciprocalRoots {
		fraction := uint32(fpu.ReciprocalRoots[n^evenExponent])
		table[n/4][n%4] = (doubleBias-1+(doubleBias+1)/2)<<highExponentShift + fraction<<(highExponentShift-fractionBits)
	}
	c.lookUpEstimate(i, table[:], indexBits, math.MaxUint32, doubleBias-1)
	c.Do(amd64.Add, b32, rdx, imm(1<<highExponentShift))
	c.Shift(amd64.Shr, b32, rdx, highExponentShift+1)
	c.Shift(amd64.Shl, b32, rdx, highExponentShift)
	c.putEstimate(i)
}

// lookUpEstimate puts in eax the entry for an operand's top bits, and in edx its high
// word. It exits unless that word, masked, is positive and has its exponent within reach of 0.
func (c *compiler) lookUpEstimate(i *instr, table []ppc.Vector, indexBits uint8, mask, reach uint32) {
	c.require(scalarReady)
	highWord := func(dst operand) {
		c.V2(amd64.VmovqStore, c.double(i.a), dst)
		c.Shift(amd64.Shr, b64, dst, 32)
	}
	highWord(rax)
	c.mask(rdx, rax, uint64(mask))
	c.Do(amd64.Sub, b32, rdx, imm((doubleBias-reach)<<highExponentShift))
	c.Do(amd64.Cmp, b32, rdx, imm((2*reach+1)<<highExponentShift))
	c.exitIf(amd64.AboveOrEqual, Unusual)

	c.Shift(amd64.Shr, b32, rax, highExponentShift-indexBits)
	c.Do(amd64.And, b32, rax, imm(4*len(table)-1))
	c.To(amd64.Lea, b64, rdx, c.constant(table[0], table[1:]...))
	c.Mov(b32, rax, amd64.At(rdx, 0).Indexed(rax, 2))
	highWord(rdx)
}

// putEstimate takes the result's high word as eax - edx.
func (c *compiler) putEstimate(i *instr) {
	c.postponeStatus(i)
	c.Do(amd64.Sub, b32, rax, rdx)
	c.Shift(amd64.Shl, b64, rax, 32)
	c.V2(amd64.Vmovq, c.get(i.d), rax)
	c.putFloat(i.d, c.get(i.d), doubles)
}

func vrefp(c *compiler, v lanes) {
	const largest = 252 // above this exponent, the reciprocal is a denormal
	c.V(amd64.Vpand, x0, v.b, c.splat(singleSign-1))
	c.exitUnlessNormal(x0, largest)
	c.followLine(v.b, &fpu.VectorReciprocals, smallestNormal, 9, 0)
	// Subtracting the operand's top nine bits negates its exponent, and brings its sign.
	c.V(amd64.Vpand, x0, v.b, c.splat(singleSign|singleInfinity))
	c.V(amd64.Vpsubd, x1, x1, x0)
	c.V(amd64.Vpaddd, x1, x1, c.splat((exponentBias-24)<<exponentShift))
	c.finishEstimate(v)
}

func vrsqrtefp(c *compiler, v lanes) {
	const largest, evenExponent = 254, 16
	c.exitUnlessNormal(v.b, largest)
	c.followLine(v.b, &fpu.VectorReciprocalRoots, 0, 10, evenExponent)
	c.VShift(amd64.Vpsrld, x0, v.b, exponentShift)
	c.V2(amd64.Vmovups, x2, c.splat(exponentBias-2*25))
	c.V(amd64.Vpsubd, x0, x2, x0)
	c.VShift(amd64.Vpsrad, x0, x0, 1)
	c.VShift(amd64.Vpslld, x0, x0, exponentShift)
	c.V(amd64.Vpaddd, x1, x1, x0)
	c.finishEstimate(v)
}

// exitUnlessNormal lets through only +0, and positive numbers up to an exponent.
func (c *compiler) exitUnlessNormal(value operand, largest uint32) {
	c.V(amd64.Vpaddd, x1, value, c.splat(singleSign-smallestNormal))
	c.V(amd64.Vpcmpgtd, x1, x1, c.splat(singleSign+largest*smallestNormal-1))
	c.exitIfAny(x1, value)
}

// followLine leaves a significand in x1, as a number. Of the operand's bits from 9
// up, the lowest give the step along a line, and the next five, flipped, its index.
func (c *compiler) followLine(b operand, lines *[32]fpu.Segment, base uint32, stepBits uint8, flip int) {
	const stepShift = 9
	var table [len(lines) / 4]ppc.Vector
	for n := range lines {
		// A line starts at a multiple of its length, which lets each fit in one word.
		table[n/4][n%4] = (base+lines[n^flip].Start)>>stepBits<<16 | lines[n^flip].Fall
	}
	c.VShift(amd64.Vpsrld, x0, b, stepShift+stepBits)
	c.V(amd64.Vpand, x0, x0, c.splat(uint32(len(lines)-1)))
	c.V2(amd64.Vmovups, x2, c.splat(math.MaxUint32))
	c.zero(x1) // a gather waits for its destination
	c.To(amd64.Lea, b64, rax, c.constant(table[0], table[1:]...))
	c.Gather(x1, rax, x0, x2)

	c.VShift(amd64.Vpsrld, x0, b, stepShift)
	c.V(amd64.Vpand, x0, x0, c.splat(1<<stepBits-1))
	c.V(amd64.Vpmaddwd, x0, x0, x1)
	c.VShift(amd64.Vpsrld, x1, x1, 16)
	c.VShift(amd64.Vpslld, x1, x1, stepBits)
	c.V(amd64.Vpsubd, x1, x1, x0)
	c.V2(amd64.Vcvtdq2ps, x1, x1)
}

// finishEstimate takes the result from x1, except that a zero gives an infinity.
func (c *compiler) finishEstimate(v lanes) {
	c.VImm(amd64.Vcmpps, x0, v.b, c.splat(0), amd64.IsEqual)
	c.V(amd64.Vpor, x2, v.b, c.splat(singleInfinity))
	c.VBlend(amd64.Vblendvps, v.d, x1, x2, x0)
}
