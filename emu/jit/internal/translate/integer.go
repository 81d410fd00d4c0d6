package translate

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The forms that set OV are left to the interpreter.
func integerRules() ruleSet {
	const chains = readsCarry | setsCarry
	return ruleSet{
		ppc.Addi: {emit: addi}, ppc.Addis: {emit: addi}, ppc.Add: {emit: add}, ppc.Subf: {emit: subf}, ppc.Neg: {emit: neg},
		ppc.Addic: {addic, setsCarry}, ppc.AddicRc: {addic, setsCarry | alwaysRecords},
		ppc.Addc: {addc, setsCarry}, ppc.Subfic: {subfic, setsCarry}, ppc.Subfc: {subfc, setsCarry},
		ppc.Adde: {addExtended, chains}, ppc.Addme: {addExtended, chains}, ppc.Addze: {addExtended, chains},
		ppc.Subfe: {addExtended, chains}, ppc.Subfme: {addExtended, chains}, ppc.Subfze: {addExtended, chains},
		ppc.Mulli: {emit: mulli}, ppc.Mulld: {emit: mulld},
		ppc.Mullw: {emit: multiplyWords}, ppc.Mulhw: {emit: multiplyWords}, ppc.Mulhwu: {emit: multiplyWords},
		ppc.Mulhd: multiplyHigh(amd64.ImulWide), ppc.Mulhdu: multiplyHigh(amd64.MulWide),
		ppc.Divw: divide(amd64.Idiv, b32), ppc.Divwu: divide(amd64.Div, b32),
		ppc.Divd: divide(amd64.Idiv, b64), ppc.Divdu: divide(amd64.Div, b64),
		ppc.Cmpi: {emit: compareIntegers}, ppc.Cmpli: {emit: compareIntegers},
		ppc.Cmp: {emit: compareIntegers}, ppc.Cmpl: {emit: compareIntegers},
	}
}

func (c *compiler) putConstant(r reg, value uint64) {
	if value == uint64(int32(value)) {
		c.put(r, imm(value))
		return
	}
	d := c.target(r)
	c.MovConstant(d, value)
	c.put(r, d)
}

// combine sets d to a op b, in all 64 bits.
func (c *compiler) combine(op amd64.Arithmetic, d reg, a, b operand) {
	at, result := c.get(d), c.target(d)
	if at == b && op != amd64.Sub && op != amd64.Sbb {
		a, b = b, a
	}
	switch {
	case at == a && (b.IsRegister() || b.IsImmediate()):
		result = at
	case op == amd64.Add && a.IsRegister() && b.IsImmediate():
		c.To(amd64.Lea, b64, result, amd64.At(a, b.Value()))
		c.put(d, result)
		return
	case op == amd64.Add && a.IsRegister() && b.IsRegister():
		c.To(amd64.Lea, b64, result, amd64.At(a, 0).Indexed(b, 0))
		c.put(d, result)
		return
	case result == b:
		result = rax
	}
	c.move(result, a)
	c.Do(op, b64, result, b)
	c.put(d, result)
}

// copy sets d to another register's value.
func (c *compiler) copy(d, from reg) {
	if d != from {
		c.put(d, c.inRegister(from, c.target(d)))
	}
}

func addi(c *compiler, i *instr) {
	value := i.word.SI()
	if i.op == ppc.Addis {
		value <<= 16
	}
	if i.a == noReg {
		c.putConstant(i.d, uint64(value))
	} else {
		c.combine(amd64.Add, i.d, c.get(i.a), imm(value))
	}
}

func add(c *compiler, i *instr)  { c.combine(amd64.Add, i.d, c.get(i.a), c.get(i.b)) }
func subf(c *compiler, i *instr) { c.combine(amd64.Sub, i.d, c.get(i.b), c.get(i.a)) }

func neg(c *compiler, i *instr) {
	d := c.target(i.d)
	c.move(d, c.get(i.a))
	c.On(amd64.Neg, b64, d)
	c.put(i.d, d)
}

// A sum has carried if it is below one of its terms. A recipe in terms of the
// result is the best kind, since it needs nothing saved.

func addic(c *compiler, i *instr) {
	addi(c, i)
	c.postpone(i, carry, comparison(unsignedWords, i.d, noReg, int32(i.word.SI())).oneIf(less))
}

func addc(c *compiler, i *instr) {
	term := i.a
	if term == i.d {
		term = i.b
	}
	if term == i.d {
		c.postponeOnInputs(i, carry, comparison(signedWords, term, noReg, 0).oneIf(less))
	}
	add(c, i)
	if term != i.d {
		c.postpone(i, carry, comparison(unsignedWords, i.d, term, 0).oneIf(less))
	}
}

func subfic(c *compiler, i *instr) {
	c.combine(amd64.Sub, i.d, imm(i.word.SI()), c.get(i.a))
	c.postpone(i, carry, comparison(unsignedWords, i.d, noReg, int32(i.word.SI())).oneIf(less|equal))
}

func subfc(c *compiler, i *instr) {
	c.postponeOnInputs(i, carry, comparison(unsignedWords, i.b, i.a, 0).oneIf(greater|equal))
	subf(c, i)
}

// loadCarry sets the host's carry flag to CA, or to its opposite for a borrow.
func (c *compiler) loadCarry(borrow bool) {
	r := &c.of[carry]
	if c.pending.has(carry) {
		r.simplify()
	}
	inverted, ones := true, r.where(isSet)
	switch {
	case !c.pending.has(carry) || r.method == constant:
		c.settle(carry.set())
		c.Do(amd64.Cmp, b8, stateCA, imm(1))
	case r.method != signedWords && (ones == less || ones == greater|equal):
		c.compute(carry)
		inverted = ones != less
	default:
		c.Set(c.compute(carry)[ones], rax)
		c.Do(amd64.Cmp, b8, rax, imm(1))
	}
	if inverted != borrow {
		c.ComplementCarry()
	}
}

// addExtended adds a or its complement, CA, and b, 0 or -1.
func addExtended(c *compiler, i *instr) {
	subtracts := i.op == ppc.Subfe || i.op == ppc.Subfme || i.op == ppc.Subfze
	a, b, ones := c.get(i.a), imm(0), less
	switch {
	case i.b != noReg:
		b = c.get(i.b)
	case i.op == ppc.Addme || i.op == ppc.Subfme:
		b = imm(-1)
	}
	c.loadCarry(subtracts)
	if subtracts && a == b { // how compilers turn CA into a mask; it leaves CA as it was
		c.Do(amd64.Sbb, b64, rax, rax)
		c.put(i.d, rax)
		return
	}
	if subtracts != (b == imm(-1)) { // each complements a term
		ones = greater | equal
	}
	c.postponeOnInputs(i, carry, comparison(sumOfWords, i.a, i.b, 0).oneIf(ones))
	if subtracts {
		c.combine(amd64.Sbb, i.d, b, a)
	} else {
		c.combine(amd64.Adc, i.d, a, b)
	}
	if c.pending.has(carry) {
		c.of[carry].in[2] = i.d
	}
}

func mulli(c *compiler, i *instr) {
	d, a, factor := c.target(i.d), c.get(i.a), int32(i.word.SI())
	if a.IsRegister() && (factor == 3 || factor == 5 || factor == 9) {
		c.To(amd64.Lea, b64, d, amd64.At(a, 0).Indexed(a, uint8(bits.TrailingZeros32(uint32(factor-1)))))
	} else {
		c.ImulBy(b64, d, a, factor)
	}
	c.put(i.d, d)
}

func mulld(c *compiler, i *instr) {
	d, a, b := c.target(i.d), c.get(i.a), c.get(i.b)
	if d == b {
		a, b = b, a
	}
	c.move(d, a)
	c.To(amd64.Imul, b64, d, b)
	c.put(i.d, d)
}

func multiplyWords(c *compiler, i *instr) {
	d, high := c.target(i.d), amd64.Sar
	if i.op == ppc.Mulhwu {
		c.Mov(b32, rdx, c.get(i.b))
		c.Mov(b32, d, c.get(i.a))
		high = amd64.Shr
	} else {
		c.To(amd64.MovsxL, b64, rdx, c.get(i.b))
		c.To(amd64.MovsxL, b64, d, c.get(i.a))
	}
	c.To(amd64.Imul, b64, d, rdx)
	if i.op != ppc.Mullw {
		c.Shift(high, b64, d, 32)
	}
	c.put(i.d, d)
}

func multiplyHigh(op amd64.Unary) rule {
	return rule{emit: func(c *compiler, i *instr) {
		c.move(rax, c.get(i.a))
		c.On(op, b64, c.get(i.b))
		c.put(i.d, rdx)
	}}
}

// divide lets the host trap where there is no quotient.
func divide(op amd64.Unary, size amd64.Size) rule {
	return rule{emit: func(c *compiler, i *instr) {
		c.Mov(size, rax, c.get(i.a))
		if op == amd64.Idiv {
			c.ExtendSign(size)
		} else {
			c.Do(amd64.Xor, b32, rdx, rdx)
		}
		c.mayFault()
		c.On(op, size, c.get(i.b))
		c.put(i.d, rax)
	}}
}

func compareIntegers(c *compiler, i *instr) {
	methods, value := [...]method{signedWords, signedDoublewords}, int32(i.word.SI())
	if i.op == ppc.Cmpl || i.op == ppc.Cmpli {
		methods, value = [...]method{unsignedWords, unsignedDoublewords}, int32(i.word.UI())
	}
	m := methods[0]
	if i.word.L() {
		m = methods[1]
	}
	if i.b != noReg {
		value = 0
	}
	c.setField(i, crField(i.word.BF()), comparison(m, i.a, i.b, value))
}
