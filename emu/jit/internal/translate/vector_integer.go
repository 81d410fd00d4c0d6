package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The sums across a vector, the byte products, and most shifts of bytes and
// halfwords are left to the interpreter.
func vectorIntegerRules() ruleSet {
	return ruleSet{
		ppc.Vaddubm: plain(amd64.Vpaddb), ppc.Vadduhm: plain(amd64.Vpaddw), ppc.Vadduwm: plain(amd64.Vpaddd),
		ppc.Vsububm: plain(amd64.Vpsubb), ppc.Vsubuhm: plain(amd64.Vpsubw), ppc.Vsubuwm: plain(amd64.Vpsubd),
		ppc.Vaddubs: saturating(amd64.Vpaddusb, amd64.Vpaddb), ppc.Vadduhs: saturating(amd64.Vpaddusw, amd64.Vpaddw),
		ppc.Vaddsbs: saturating(amd64.Vpaddsb, amd64.Vpaddb), ppc.Vaddshs: saturating(amd64.Vpaddsw, amd64.Vpaddw),
		ppc.Vsububs: saturating(amd64.Vpsubusb, amd64.Vpsubb), ppc.Vsubuhs: saturating(amd64.Vpsubusw, amd64.Vpsubw),
		ppc.Vsubsbs: saturating(amd64.Vpsubsb, amd64.Vpsubb), ppc.Vsubshs: saturating(amd64.Vpsubsw, amd64.Vpsubw),
		ppc.Vmaxub: plain(amd64.Vpmaxub), ppc.Vmaxuh: plain(amd64.Vpmaxuw), ppc.Vmaxuw: plain(amd64.Vpmaxud),
		ppc.Vmaxsb: plain(amd64.Vpmaxsb), ppc.Vmaxsh: plain(amd64.Vpmaxsw), ppc.Vmaxsw: plain(amd64.Vpmaxsd),
		ppc.Vminub: plain(amd64.Vpminub), ppc.Vminuh: plain(amd64.Vpminuw), ppc.Vminuw: plain(amd64.Vpminud),
		ppc.Vminsb: plain(amd64.Vpminsb), ppc.Vminsh: plain(amd64.Vpminsw), ppc.Vminsw: plain(amd64.Vpminsd),
		ppc.Vavgub: plain(amd64.Vpavgb), ppc.Vavguh: plain(amd64.Vpavgw),
		ppc.Vcmpequb: plain(amd64.Vpcmpeqb), ppc.Vcmpequh: plain(amd64.Vpcmpeqw), ppc.Vcmpequw: plain(amd64.Vpcmpeqd),
		ppc.Vcmpgtsb: plain(amd64.Vpcmpgtb), ppc.Vcmpgtsh: plain(amd64.Vpcmpgtw), ppc.Vcmpgtsw: plain(amd64.Vpcmpgtd),
		ppc.Vcmpgtub: unsignedGreater(amd64.Vpcmpgtb, b8), ppc.Vcmpgtuh: unsignedGreater(amd64.Vpcmpgtw, b16),
		ppc.Vcmpgtuw: unsignedGreater(amd64.Vpcmpgtd, b32),

		ppc.Vmuleuh: multiplyHalves(amd64.Vpsrld, 0), ppc.Vmulouh: multiplyHalves(amd64.Vpsrld, 16),
		ppc.Vmulesh: multiplyHalves(amd64.Vpsrad, 0), ppc.Vmulosh: multiplyHalves(amd64.Vpsrad, 16),
		ppc.Vmladduhm: multiplyThenAdd(amd64.Vpmullw, amd64.Vpaddw), ppc.Vmsumshm: multiplyThenAdd(amd64.Vpmaddwd, amd64.Vpaddd),
		ppc.Vmsumuhm: vector(usesA|usesB|usesC, vmsumuhm),

		ppc.Vand: plain(amd64.Vpand), ppc.Vor: vector(usesA|usesB, vor), ppc.Vxor: plain(amd64.Vpxor),
		ppc.Vandc: vector(usesA|usesB, vandc), ppc.Vnor: vector(usesA|usesB, vnor), ppc.Vsel: vector(usesA|usesB|usesC, vsel),
		ppc.Vslw: shiftWords(amd64.Vpsllvd), ppc.Vsrw: shiftWords(amd64.Vpsrlvd), ppc.Vsraw: shiftWords(amd64.Vpsravd),
		ppc.Vrlw: vector(usesA|usesB, vrlw),
	}
}

func saturating(op, wrapping amd64.Vector) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		c.V(wrapping, x0, v.a, v.b)
		c.V(op, v.d, v.a, v.b)
		c.noteSaturation(x0, v.d)
	})
}

func unsignedGreater(signed amd64.Vector, size amd64.Size) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		top := c.elements(size, 1<<(8*size-1))
		c.V(amd64.Vpxor, x0, v.a, top)
		c.V(amd64.Vpxor, x1, v.b, top)
		c.V(signed, v.d, x0, x1)
	})
}

// halfProducts leaves in dst the products of one half of each word: the high
// one, once it has been shifted left. It changes x1.
func (c *compiler) halfProducts(dst operand, v lanes, extend amd64.Vector, shift uint8) {
	for _, pair := range [...][2]operand{{x1, v.b}, {dst, v.a}} {
		to, from := pair[0], pair[1]
		if shift != 0 {
			c.VShift(amd64.Vpslld, to, from, shift)
			from = to
		}
		c.VShift(extend, to, from, 16)
	}
	c.V(amd64.Vpmulld, dst, dst, x1)
}

func multiplyHalves(extend amd64.Vector, shift uint8) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) { c.halfProducts(v.d, v, extend, shift) })
}

func vmsumuhm(c *compiler, v lanes) {
	c.halfProducts(x0, v, amd64.Vpsrld, 0)
	c.halfProducts(x2, v, amd64.Vpsrld, 16)
	c.V(amd64.Vpaddd, x0, x0, x2)
	c.V(amd64.Vpaddd, v.d, x0, v.c)
}

func multiplyThenAdd(multiply, add amd64.Vector) rule {
	return vector(usesA|usesB|usesC, func(c *compiler, v lanes) {
		c.V(multiply, x0, v.a, v.b)
		c.V(add, v.d, x0, v.c)
	})
}

func vor(c *compiler, v lanes) {
	if v.a == v.b {
		c.move(v.d, v.a)
	} else {
		c.V(amd64.Vpor, v.d, v.a, v.b)
	}
}

func vandc(c *compiler, v lanes) { c.V(amd64.Vpandn, v.d, v.b, v.a) }

func vnor(c *compiler, v lanes) {
	vor(c, v)
	c.V(amd64.Vpxor, v.d, v.d, c.splat(math.MaxUint32))
}

func vsel(c *compiler, v lanes) {
	c.V(amd64.Vpand, x0, v.c, v.b)
	c.V(amd64.Vpandn, x1, v.c, v.a)
	c.V(amd64.Vpor, v.d, x0, x1)
}

func shiftWords(op amd64.Vector) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		c.V(amd64.Vpand, x0, v.b, c.splat(31))
		c.V(op, v.d, v.a, x0)
	})
}

func vrlw(c *compiler, v lanes) {
	c.V(amd64.Vpand, x0, v.b, c.splat(31))
	c.V2(amd64.Vmovups, x1, c.splat(32))
	c.V(amd64.Vpsubd, x1, x1, x0)
	c.V(amd64.Vpsllvd, x0, v.a, x0)
	c.V(amd64.Vpsrlvd, x1, v.a, x1)
	c.V(amd64.Vpor, v.d, x0, x1)
}
