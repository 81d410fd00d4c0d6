package cpu

import (
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Operands returns the registers that w names or implies, read or written, when it runs from s.
func Operands(w ppc.Word, s *ppc.State) []*Register {
	op := ppc.Decode(w)
	if op == ppc.Invalid {
		return nil
	}
	var all []*Register
	add := func(name string) {
		if r := Named(name); !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	for _, o := range op.Operands() {
		switch n := strconv.FormatInt(o.Value(w), 10); {
		case o.Kind == ppc.GPR, o.Kind == ppc.GPROrZero && n != "0":
			add("r" + n)
		case o.Kind == ppc.FPR:
			add("f" + n)
		case o.Kind == ppc.VR:
			add("v" + n)
		case o.Kind == ppc.CRField, o.Kind == ppc.CRBit:
			add("cr")
		}
	}
	if op == ppc.Stmw || op == ppc.Stswi || op == ppc.Stswx {
		for n := range (AccessOf(w, s).Size + 3) / 4 {
			add("r" + strconv.Itoa(int(w.RT()+n)%32))
		}
	}
	for _, name := range implied(op) {
		add(name)
	}
	return all
}

// implied lists what an instruction may read without naming it.
func implied(op ppc.Op) []string {
	switch op {
	case ppc.Bc:
		return []string{"ctr"}
	case ppc.Bclr, ppc.Bcctr:
		return []string{"lr", "ctr"}
	case ppc.Mfspr:
		return []string{"lr", "ctr", "xer", "vrsave"}
	case ppc.Mfmsr, ppc.Mtmsr, ppc.Mtmsrd:
		return []string{"msr"}
	case ppc.Lswx, ppc.Stswx:
		return []string{"xer"}
	case ppc.Stwcx, ppc.Stdcx:
		return []string{"xer", "reservation"}
	}
	switch op.Family() {
	case ppc.FamilyInteger:
		return []string{"xer"}
	case ppc.FamilyCR:
		return []string{"cr", "xer"}
	case ppc.FamilyFloat:
		return []string{"fpscr"}
	case ppc.FamilyVector:
		return []string{"vscr"}
	}
	return nil
}
