package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The host's own estimates differ from the guest's, so these follow the same
// table of straight lines as the interpreter.

// The fields of a single.
const (
	singleSign     = 1 << 31
	singleInfinity = 0xFF << exponentShift
	exponentShift  = 23
	exponentBias   = 127
)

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
