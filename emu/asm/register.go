package asm

import (
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// register reads a register's name, in either case. The number may be too high
// for an operand, which the instruction's own check reports.
func register(name string) (kind ppc.OperandKind, n int64, ok bool) {
	name = strings.ToLower(name)
	digits := len(name)
	for scale := int64(1); digits > 0 && isDigit(name[digits-1]) && scale < 1000; scale *= 10 {
		digits--
		n += scale * int64(name[digits]-'0')
	}
	if digits == len(name) {
		return namedRegister(name)
	}
	switch name[:digits] {
	case "r", "r.":
		return ppc.GPR, n, true
	case "f", "f.", "fr", "fp":
		return ppc.FPR, n, true
	case "v", "v.", "vr":
		return ppc.VR, n, true
	case "cr", "cr.":
		return ppc.CRField, n, true
	}
	return 0, 0, false
}

func namedRegister(name string) (kind ppc.OperandKind, n int64, ok bool) {
	switch name {
	case "sp":
		return ppc.GPR, 1, true
	case "rtoc":
		return ppc.GPR, 2, true
	case "lt":
		return ppc.CRBit, 0, true
	case "gt":
		return ppc.CRBit, 1, true
	case "eq":
		return ppc.CRBit, 2, true
	case "so", "un":
		return ppc.CRBit, 3, true
	}
	return 0, 0, false
}

var specialRegisters = map[string]int64{
	"xer": ppc.SprXER, "lr": ppc.SprLR, "ctr": ppc.SprCTR, "vrsave": ppc.SprVRSave,
	"tb": ppc.SprTimeBase, "tbl": ppc.SprTimeBase, "tbu": ppc.SprTimeBaseUpper,
}

var registerKinds = [...]string{
	ppc.GPR:     "a general register",
	ppc.FPR:     "a floating-point register",
	ppc.VR:      "a vector register",
	ppc.CRField: "a condition field",
	ppc.CRBit:   "a condition bit",
}

// registerOperand reads name as a register, if the operand can be one.
func (p *parser) registerOperand(name string) (int64, bool) {
	want := p.kind
	switch want {
	case ppc.Number:
		if !p.spr {
			return 0, false
		}
		n, ok := specialRegisters[strings.ToLower(name)]
		return n, ok
	case ppc.Offset, ppc.Target:
		return 0, false
	case ppc.GPROrZero:
		want = ppc.GPR
	}
	kind, n, ok := register(name)
	// A bit is written with its field, as in 4*cr1+eq.
	if ok && kind != want && (kind != ppc.CRField || want != ppc.CRBit) {
		p.fail("%s is %s, where %s is needed", name, registerKinds[kind], registerKinds[want])
	}
	return n, ok
}
