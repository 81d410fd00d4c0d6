package interp

import (
	"math"
	"math/bits"

	"github.com/xeparity/xeparity/emu/ppc"
)

// In 32-bit mode an operation still works on all 64 bits. Only what it says
// about its result, in CR0, CA and OV, comes from the low word.

// integerHandlers leave out the work of the Rc and OE bits.
var integerHandlers = [ppc.NumOps]handler{
	ppc.Addi: addi, ppc.Addis: addi, ppc.Addic: addic, ppc.AddicRc: addic, ppc.Subfic: subfic,
	ppc.Add: add, ppc.Addc: addc, ppc.Adde: adde, ppc.Addme: addme, ppc.Addze: addze,
	ppc.Subf: subf, ppc.Subfc: subfc, ppc.Subfe: subfe, ppc.Subfme: subfme, ppc.Subfze: subfze, ppc.Neg: neg,
	ppc.Mulli: mulli, ppc.Mullw: mullw, ppc.Mulld: mulld,
	ppc.Mulhw: mulhw, ppc.Mulhwu: mulhwu, ppc.Mulhd: mulhd, ppc.Mulhdu: mulhdu,
	ppc.Divw: divw, ppc.Divwu: divwu, ppc.Divd: divd, ppc.Divdu: divdu,

	ppc.Ori: ori, ppc.Oris: ori, ppc.Xori: xori, ppc.Xoris: xori, ppc.Andi: andi, ppc.Andis: andi,
	ppc.And: and, ppc.Andc: andc, ppc.Or: or, ppc.Orc: orc, ppc.Xor: xor, ppc.Nand: nand, ppc.Nor: nor, ppc.Eqv: eqv,
	ppc.Extsb: extsb, ppc.Extsh: extsh, ppc.Extsw: extsw, ppc.Cntlzw: cntlzw, ppc.Cntlzd: cntlzd,
	ppc.Slw: slw, ppc.Srw: srw, ppc.Sraw: sraw, ppc.Srawi: srawi,
	ppc.Sld: sld, ppc.Srd: srd, ppc.Srad: srad, ppc.Sradi: sradi,
	ppc.Rlwinm: rlwinm, ppc.Rlwimi: rlwimi, ppc.Rlwnm: rlwnm,
	ppc.Rldicl: rldic, ppc.Rldicr: rldic, ppc.Rldic: rldic, ppc.Rldimi: rldimi, ppc.Rldcl: rldc, ppc.Rldcr: rldc,
}

// decodeInteger makes d the destination and a the first source, whichever way
// round the word has them. imm is the shifted immediate or the rotate mask.
func (i *instr) decodeInteger(w ppc.Word) {
	i.run, i.shortcut = integerHandlers[i.op], integerShortcuts[i.op]
	if i.op.Operands()[0].Kind == ppc.CRField {
		i.decodeCompare(w)
		return
	}
	if i.op.WritesRA() {
		i.d, i.a = i.a, i.d
	}
	switch i.op {
	case ppc.Addi, ppc.Addis:
		i.imm = uint64(w.SI()) << (16 * bit(i.op == ppc.Addis))
		if i.a == 0 {
			i.run, i.shortcut = li, doLi
		}
	case ppc.Addic, ppc.AddicRc, ppc.Subfic, ppc.Mulli:
		i.imm = uint64(w.SI())
	case ppc.Ori, ppc.Xori, ppc.Andi:
		i.imm = w.UI()
	case ppc.Oris, ppc.Xoris, ppc.Andis:
		i.imm = w.UI() << 16
	case ppc.Rlwinm, ppc.Rlwimi, ppc.Rlwnm, ppc.Rldcl, ppc.Rldcr:
		i.imm = ppc.RotateMask(i.op, w)
	case ppc.Rldicl, ppc.Rldicr, ppc.Rldic, ppc.Rldimi:
		i.b, i.imm = uint8(w.SH64()), ppc.RotateMask(i.op, w)
	case ppc.Sradi:
		i.b = uint8(w.SH64())
	}
	i.suffixed = i.op.Records(w)
	if i.suffixed {
		i.run, i.shortcut = withRecord, recordShortcuts[i.op]
	}
	if i.op.SetsOverflow(w) {
		i.run, i.shortcut = withOverflow, none
	}
}

func withRecord(s *ppc.State, i *instr, e *Engine) *instr {
	integerHandlers[i.op](s, i, e)
	return i.recorded(s)
}

// recorded finishes a record form whose result is already in register d.
func (i *instr) recorded(s *ppc.State) *instr {
	s.CR[0] = order(int32(i.rd(s)), 0) | s.SO
	return i.next()
}

func withOverflow(s *ppc.State, i *instr, e *Engine) *instr {
	s.OV = bit(overflows(i.op, i.ra(s), i.rb(s), s.CA))
	s.SO |= s.OV
	if i.suffixed {
		return withRecord(s, i, e)
	}
	return integerHandlers[i.op](s, i, e)
}

// overflows is OV. Doubleword products and quotients judge all 64 bits in either mode.
func overflows(op ppc.Op, a, b uint64, carry uint8) bool {
	x, y, ca := int64(int32(a)), int64(int32(b)), int64(carry)
	var exact int64
	switch op {
	case ppc.Add, ppc.Addc:
		exact = x + y
	case ppc.Adde:
		exact = x + y + ca
	case ppc.Addme:
		exact = x - 1 + ca
	case ppc.Addze:
		exact = x + ca
	case ppc.Subf, ppc.Subfc:
		exact = y - x
	case ppc.Subfe:
		exact = ^x + y + ca
	case ppc.Subfme:
		exact = ^x - 1 + ca
	case ppc.Subfze:
		exact = ^x + ca
	case ppc.Neg:
		exact = -x
	case ppc.Mullw:
		exact = x * y
	case ppc.Mulld:
		return signedHigh(a, b) != uint64(int64(a*b)>>63)
	case ppc.Divw:
		return !divisible(x, y, math.MinInt32)
	case ppc.Divwu:
		return y == 0
	case ppc.Divd:
		return !divisible(int64(a), int64(b), math.MinInt64)
	case ppc.Divdu:
		return b == 0
	}
	return exact != int64(int32(exact))
}

func li(s *ppc.State, i *instr, _ *Engine) *instr   { return i.set(s, i.imm) }
func addi(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)+i.imm) }
func add(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, i.ra(s)+i.rb(s)) }
func subf(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.rb(s)-i.ra(s)) }
func neg(s *ppc.State, i *instr, _ *Engine) *instr  { return i.set(s, -i.ra(s)) }

// carrying adds three terms and sets CA.
func carrying(s *ppc.State, x, y uint64, carry uint8) uint64 {
	s.CA = uint8((uint64(uint32(x)) + uint64(uint32(y)) + uint64(carry)) >> 32)
	return x + y + uint64(carry)
}

const minusOne = math.MaxUint64

func addic(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, carrying(s, i.ra(s), i.imm, 0)) }
func addc(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, i.ra(s), i.rb(s), 0))
}
func adde(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, i.ra(s), i.rb(s), s.CA))
}
func addme(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, i.ra(s), minusOne, s.CA))
}
func addze(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, carrying(s, i.ra(s), 0, s.CA)) }
func subfic(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, ^i.ra(s), i.imm, 1))
}
func subfc(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, ^i.ra(s), i.rb(s), 1))
}
func subfe(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, ^i.ra(s), i.rb(s), s.CA))
}
func subfme(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, ^i.ra(s), minusOne, s.CA))
}
func subfze(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, carrying(s, ^i.ra(s), 0, s.CA))
}

func signedWord(x uint64) int64 { return int64(int32(x)) }

func signedHigh(a, b uint64) uint64 {
	high, _ := bits.Mul64(a, b)
	return high - uint64(int64(a)>>63)&b - uint64(int64(b)>>63)&a
}

func mulli(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)*i.imm) }
func mulld(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, i.ra(s)*i.rb(s)) }
func mulhd(s *ppc.State, i *instr, _ *Engine) *instr { return i.set(s, signedHigh(i.ra(s), i.rb(s))) }

func mulhdu(s *ppc.State, i *instr, _ *Engine) *instr {
	high, _ := bits.Mul64(i.ra(s), i.rb(s))
	return i.set(s, high)
}

func mullw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(signedWord(i.ra(s))*signedWord(i.rb(s))))
}

// The architecture leaves the high word of the next four results undefined,
// and all of a quotient that does not exist. These are the Cell PPU's values:
// only mulhw extends its sign, and a missing quotient is 0.

func mulhw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(signedWord(i.ra(s))*signedWord(i.rb(s))>>32))
}

func mulhwu(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.set(s, uint64(uint32(i.ra(s)))*uint64(uint32(i.rb(s)))>>32)
}

func divw(s *ppc.State, i *instr, _ *Engine) *instr {
	a, b := int32(i.ra(s)), int32(i.rb(s))
	if !divisible(int64(a), int64(b), math.MinInt32) {
		return i.set(s, 0)
	}
	return i.set(s, uint64(uint32(a/b)))
}

func divwu(s *ppc.State, i *instr, _ *Engine) *instr {
	a, b := uint32(i.ra(s)), uint32(i.rb(s))
	if b == 0 {
		return i.set(s, 0)
	}
	return i.set(s, uint64(a/b))
}

func divd(s *ppc.State, i *instr, _ *Engine) *instr {
	a, b := int64(i.ra(s)), int64(i.rb(s))
	if !divisible(a, b, math.MinInt64) {
		return i.set(s, 0)
	}
	return i.set(s, uint64(a/b))
}

func divdu(s *ppc.State, i *instr, _ *Engine) *instr {
	if i.rb(s) == 0 {
		return i.set(s, 0)
	}
	return i.set(s, i.ra(s)/i.rb(s))
}

func divisible(a, b, lowest int64) bool { return b != 0 && (b != -1 || a != lowest) }

// decodeCompare makes d the CR field, and imm the immediate.
func (i *instr) decodeCompare(w ppc.Word) {
	var bySize [2]handler
	switch i.op {
	case ppc.Cmp:
		bySize = [2]handler{cmpw, cmpd}
	case ppc.Cmpl:
		bySize = [2]handler{cmplw, cmpld}
	case ppc.Cmpi:
		bySize, i.imm = [2]handler{cmpwi, cmpdi}, uint64(w.SI())
	case ppc.Cmpli:
		bySize, i.imm = [2]handler{cmplwi, cmpldi}, w.UI()
	}
	i.run, i.d = bySize[bit(w.L())], uint8(w.BF())
	if w.L() {
		i.shortcut = none
	}
}

// order returns LT, GT or EQ.
func order[T int32 | uint32 | int64 | uint64](a, b T) uint8 {
	return ppc.EQ << (bit(a < b) + bit(a != b))
}

func (i *instr) setField(s *ppc.State, order uint8) *instr {
	s.CR[i.d&7] = order | s.SO
	return i.next()
}

// cmpw and cmplw spell out ra and rb, to stay small enough to inline.

func cmpw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setField(s, order(int32(gprs(s)[i.a]), int32(gprs(s)[i.b])))
}
func cmpd(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setField(s, order(int64(i.ra(s)), int64(i.rb(s))))
}
func cmplw(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setField(s, order(uint32(gprs(s)[i.a]), uint32(gprs(s)[i.b])))
}
func cmpld(s *ppc.State, i *instr, _ *Engine) *instr { return i.setField(s, order(i.ra(s), i.rb(s))) }
func cmpwi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setField(s, order(int32(i.ra(s)), int32(i.imm)))
}
func cmpdi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setField(s, order(int64(i.ra(s)), int64(i.imm)))
}
func cmplwi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.setField(s, order(uint32(i.ra(s)), uint32(i.imm)))
}
func cmpldi(s *ppc.State, i *instr, _ *Engine) *instr { return i.setField(s, order(i.ra(s), i.imm)) }
