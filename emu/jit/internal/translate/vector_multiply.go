package translate

import (
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The saturating products are left to the interpreter, and so is any sum that saturates.
func vectorMultiplyRules() ruleSet {
	return ruleSet{
		ppc.Vmuleub: unsignedBytes.multiply(even), ppc.Vmuloub: unsignedBytes.multiply(odd),
		ppc.Vmulesb: signedBytes.multiply(even), ppc.Vmulosb: signedBytes.multiply(odd),
		ppc.Vmuleuh: unsignedHalves.multiply(even), ppc.Vmulouh: unsignedHalves.multiply(odd),
		ppc.Vmulesh: signedHalves.multiply(even), ppc.Vmulosh: signedHalves.multiply(odd),
		ppc.Vmladduhm: multiplyThenAdd(amd64.Vpmullw, amd64.Vpaddw), ppc.Vmsumshm: multiplyThenAdd(amd64.Vpmaddwd, amd64.Vpaddd),
		ppc.Vmsumuhm: sumProducts(unsignedHalves, unsignedHalves, amd64.Vpmulld),
		ppc.Vmsumubm: sumProducts(unsignedBytes, unsignedBytes, amd64.Vpmaddwd),
		ppc.Vmsummbm: sumProducts(signedBytes, unsignedBytes, amd64.Vpmaddwd),
		ppc.Vsum4ubs: vector(usesA|usesB, vsum4ubs), ppc.Vsum4sbs: vector(usesA|usesB, vsum4s), ppc.Vsum4shs: vector(usesA|usesB, vsum4s),
		ppc.Vsumsws: vector(usesA|usesB, vsumsws),
	}
}

// widening is the instructions for elements twice as wide as some others.
type widening struct {
	bits                  uint8 // of the narrow ones
	left, extend, product amd64.Vector
}

var (
	unsignedBytes  = widening{8, amd64.Vpsllw, amd64.Vpsrlw, amd64.Vpmullw}
	signedBytes    = widening{8, amd64.Vpsllw, amd64.Vpsraw, amd64.Vpmullw}
	unsignedHalves = widening{16, amd64.Vpslld, amd64.Vpsrld, amd64.Vpmulld}
	signedHalves   = widening{16, amd64.Vpslld, amd64.Vpsrad, amd64.Vpmulld}
)

// parity picks the narrow elements. The even ones are the high halves of the wide.
type parity bool

const even, odd parity = false, true

func (c *compiler) widen(w widening, dst, from operand, p parity) {
	if p == odd {
		c.VShift(w.left, dst, from, w.bits)
		from = dst
	}
	c.VShift(w.extend, dst, from, w.bits)
}

func (w widening) multiply(p parity) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		c.widen(w, x0, v.a, p)
		c.widen(w, x1, v.b, p)
		c.V(w.product, v.d, x0, x1)
	})
}

func multiplyThenAdd(multiply, add amd64.Vector) rule {
	return vector(usesA|usesB|usesC, func(c *compiler, v lanes) {
		c.V(multiply, x0, v.a, v.b)
		c.V(add, v.d, x0, v.c)
	})
}

// sumProducts takes an instruction that multiplies wide elements to give words.
func sumProducts(a, b widening, multiply amd64.Vector) rule {
	return vector(usesA|usesB|usesC, func(c *compiler, v lanes) {
		c.move(x2, v.c)
		for _, p := range [...]parity{even, odd} {
			c.widen(a, x0, v.a, p)
			c.widen(b, x1, v.b, p)
			c.V(multiply, x0, x0, x1)
			c.V(amd64.Vpaddd, x2, x2, x0)
		}
		c.move(v.d, x2)
	})
}

// sumBytes puts in x0 the sum of each word's bytes.
func (c *compiler) sumBytes(w widening, from operand) {
	c.widen(w, x0, from, even)
	c.widen(w, x1, from, odd)
	c.V(amd64.Vpaddw, x0, x0, x1)
	c.V(amd64.Vpmaddwd, x0, x0, c.elements(b16, 1))
}

func vsum4ubs(c *compiler, v lanes) {
	c.sumBytes(unsignedBytes, v.a)
	c.move(x2, x0)
	v.a = x2
	vadduws(c, v)
}

func vsum4s(c *compiler, v lanes) {
	if v.op == ppc.Vsum4sbs {
		c.sumBytes(signedBytes, v.a)
	} else {
		c.V(amd64.Vpmaddwd, x0, v.a, c.elements(b16, 1))
	}
	c.move(x1, x0)
	c.V(amd64.Vpaddd, x0, x1, v.b)
	c.exitIfOverflow(x0, x1, v.b)
	c.move(v.d, x0)
}

// vsumsws adds up the words from the registers' homes, in 64 bits.
func vsumsws(c *compiler, v lanes) {
	const last = 3
	c.clean(v.a)
	c.clean(v.b)
	c.To(amd64.MovsxL, b64, rax, v.instr.b.home().Plus(4*last))
	for n := range int32(last + 1) {
		c.To(amd64.MovsxL, b64, rdx, v.instr.a.home().Plus(4*n))
		c.Do(amd64.Add, b64, rax, rdx)
	}
	c.To(amd64.MovsxL, b64, rdx, rax)
	c.Do(amd64.Cmp, b64, rax, rdx)
	c.exitIf(amd64.NotEqual, Unusual)
	c.VImm(amd64.Vpinsrd, v.d, c.zero(x0), rax, last)
}
