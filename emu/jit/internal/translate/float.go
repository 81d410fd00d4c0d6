package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// format is the host's instructions for one kind of number.
type format struct {
	add, sub, mul, div, sqrt, max, compare, multiplyAdd, multiplySub amd64.Vector

	sign, half ppc.Vector
	probes     traits
}

var (
	doubles = &format{
		amd64.Vaddsd, amd64.Vsubsd, amd64.Vmulsd, amd64.Vdivsd, amd64.Vsqrtsd, amd64.Vmaxsd, amd64.Vcmpsd,
		amd64.Vfmadd231sd, amd64.Vfmsub231sd, ppc.Vector{1: 1 << 31}, ppc.Vector{1: 0x3FE00000}, probesDouble,
	}
	singles = &format{
		amd64.Vaddss, amd64.Vsubss, amd64.Vmulss, amd64.Vdivss, amd64.Vsqrtss, amd64.Vmaxss, amd64.Vcmpss,
		amd64.Vfmadd231ss, amd64.Vfmsub231ss, ppc.Vector{1 << 31}, ppc.Vector{0x3F000000}, probesSingles,
	}
)

// The record forms and the moves of FPSCR are left to the interpreter.
func floatRules() ruleSet {
	rules := ruleSet{
		ppc.Fres: {fres, setsStatus}, ppc.Frsqrte: {frsqrte, setsStatus},
		ppc.Frsp: {frsp, setsStatus}, ppc.Fcfid: {fcfid, setsStatus},
		ppc.Fctiw: toInteger(amd64.Vcvtsd2siL), ppc.Fctiwz: toInteger(amd64.Vcvttsd2siL),
		ppc.Fctid: toInteger(amd64.Vcvtsd2siQ), ppc.Fctidz: toInteger(amd64.Vcvttsd2siQ),
		ppc.Fmr: {emit: fmr}, ppc.Fneg: changeSign(amd64.Vpxor, 0),
		ppc.Fabs: changeSign(amd64.Vpand, math.MaxUint32), ppc.Fnabs: changeSign(amd64.Vpor, 0),
		ppc.Fsel: {emit: fsel}, ppc.Fcmpu: {emit: fcmp}, ppc.Fcmpo: {emit: fcmp},
	}
	for f, ops := range map[*format][9]ppc.Op{
		doubles: {ppc.Fadd, ppc.Fsub, ppc.Fmul, ppc.Fdiv, ppc.Fsqrt, ppc.Fmadd, ppc.Fmsub, ppc.Fnmadd, ppc.Fnmsub},
		singles: {ppc.Fadds, ppc.Fsubs, ppc.Fmuls, ppc.Fdivs, ppc.Fsqrts, ppc.Fmadds, ppc.Fmsubs, ppc.Fnmadds, ppc.Fnmsubs},
	} {
		for n, r := range [...]rule{
			scalar(f, 0, direct(f.add)), scalar(f, 0, direct(f.sub)), scalar(f, f.probes, product(f.mul)),
			scalar(f, 0, direct(f.div)), scalar(f, 0, direct(f.sqrt)),
			scalar(f, f.probes, fused(f.multiplyAdd)), scalar(f, f.probes, fused(f.multiplySub)),
			scalar(f, f.probes, negatedFused(f.multiplyAdd)), scalar(f, f.probes, negatedFused(f.multiplySub)),
		} {
			rules[ops[n]] = r
		}
	}
	return rules
}

func (i *instr) decodeFloat() bool {
	switch {
	case i.traits&setsStatus != 0:
		i.sets |= statusFlags
	case i.traits&setsRounding != 0:
		i.sets |= lastConversion.set()
	case i.op == ppc.Fcmpu || i.op == ppc.Fcmpo:
		i.sets |= lastComparison.set()
	}
	return !i.record
}

// fprSet has a bit for each FPR.
type fprSet uint32

func (r reg) asSet() fprSet { return 1 << (r - fpr0) }

func (c *compiler) formatOf(r reg) *format {
	if c.single.has(c.get(r)) {
		return singles
	}
	return doubles
}

func (c *compiler) putFloat(r reg, value operand, f *format) {
	c.put(r, value)
	c.single.put(c.get(r), f == singles)
	c.narrow &^= r.asSet()
	if f == singles {
		c.numbers.add(c.get(r))
		c.narrow |= r.asSet()
	}
}

// doubleIn returns a value as a double, in scratch if it needs widening.
func (c *compiler) doubleIn(scratch, value operand, single bool) operand {
	if !single {
		return value
	}
	value = c.floatIn(scratch, value)
	c.V(amd64.Vcvtss2sd, scratch, value, value)
	return scratch
}

// floatIn returns a value in a register, which is scratch if it was in memory.
func (c *compiler) floatIn(scratch, value operand) operand {
	if value.IsRegister() {
		return value
	}
	c.V2(amd64.Vmovq, scratch, value)
	return scratch
}

// double returns an FPR's host register, having made it hold a double.
func (c *compiler) double(r reg) operand {
	host := c.get(r)
	if c.single.has(host) {
		c.doubleIn(host, host, true)
		c.single.remove(host)
		c.narrow |= r.asSet()
	}
	return host
}

// singleOf is double for a single. The guest's single-precision instructions take
// any double and round once, which the host's cannot, so such operands are unusual.
func (c *compiler) singleOf(r reg) operand {
	host := c.get(r)
	switch {
	case c.single.has(host):
		return host
	case c.narrow&r.asSet() != 0:
		c.V(amd64.Vcvtsd2ss, host, host, host)
	default:
		c.require(trapping)
		c.mayFault()
		c.V(amd64.Vcvtsd2ss, x0, host, host)
		c.V2(amd64.Vcomisd, c.doubleIn(x1, x0, true), host)
		c.exitIf(amd64.NotEqual, Unusual)
		c.move(host, x0)
		c.narrow |= r.asSet()
	}
	c.forget(host) // less is coarse in a single than in a double
	c.single.add(host)
	c.numbers.add(host)
	return host
}

// operation is arithmetic on registers that are all in one format, which it may
// repeat to fill those that it lacks. It reports whether its result is known to be no NaN.
//
// It may trap after changing d, unless d is also an operand, since the interpreter
// then overwrites d.
type operation func(c *compiler, f *format, d, a, b, addend operand) bool

func scalar(f *format, uses traits, op operation) rule {
	return rule{func(c *compiler, i *instr) {
		c.require(scalarReady)
		var in [3]operand
		for n, r := range [...]reg{i.a, i.b, i.c} {
			switch {
			case r == noReg:
				in[n] = in[0]
			case f == singles:
				in[n] = c.singleOf(r)
			default:
				in[n] = c.double(r)
			}
		}
		c.postponeStatus(i)
		d := c.get(i.d)
		isNumber := op(c, f, d, in[0], in[1], in[2])
		c.putFloat(i.d, d, f)
		c.numbers.put(d, isNumber)
	}, uses | setsStatus}
}

// passesOnNumber reports whether an operation that the host may do on NaNs has none. It checks
// invariants, since that is free and may spare the check of what is made from them.
func (c *compiler) passesOnNumber(f *format, a, b operand) bool {
	operands := hostSet(1<<a | 1<<b)
	if !c.careful {
		c.checkNumbers(f, operands&c.invariants())
	}
	return operands&^c.numbers == 0
}

// direct is an operation that needs no check. Of two quiet NaNs, host and guest both
// pass on the first. A tiny sum is exact, and no quotient, root or square comes close
// enough below the smallest normal number to round up to it.
func direct(op amd64.Vector) operation {
	return func(c *compiler, f *format, d, a, b, _ operand) bool {
		isNumber := c.passesOnNumber(f, a, b)
		c.mayFault()
		c.V(op, d, a, b)
		return isNumber
	}
}

func product(op amd64.Vector) operation {
	unchecked := direct(op)
	return func(c *compiler, f *format, d, a, b, _ operand) bool {
		switch {
		case a == b:
		case c.careful:
			isNumber := unchecked(c, f, x0, a, b, b)
			c.trapIfTiny(f, x0)
			c.move(d, x0)
			return isNumber
		default:
			c.checkCoarse(f, 1<<a|1<<b)
		}
		return unchecked(c, f, d, a, b, b)
	}
}

func fused(op amd64.Vector) operation        { return multiplyAdd(op, false) }
func negatedFused(op amd64.Vector) operation { return multiplyAdd(op, true) }

// multiplyAdd traps on any NaN, which the host treats differently: in choosing among
// several, in negating one, and in letting one hide that infinity was multiplied by zero.
func multiplyAdd(op amd64.Vector, negated bool) operation {
	return func(c *compiler, f *format, d, a, b, addend operand) bool {
		c.checkNumbers(f, 1<<a|1<<b|1<<addend)
		result := d
		switch factors := hostSet(1<<a | 1<<b); {
		case c.careful:
			result = x0
		case f != packed && c.invariants().has(addend) && factors&^c.coarse&^c.invariants() != 0:
			// This is a polynomial's coefficient. In a vector it is more often the zero of a plain product.
			c.checkLarge(f, addend)
		default:
			c.checkCoarse(f, factors)
		}
		c.mayFault()
		switch result {
		case a:
			c.V(op.OnFactor(), result, b, addend)
		case b:
			c.V(op.OnFactor(), result, a, addend)
		default:
			c.move(result, addend)
			c.V(op, result, a, b)
		}
		if c.careful {
			c.trapIfTiny(f, result)
			c.move(d, result)
		}
		if negated {
			c.V(amd64.Vpxor, d, d, c.constant(f.sign))
		}
		return true
	}
}

func frsp(c *compiler, i *instr) {
	c.require(scalarReady)
	c.postponeStatus(i)
	a, d := c.get(i.a), c.get(i.d)
	if c.formatOf(i.a) == singles {
		c.putFloat(i.d, a, singles)
		return
	}
	c.mayFault()
	c.V(amd64.Vcvtsd2ss, x0, a, a)
	c.trapIfTiny(singles, x0)
	c.V(singles.max, d, x0, x0)
	c.putFloat(i.d, d, singles)
}

func fcfid(c *compiler, i *instr) {
	c.require(scalarReady)
	a := c.double(i.a)
	c.postponeStatus(i)
	c.V2(amd64.VmovqStore, a, rax)
	c.mayFault()
	c.V(amd64.Vcvtsi2sdQ, c.get(i.d), a, rax)
	c.putFloat(i.d, c.get(i.d), doubles)
}

func toInteger(op amd64.Vector) rule {
	return rule{func(c *compiler, i *instr) {
		c.require(scalarReady)
		c.postponeStatus(i)
		c.mayFault()
		c.V2(op, rax, c.doubleIn(x0, c.get(i.a), c.formatOf(i.a) == singles))
		if i.op == ppc.Fctiw || i.op == ppc.Fctiwz {
			c.To(amd64.MovsxL, b64, rax, rax)
		}
		c.V2(amd64.Vmovq, c.get(i.d), rax)
		c.putFloat(i.d, c.get(i.d), doubles)
	}, setsRounding}
}

func fmr(c *compiler, i *instr) { c.putLike(i.d, c.get(i.a), i.a) }

// putLike is putFloat for a value that differs from another register's at most in sign.
func (c *compiler) putLike(r reg, value operand, other reg) {
	had := c.facts
	c.putFloat(r, value, c.formatOf(other))
	c.inherit(c.get(r), c.get(other), had)
}

func changeSign(op amd64.Vector, flip uint32) rule {
	return rule{emit: func(c *compiler, i *instr) {
		sign := c.formatOf(i.a).sign
		c.V(op, c.get(i.d), c.get(i.a), c.constant(ppc.Vector{sign[0] ^ flip, sign[1] ^ flip}))
		c.putLike(i.d, c.get(i.d), i.a)
	}}
}

func fsel(c *compiler, i *instr) {
	c.require(trapping)
	f := c.formatOf(i.a)
	if f != singles || c.formatOf(i.b) != singles || c.formatOf(i.c) != singles {
		f = doubles
		c.double(i.a)
		c.double(i.b)
		c.double(i.c)
	}
	c.mayFault()
	c.VImm(f.compare, x0, c.get(i.a), c.splat(0), amd64.IsGreaterOrEqual)
	c.VBlend(amd64.Vblendvps, c.get(i.d), c.get(i.c), c.get(i.b), x0)
	c.putFloat(i.d, c.get(i.d), f)
}

// fcmp only makes sure that neither operand is a NaN or a denormal, so that the
// comparison can be made later without a trap.
func fcmp(c *compiler, i *instr) {
	c.require(scalarReady)
	c.checkNumbers(doubles, 1<<c.get(i.a)|1<<c.get(i.b))
	order := comparison(floats, i.a, i.b, 0)
	c.postpone(i, crField(i.word.BF()), order)
	c.postpone(i, lastComparison, order)
}

func (c *compiler) compareFloats(a, b operand, aSingle, bSingle bool) {
	if aSingle && bSingle {
		c.V2(amd64.Vcomiss, c.floatIn(x0, a), b)
	} else {
		c.V2(amd64.Vcomisd, c.floatIn(x0, c.doubleIn(x0, a, aSingle)), c.doubleIn(x1, b, bSingle))
	}
}
