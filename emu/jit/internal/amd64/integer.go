package amd64

import "encoding/binary"

// sized turns a byte instruction's opcode into that of its wider forms.
func sized(op opcode, size Size) opcode {
	if size == B {
		return op
	}
	return op | 1
}

func (a *Assembler) withImmediate(op opcode, size Size, reg, rm Operand, width Size, value int32) {
	a.legacy(op, size, reg, rm, width)
	a.putImmediate(width, value)
}

// eitherWay encodes an instruction that may have memory on either side.
func (a *Assembler) eitherWay(op opcode, size Size, dst, src Operand) {
	if dst.IsRegister() {
		a.legacy(sized(op|2, size), size, dst, src, 0)
	} else {
		a.legacy(sized(op, size), size, src, dst, 0)
	}
}

// Arithmetic is an operation of the form dst = dst op src that sets the flags.
type Arithmetic uint8

// Cmp sets only the flags.
const (
	Add Arithmetic = iota
	Or
	Adc
	Sbb
	And
	Sub
	Xor
	Cmp
)

// Do appends an arithmetic instruction.
func (a *Assembler) Do(op Arithmetic, size Size, dst, src Operand) {
	switch {
	case !src.IsImmediate():
		a.eitherWay(opcode(op)<<3, size, dst, src)
	case size != B && fitsByte(src.Value()):
		a.withImmediate(0x83, size, Operand(op), dst, B, src.Value())
	default:
		a.withImmediate(sized(0x80, size), size, Operand(op), dst, min(size, L), src.Value())
	}
}

// Mov copies src to dst, and leaves the flags alone.
func (a *Assembler) Mov(size Size, dst, src Operand) {
	switch {
	case !src.IsImmediate():
		a.eitherWay(0x88, size, dst, src)
	case dst.IsRegister() && (size == L || size == Q && src.Value() >= 0):
		if dst.high() != 0 {
			a.put(0x41)
		}
		a.put(0xB8 | dst.low())
		a.put32(src.Value())
	default:
		a.withImmediate(sized(0xC6, size), size, 0, dst, min(size, L), src.Value())
	}
}

// MovConstant puts any 64-bit value in a register, in the shortest way that leaves the flags alone.
func (a *Assembler) MovConstant(dst Operand, value uint64) {
	switch value {
	case uint64(uint32(value)):
		a.Mov(L, dst, Imm(int32(value)))
	case uint64(int32(value)):
		a.Mov(Q, dst, Imm(int32(value)))
	default:
		a.put(0x48|dst.high(), 0xB8|dst.low())
		a.Code = binary.LittleEndian.AppendUint64(a.Code, value)
	}
}

// Test sets the flags from rm & mask, where mask is a register or an immediate.
func (a *Assembler) Test(size Size, rm, mask Operand) {
	if mask.IsImmediate() {
		a.withImmediate(sized(0xF6, size), size, 0, rm, min(size, L), mask.Value())
	} else {
		a.legacy(sized(0x84, size), size, mask, rm, 0)
	}
}

// Into is an instruction with a register and one more operand, which may be memory.
type Into opcode

// The register is the destination, except in MovbeStore.
const (
	Lea        Into = 0x8D
	Imul       Into = map0F | 0xAF
	MovzxB     Into = map0F | 0xB6 | byteSource
	MovzxW     Into = map0F | 0xB7
	MovsxB     Into = map0F | 0xBE | byteSource
	MovsxW     Into = map0F | 0xBF
	MovsxL     Into = 0x63
	Lzcnt      Into = prefixF3 | map0F | 0xBD
	Tzcnt      Into = prefixF3 | map0F | 0xBC
	Movbe      Into = map0F38 | 0xF0
	MovbeStore Into = map0F38 | 0xF1
)

// To appends an instruction of that form.
func (a *Assembler) To(op Into, size Size, reg, rm Operand) { a.legacy(opcode(op), size, reg, rm, 0) }

// Cmov copies rm to dst if the condition holds.
func (a *Assembler) Cmov(c Cond, size Size, dst, rm Operand) {
	a.legacy(map0F|0x40|opcode(c), size, dst, rm, 0)
}

// Set makes a byte 1 if the condition holds, and otherwise 0.
func (a *Assembler) Set(c Cond, rm Operand) { a.legacy(map0F|0x90|opcode(c), B, 0, rm, 0) }

// ImulBy sets dst to rm * factor.
func (a *Assembler) ImulBy(size Size, dst, rm Operand, factor int32) {
	a.withImmediate(0x69, size, dst, rm, L, factor)
}

// Unary is an instruction with one written operand.
type Unary opcode

// Products and quotients are in RDX and RAX.
const (
	Not      Unary = 0xF7 | 2<<digitShift
	Neg      Unary = 0xF7 | 3<<digitShift
	MulWide  Unary = 0xF7 | 4<<digitShift
	ImulWide Unary = 0xF7 | 5<<digitShift
	Div      Unary = 0xF7 | 6<<digitShift
	Idiv     Unary = 0xF7 | 7<<digitShift
	Rdgsbase Unary = prefixF3 | map0F | 0xAE | 1<<digitShift
	Wrgsbase Unary = prefixF3 | map0F | 0xAE | 3<<digitShift
	Ldmxcsr  Unary = map0F | 0xAE | 2<<digitShift
)

// On appends a unary instruction.
func (a *Assembler) On(op Unary, size Size, rm Operand) {
	a.legacy(opcode(op), size, opcode(op).digit(), rm, 0)
}

// ExtendSign fills RDX with the sign of RAX.
func (a *Assembler) ExtendSign(size Size) {
	if size == Q {
		a.put(0x48)
	}
	a.put(0x99)
}

// ComplementCarry flips the carry flag.
func (a *Assembler) ComplementCarry() { a.put(0xF5) }

// Shift is a shift or a rotation.
type Shift uint8

// Rol takes only a constant count.
const (
	Rol Shift = 0
	Shl Shift = 4
	Shr Shift = 5
	Sar Shift = 7
)

// Shift shifts rm in place.
func (a *Assembler) Shift(op Shift, size Size, rm Operand, count uint8) {
	a.withImmediate(0xC1, size, Operand(op), rm, B, int32(count))
}

func (a *Assembler) bmi(op opcode, size Size, reg, source, rm Operand, trailing Size) {
	if size == Q {
		op |= wide
	}
	a.vex(op, reg, source, rm, trailing)
}

// ShiftBy sets dst to rm shifted by a register's value, modulo the width.
func (a *Assembler) ShiftBy(op Shift, size Size, dst, rm, count Operand) {
	prefix := [...]opcode{Shl: prefix66, Shr: prefixF2, Sar: prefixF3}[op]
	a.bmi(prefix|map0F38|0xF7, size, dst, count, rm, 0)
}

// Rorx sets dst to rm rotated right.
func (a *Assembler) Rorx(size Size, dst, rm Operand, count uint8) {
	a.bmi(prefixF2|map0F3A|0xF0, size, dst, None, rm, B)
	a.put(count)
}

// Andn sets dst to rm &^ inverted.
func (a *Assembler) Andn(size Size, dst, inverted, rm Operand) {
	a.bmi(map0F38|0xF2, size, dst, inverted, rm, 0)
}
