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
		for n, op := range [...]operation{
			direct(f.add), direct(f.sub), product(f.mul), direct(f.div), direct(f.sqrt),
			fused(f.multiplyAdd), fused(f.multiplySub), negatedFused(f.multiplyAdd), negatedFused(f.multiplySub),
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

func scalar(f *format, op operation) rule {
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
	}, setsStatus}
}

// unknown returns those of some registers that may hold a NaN.
func (c *compiler) unknown(a, b, addend operand) hostSet {
	return (1<<a | 1<<b | 1<<addend) &^ c.numbers
}

// keepAside is mayFault for code that will change d before it traps. If d is an
// operand, its old value goes to x0, and the site looks for it there.
func (c *compiler) keepAside(d operand, isOperand bool) {
	if !isOperand {
		c.mayFault()
		return
	}
	before := c.registers
	c.rename(x0, d)
	c.mayFault()
	c.registers = before
	c.hold(d, c.holds[d])
}

// direct is an operation that needs no check. Of two quiet NaNs, host and guest both
// pass on the first. A tiny sum is exact, and no quotient, root or square comes close
// enough below the smallest normal number to round up to it.
func direct(op amd64.Vector) operation {
	return func(c *compiler, _ *format, d, a, b, _ operand) bool {
		c.mayFault()
		c.V(op, d, a, b)
		return c.unknown(a, b, b) == 0
	}
}

func product(op amd64.Vector) operation {
	square := direct(op)
	return func(c *compiler, f *format, d, a, b, _ operand) bool {
		if a == b {
			return square(c, f, d, a, a, a)
		}
		c.keepAside(d, d == a || d == b)
		c.V(op, d, a, b)
		c.trapIfTiny(f, d)
		return c.unknown(a, b, b) == 0
	}
}

// trapIfTiny catches a result that rounded up to the smallest normal number. The
// guest counts that as an underflow, and the host does not. Halving it underflows.
func (c *compiler) trapIfTiny(f *format, result operand) { c.V(f.mul, x1, result, c.constant(f.half)) }

func fused(op amd64.Vector) operation        { return multiplyAdd(op, false) }
func negatedFused(op amd64.Vector) operation { return multiplyAdd(op, true) }

// multiplyAdd traps on a NaN wherever the host could treat it differently: in choosing
// among several, in negating one, and in letting one hide that infinity was
// multiplied by zero. Taking a maximum traps, and shows that no operand was one.
func multiplyAdd(op amd64.Vector, negated bool) operation {
	return func(c *compiler, f *format, d, a, b, addend operand) bool {
		unknown := c.unknown(a, b, addend)
		c.keepAside(d, d == a || d == b || d == addend)
		switch d {
		case a:
			c.V(op.OnFactor(), d, b, addend)
		case b:
			c.V(op.OnFactor(), d, a, addend)
		default:
			c.move(d, addend)
			c.V(op, d, a, b)
		}
		c.trapIfTiny(f, d)
		if unknown&(unknown-1) != 0 || negated && unknown != 0 || f != packed && unknown.has(addend) {
			c.V(f.max, x1, d, d)
			c.numbers, unknown = c.numbers|unknown, 0
		}
		if negated {
			c.V(amd64.Vpxor, d, d, c.constant(f.sign))
		}
		return unknown == 0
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
	isNumber := c.numbers.has(c.get(other))
	c.putFloat(r, value, c.formatOf(other))
	c.numbers.put(c.get(r), isNumber)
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
	a, b := c.get(i.a), c.get(i.b)
	switch {
	case c.numbers.has(a):
		a = b
	case c.numbers.has(b):
		b = a
	}
	if !c.numbers.has(a) {
		c.mayFault()
		c.V(doubles.max, x0, a, b)
		c.numbers |= 1<<a | 1<<b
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
