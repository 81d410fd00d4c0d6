package translate

import (
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// format is the host's instructions for one kind of number.
type format struct {
	add, sub, mul, div, sqrt, max, compare, multiplyAdd, multiplySub amd64.Vector

	sign, half ppc.Vector
}

var (
	doubles = &format{
		amd64.Vaddsd, amd64.Vsubsd, amd64.Vmulsd, amd64.Vdivsd, amd64.Vsqrtsd, amd64.Vmaxsd, amd64.Vcmpsd,
		amd64.Vfmadd231sd, amd64.Vfmsub231sd, ppc.Vector{1: 1 << 31}, ppc.Vector{1: 0x3FE00000},
	}
	singles = &format{
		amd64.Vaddss, amd64.Vsubss, amd64.Vmulss, amd64.Vdivss, amd64.Vsqrtss, amd64.Vmaxss, amd64.Vcmpss,
		amd64.Vfmadd231ss, amd64.Vfmsub231ss, ppc.Vector{1 << 31}, ppc.Vector{0x3F000000},
	}
)

// The record forms, the estimates and the moves of FPSCR are left to the interpreter.
func floatRules() ruleSet {
	rules := ruleSet{
		ppc.Frsp: {frsp, setsStatus}, ppc.Fcfid: {fcfid, setsStatus},
		ppc.Fctiw: toInteger(amd64.Vcvtsd2siL), ppc.Fctiwz: toInteger(amd64.Vcvttsd2siL),
		ppc.Fctid: toInteger(amd64.Vcvtsd2siQ), ppc.Fctidz: toInteger(amd64.Vcvttsd2siQ),
		ppc.Fmr: {emit: fmr}, ppc.Fneg: changeSign(amd64.Vpxor), ppc.Fabs: changeSign(amd64.Vpandn), ppc.Fnabs: changeSign(amd64.Vpor),
		ppc.Fsel: {emit: fsel}, ppc.Fcmpu: {emit: fcmp}, ppc.Fcmpo: {emit: fcmp},
	}
	for f, ops := range map[*format][9]ppc.Op{
		doubles: {ppc.Fadd, ppc.Fsub, ppc.Fmul, ppc.Fdiv, ppc.Fsqrt, ppc.Fmadd, ppc.Fmsub, ppc.Fnmadd, ppc.Fnmsub},
		singles: {ppc.Fadds, ppc.Fsubs, ppc.Fmuls, ppc.Fdivs, ppc.Fsqrts, ppc.Fmadds, ppc.Fmsubs, ppc.Fnmadds, ppc.Fnmsubs},
	} {
		for n, op := range [...]operation{
			sum(f.add), sum(f.sub), product(f.mul), product(f.div), root,
			fused(f.multiplyAdd, false), fused(f.multiplySub, false), fused(f.multiplyAdd, true), fused(f.multiplySub, true),
		} {
			rules[ops[n]] = scalar(f, op)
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

func (c *compiler) formatOf(r reg) *format {
	if c.single.has(c.get(r)) {
		return singles
	}
	return doubles
}

func (c *compiler) putFloat(r reg, value operand, f *format) {
	c.put(r, value)
	c.single.put(c.get(r), f == singles)
	c.narrow &^= 1 << (r - fpr0)
	if f == singles {
		c.narrow |= 1 << (r - fpr0)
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
		c.narrow |= 1 << (r - fpr0)
	}
	return host
}

// singleOf is double for a single. The guest's single-precision instructions take
// any double and round once, which the host's cannot, so such operands are unusual.
func (c *compiler) singleOf(r reg) operand {
	host := c.get(r)
	switch {
	case c.single.has(host):
	case c.narrow>>(r-fpr0)&1 != 0:
		c.V(amd64.Vcvtsd2ss, host, host, host)
	default:
		c.require(trapping)
		c.mayFault()
		c.V(amd64.Vcvtsd2ss, x0, host, host)
		c.V2(amd64.Vcomisd, c.doubleIn(x1, x0, true), host)
		c.exitIf(amd64.NotEqual, Unusual)
		c.move(host, x0)
	}
	c.single.add(host)
	return host
}

// operation is arithmetic on registers that are all in one format. It may trap,
// but not after changing d, unless d is none of its operands.
type operation func(c *compiler, f *format, d, a, b, addend operand)

func scalar(f *format, op operation) rule {
	return rule{func(c *compiler, i *instr) {
		c.require(scalarReady)
		var in [3]operand
		for n, r := range [...]reg{i.a, i.b, i.c} {
			switch {
			case r == noReg:
			case f == singles:
				in[n] = c.singleOf(r)
			default:
				in[n] = c.double(r)
			}
		}
		c.postponeStatus(i)
		c.mayFault()
		op(c, f, c.get(i.d), in[0], in[1], in[2])
		c.putFloat(i.d, c.get(i.d), f)
	}, setsStatus}
}

// Of two quiet NaNs, host and guest both pass on the first.

func sum(op amd64.Vector) operation {
	return func(c *compiler, _ *format, d, a, b, _ operand) { c.V(op, d, a, b) }
}

func root(c *compiler, f *format, d, a, _, _ operand) { c.V(f.sqrt, d, a, a) }

func product(op amd64.Vector) operation {
	return func(c *compiler, f *format, d, a, b, _ operand) {
		result := d
		if d == a || d == b {
			result = x0
		}
		c.V(op, result, a, b)
		c.trapIfTiny(f, result)
		c.move(d, result)
	}
}

// trapIfTiny catches a result that rounded up to the smallest normal number. The
// guest counts that as an underflow, and the host does not. Halving it underflows.
func (c *compiler) trapIfTiny(f *format, result operand) { c.V(f.mul, x1, result, c.constant(f.half)) }

// fused traps on a NaN result, since the host would choose a different one among
// three. Taking a maximum does that, and can move the result as well.
func fused(op amd64.Vector, negated bool) operation {
	return func(c *compiler, f *format, d, a, b, addend operand) {
		c.move(x0, addend)
		c.V(op, x0, a, b)
		c.trapIfTiny(f, x0)
		switch {
		case negated:
			if f != singles {
				c.V(f.max, x1, x0, x0)
			}
			c.V(amd64.Vpxor, d, x0, c.constant(f.sign))
		case f == singles:
			c.move(d, x0)
		default:
			c.V(f.max, d, x0, x0)
		}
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

func fmr(c *compiler, i *instr) { c.putFloat(i.d, c.get(i.a), c.formatOf(i.a)) }

func changeSign(op amd64.Vector) rule {
	return rule{emit: func(c *compiler, i *instr) {
		f := c.formatOf(i.a)
		c.V2(amd64.Vmovups, x0, c.constant(f.sign))
		c.V(op, c.get(i.d), x0, c.get(i.a))
		c.putFloat(i.d, c.get(i.d), f)
	}}
}

// fsel is right under any MXCSR, but may trap under some.
func fsel(c *compiler, i *instr) {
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
	a, b := c.get(i.a), c.get(i.b)
	switch {
	case c.single.has(a):
		a = b
	case c.single.has(b):
		b = a
	}
	if !c.single.has(a) {
		c.mayFault()
		c.V(doubles.max, x0, a, b)
	}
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
