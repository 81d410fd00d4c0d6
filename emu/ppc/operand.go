package ppc

import "fmt"

// OperandKind says how an operand is written.
type OperandKind uint8

// An Offset is always followed by a register, which is written in parentheses
// after it and not after a comma.
const (
	Number    OperandKind = iota
	GPR                   // r3
	GPROrZero             // r3, but register 0 stands for the number 0
	FPR                   // f3
	VR                    // v3
	CRField               // cr3
	CRBit                 // 4*cr3+eq
	Offset                // the 8 of 8(r3)
	Target                // a branch's destination, as an address
)

// Operand describes one operand of a spelling: what it accepts and where it goes.
type Operand struct {
	Kind     OperandKind
	Min, Max int64 // of a Target, the bounds of its distance
	Step     int64 // every value is a multiple of this

	signBit int64 // 0 if the field is unsigned
	pieces  []piece
}

// piece is a run of a value's bits, from bit `from` up, kept at bit `at` of the word.
type piece struct{ at, width, from uint8 }

func field(kind OperandKind, at, width uint8, more ...piece) *Operand {
	o := &Operand{Kind: kind, Step: 1, pieces: append(more, piece{at, width, 0})}
	for _, p := range o.pieces {
		o.Max |= (1<<p.width - 1) << p.from
	}
	return o
}

// signed is a two's-complement field whose lowest `implied` bits are zeros that the word leaves out.
func signed(kind OperandKind, at, width, implied uint8) *Operand {
	sign := int64(1) << (width + implied - 1)
	return &Operand{kind, -sign, sign - 1<<implied, 1 << implied, sign, []piece{{at, width, implied}}}
}

// number is an operand that has no field of its own.
func number(low, high int64) *Operand { return &Operand{Min: low, Max: high, Step: 1} }

func (o Operand) accepting(low, high int64) *Operand {
	o.Min, o.Max = low, high
	return &o
}

// Value reads the operand from a word.
func (o *Operand) Value(w Word) int64 {
	var v int64
	for _, p := range o.pieces {
		v |= int64(w>>p.at) & (1<<p.width - 1) << p.from
	}
	return v ^ o.signBit - o.signBit
}

// Set returns w with the operand replaced by as much of v as fits.
func (o *Operand) Set(w Word, v int64) Word { return w&^o.place(-1) | o.place(v) }

func (o *Operand) place(v int64) Word {
	var w Word
	for _, p := range o.pieces {
		w |= Word(v>>p.from) & (1<<p.width - 1) << p.at
	}
	return w
}

func (o *Operand) check(v int64) error {
	what := ""
	if o.Kind == Target {
		what = "a branch distance of "
	}
	if v < o.Min || v > o.Max {
		return fmt.Errorf("%s%d is not between %d and %d", what, v, o.Min, o.Max)
	}
	if v%o.Step != 0 {
		return fmt.Errorf("%s%d is not a multiple of %d", what, v, o.Step)
	}
	return nil
}

// The operand fields, mostly under the architecture's names.
var (
	fRT  = field(GPR, 21, 5)
	fRA  = field(GPR, 16, 5)
	fRA0 = field(GPROrZero, 16, 5)
	fRB  = field(GPR, 11, 5)

	fSI = signed(Number, 0, 16, 0)
	fUI = field(Number, 0, 16)
	fD  = signed(Offset, 0, 16, 0)
	fDS = signed(Offset, 2, 14, 2)
	// GNU as takes these two with either sign.
	fHighSI    = fSI.accepting(-0x8000, 0xFFFF)
	fCompareUI = fUI.accepting(-0x8000, 0xFFFF)

	fSH   = field(Number, 11, 5)
	fMB   = field(Number, 6, 5)
	fME   = field(Number, 1, 5)
	fSH64 = field(Number, 11, 5, piece{1, 1, 5})
	fMB64 = field(Number, 6, 5, piece{5, 1, 5})
	fNB   = fSH.accepting(0, 32)

	fLI = signed(Target, 2, 24, 2)
	fBD = signed(Target, 2, 14, 2)
	fBO = field(Number, 21, 5)
	fBH = field(Number, 11, 2)

	fBT  = field(CRBit, 21, 5)
	fBA  = field(CRBit, 16, 5)
	fBB  = field(CRBit, 11, 5)
	fBF  = field(CRField, 23, 3)
	fBFA = field(CRField, 18, 3)
	fL   = field(Number, 21, 1)
	fL2  = field(Number, 21, 2)
	fFXM = field(Number, 12, 8)
	fSPR = field(Number, 16, 5, piece{11, 5, 5})

	fFT = field(FPR, 21, 5)
	fFA = field(FPR, 16, 5)
	fFB = field(FPR, 11, 5)
	fFC = field(FPR, 6, 5)

	fVD   = field(VR, 21, 5)
	fVA   = field(VR, 16, 5)
	fVB   = field(VR, 11, 5)
	fVC   = field(VR, 6, 5)
	fUIMM = field(Number, 16, 5)
	fSIMM = signed(Number, 16, 5, 0)
	fSHB  = field(Number, 6, 4)

	fVD128 = field(VR, 21, 5, piece{2, 2, 5})
	fVA128 = field(VR, 16, 5, piece{5, 1, 5}, piece{10, 1, 6})
	fVB128 = field(VR, 11, 5, piece{0, 2, 5})
	fVC128 = field(VR, 6, 3)
	fPERM  = field(Number, 16, 5, piece{6, 3, 5})
	fZ     = field(Number, 6, 2)
)
