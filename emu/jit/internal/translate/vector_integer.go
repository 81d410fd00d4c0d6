package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Carries and most averages are left to the interpreter.
func vectorIntegerRules() ruleSet {
	return ruleSet{
		ppc.Vaddubm: plain(amd64.Vpaddb), ppc.Vadduhm: plain(amd64.Vpaddw), ppc.Vadduwm: plain(amd64.Vpaddd),
		ppc.Vsububm: plain(amd64.Vpsubb), ppc.Vsubuhm: plain(amd64.Vpsubw), ppc.Vsubuwm: plain(amd64.Vpsubd),
		ppc.Vaddubs: saturating(amd64.Vpaddusb, amd64.Vpaddb), ppc.Vadduhs: saturating(amd64.Vpaddusw, amd64.Vpaddw),
		ppc.Vaddsbs: saturating(amd64.Vpaddsb, amd64.Vpaddb), ppc.Vaddshs: saturating(amd64.Vpaddsw, amd64.Vpaddw),
		ppc.Vsububs: saturating(amd64.Vpsubusb, amd64.Vpsubb), ppc.Vsubuhs: saturating(amd64.Vpsubusw, amd64.Vpsubw),
		ppc.Vsubsbs: saturating(amd64.Vpsubsb, amd64.Vpsubb), ppc.Vsubshs: saturating(amd64.Vpsubsw, amd64.Vpsubw),
		ppc.Vadduws: vector(usesA|usesB, vadduws), ppc.Vsubuws: vector(usesA|usesB, vsubuws),
		ppc.Vaddsws: vector(usesA|usesB, vaddsws), ppc.Vsubsws: vector(usesA|usesB, vaddsws),
		ppc.Vmaxub: plain(amd64.Vpmaxub), ppc.Vmaxuh: plain(amd64.Vpmaxuw), ppc.Vmaxuw: plain(amd64.Vpmaxud),
		ppc.Vmaxsb: plain(amd64.Vpmaxsb), ppc.Vmaxsh: plain(amd64.Vpmaxsw), ppc.Vmaxsw: plain(amd64.Vpmaxsd),
		ppc.Vminub: plain(amd64.Vpminub), ppc.Vminuh: plain(amd64.Vpminuw), ppc.Vminuw: plain(amd64.Vpminud),
		ppc.Vminsb: plain(amd64.Vpminsb), ppc.Vminsh: plain(amd64.Vpminsw), ppc.Vminsw: plain(amd64.Vpminsd),
		ppc.Vavgub: plain(amd64.Vpavgb), ppc.Vavguh: plain(amd64.Vpavgw),
		ppc.Vcmpequb: plain(amd64.Vpcmpeqb), ppc.Vcmpequh: plain(amd64.Vpcmpeqw), ppc.Vcmpequw: plain(amd64.Vpcmpeqd),
		ppc.Vcmpgtsb: plain(amd64.Vpcmpgtb), ppc.Vcmpgtsh: plain(amd64.Vpcmpgtw), ppc.Vcmpgtsw: plain(amd64.Vpcmpgtd),
		ppc.Vcmpgtub: unsignedGreater(amd64.Vpcmpgtb, b8), ppc.Vcmpgtuh: unsignedGreater(amd64.Vpcmpgtw, b16),
		ppc.Vcmpgtuw: unsignedGreater(amd64.Vpcmpgtd, b32),

		ppc.Vand: plain(amd64.Vpand), ppc.Vor: vector(usesA|usesB, vor), ppc.Vxor: plain(amd64.Vpxor),
		ppc.Vandc: vector(usesA|usesB, vandc), ppc.Vnor: vector(usesA|usesB, vnor), ppc.Vsel: vector(usesA|usesB|usesC, vsel),
		ppc.Vslw: shiftWords(amd64.Vpsllvd), ppc.Vsrw: shiftWords(amd64.Vpsrlvd), ppc.Vsraw: shiftWords(amd64.Vpsravd),
		ppc.Vslb: shiftParts(b8, amd64.Vpsllvd, false), ppc.Vslh: shiftParts(b16, amd64.Vpsllvd, false),
		ppc.Vsrb: shiftParts(b8, amd64.Vpsrlvd, false), ppc.Vsrh: shiftParts(b16, amd64.Vpsrlvd, false),
		ppc.Vsrab: shiftParts(b8, amd64.Vpsravd, false), ppc.Vsrah: shiftParts(b16, amd64.Vpsravd, false),
		ppc.Vrlb: shiftParts(b8, amd64.Vpsllvd, true), ppc.Vrlh: shiftParts(b16, amd64.Vpsllvd, true),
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

// The host cannot saturate words. Without a sign, a minimum leaves just enough room.

func vadduws(c *compiler, v lanes) {
	c.V(amd64.Vpxor, x0, v.a, c.splat(math.MaxUint32))
	c.V(amd64.Vpminud, x0, x0, v.b)
	c.V(amd64.Vpaddd, x1, v.a, x0)
	c.noteSaturation(x0, v.b)
	c.move(v.d, x1)
}

func vsubuws(c *compiler, v lanes) {
	c.V(amd64.Vpminud, x0, v.a, v.b)
	c.V(amd64.Vpsubd, x1, v.a, x0)
	c.noteSaturation(x0, v.b)
	c.move(v.d, x1)
}

// vaddsws is also vsubsws. It leaves saturation to the interpreter.
func vaddsws(c *compiler, v lanes) {
	if v.op == ppc.Vaddsws {
		c.V(amd64.Vpaddd, x0, v.a, v.b)
		c.exitIfOverflow(x0, v.a, v.b)
	} else {
		c.V(amd64.Vpsubd, x0, v.a, v.b)
		c.exitIfOverflow(v.a, x0, v.b)
	}
	c.move(v.d, x0)
}

// exitIfOverflow exits if a sum of words differs in sign from both its terms. Only a may be x1.
func (c *compiler) exitIfOverflow(sum, a, b operand) {
	c.V(amd64.Vpxor, x1, sum, a)
	c.V(amd64.Vpxor, x2, sum, b)
	c.V(amd64.Vpand, x1, x1, x2)
	c.exitIfAny(x1, c.splat(singleSign))
}

func unsignedGreater(signed amd64.Vector, size amd64.Size) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		top := c.elements(size, 1<<(8*size-1))
		c.V(amd64.Vpxor, x0, v.a, top)
		c.V(amd64.Vpxor, x1, v.b, top)
		c.V(signed, v.d, x0, x1)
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

// shiftParts shifts bytes or halfwords, one from each word at a time, by putting
// it at the top of that word. For a rotation, copies of it fill the rest.
func shiftParts(size amd64.Size, op amd64.Vector, rotates bool) rule {
	const word, none = 4, -1
	s := int(size)
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		c.zero(x2)
		for part := 0; part < word; part += s {
			c.V(amd64.Vpshufb, x0, v.a, c.shuffle(func(n int) int {
				if n%word >= s && !rotates {
					return none
				}
				return n - n%word + part + n%s
			}))
			c.VShift(amd64.Vpsrld, x1, v.b, uint8(8*(word-part-s)))
			c.V(amd64.Vpand, x1, x1, c.splat(uint32(8*s-1)))
			c.V(op, x0, x0, x1)
			c.VShift(amd64.Vpsrld, x0, x0, uint8(8*(word-s)))
			c.VShift(amd64.Vpslld, x2, x2, uint8(8*s))
			c.V(amd64.Vpor, x2, x2, x0)
		}
		c.move(v.d, x2)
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
