package interp

import "github.com/xeparity/xeparity/emu/ppc"

// VMX128 packs and unpacks Direct3D's vertex formats. Microsoft published no
// definition, and console captures cover only the halves: the rest follows
// Xenia's tests and, where they are silent, what Xenia does.
//
// An integer component travels in the low bits of a float's fraction, added to
// 3.0 or 1.0. The title scales it with a multiply-add.

const (
	floatOne   = 0x3F800000
	floatThree = 0x40400000
	floatInf   = 0x7F800000
	floatNaN   = 0x7FC00000
)

// component is where one lane lies in the 64 packed bits, and how it is coded.
type component struct {
	coding       coding
	shift, width uint8
}

type coding uint8

const (
	absent coding = iota
	unsignedInteger
	signedInteger
	halfFloat
)

var d3dFormats = [...][4]component{
	{{unsignedInteger, 16, 8}, {unsignedInteger, 8, 8}, {unsignedInteger, 0, 8}, {unsignedInteger, 24, 8}},
	{{signedInteger, 16, 16}, {signedInteger, 0, 16}},
	{{signedInteger, 0, 10}, {signedInteger, 10, 10}, {signedInteger, 20, 10}, {unsignedInteger, 30, 2}},
	{{halfFloat, 16, 16}, {halfFloat, 0, 16}},
	{{signedInteger, 48, 16}, {signedInteger, 32, 16}, {signedInteger, 16, 16}, {signedInteger, 0, 16}},
	{{halfFloat, 48, 16}, {halfFloat, 32, 16}, {halfFloat, 16, 16}, {halfFloat, 0, 16}},
	{{signedInteger, 0, 20}, {signedInteger, 20, 20}, {signedInteger, 40, 20}, {unsignedInteger, 60, 4}},
}

func (c component) mask() uint32 { return 1<<c.width - 1 }

func (c component) pack(x uint32) uint32 {
	low, high := int32(0), int32(c.mask())
	switch c.coding {
	case halfFloat:
		return toHalf(x)
	case signedInteger:
		low, high = -high/2, high/2
	}
	if x > floatInf {
		return uint32(low) & c.mask() // negative, or a NaN
	}
	return uint32(max(low, min(int32(x)-floatThree, high))) & c.mask()
}

func (c component) unpack(field uint32, lane int) uint32 {
	switch c.coding {
	case halfFloat:
		return fromHalf(field)
	case unsignedInteger:
		return floatOne + field
	case signedInteger:
		sign := uint32(1) << (c.width - 1)
		if field == sign {
			return floatNaN // packing never gives the most negative value
		}
		return floatThree + (field ^ sign) - sign
	default:
		return words{3: floatOne}[lane]
	}
}

// Xenon's half has no infinity, NaN or denormal, and is rounded toward zero.
const (
	halfSign   = 0x8000
	halfSlack  = 13
	halfRebias = (127 - 15) << 10
	halfLeast  = 1 << 10
)

func toHalf(x uint32) uint32 {
	sign, magnitude := x>>16&halfSign, x<<1>>(1+halfSlack)
	if magnitude < halfRebias+halfLeast {
		return sign
	}
	return sign | min(magnitude-halfRebias, halfSign-1)
}

func fromHalf(half uint32) uint32 {
	sign, magnitude := half&halfSign<<16, half&^halfSign
	if magnitude < halfLeast {
		return sign
	}
	return sign | (magnitude+halfRebias)<<halfSlack
}

// vpkd3d inserts the packed bits c words from the right of d. Width 1 inserts
// the low word and 2 both; 3 is 2, but for a high word that falls off the left.
func vpkd3d(s *ppc.State, i *instr, _ *Engine) *instr {
	var packed uint64
	for n, c := range &d3dFormats[i.imm/4] {
		packed |= uint64(c.pack(i.vb(s)[n])) << c.shift
	}
	d, width, at := i.vd(s), i.imm%4, 3-i.c
	if width == 3 && at == 0 {
		d[3] = uint32(packed >> 32)
		return i.next()
	}
	d[at] = uint32(packed)
	if width > 1 && at > 0 {
		d[at-1] = uint32(packed >> 32)
	}
	return i.next()
}

func vupkd3d(s *ppc.State, i *instr, _ *Engine) *instr {
	packed := uint64(i.vb(s)[2])<<32 | uint64(i.vb(s)[3])
	for n, c := range &d3dFormats[i.imm/4] {
		i.vd(s)[n] = c.unpack(uint32(packed>>c.shift)&c.mask(), n)
	}
	return i.next()
}
