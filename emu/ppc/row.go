package ppc

import "iter"

// row is what the table says about one instruction.
type row struct {
	name   string
	family Family
	opcode opcode
	form   *form
}

// Family groups instructions by what they work on.
type Family uint8

// Every instruction that reads or writes memory is in FamilyLoadStore,
// whatever its register file.
const (
	FamilyInteger Family = iota
	FamilyBranch
	FamilyCR
	FamilyLoadStore
	FamilyFloat
	FamilyVector
	FamilySystem
)

func (f Family) String() string {
	return [...]string{"integer", "branch", "cr", "loadstore", "float", "vector", "system"}[f]
}

// Ops yields every instruction, in the table's order.
func Ops() iter.Seq[Op] {
	return func(yield func(Op) bool) {
		for op := Invalid + 1; op < NumOps; op++ {
			if !yield(op) {
				return
			}
		}
	}
}

// String returns the mnemonic, without optional suffixes.
func (op Op) String() string { return table[op].name }

// Family returns the instruction's family.
func (op Op) Family() Family { return table[op].family }

// Bits returns the instruction's word with every operand and suffix zero.
func (op Op) Bits() Word { return table[op].opcode.bits }

// Operands returns the operands in the order of the instruction's basic spelling.
func (op Op) Operands() []*Operand { return table[op].form.operands }

// WritesRA reports whether the result goes to RA, as a logical instruction's does, and not to RT.
func (op Op) WritesRA() bool { return op.Family() == FamilyInteger && op.Operands()[0] == fRA }

// FreeBits returns the bits that operands and suffixes occupy. Those that are
// neither free nor part of the opcode are reserved.
func (op Op) FreeBits() Word {
	var free Word
	for _, o := range op.Operands() {
		free |= o.place(-1)
	}
	for _, s := range table[op].form.suffixes {
		free |= s.bit
	}
	return free
}

// Records reports whether w, which decodes to op, is written with a ".".
func (op Op) Records(w Word) bool {
	return w&suffixBits[op].record != 0 || suffixBits[op].alwaysRecords
}

// SetsOverflow reports whether w, which decodes to op, has the "o" suffix.
func (op Op) SetsOverflow(w Word) bool { return w&suffixBits[op].overflow != 0 }

type suffixSet struct {
	record, overflow Word
	alwaysRecords    bool
}

var suffixBits = func() (all [NumOps]suffixSet) {
	for op := range Ops() {
		for _, s := range table[op].form.suffixes {
			switch s.text {
			case record.text:
				all[op].record = s.bit
			case overflow.text:
				all[op].overflow = s.bit
			}
		}
	}
	for _, op := range []Op{AddicRc, Andi, Andis, Stwcx, Stdcx} {
		all[op].alwaysRecords = true
	}
	return all
}()

// opcode is the bits that identify an instruction.
type opcode struct{ bits, mask Word }

const (
	primaryShift = 26
	extendedMask = 0x7FF // every extended opcode lies within these bits

	oneField  = 1 << 20 // tells mfocrf from mfcr
	wholeLine = 1 << 21 // tells dcbz128 from dcbz
)

func extended(primary, bits, mask Word) opcode {
	return opcode{primary<<primaryShift | bits, 63<<primaryShift | mask}
}

func (o opcode) with(bit Word) opcode    { return opcode{o.bits | bit, o.mask | bit} }
func (o opcode) without(bit Word) opcode { return opcode{o.bits, o.mask | bit} }

// The architecture's instruction formats, under its names for them.
func primary(p Word) opcode { return extended(p, 0, 0) }
func x(p, n Word) opcode    { return extended(p, n<<1, 0x7FE) }
func a(p, n Word) opcode    { return extended(p, n<<1, 0x03E) }
func ds(p, n Word) opcode   { return extended(p, n, 0x003) }
func xo(n Word) opcode      { return extended(31, n<<1, 0x3FE) }
func xs(n Word) opcode      { return extended(31, n<<2, 0x7FC) }
func md(n Word) opcode      { return extended(30, n<<2, 0x01C) }
func mds(n Word) opcode     { return extended(30, n<<1, 0x01E) }
func vx(n Word) opcode      { return extended(4, n, 0x7FF) }
func vc(n Word) opcode      { return extended(4, n, 0x3FF) }
func va(n Word) opcode      { return extended(4, n, 0x03F) }
