package translate

import (
	"cmp"
	"math"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Unless the region is tolerant, denormals trap, whether as operands or as results,
// so this code is right whatever VSCR says about them.

var packed = &format{
	mul: amd64.Vmulps, probes: probesSingles, max: amd64.Vmaxps,
	sign: ppc.Vector{1 << 31, 1 << 31, 1 << 31, 1 << 31}, half: ppc.Vector{0x3F000000, 0x3F000000, 0x3F000000, 0x3F000000},
}

// The estimates of logarithms and powers are left to the interpreter.
func vectorFloatRules() ruleSet {
	const nearest, down, up, toZero = 0, 1, 2, 3
	return ruleSet{
		ppc.Vaddfp: packedRule(0, direct, amd64.Vaddps), ppc.Vsubfp: packedRule(0, direct, amd64.Vsubps),
		ppc.Vmulfp128: packedRule(probesSingles, product, amd64.Vmulps),
		ppc.Vmaddfp:   packedRule(usesC|probesSingles, fused, amd64.Vfmadd231ps), ppc.Vnmsubfp: packedRule(usesC|probesSingles, negatedFused, amd64.Vfmsub231ps),
		ppc.Vmsum3fp128: vectorFloat(usesA|usesB, dot), ppc.Vmsum4fp128: vectorFloat(usesA|usesB, dot),
		ppc.Vmaxfp: extreme(amd64.Vmaxps, amd64.Vpand), ppc.Vminfp: extreme(amd64.Vminps, amd64.Vpor),
		ppc.Vcmpeqfp: compareLanes(amd64.IsEqual), ppc.Vcmpgefp: compareLanes(amd64.IsGreaterOrEqual),
		ppc.Vcmpgtfp: compareLanes(amd64.IsGreater), ppc.Vcmpbfp: vectorFloat(usesA|usesB, vcmpbfp),
		ppc.Vrfin: roundLanes(nearest), ppc.Vrfim: roundLanes(down), ppc.Vrfip: roundLanes(up), ppc.Vrfiz: roundLanes(toZero),
		ppc.Vrefp: vectorFloat(usesB, vrefp), ppc.Vrsqrtefp: vectorFloat(usesB, vrsqrtefp),
		ppc.Vcfsx: vectorFloat(usesB, vcfsx), ppc.Vcfux: vectorFloat(usesB, vcfux),
		ppc.Vctsxs: vectorFloat(usesB, toFixed), ppc.Vctuxs: vectorFloat(usesB, toFixed),
	}
}

func vectorFloat(uses traits, emit func(c *compiler, v lanes)) rule {
	return vector(uses, func(c *compiler, v lanes) {
		if c.tolerant {
			c.require(tolerating)
		} else {
			c.require(vectorReady)
			c.mayFault()
		}
		emit(c, v)
	})
}

// packedRule is arithmetic that shares its code with the scalar instructions.
func packedRule(uses traits, kind func(amd64.Vector) operation, op amd64.Vector) rule {
	emit := kind(op)
	tolerant := vectorFloat(uses|usesA|usesB, func(c *compiler, v lanes) { c.tolerantArithmetic(v, op) })
	return rule{func(c *compiler, i *instr) {
		if c.tolerant {
			tolerant.emit(c, i)
			return
		}
		c.require(vectorReady)
		d, factor := c.get(i.d), cmp.Or(i.c, i.b)
		isNumber := emit(c, packed, d, c.get(i.a), c.get(factor), c.get(i.b))
		c.put(i.d, d)
		c.numbers.put(d, isNumber)
	}, tolerant.traits}
}

// dot works in doubles, where the products are exact, and sums as the interpreter does.
func dot(c *compiler, v lanes) {
	const thirdOnly = 0b0010
	c.V2(amd64.Vcvtps2pd, x0, v.a)
	c.V2(amd64.Vcvtps2pd, x1, v.b)
	c.V(amd64.Vmulpd, x0, x0, x1)
	c.shuffleWords(x1, v.a, 2, 3, 2, 3)
	c.shuffleWords(x2, v.b, 2, 3, 2, 3)
	if v.op == ppc.Vmsum3fp128 { // the fourth term becomes -0, which changes no sum
		c.VImm(amd64.Vpblendd, x1, x1, c.splat(0), thirdOnly)
		c.VImm(amd64.Vpblendd, x2, x2, c.constant(packed.sign), thirdOnly)
	}
	c.V2(amd64.Vcvtps2pd, x1, x1)
	c.V2(amd64.Vcvtps2pd, x2, x2)
	c.V(amd64.Vfmadd231pd, x0, x1, x2)
	c.shuffleWords(x1, x0, 2, 3, 2, 3)
	c.V(amd64.Vaddsd, x0, x0, x1)
	c.V(amd64.Vcvtsd2ss, x0, x0, x0)
	if c.tolerant {
		c.screen(x0, singles, exponentBias-2)
	} else {
		c.trapIfTiny(singles, x0)
		c.V(singles.max, x1, x0, x0)
	}
	c.shuffleWords(v.d, x0, 0, 0, 0, 0)
}

// extreme asks both ways round, since of two zeros the host gives the second.
func extreme(op, chooseSign amd64.Vector) rule {
	return vectorFloat(usesA|usesB, func(c *compiler, v lanes) {
		c.V(op, x0, v.a, v.b)
		c.V(op, x1, v.b, v.a)
		if !c.tolerant {
			c.V(chooseSign, v.d, x0, x1)
			return
		}
		for _, result := range [...]operand{x0, x1} {
			c.V(amd64.Vmulps, result, result, c.splat(math.Float32bits(1))) // flushes a denormal, if need be
		}
		c.V(chooseSign, x0, x0, x1)
		c.VImm(amd64.Vcmpps, x1, v.a, v.b, amd64.IsUnordered)
		c.V(amd64.Vpor, x0, x0, x1)
		c.finishTolerantly(v.d, v.a, v.b)
	})
}

func compareLanes(predicate uint8) rule {
	return vectorFloat(usesA|usesB, func(c *compiler, v lanes) { c.VImm(amd64.Vcmpps, v.d, v.a, v.b, predicate) })
}

func vcmpbfp(c *compiler, v lanes) {
	c.VImm(amd64.Vcmpps, x0, v.b, v.a, amd64.IsGreaterOrEqual)
	c.V(amd64.Vpxor, x1, v.b, c.constant(packed.sign))
	c.VImm(amd64.Vcmpps, x1, v.a, x1, amd64.IsGreaterOrEqual)
	c.V(amd64.Vpandn, x0, x0, c.splat(1<<31))
	c.V(amd64.Vpandn, x1, x1, c.splat(1<<30))
	c.V(amd64.Vpor, v.d, x0, x1)
}

func roundLanes(mode uint8) rule {
	return vectorFloat(usesB, func(c *compiler, v lanes) {
		c.V(amd64.Vmaxps, x0, v.b, v.b) // rounding does not trap on a denormal
		c.VImm(amd64.Vroundps, v.d, amd64.None, v.b, mode)
	})
}

// scale sets dst to a vector times 2^exponent.
func (c *compiler) scale(dst, from operand, exponent int) {
	if exponent == 0 {
		c.move(dst, from)
	} else {
		c.V(amd64.Vmulps, dst, from, c.splat(math.Float32bits(float32(math.Ldexp(1, exponent)))))
	}
}

func vcfsx(c *compiler, v lanes) {
	c.V2(amd64.Vcvtdq2ps, x0, v.b)
	c.scale(v.d, x0, -int(v.imm))
}

// vcfux converts each half exactly, and rounds only their sum.
func vcfux(c *compiler, v lanes) {
	c.V(amd64.Vpand, x0, v.b, c.splat(math.MaxUint16))
	c.VShift(amd64.Vpsrld, x1, v.b, 16)
	c.V2(amd64.Vcvtdq2ps, x0, x0)
	c.V2(amd64.Vcvtdq2ps, x1, x1)
	c.V(amd64.Vfmadd231ps, x0, x1, c.splat(math.Float32bits(1<<16)))
	c.scale(v.d, x0, -int(v.imm))
}

// toFixed leaves saturation to the interpreter. The host traps on what no signed
// word holds or, if the region is tolerant, gives the lowest.
func toFixed(c *compiler, v lanes) {
	c.scale(x0, v.b, int(v.imm))
	c.V2(amd64.Vcvttps2dq, x0, x0)
	switch {
	case v.op == ppc.Vctuxs:
		c.exitIfAny(x0, c.splat(singleSign))
	case c.tolerant:
		c.V(amd64.Vpcmpeqd, x1, x0, c.splat(singleSign))
		c.exitIfAny(x1, x1)
	}
	c.move(v.d, x0)
}
