package translate

import (
	"math"
	"math/bits"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The pixel and Direct3D formats, and vsl and vsr, are left to the interpreter.
func vectorPermuteRules() ruleSet {
	return ruleSet{
		ppc.Vperm: vector(usesA|usesB|usesC, vperm), ppc.Vsldoi: vector(usesA|usesB, vsldoi),
		ppc.Vslo: vector(usesA|usesB, shiftOctets), ppc.Vsro: vector(usesA|usesB, shiftOctets),
		ppc.Vpermwi128: vector(usesB, vpermwi), ppc.Vrlimi128: vector(usesB|keepsPart, vrlimi),
		ppc.Vmrghb: merge(b8, 0), ppc.Vmrghh: merge(b16, 0), ppc.Vmrghw: plain(amd64.Vpunpckldq),
		ppc.Vmrglb: merge(b8, 8), ppc.Vmrglh: merge(b16, 8), ppc.Vmrglw: plain(amd64.Vpunpckhdq),
		ppc.Vspltb: spread(b8), ppc.Vsplth: spread(b16), ppc.Vspltw: {vspltw, usesB},
		ppc.Vspltisb: spreadImmediate(b8), ppc.Vspltish: spreadImmediate(b16), ppc.Vspltisw: spreadImmediate(b32),
		ppc.Vpkuhum: pack(b8), ppc.Vpkuwum: pack(b16),
		ppc.Vpkuhus: packWithin(b8, amd64.Vpminuw, amd64.Vpmaxuw, 0), ppc.Vpkuwus: packWithin(b16, amd64.Vpminud, amd64.Vpmaxud, 0),
		ppc.Vpkshus: packWithin(b8, amd64.Vpminsw, amd64.Vpmaxsw, 0), ppc.Vpkswus: packWithin(b16, amd64.Vpminsd, amd64.Vpmaxsd, 0),
		ppc.Vpkshss: packWithin(b8, amd64.Vpminsw, amd64.Vpmaxsw, math.MinInt8),
		ppc.Vpkswss: packWithin(b16, amd64.Vpminsd, amd64.Vpmaxsd, math.MinInt16),
		ppc.Vupkhsb: unpack(b8, amd64.Vpsraw, 0), ppc.Vupkhsh: unpack(b16, amd64.Vpsrad, 0),
		ppc.Vupklsb: unpack(b8, amd64.Vpsraw, 8), ppc.Vupklsh: unpack(b16, amd64.Vpsrad, 8),
	}
}

// shuffle returns the control for a Vpshufb whose result's nth byte is its
// source's from(n)th, both in the guest's order. A byte out of range is 0.
func (c *compiler) shuffle(from func(n int) int) operand {
	const zero = 0x80
	var control ppc.Vector
	for n := range vectorSize {
		index := uint32(from(n)) ^ byteFlip
		if index >= vectorSize {
			index = zero
		}
		control[n/4] |= index << (8 * (n%4 ^ byteFlip))
	}
	return c.constant(control)
}

// gather is shuffle for the 32 bytes of a and b together. Only a may be x0, and only b x1.
func (c *compiler) gather(d, a, b operand, from func(n int) int) {
	c.V(amd64.Vpshufb, x0, a, c.shuffle(from))
	c.V(amd64.Vpshufb, x1, b, c.shuffle(func(n int) int { return from(n) - vectorSize }))
	c.V(amd64.Vpor, d, x0, x1)
}

func vperm(c *compiler, v lanes) {
	c.V(amd64.Vpandn, x0, v.c, c.elements(b8, byteFlip))
	c.V(amd64.Vpand, x1, v.c, c.elements(b8, 15&^byteFlip))
	c.V(amd64.Vpor, x0, x0, x1)
	c.VShift(amd64.Vpsllw, x2, v.c, 3) // the bit that chooses b goes to the top
	c.V(amd64.Vpshufb, x1, v.a, x0)
	c.V(amd64.Vpshufb, x0, v.b, x0)
	c.VBlend(amd64.Vpblendvb, v.d, x1, x0, x2)
}

func vsldoi(c *compiler, v lanes) {
	if v.imm%4 == 0 {
		c.VImm(amd64.Vpalignr, v.d, v.b, v.a, v.imm)
	} else {
		c.gather(v.d, v.a, v.b, func(n int) int { return n + int(v.imm) })
	}
}

func shiftOctets(c *compiler, v lanes) {
	c.VShift(amd64.Vpsrld, x0, v.b, 3)
	c.V(amd64.Vpshufb, x0, x0, c.shuffle(func(int) int { return vectorSize - 1 }))
	c.V(amd64.Vpand, x0, x0, c.elements(b8, vectorSize-1))
	if v.op == ppc.Vslo {
		c.V(amd64.Vpaddb, x0, x0, c.counting(swapWords, zeroFrom16))
	} else {
		c.V2(amd64.Vmovups, x1, c.counting(swapWords, 0))
		c.V(amd64.Vpsubb, x0, x1, x0)
	}
	c.V(amd64.Vpxor, x0, x0, c.elements(b8, byteFlip))
	c.V(amd64.Vpshufb, v.d, v.a, x0)
}

// shuffleWords sets dst to the words x, y, z and w of a register, each modulo 4.
func (c *compiler) shuffleWords(dst, from operand, x, y, z, w uint8) {
	c.VImm(amd64.Vpshufd, dst, amd64.None, from, x&3|y&3<<2|z&3<<4|w<<6)
}

func vpermwi(c *compiler, v lanes) { c.shuffleWords(v.d, v.b, v.imm>>6, v.imm>>4, v.imm>>2, v.imm) }

func vrlimi(c *compiler, v lanes) {
	c.shuffleWords(x0, v.b, v.z, v.z+1, v.z+2, v.z+3)
	c.VImm(amd64.Vpblendd, v.d, v.d, x0, bits.Reverse8(v.imm)>>4)
}

func merge(size amd64.Size, first int) rule {
	s := int(size)
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		c.gather(v.d, v.a, v.b, func(n int) int { return first + n/s%2*vectorSize + n/(2*s)*s + n%s })
	})
}

func spread(size amd64.Size) rule {
	s := int(size)
	return vector(usesB, func(c *compiler, v lanes) {
		c.V(amd64.Vpshufb, v.d, v.b, c.shuffle(func(n int) int { return int(v.imm)*s + n%s }))
	})
}

func spreadImmediate(size amd64.Size) rule {
	return vector(0, func(c *compiler, v lanes) { c.V2(amd64.Vmovups, v.d, c.elements(size, uint32(int8(v.imm)))) })
}

// lowHalves picks the low half of each element that is twice the size.
func lowHalves(size amd64.Size) func(n int) int {
	s := int(size)
	return func(n int) int { return n/s*2*s + s + n%s }
}

func pack(size amd64.Size) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) { c.gather(v.d, v.a, v.b, lowHalves(size)) })
}

// packWithin is pack after clamping to the range of the narrow elements, which begins at lowest.
func packWithin(size amd64.Size, smaller, larger amd64.Vector, lowest int32) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) {
		for _, pair := range [...][2]operand{{x0, v.a}, {x1, v.b}} {
			to, from := pair[0], pair[1]
			c.V(smaller, to, from, c.elements(2*size, uint32(lowest+1<<(8*size)-1)))
			c.V(larger, to, to, c.elements(2*size, uint32(lowest)))
			c.move(x2, to)
			c.noteSaturation(x2, from)
		}
		c.gather(v.d, x0, x1, lowHalves(size))
	})
}

// unpack puts each element in both halves of a wider one, and shifts it down.
func unpack(size amd64.Size, shift amd64.Vector, first int) rule {
	s := int(size)
	return vector(usesB, func(c *compiler, v lanes) {
		c.V(amd64.Vpshufb, v.d, v.b, c.shuffle(func(n int) int { return first + n/(2*s)*s + n%s }))
		c.VShift(shift, v.d, v.d, 8*uint8(size))
	})
}
