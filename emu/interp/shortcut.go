package interp

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// A call and a return cost more than most instructions do. So one loop names
// the commonest handlers, for the compiler to inline, and makes the commonest
// jumps and accesses to plain memory itself. It must call nothing: a single
// call would make Go keep its variables on the stack.

// shortcut is a case of that loop. Every instruction can also run without its own.
type shortcut uint8

const (
	none shortcut = iota
	doLi
	doAddi
	doAdd
	doSubf
	doNeg
	doAddc
	doAdde
	doAddze
	doSubfc
	doSubfe
	doSubfic
	doMulli
	doMullw
	doMulld
	doMulhwu
	doOri
	doXori
	doAnd
	doAndc
	doOr
	doXor
	doNor
	doExtsb
	doExtsh
	doExtsw
	doCntlzw
	doSlw
	doSrw
	doSld
	doSrd
	doRlwinm
	doRlwimi
	doRldic
	doCmpw
	doCmpwi
	doCmplw
	doCmplwi
	doNear
	doNearCounted
	doMflr
	doMtlr
	doMtctr
	doAddicRecord
	doAndiRecord
	doOrRecord
	doRlwinmRecord
	doFar
	doBclr
	doBcctr
	doLbz
	doLhz
	doLha
	doLwz
	doLd
	doLfs
	doLfd
	doStb
	doSth
	doStw
	doStd
	doStfs
	doStfd
)

var integerShortcuts = [ppc.NumOps]shortcut{
	ppc.Addi: doAddi, ppc.Addis: doAddi, ppc.Add: doAdd, ppc.Subf: doSubf, ppc.Neg: doNeg,
	ppc.Addc: doAddc, ppc.Adde: doAdde, ppc.Addze: doAddze, ppc.Subfc: doSubfc, ppc.Subfe: doSubfe, ppc.Subfic: doSubfic,
	ppc.Mulli: doMulli, ppc.Mullw: doMullw, ppc.Mulld: doMulld, ppc.Mulhwu: doMulhwu,
	ppc.Ori: doOri, ppc.Oris: doOri, ppc.Xori: doXori, ppc.Xoris: doXori,
	ppc.And: doAnd, ppc.Andc: doAndc, ppc.Or: doOr, ppc.Xor: doXor, ppc.Nor: doNor,
	ppc.Extsb: doExtsb, ppc.Extsh: doExtsh, ppc.Extsw: doExtsw, ppc.Cntlzw: doCntlzw,
	ppc.Slw: doSlw, ppc.Srw: doSrw, ppc.Sld: doSld, ppc.Srd: doSrd,
	ppc.Rlwinm: doRlwinm, ppc.Rlwimi: doRlwimi, ppc.Rldicl: doRldic, ppc.Rldicr: doRldic, ppc.Rldic: doRldic,
	ppc.Cmp: doCmpw, ppc.Cmpi: doCmpwi, ppc.Cmpl: doCmplw, ppc.Cmpli: doCmplwi,
}

var recordShortcuts = [ppc.NumOps]shortcut{
	ppc.AddicRc: doAddicRecord, ppc.Andi: doAndiRecord, ppc.Andis: doAndiRecord, ppc.Or: doOrRecord, ppc.Rlwinm: doRlwinmRecord,
}

// The compiler makes a copy of the loop for each of these, and knows their sizes.
type (
	plain   struct{}
	tracing struct{ _ byte }
)

func finishAccess[M plain | tracing](s *ppc.State, i *instr, e *Engine, addr uint32) *instr {
	if unsafe.Sizeof(*new(M)) != 0 {
		e.note(Traced{i.pc, i.op, i.c, addr})
	}
	return i.accessed(s, addr)
}

// takeShortcuts runs instructions until one needs its handler.
//
//nolint:gocyclo // a flat switch, which is fast only as one function
func takeShortcuts[M plain | tracing](s *ppc.State, i *instr, e *Engine, budget uint64) (next *instr, left uint64) {
	_, space := s.PC, e.mem // one nil check for the whole loop
	for ; budget > 0; budget-- {
		switch i.shortcut {
		case none, math.MaxUint8: // with both ends named, the jump needs no check of its range
			return i, budget
		case doLi:
			i = li(s, i, e)
		case doAddi:
			i = addi(s, i, e)
		case doAdd:
			i = add(s, i, e)
		case doSubf:
			i = subf(s, i, e)
		case doNeg:
			i = neg(s, i, e)
		case doAddc:
			i = addc(s, i, e)
		case doAdde:
			i = adde(s, i, e)
		case doAddze:
			i = addze(s, i, e)
		case doSubfc:
			i = subfc(s, i, e)
		case doSubfe:
			i = subfe(s, i, e)
		case doSubfic:
			i = subfic(s, i, e)
		case doMulli:
			i = mulli(s, i, e)
		case doMullw:
			i = mullw(s, i, e)
		case doMulld:
			i = mulld(s, i, e)
		case doMulhwu:
			i = mulhwu(s, i, e)
		case doOri:
			i = ori(s, i, e)
		case doXori:
			i = xori(s, i, e)
		case doAnd:
			i = and(s, i, e)
		case doAndc:
			i = andc(s, i, e)
		case doOr:
			i = or(s, i, e)
		case doXor:
			i = xor(s, i, e)
		case doNor:
			i = nor(s, i, e)
		case doExtsb:
			i = extsb(s, i, e)
		case doExtsh:
			i = extsh(s, i, e)
		case doExtsw:
			i = extsw(s, i, e)
		case doCntlzw:
			i = cntlzw(s, i, e)
		case doSlw:
			i = slw(s, i, e)
		case doSrw:
			i = srw(s, i, e)
		case doSld:
			i = sld(s, i, e)
		case doSrd:
			i = srd(s, i, e)
		case doRlwinm:
			i = rlwinm(s, i, e)
		case doRlwimi:
			i = rlwimi(s, i, e)
		case doRldic:
			i = rldic(s, i, e)
		case doCmpw:
			i = cmpw(s, i, e)
		case doCmpwi:
			i = cmpwi(s, i, e)
		case doCmplw:
			i = cmplw(s, i, e)
		case doCmplwi:
			i = cmplwi(s, i, e)
		case doNear:
			loops := int64(i.imm) <= 0
			i = near(s, i, e)
			if e.arrive(i) && loops {
				return i, budget - 1
			}
		case doNearCounted:
			i = nearCounted(s, i, e)
			if e.arrive(i) {
				return i, budget - 1
			}
		case doMflr:
			i = mflr(s, i, e)
		case doMtlr:
			i = mtlr(s, i, e)
		case doMtctr:
			i = mtctr(s, i, e)
		case doAddicRecord:
			addic(s, i, e)
			i = i.recorded(s)
		case doAndiRecord:
			andi(s, i, e)
			i = i.recorded(s)
		case doOrRecord:
			or(s, i, e)
			i = i.recorded(s)
		case doRlwinmRecord:
			rlwinm(s, i, e)
			i = i.recorded(s)
		case doFar:
			target := e.atRecent(uint32(i.imm))
			if target == nil {
				return i, budget
			}
			i = i.jump(s, target)
			if e.arrive(i) {
				return i, budget - 1
			}
		case doBclr:
			target := e.atRecent(uint32(s.LR))
			if target == nil {
				return i, budget
			}
			i = i.jump(s, target)
			if e.arrive(i) {
				return i, budget - 1
			}
		case doBcctr:
			target := e.atRecent(uint32(s.CTR))
			if target == nil || e.hot != 0 && uint32(s.CTR) != uint32(i.imm) {
				return i, budget
			}
			i = i.jump(s, target)
			if e.arrive(i) {
				return i, budget - 1
			}
		case doLbz:
			addr := i.address(s)
			p := space.ForRead(addr, 1)
			if p == nil {
				return i, budget
			}
			gprs(s)[i.d] = uint64(p[0])
			i = finishAccess[M](s, i, e, addr)
		case doLhz:
			addr := i.address(s)
			p := space.ForRead(addr, 2)
			if p == nil {
				return i, budget
			}
			gprs(s)[i.d] = uint64(binary.BigEndian.Uint16(p[:]))
			i = finishAccess[M](s, i, e, addr)
		case doLha:
			addr := i.address(s)
			p := space.ForRead(addr, 2)
			if p == nil {
				return i, budget
			}
			gprs(s)[i.d] = uint64(int16(binary.BigEndian.Uint16(p[:])))
			i = finishAccess[M](s, i, e, addr)
		case doLwz:
			addr := i.address(s)
			p := space.ForRead(addr, 4)
			if p == nil {
				return i, budget
			}
			gprs(s)[i.d] = uint64(binary.BigEndian.Uint32(p[:]))
			i = finishAccess[M](s, i, e, addr)
		case doLd:
			addr := i.address(s)
			p := space.ForRead(addr, 8)
			if p == nil {
				return i, budget
			}
			gprs(s)[i.d] = binary.BigEndian.Uint64(p[:])
			i = finishAccess[M](s, i, e, addr)
		case doLfs:
			addr := i.address(s)
			p := space.ForRead(addr, 4)
			if p == nil {
				return i, budget
			}
			s.FPR[i.d&31] = fpu.Widen(binary.BigEndian.Uint32(p[:]))
			i = finishAccess[M](s, i, e, addr)
		case doLfd:
			addr := i.address(s)
			p := space.ForRead(addr, 8)
			if p == nil {
				return i, budget
			}
			s.FPR[i.d&31] = binary.BigEndian.Uint64(p[:])
			i = finishAccess[M](s, i, e, addr)
		case doStb:
			addr := i.address(s)
			p := space.ForWrite(addr, 1)
			if p == nil {
				return i, budget
			}
			p[0] = uint8(i.rd(s))
			i = finishAccess[M](s, i, e, addr)
		case doSth:
			addr := i.address(s)
			p := space.ForWrite(addr, 2)
			if p == nil {
				return i, budget
			}
			binary.BigEndian.PutUint16(p[:], uint16(i.rd(s)))
			i = finishAccess[M](s, i, e, addr)
		case doStw:
			addr := i.address(s)
			p := space.ForWrite(addr, 4)
			if p == nil {
				return i, budget
			}
			binary.BigEndian.PutUint32(p[:], uint32(i.rd(s)))
			i = finishAccess[M](s, i, e, addr)
		case doStd:
			addr := i.address(s)
			p := space.ForWrite(addr, 8)
			if p == nil {
				return i, budget
			}
			binary.BigEndian.PutUint64(p[:], i.rd(s))
			i = finishAccess[M](s, i, e, addr)
		case doStfs:
			addr := i.address(s)
			p := space.ForWrite(addr, 4)
			if p == nil {
				return i, budget
			}
			binary.BigEndian.PutUint32(p[:], fpu.Narrow(s.FPR[i.d&31]))
			i = finishAccess[M](s, i, e, addr)
		case doStfd:
			addr := i.address(s)
			p := space.ForWrite(addr, 8)
			if p == nil {
				return i, budget
			}
			binary.BigEndian.PutUint64(p[:], s.FPR[i.d&31])
			i = finishAccess[M](s, i, e, addr)
		}
	}
	return i, 0
}
