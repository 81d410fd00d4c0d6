package amd64

// Vector is a VEX instruction on 128 bits.
type Vector opcode

// Moves. A store has its register first, like a load.
const (
	Vmovups      Vector = map0F | 0x10
	VmovupsStore Vector = map0F | 0x11
	Vmovaps      Vector = map0F | 0x28
	VmovapsStore Vector = map0F | 0x29
	Vmovd        Vector = prefix66 | map0F | 0x6E
	VmovdStore   Vector = prefix66 | map0F | 0x7E
	Vmovq        Vector = prefix66 | map0F | 0x6E | wide
	VmovqStore   Vector = prefix66 | map0F | 0x7E | wide
)

// Scalar floating point.
const (
	Vaddsd      Vector = prefixF2 | map0F | 0x58
	Vaddss      Vector = prefixF3 | map0F | 0x58
	Vsubsd      Vector = prefixF2 | map0F | 0x5C
	Vsubss      Vector = prefixF3 | map0F | 0x5C
	Vmulsd      Vector = prefixF2 | map0F | 0x59
	Vmulss      Vector = prefixF3 | map0F | 0x59
	Vdivsd      Vector = prefixF2 | map0F | 0x5E
	Vdivss      Vector = prefixF3 | map0F | 0x5E
	Vsqrtsd     Vector = prefixF2 | map0F | 0x51
	Vsqrtss     Vector = prefixF3 | map0F | 0x51
	Vmaxsd      Vector = prefixF2 | map0F | 0x5F
	Vmaxss      Vector = prefixF3 | map0F | 0x5F
	Vcmpsd      Vector = prefixF2 | map0F | 0xC2
	Vcmpss      Vector = prefixF3 | map0F | 0xC2
	Vcomisd     Vector = prefix66 | map0F | 0x2F
	Vcomiss     Vector = map0F | 0x2F
	Vfmadd231sd Vector = prefix66 | map0F38 | 0xB9 | wide
	Vfmadd231ss Vector = prefix66 | map0F38 | 0xB9
	Vfmsub231sd Vector = prefix66 | map0F38 | 0xBB | wide
	Vfmsub231ss Vector = prefix66 | map0F38 | 0xBB
	Vcvtss2sd   Vector = prefixF3 | map0F | 0x5A
	Vcvtsd2ss   Vector = prefixF2 | map0F | 0x5A
	Vcvtsi2sdQ  Vector = prefixF2 | map0F | 0x2A | wide
	Vcvtsd2siL  Vector = prefixF2 | map0F | 0x2D
	Vcvtsd2siQ  Vector = prefixF2 | map0F | 0x2D | wide
	Vcvttsd2siL Vector = prefixF2 | map0F | 0x2C
	Vcvttsd2siQ Vector = prefixF2 | map0F | 0x2C | wide
)

// Packed floating point.
const (
	Vaddps      Vector = map0F | 0x58
	Vsubps      Vector = map0F | 0x5C
	Vmulps      Vector = map0F | 0x59
	Vmaxps      Vector = map0F | 0x5F
	Vminps      Vector = map0F | 0x5D
	Vcmpps      Vector = map0F | 0xC2
	Vroundps    Vector = prefix66 | map0F3A | 0x08
	Vfmadd231ps Vector = prefix66 | map0F38 | 0xB8
	Vfmsub231ps Vector = prefix66 | map0F38 | 0xBA
	Vmulpd      Vector = prefix66 | map0F | 0x59
	Vfmadd231pd Vector = prefix66 | map0F38 | 0xB8 | wide
	Vcvtps2pd   Vector = map0F | 0x5A
	Vcvtdq2ps   Vector = map0F | 0x5B
	Vcvttps2dq  Vector = prefixF3 | map0F | 0x5B
)

// Logic and selection.
const (
	Vpand     Vector = prefix66 | map0F | 0xDB
	Vpandn    Vector = prefix66 | map0F | 0xDF
	Vpor      Vector = prefix66 | map0F | 0xEB
	Vpxor     Vector = prefix66 | map0F | 0xEF
	Vptest    Vector = prefix66 | map0F38 | 0x17
	Vpblendd  Vector = prefix66 | map0F3A | 0x02
	Vpblendvb Vector = prefix66 | map0F3A | 0x4C
	Vblendvps Vector = prefix66 | map0F3A | 0x4A
)

// Packed integer arithmetic.
const (
	Vpaddb   Vector = prefix66 | map0F | 0xFC
	Vpaddw   Vector = prefix66 | map0F | 0xFD
	Vpaddd   Vector = prefix66 | map0F | 0xFE
	Vpsubb   Vector = prefix66 | map0F | 0xF8
	Vpsubw   Vector = prefix66 | map0F | 0xF9
	Vpsubd   Vector = prefix66 | map0F | 0xFA
	Vpaddsb  Vector = prefix66 | map0F | 0xEC
	Vpaddsw  Vector = prefix66 | map0F | 0xED
	Vpaddusb Vector = prefix66 | map0F | 0xDC
	Vpaddusw Vector = prefix66 | map0F | 0xDD
	Vpsubsb  Vector = prefix66 | map0F | 0xE8
	Vpsubsw  Vector = prefix66 | map0F | 0xE9
	Vpsubusb Vector = prefix66 | map0F | 0xD8
	Vpsubusw Vector = prefix66 | map0F | 0xD9
	Vpmaxub  Vector = prefix66 | map0F | 0xDE
	Vpmaxuw  Vector = prefix66 | map0F38 | 0x3E
	Vpmaxud  Vector = prefix66 | map0F38 | 0x3F
	Vpmaxsb  Vector = prefix66 | map0F38 | 0x3C
	Vpmaxsw  Vector = prefix66 | map0F | 0xEE
	Vpmaxsd  Vector = prefix66 | map0F38 | 0x3D
	Vpminub  Vector = prefix66 | map0F | 0xDA
	Vpminuw  Vector = prefix66 | map0F38 | 0x3A
	Vpminud  Vector = prefix66 | map0F38 | 0x3B
	Vpminsb  Vector = prefix66 | map0F38 | 0x38
	Vpminsw  Vector = prefix66 | map0F | 0xEA
	Vpminsd  Vector = prefix66 | map0F38 | 0x39
	Vpavgb   Vector = prefix66 | map0F | 0xE0
	Vpavgw   Vector = prefix66 | map0F | 0xE3
	Vpmullw  Vector = prefix66 | map0F | 0xD5
	Vpmulld  Vector = prefix66 | map0F38 | 0x40
	Vpmaddwd Vector = prefix66 | map0F | 0xF5
	Vpcmpeqb Vector = prefix66 | map0F | 0x74
	Vpcmpeqw Vector = prefix66 | map0F | 0x75
	Vpcmpeqd Vector = prefix66 | map0F | 0x76
	Vpcmpgtb Vector = prefix66 | map0F | 0x64
	Vpcmpgtw Vector = prefix66 | map0F | 0x65
	Vpcmpgtd Vector = prefix66 | map0F | 0x66
	Vpsllvd  Vector = prefix66 | map0F38 | 0x47
	Vpsrlvd  Vector = prefix66 | map0F38 | 0x45
	Vpsravd  Vector = prefix66 | map0F38 | 0x46
)

// Shuffles.
const (
	Vpshufb    Vector = prefix66 | map0F38 // opcode 0
	Vpinsrd    Vector = prefix66 | map0F3A | 0x22
	Vpshufd    Vector = prefix66 | map0F | 0x70
	Vpalignr   Vector = prefix66 | map0F3A | 0x0F
	Vpunpckldq Vector = prefix66 | map0F | 0x62
	Vpunpckhdq Vector = prefix66 | map0F | 0x6A
)

// Shifts by a constant, for VShift.
const (
	Vpsrlw Vector = prefix66 | map0F | 0x71 | 2<<digitShift
	Vpsraw Vector = prefix66 | map0F | 0x71 | 4<<digitShift
	Vpsllw Vector = prefix66 | map0F | 0x71 | 6<<digitShift
	Vpsrld Vector = prefix66 | map0F | 0x72 | 2<<digitShift
	Vpsrad Vector = prefix66 | map0F | 0x72 | 4<<digitShift
	Vpslld Vector = prefix66 | map0F | 0x72 | 6<<digitShift
)

// The predicates of Vcmpps and its scalar forms. A quiet NaN raises nothing,
// and makes the first three false.
const (
	IsEqual            = 0x00
	IsGreaterOrEqual   = 0x1D
	IsGreater          = 0x1E
	IsUnordered        = 0x03
	IsEqualOrUnordered = 0x08
)

// OnFactor turns a fused multiply-add of the 231 form, whose destination is its
// addend, into the 213 form, whose destination is a factor and whose last operand is the addend.
func (op Vector) OnFactor() Vector { return op - 0x10 }

// V appends an instruction with three operands, of which the last may be memory.
func (a *Assembler) V(op Vector, dst, source, rm Operand) { a.vex(opcode(op), dst, source, rm, 0) }

// V2 appends an instruction with two operands.
func (a *Assembler) V2(op Vector, reg, rm Operand) { a.V(op, reg, None, rm) }

// VImm is V with an immediate.
func (a *Assembler) VImm(op Vector, dst, source, rm Operand, value uint8) {
	a.vex(opcode(op), dst, source, rm, B)
	a.put(value)
}

// VBlend takes from rm each element whose top bit is set in mask, and the rest from source.
func (a *Assembler) VBlend(op Vector, dst, source, rm, mask Operand) {
	a.VImm(op, dst, source, rm, byte(mask)<<4)
}

// Gather loads each word of dst from base plus four times that word of index, if
// that word of mask is negative. It clears mask. The three must all differ.
func (a *Assembler) Gather(dst, base, index, mask Operand) {
	a.vex(prefix66|map0F38|0x90, dst, mask, At(base, 0).Indexed(index, 2), 0)
}

// VShift shifts each element of a register by a constant.
func (a *Assembler) VShift(op Vector, dst, source Operand, count uint8) {
	a.VImm(op, opcode(op).digit(), dst, source, count)
}
