package interp_test

import (
	"math"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/ppc"
)

// This file is every way in which the comparison with QEMU is narrowed, and why.

// sharedWithQEMU leaves out what QEMU lacks, what is its own host's, and the
// estimates, which it computes exactly.
func sharedWithQEMU(op ppc.Op) bool {
	return op == ppc.Dcbz128 || !strings.HasSuffix(op.String(), "128") && !slices.Contains([]ppc.Op{
		ppc.Lvlx, ppc.Lvlxl, ppc.Lvrx, ppc.Lvrxl, ppc.Stvlx, ppc.Stvlxl, ppc.Stvrx, ppc.Stvrxl,
		ppc.Sc, ppc.Mftb, ppc.Mfmsr, ppc.Mtmsr, ppc.Mtmsrd,
		ppc.Fres, ppc.Frsqrte, ppc.Vrefp, ppc.Vrsqrtefp, ppc.Vexptefp, ppc.Vlogefp,
	}, op)
}

// qemuCPU is the 970, Xenon's nearest relation, unless that lacks the instruction.
func qemuCPU(op ppc.Op) string {
	if op == ppc.Ldbrx || op == ppc.Stdbrx {
		return "power7"
	}
	return "970fx"
}

func isSingle(op ppc.Op) bool { return op.Bits()>>26 == 59 }

// narrowInputs steers a case away from where QEMU is no guide.
func narrowInputs(op ppc.Op, c *ppctest.Case) {
	s, w := &c.State, c.Word
	// A QEMU user process takes a signal for an enabled exception; a title does not.
	s.FPSCR &^= fpu.Enables | fpu.FEX
	// QEMU sets FX at every exception, and never in mtfsb1. The ISA sets it when an exception bit turns on.
	if s.FPSCR&(fpu.VX|fpu.OX|fpu.UX|fpu.ZX|fpu.XX) != 0 || op == ppc.Mtfsb1 {
		s.FPSCR |= fpu.FX
	}
	if isSingle(op) {
		// Captures show the console's own answers to magnitudes and NaNs that no single has.
		for _, n := range []uint32{w.RA(), w.RB(), w.RC()} {
			if x := math.Abs(math.Float64frombits(s.FPR[n])); !(x >= 0x1p-149 && x < 0x1p128) {
				s.FPR[n] = fpu.Widen(fpu.Narrow(s.FPR[n]))
			}
		}
	}
	switch op {
	case ppc.Fnmadd, ppc.Fnmadds, ppc.Fnmsub, ppc.Fnmsubs:
		// The ISA negates after rounding and QEMU before, which shows toward either infinity.
		s.FPSCR &^= 2
	case ppc.Mfocrf, ppc.Mtocrf:
		// Undefined unless exactly one field is chosen.
		c.Word = w&^(0xFF<<12) | 1<<(12+w.FXM()%8)
	case ppc.Dcbst, ppc.Dcbf, ppc.Icbi:
		// QEMU faults where nothing is mapped. We never do, and nor does Xenia.
		c.Word, s.GPR[w.RB()] = w&^(31<<16|2<<21), ppctest.DataAddr
	case ppc.Dst, ppc.Dstst:
		c.Word |= 1 << 16 // QEMU refuses the invalid form with r0; all we do is nothing
	case ppc.Vsl, ppc.Vsr:
		// Undefined unless all bytes have one count. Captures cover the rest.
		counts := &s.VR[w.RB()]
		for n := range counts {
			counts[n] = counts[n]&^0x07070707 | counts[3]&7*0x01010101
		}
	}
}

// narrowOutcome blanks, on either side, what the ISA leaves undefined or QEMU gets wrong.
func narrowOutcome(op ppc.Op, c *ppctest.Case, out *ppctest.Outcome) {
	in, s, w := &c.State, &out.State, c.Word
	s.DropReservation() // the driver cannot see it
	if s.FPSCR&fpu.FEX != 0 || loadsOwnAddress(op, c) {
		*out = ppctest.Outcome{}
	}
	if op.Family() == ppc.FamilyFloat && len(op.Operands()) > 1 && op.Operands()[0].Kind == ppc.FPR {
		s.FPSCR &^= fpu.FR // QEMU never sets it; the Cell's captures do
	}
	const classC = fpu.FPRF &^ fpu.FPCC
	if x := math.Abs(math.Float64frombits(s.FPR[w.RT()])); (isSingle(op) || op == ppc.Frsp) && x > 0 && x < 0x1p-126 {
		s.FPSCR &^= classC // QEMU classes a single result as a double; the Cell's captures do not
	}
	switch op {
	case ppc.Divw, ppc.Divwu, ppc.Divd, ppc.Divdu:
		if !hasQuotient(op, in.GPR[w.RA()], in.GPR[w.RB()]) {
			s.GPR[w.RT()], s.CR[0] = 0, s.CR[0]&ppc.SO // undefined
		}
	case ppc.Mulhw:
		s.GPR[w.RT()] &= math.MaxUint32 // undefined
	case ppc.Fctiw, ppc.Fctiwz:
		s.FPR[w.RT()] &= math.MaxUint32 // undefined
		fallthrough
	case ppc.Fctid, ppc.Fctidz:
		s.FPSCR &^= fpu.FPRF // undefined
	case ppc.Fcmpu, ppc.Fcmpo:
		s.FPSCR &^= fpu.FI | classC // QEMU changes them; the ISA does not
	case ppc.Mffs:
		s.FPR[w.RT()] &= math.MaxUint32 // undefined
	case ppc.Mtfsb1:
		s.FPSCR &^= fpu.NI // QEMU sets it only through mtfsf and mtfsfi
	case ppc.Mtvscr:
		s.VSCR &= ppc.NonJava | ppc.Saturated // the rest is reserved
	case ppc.Lvebx, ppc.Lvehx, ppc.Lvewx:
		keepAddressedElement(op, c, &s.VR[w.RT()]) // the others are undefined
	}
}

func hasQuotient(op ppc.Op, a, b uint64) bool {
	if op == ppc.Divw || op == ppc.Divwu {
		a, b = a<<32, uint64(int32(b))
	}
	return b != 0 && (op == ppc.Divwu || op == ppc.Divdu || a != 1<<63 || int64(b) != -1)
}

// loadsOwnAddress finds the invalid string loads, which QEMU refuses.
func loadsOwnAddress(op ppc.Op, c *ppctest.Case) bool {
	w := c.Word
	loads := func(register, bytes uint32) bool { return (register-w.RT())%32*4 < bytes }
	count := uint32(c.State.ByteCount)
	return op == ppc.Lswi && loads(w.RA(), (w.RB()-1)%32+1) ||
		op == ppc.Lswx && (w.RA() != 0 && loads(w.RA(), count) || loads(w.RB(), count))
}

func keepAddressedElement(op ppc.Op, c *ppctest.Case, v *ppc.Vector) {
	addr := c.State.GPR[c.Word.RB()]
	if c.Word.RA() != 0 {
		addr += c.State.GPR[c.Word.RA()]
	}
	size := map[ppc.Op]uint64{ppc.Lvebx: 1, ppc.Lvehx: 2, ppc.Lvewx: 4}[op]
	word, element := addr%16/4, v[addr%16/4]<<(addr%4&-size*8)>>(32-size*8)
	*v = ppc.Vector{}
	v[word] = element
}
