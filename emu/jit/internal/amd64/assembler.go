package amd64

import "encoding/binary"

// Assembler appends instructions to Code as if Code began at the arena's start.
type Assembler struct {
	Code []byte
	// Fixups are the places in Code of the 32-bit distances to arena offsets.
	// Whoever moves an instruction forward must shorten its distance to match.
	Fixups []int32
}

// Len is where the next instruction goes.
func (a *Assembler) Len() int32 { return int32(len(a.Code)) }

// Reset empties the assembler and keeps its buffers.
func (a *Assembler) Reset() { a.Code, a.Fixups = a.Code[:0], a.Fixups[:0] }

func (a *Assembler) put(b ...byte) { a.Code = append(a.Code, b...) }

func (a *Assembler) put32(v int32) { a.Code = binary.LittleEndian.AppendUint32(a.Code, uint32(v)) }

func (a *Assembler) putImmediate(size Size, v int32) {
	a.put32(v)
	a.Code = a.Code[:len(a.Code)-int(L-size)]
}

// distance appends the distance to target from the end of an instruction that
// has trailing more bytes.
func (a *Assembler) distance(target int32, trailing Size) {
	a.Fixups = append(a.Fixups, a.Len())
	a.put32(target - a.Len() - 4 - int32(trailing))
}

// opcode is a mandatory prefix, an opcode map and the byte within it. Prefix
// and map are numbered as VEX numbers them.
type opcode uint32

const (
	map0F   = 1 << 8
	map0F38 = 2 << 8
	map0F3A = 3 << 8

	prefix66 = 1 << 10
	prefixF3 = 2 << 10
	prefixF2 = 3 << 10

	wide       = 1 << 12 // REX.W or VEX.W
	byteSource = 1 << 13 // the r/m operand is a byte, whatever the size
	digitShift = 16      // of the opcode's extension, where it takes the register's place
)

func (op opcode) table() byte    { return byte(op >> 8 & 3) }
func (op opcode) prefix() byte   { return byte(op >> 10 & 3) }
func (op opcode) digit() Operand { return Operand(op >> digitShift) }

func (a *Assembler) addressPrefixes(rm Operand) {
	if rm&segmented != 0 {
		a.put(0x65, 0x67)
	}
}

// legacy encodes all of an instruction but its immediate of trailing bytes.
func (a *Assembler) legacy(op opcode, size Size, reg, rm Operand, trailing Size) {
	a.addressPrefixes(rm)
	if size == W {
		a.put(0x66)
	}
	if p := op.prefix(); p != 0 {
		a.put([...]byte{1: 0x66, 0xF3, 0xF2}[p])
	}
	rex := reg.high()<<2 | rm.extension()
	if size == Q {
		rex |= 8
	}
	// Without REX, byte registers 4 to 7 are AH to BH.
	lowByte := size == B && reg >= RSP || (size == B || op&byteSource != 0) && rm >= RSP && rm.IsRegister()
	if rex != 0 || lowByte {
		a.put(0x40 | rex)
	}
	switch op & map0F3A {
	case map0F:
		a.put(0x0F)
	case map0F38:
		a.put(0x0F, 0x38)
	}
	a.put(byte(op))
	a.modRM(reg, rm, trailing)
}

// vex is legacy for the VEX encoding, which has one more source.
func (a *Assembler) vex(op opcode, reg, source, rm Operand, trailing Size) {
	a.addressPrefixes(rm)
	last := byte(^source&15)<<3 | op.prefix()
	if op&wide != 0 {
		last |= 0x80
	}
	if op&(map0F3A|wide) == map0F && rm.extension() == 0 {
		a.put(0xC5, ^reg.high()<<7|last, byte(op))
	} else {
		a.put(0xC4, ^(reg.high()<<2|rm.extension())<<5|op.table(), last, byte(op))
	}
	a.modRM(reg, rm, trailing)
}

func (a *Assembler) modRM(reg, rm Operand, trailing Size) {
	const useSIB, noIndex = 4, 4 << 3
	first, offset := reg.low()<<3, rm.Value()
	switch {
	case rm.IsRegister():
		a.put(0xC0 | first | rm.low())
		return
	case rm&memory == 0:
		panic("BUG: an immediate where only a register or memory can go")
	case rm&fixed != 0:
		a.put(first | rm.low())
		a.distance(offset, trailing)
		return
	}
	var width Size
	switch {
	case rm&baseless != 0:
		width = L
	case !fitsByte(offset):
		first, width = first|0x80, L
	case offset != 0 || rm.low() == RBP.low():
		first, width = first|0x40, B
	}
	switch {
	case rm&indexed != 0:
		a.put(first|useSIB, byte(rm>>scaleShift&3)<<6|rm.index().low()<<3|rm.low())
	case rm&baseless != 0 || rm.low() == RSP.low():
		a.put(first|useSIB, noIndex|rm.low())
	default:
		a.put(first | rm.low())
	}
	a.putImmediate(width, offset)
}

func fitsByte(v int32) bool { return v == int32(int8(v)) }
