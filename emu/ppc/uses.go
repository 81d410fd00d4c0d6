package ppc

import "slices"

// Register returns the register that the operand names in w, or NoRegister.
func (o *Operand) Register(w Word) Register {
	switch n := Register(o.Value(w)); {
	case o.Kind == GPR, o.Kind == GPROrZero && n != 0:
		return RegR0 + n
	case o.Kind == FPR:
		return RegF0 + n
	case o.Kind == VR:
		return RegV0 + n
	case o.Kind == CRField, o.Kind == CRBit:
		return RegCR
	}
	return NoRegister
}

// Implied returns what w, which decodes to op, may read without naming it, and
// the register that mtspr writes.
func (op Op) Implied(w Word) []Register {
	switch op {
	case Invalid:
		return nil
	case Bc:
		return []Register{RegCTR}
	case Bclr, Bcctr:
		return []Register{RegLR, RegCTR}
	case Mfspr, Mtspr:
		if r := SpecialRegister(w.SPR()); r != NoRegister {
			return []Register{r}
		}
	case Mfmsr, Mtmsr, Mtmsrd:
		return []Register{RegMSR}
	case Lswx, Stswx:
		return []Register{RegXER}
	case Stwcx, Stdcx:
		return []Register{RegXER, RegReservation}
	}
	switch op.Family() {
	case FamilyInteger:
		return []Register{RegXER}
	case FamilyCR:
		return []Register{RegCR, RegXER}
	case FamilyFloat:
		return []Register{RegFPSCR}
	case FamilyVector:
		return []Register{RegVSCR}
	default:
		return nil
	}
}

// RegistersOf returns the registers that w names, read or written, and those that
// it implies, when it runs from s. Every register on which its outcome depends is among them.
func RegistersOf(w Word, s *State) []Register {
	op := Decode(w)
	var all []Register
	add := func(r Register) {
		if r != NoRegister && !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	for _, o := range op.Operands() {
		add(o.Register(w))
	}
	for n := range (op.Shape().Extent.StringSize(w.RT(), w.RB(), s) + 3) / 4 {
		add(RegR0 + Register((w.RT()+n)%32))
	}
	for _, r := range op.Implied(w) {
		add(r)
	}
	return all
}
