// Package amd64 encodes the x86-64 instructions that the translator emits.
// Operands are in Intel's order, destination first.
package amd64

// Operand is a register, a place in memory or an immediate. The low five bits
// are the register or base, and the high word the displacement or value.
type Operand uint64

// The general registers.
const (
	RAX Operand = iota
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
)

// The first vector registers. X0+n is the nth, up to 15.
const (
	X0 Operand = 16 + iota
	X1
	X2
)

// NumRegisters counts the general and vector registers together.
const NumRegisters = 32

// None stands for the source that a two-operand VEX instruction lacks.
const None = X0

const (
	memory Operand = 1 << (5 + iota)
	immediate
	fixed
	indexed
	baseless
	segmented

	indexShift = 16
	scaleShift = 20
	valueShift = 32
)

// Imm is an immediate, which a 64-bit instruction extends by its sign.
func Imm(value int32) Operand { return immediate | Operand(value)<<valueShift }

// At is the memory at base+offset.
func At(base Operand, offset int32) Operand { return memory | base | Operand(offset)<<valueShift }

// Absolute is the memory at an address with no base register.
func Absolute(addr int32) Operand { return At(RBP, addr) | baseless }

// Fixed is the memory at an offset from the start of the arena that will hold
// the code. It is encoded relative to RIP.
func Fixed(offset int32) Operand { return At(RBP, offset) | fixed }

// Indexed adds index<<shift to an address.
func (o Operand) Indexed(index Operand, shift uint8) Operand {
	return o | indexed | index&15<<indexShift | Operand(shift)<<scaleShift
}

// Plus moves an address.
func (o Operand) Plus(offset int32) Operand { return o + Operand(offset)<<valueShift }

// InGS makes an address wrap at 32 bits, and then count from GS's base.
func (o Operand) InGS() Operand { return o | segmented }

// IsRegister reports whether the operand is a register of either kind.
func (o Operand) IsRegister() bool { return o < NumRegisters }

// IsImmediate reports whether the operand came from Imm.
func (o Operand) IsImmediate() bool { return o&immediate != 0 }

// Value is an immediate's value, or an address's displacement.
func (o Operand) Value() int32 { return int32(o >> valueShift) }

func (o Operand) low() byte       { return byte(o & 7) }
func (o Operand) high() byte      { return byte(o >> 3 & 1) }
func (o Operand) index() Operand  { return o >> indexShift & 15 }
func (o Operand) extension() byte { return o.index().high()<<1 | o.high() }

// Size is an integer operation's width in bytes.
type Size uint8

// The widths, under the assembler's suffixes.
const (
	B Size = 1
	W Size = 2
	L Size = 4
	Q Size = 8
)

// Cond is a test of the flags.
type Cond uint8

// The conditions, in the processor's numbering.
const (
	Overflow Cond = iota
	NoOverflow
	Below
	AboveOrEqual
	Equal
	NotEqual
	BelowOrEqual
	Above
	Sign
	NoSign
	Parity
	NoParity
	Less
	GreaterOrEqual
	LessOrEqual
	Greater

	// Always makes a jump unconditional.
	Always
)

// Not returns the opposite of any condition but Always.
func (c Cond) Not() Cond { return c ^ 1 }
