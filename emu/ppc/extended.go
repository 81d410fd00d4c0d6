package ppc

import (
	"errors"
	"math/bits"
)

// Fields that one operand fills several times over.
var (
	fRSRB   = field(GPR, 21, 5, piece{11, 5, 0})
	fBABB   = field(CRBit, 16, 5, piece{11, 5, 0})
	fBTBABB = field(CRBit, 21, 5, piece{16, 5, 0}, piece{11, 5, 0})
	fVAVB   = field(VR, 16, 5, piece{11, 5, 0})
)

// named is a mnemonic, or part of one, and the number that it stands for.
type named struct {
	name  string
	value int64
}

// addPreferred adds the extended mnemonics that the disassembler prints.
func (s *speller) addPreferred() {
	s.add("nop", Ori, 0)
	s.add("li", Addi, 0, fRT, fSI)
	s.add("lis", Addis, 0, fRT, fHighSI)
	// Xenon reads these moves of a register to itself as thread priorities and delays.
	for _, hint := range []named{{"cctpl", 1}, {"cctpm", 2}, {"cctph", 3}, {"db8cyc", 28}, {"db10cyc", 29}, {"db12cyc", 30}, {"db16cyc", 31}} {
		s[Or] = append(s[Or], Spelling{Name: hint.name, Op: Or, bits: Or.Bits() | fRSRB.place(hint.value) | fRA.place(hint.value)})
	}
	s.add("mr", Or, 0, fRA, fRSRB)
	s.add("not", Nor, 0, fRA, fRSRB)
	s.add("vmr", Vor, 0, fVD, fVAVB)
	s.add("vnot", Vnor, 0, fVD, fVAVB)
	s.add("vspltisw128", Vspltisw128, 0, fVD128, fSIMM)

	s.add("crset", Creqv, 0, fBTBABB)
	s.add("crclr", Crxor, 0, fBTBABB)
	s.add("crmove", Cror, 0, fBT, fBABB)
	s.add("crnot", Crnor, 0, fBT, fBABB)
	s.add("mtcr", Mtcrf, fFXM.place(0xFF), fRT)

	s.addComparisons()
	s.addShifts()
	s.addBranches()
	s.addTraps()
	s.addSystem()
}

func (s *speller) addComparisons() {
	for _, c := range []struct {
		op            Op
		stem, closing string
	}{{Cmp, "cmp", ""}, {Cmpi, "cmp", "i"}, {Cmpl, "cmpl", ""}, {Cmpli, "cmpl", "i"}} {
		last := c.op.Operands()[3]
		for _, size := range []named{{"w", 0}, {"d", 1}} {
			name := c.stem + size.name + c.closing
			s.add(name, c.op, fL.place(size.value), fRA, last)
			s.add(name, c.op, fL.place(size.value), fBF, fRA, last)
		}
	}
}

// rotate32 and rotate64 make a derive from the shift and mask that operands
// three and four, n and b, stand for.
func rotate32(fields func(n, b int64) (sh, mb, me int64)) derive {
	return func(args []int64) (Word, error) {
		sh, mb, me := fields(args[2], args[len(args)-1])
		return fSH.place(sh) | fMB.place(mb) | fME.place(me), nil
	}
}

func rotate64(fields func(n, b int64) (sh, bound int64)) derive {
	return func(args []int64) (Word, error) {
		sh, bound := fields(args[2], args[len(args)-1])
		return fSH64.place(sh) | fMB64.place(bound), nil
	}
}

func (s *speller) addShifts() {
	s.add("rotlwi", Rlwinm, fME.place(31), fRA, fRT, fSH)
	s.add("clrlwi", Rlwinm, fME.place(31), fRA, fRT, fMB)
	s.add("rotlw", Rlwnm, fME.place(31), fRA, fRT, fRB)
	s.addDerived("slwi", Rlwinm, 0, rotate32(func(n, _ int64) (_, _, _ int64) { return n, 0, 31 - n }), fRA, fRT, fSH)
	s.addDerived("srwi", Rlwinm, 0, rotate32(func(n, _ int64) (_, _, _ int64) { return -n, n, 31 }), fRA, fRT, fMB)
	s.add("rotldi", Rldicl, 0, fRA, fRT, fSH64)
	s.add("clrldi", Rldicl, 0, fRA, fRT, fMB64)
	s.add("rotld", Rldcl, 0, fRA, fRT, fRB)
	s.addDerived("sldi", Rldicr, 0, rotate64(func(n, _ int64) (_, _ int64) { return n, 63 - n }), fRA, fRT, fSH64)
	s.addDerived("srdi", Rldicl, 0, rotate64(func(n, _ int64) (_, _ int64) { return -n, n }), fRA, fRT, fMB64)
}

func (s *speller) addBranches() {
	const ifSet, ifClear = BOKeepCTR | BOIfSet, BOKeepCTR
	// Each condition is BO<<2 with the bit's place in its field.
	conditions := []named{
		{"lt", ifSet << 2}, {"gt", ifSet<<2 | 1}, {"eq", ifSet<<2 | 2}, {"so", ifSet<<2 | 3},
		{"ge", ifClear << 2}, {"le", ifClear<<2 | 1}, {"ne", ifClear<<2 | 2}, {"ns", ifClear<<2 | 3},
		{"nl", ifClear << 2}, {"ng", ifClear<<2 | 1}, {"un", ifSet<<2 | 3}, {"nu", ifClear<<2 | 3},
	}
	for _, c := range conditions {
		fixed := fBO.place(c.value>>2) | fBA.place(c.value&3)
		s.addBranch(c.name, fixed)
		s.addBranch(c.name, fixed, fBFA)
	}
	s.addBranch("dnz", fBO.place(BOIgnoreCR))
	s.addBranch("dz", fBO.place(BOIgnoreCR|BOIfCTRZero))
	for _, c := range []named{{"t", ifSet}, {"f", ifClear}, {"dnzt", BOIfSet}, {"dnzf", 0}, {"dzt", BOIfCTRZero | BOIfSet}, {"dzf", BOIfCTRZero}} {
		s.addBranch(c.name, fBO.place(c.value), fBA)
	}
	s.add("blr", Bclr, fBO.place(BOIgnoreCR|BOKeepCTR))
	s.add("bctr", Bcctr, fBO.place(BOIgnoreCR|BOKeepCTR))
	s.add("bclr", Bclr, 0, fBO, fBA)
	s.add("bcctr", Bcctr, 0, fBO, fBA)
}

// addBranch adds one condition for each kind of destination.
func (s *speller) addBranch(condition string, fixed Word, operands ...*Operand) {
	s.add("b"+condition, Bc, fixed, append(operands, fBD)...)
	s.add("b"+condition+"lr", Bclr, fixed, operands...)
	if !keepsCTR.brokenBy(fixed) {
		s.add("b"+condition+"ctr", Bcctr, fixed, operands...)
	}
}

func (s *speller) addTraps() {
	s.add("trap", Tw, fBO.place(31))
	for _, c := range []named{
		{"lt", 16}, {"le", 20}, {"eq", 4}, {"ge", 12}, {"gt", 8}, {"ne", 24}, {"nl", 12}, {"ng", 20},
		{"llt", 2}, {"lle", 6}, {"lge", 5}, {"lgt", 1}, {"lnl", 5}, {"lng", 6}, {"u", 31},
	} {
		s.add("tw"+c.name, Tw, fBO.place(c.value), fRA, fRB)
		s.add("td"+c.name, Td, fBO.place(c.value), fRA, fRB)
		s.add("tw"+c.name+"i", Twi, fBO.place(c.value), fRA, fSI)
		s.add("td"+c.name+"i", Tdi, fBO.place(c.value), fRA, fSI)
	}
}

func (s *speller) addSystem() {
	for _, spr := range []named{{"xer", SprXER}, {"lr", SprLR}, {"ctr", SprCTR}, {"vrsave", SprVRSave}} {
		s.add("mf"+spr.name, Mfspr, fSPR.place(spr.value), fRT)
		s.add("mt"+spr.name, Mtspr, fSPR.place(spr.value), fRT)
	}
	s.add("mftb", Mftb, fSPR.place(SprTimeBase), fRT)
	s.add("mftbu", Mftb, fSPR.place(SprTimeBaseUpper), fRT)
	s.add("mtmsr", Mtmsr, 0, fRT)
	s.add("mtmsrd", Mtmsrd, 0, fRT)
	s.add("sc", Sc, 0)
	s.add("sync", Sync, 0)
	s.add("lwsync", Sync, fL2.place(1))
	s.add("ptesync", Sync, fL2.place(2))
	for _, op := range []Op{Dcbf, Dcbt, Dcbtst} {
		s.add(op.String(), op, 0, fRA0, fRB)
	}
	s.add("dss", Dss, 0, fL2)
	s.add("dssall", Dss, Dss.Operands()[1].place(1))
}

// addAccepted adds the extended mnemonics that only the assembler takes.
func (s *speller) addAccepted() {
	negate := func(args []int64) (Word, error) { return fSI.place(-args[2]), nil }
	s.addDerived("subi", Addi, 0, negate, fRT, fRA0, number(-0x7FFF, 0x8000))
	s.addDerived("subis", Addis, 0, negate, fRT, fRA0, number(-0xFFFF, 0x8000))
	s.addDerived("subic", Addic, 0, negate, fRT, fRA, number(-0x7FFF, 0x8000))
	s.addDerived("subic.", AddicRc, 0, negate, fRT, fRA, number(-0x7FFF, 0x8000))
	s.add("sub", Subf, 0, fRT, fRB, fRA)
	s.add("subc", Subfc, 0, fRT, fRB, fRA)
	s.add("la", Addi, 0, fRT, fD, fRA0)
	s.add("xnop", Xori, 0)
	s.add("hwsync", Sync, 0)
	s.add("mftbl", Mftb, fSPR.place(SprTimeBase), fRT)
	s.add("mfcr", Mfocrf, 0, fRT, fFXM)
	s.add("dcbzl", Dcbz128, 0, fRA0, fRB)
	s.add("dcbt128", Dcbt, 0, fRA0, fRB)
	for _, op := range []Op{Cmp, Cmpi, Cmpl, Cmpli} {
		s.add(op.String(), op, 0, fBF, fRA, op.Operands()[3])
	}
	for name, op := range map[string]Op{"vcfpsxws": Vctsxs, "vcfpuxws": Vctuxs, "vcsxwfp": Vcfsx, "vcuxwfp": Vcfux} {
		s.add(name, op, 0, op.Operands()...)
	}

	// Other tools write out the destination again where it is also a source.
	again := &Operand{Kind: VR, Max: 127, Step: 1}
	for _, op := range []Op{Vmaddfp128, Vnmsubfp128, Vsel128} {
		s.addDerived(op.String(), op, 0, repeatsDestination(3), fVD128, fVA128, fVB128, again)
	}
	s.addDerived("vmaddcfp128", Vmaddcfp128, 0, repeatsDestination(2), fVD128, fVA128, again, fVB128)

	s.addBitFields()
}

func repeatsDestination(i int) derive {
	return func(args []int64) (Word, error) {
		if args[i] != args[0] {
			return 0, errors.New("the destination must also be the source that it replaces")
		}
		return 0, nil
	}
}

func (s *speller) addBitFields() {
	bit, count := number(0, 31), number(0, 32)
	word := func(name string, op Op, fields func(n, b int64) (_, _, _ int64), numbers ...*Operand) {
		s.addDerived(name, op, 0, rotate32(fields), append([]*Operand{fRA, fRT}, numbers...)...)
	}
	word("extlwi", Rlwinm, func(n, b int64) (_, _, _ int64) { return b, 0, n - 1 }, count, bit)
	word("extrwi", Rlwinm, func(n, b int64) (_, _, _ int64) { return b + n, -n, 31 }, count, bit)
	word("inslwi", Rlwimi, func(n, b int64) (_, _, _ int64) { return -b, b, b + n - 1 }, count, bit)
	word("insrwi", Rlwimi, func(n, b int64) (_, _, _ int64) { return -b - n, b, b + n - 1 }, count, bit)
	word("rotrwi", Rlwinm, func(n, _ int64) (_, _, _ int64) { return -n, 0, 31 }, bit)
	word("clrrwi", Rlwinm, func(n, _ int64) (_, _, _ int64) { return 0, 0, 31 - n }, bit)
	word("clrlslwi", Rlwinm, func(b, n int64) (_, _, _ int64) { return n, b - n, 31 - n }, bit, bit)
	for _, op := range []Op{Rlwinm, Rlwimi, Rlwnm} {
		s.addDerived(op.String(), op, 0, maskBounds, fRA, fRT, op.Operands()[2], number(-1<<31, 1<<32-1))
	}

	bit, count = number(0, 63), number(0, 64)
	double := func(name string, op Op, fields func(n, b int64) (_, _ int64), numbers ...*Operand) {
		s.addDerived(name, op, 0, rotate64(fields), append([]*Operand{fRA, fRT}, numbers...)...)
	}
	double("extldi", Rldicr, func(n, b int64) (_, _ int64) { return b, n - 1 }, count, bit)
	double("extrdi", Rldicl, func(n, b int64) (_, _ int64) { return b + n, -n }, count, bit)
	double("insrdi", Rldimi, func(n, b int64) (_, _ int64) { return -b - n, b }, count, bit)
	double("rotrdi", Rldicl, func(n, _ int64) (_, _ int64) { return -n, 0 }, bit)
	double("clrrdi", Rldicr, func(n, _ int64) (_, _ int64) { return 0, 63 - n }, bit)
	double("clrlsldi", Rldic, func(b, n int64) (_, _ int64) { return n, b - n }, bit, bit)
}

// maskBounds finds MB and ME for a word rotate whose mask is written as a number.
func maskBounds(args []int64) (Word, error) {
	mask := uint32(args[3])
	if mask == 1<<32-1 {
		return fME.place(31), nil
	}
	first, last := mask&^bits.RotateLeft32(mask, -1), mask&^bits.RotateLeft32(mask, 1)
	if bits.OnesCount32(first) != 1 {
		return 0, errors.New("the mask is not one run of ones")
	}
	return fMB.place(int64(bits.LeadingZeros32(first))) | fME.place(int64(bits.LeadingZeros32(last))), nil
}
