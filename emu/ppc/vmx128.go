package ppc

// VectorInstruction is a VMX or VMX128 instruction with the differences
// between their encodings taken out, so that an engine gives each meaning once.
type VectorInstruction struct {
	// Op is the VMX instruction of the same meaning, if there is one. The
	// cache-hinting loads and stores (lvxl and the like) become the plain ones.
	Op Op
	// The registers, in Op's own roles: vmaddfp is A*C + B. For a load, store,
	// lvsl or lvsr, A and B are general registers.
	D, A, B, C uint8
	// Imm is the first immediate, and Z the last of vrlimi128 and vpkd3d128,
	// whose Imm is format<<2 | width.
	Imm, Z uint8
	// Rc is set in the record form of a comparison.
	Rc bool
}

// sameMeaning gives the instruction that another one only re-encodes.
var sameMeaning = [NumOps]Op{
	Lvxl: Lvx, Lvlxl: Lvlx, Lvrxl: Lvrx, Stvxl: Stvx, Stvlxl: Stvlx, Stvrxl: Stvrx,
	Lvx128: Lvx, Lvxl128: Lvx, Lvlx128: Lvlx, Lvlxl128: Lvlx, Lvrx128: Lvrx, Lvrxl128: Lvrx,
	Stvx128: Stvx, Stvxl128: Stvx, Stvlx128: Stvlx, Stvlxl128: Stvlx, Stvrx128: Stvrx, Stvrxl128: Stvrx,
	Lvewx128: Lvewx, Stvewx128: Stvewx, Lvsl128: Lvsl, Lvsr128: Lvsr,

	Vaddfp128: Vaddfp, Vsubfp128: Vsubfp, Vmaxfp128: Vmaxfp, Vminfp128: Vminfp,
	Vmaddfp128: Vmaddfp, Vmaddcfp128: Vmaddfp, Vnmsubfp128: Vnmsubfp,
	Vrfim128: Vrfim, Vrfin128: Vrfin, Vrfip128: Vrfip, Vrfiz128: Vrfiz,
	Vrefp128: Vrefp, Vrsqrtefp128: Vrsqrtefp, Vexptefp128: Vexptefp, Vlogefp128: Vlogefp,
	Vcfpsxws128: Vctsxs, Vcfpuxws128: Vctuxs, Vcsxwfp128: Vcfsx, Vcuxwfp128: Vcfux,
	Vcmpeqfp128: Vcmpeqfp, Vcmpgefp128: Vcmpgefp, Vcmpgtfp128: Vcmpgtfp, Vcmpbfp128: Vcmpbfp, Vcmpequw128: Vcmpequw,

	Vand128: Vand, Vandc128: Vandc, Vnor128: Vnor, Vor128: Vor, Vxor128: Vxor, Vsel128: Vsel,
	Vrlw128: Vrlw, Vslw128: Vslw, Vsraw128: Vsraw, Vsrw128: Vsrw, Vslo128: Vslo, Vsro128: Vsro,
	Vperm128: Vperm, Vsldoi128: Vsldoi, Vmrghw128: Vmrghw, Vmrglw128: Vmrglw,
	Vspltw128: Vspltw, Vspltisw128: Vspltisw,
	Vpkshss128: Vpkshss, Vpkshus128: Vpkshus, Vpkswss128: Vpkswss, Vpkswus128: Vpkswus,
	Vpkuhum128: Vpkuhum, Vpkuhus128: Vpkuhus, Vpkuwum128: Vpkuwum, Vpkuwus128: Vpkuwus,
	Vupkhsb128: Vupkhsb, Vupklsb128: Vupklsb, Vupkhsh128: Vupkhsh, Vupklsh128: Vupklsh,
}

// DecodeVector takes apart w, which decodes to op: an instruction of
// FamilyVector, or a vector load or store. Fields that op lacks hold anything
// below 128.
func DecodeVector(op Op, w Word) VectorInstruction {
	v := VectorInstruction{Op: op, D: uint8(w.RT()), A: uint8(w.RA()), B: uint8(w.RB()), C: uint8(w.RC())}
	v.Imm, v.Z = v.A, v.C&3
	switch {
	case table[op].form == &vdX128:
		v.D |= uint8(w&0xC) << 3
	case len(op.Operands()) > 0 && op.Operands()[0] == fVD128:
		v.D |= uint8(w&0xC) << 3
		v.A |= uint8(w&0x20 | w>>4&0x40)
		v.B |= uint8(w&3) << 5
	}
	v.Rc = op.Records(w)

	switch op {
	case Vmaddfp128, Vnmsubfp128:
		v.C, v.B = v.B, v.D
	case Vmaddcfp128, Vsel128:
		v.C = v.D
	case Vperm128:
		v.C &= 7
	case Vsldoi, Vsldoi128:
		v.Imm = v.C & 15
	case Vpermwi128:
		v.Imm |= v.C << 5
	case Vspltb:
		v.Imm &= 15
	case Vsplth:
		v.Imm &= 7
	case Vspltw, Vspltw128:
		v.Imm &= 3
	case Vspltisb, Vspltish, Vspltisw, Vspltisw128:
		v.Imm = uint8(int8(v.Imm<<3) >> 3)
	}
	if same := sameMeaning[op]; same != Invalid {
		v.Op = same
	}
	return v
}
