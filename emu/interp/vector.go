package interp

import (
	"math"
	"unsafe"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// vectorHandlers has one entry for each meaning that ppc.DecodeVector gives.
// They leave out the work of the Rc bit.
var vectorHandlers = [ppc.NumOps]handler{
	ppc.Lvx: lvx, ppc.Lvebx: lvx, ppc.Lvehx: lvx, ppc.Lvewx: lvx, ppc.Lvlx: lvlx, ppc.Lvrx: lvrx,
	ppc.Stvx: stvx, ppc.Stvebx: stve[uint8], ppc.Stvehx: stve[uint16], ppc.Stvewx: stve[uint32],
	ppc.Stvlx: stvlx, ppc.Stvrx: stvrx, ppc.Lvsl: lvsl, ppc.Lvsr: lvsr,

	ppc.Vaddubm: vadd[uint8], ppc.Vadduhm: vadd[uint16], ppc.Vadduwm: vadd[uint32], ppc.Vaddcuw: vaddcuw,
	ppc.Vaddubs: vadds[uint8], ppc.Vadduhs: vadds[uint16], ppc.Vadduws: vadds[uint32],
	ppc.Vaddsbs: vadds[int8], ppc.Vaddshs: vadds[int16], ppc.Vaddsws: vadds[int32],
	ppc.Vsububm: vsub[uint8], ppc.Vsubuhm: vsub[uint16], ppc.Vsubuwm: vsub[uint32], ppc.Vsubcuw: vsubcuw,
	ppc.Vsububs: vsubs[uint8], ppc.Vsubuhs: vsubs[uint16], ppc.Vsubuws: vsubs[uint32],
	ppc.Vsubsbs: vsubs[int8], ppc.Vsubshs: vsubs[int16], ppc.Vsubsws: vsubs[int32],
	ppc.Vmaxub: vmax[uint8], ppc.Vmaxuh: vmax[uint16], ppc.Vmaxuw: vmax[uint32],
	ppc.Vmaxsb: vmax[int8], ppc.Vmaxsh: vmax[int16], ppc.Vmaxsw: vmax[int32],
	ppc.Vminub: vmin[uint8], ppc.Vminuh: vmin[uint16], ppc.Vminuw: vmin[uint32],
	ppc.Vminsb: vmin[int8], ppc.Vminsh: vmin[int16], ppc.Vminsw: vmin[int32],
	ppc.Vavgub: vavg[uint8], ppc.Vavguh: vavg[uint16], ppc.Vavguw: vavg[uint32],
	ppc.Vavgsb: vavg[int8], ppc.Vavgsh: vavg[int16], ppc.Vavgsw: vavg[int32],
	ppc.Vcmpequb: vcmpeq[uint8], ppc.Vcmpequh: vcmpeq[uint16], ppc.Vcmpequw: vcmpeq[uint32],
	ppc.Vcmpgtub: vcmpgt[uint8], ppc.Vcmpgtuh: vcmpgt[uint16], ppc.Vcmpgtuw: vcmpgt[uint32],
	ppc.Vcmpgtsb: vcmpgt[int8], ppc.Vcmpgtsh: vcmpgt[int16], ppc.Vcmpgtsw: vcmpgt[int32],
	ppc.Vmuleub: vmule[uint8, uint16], ppc.Vmuleuh: vmule[uint16, uint32],
	ppc.Vmulesb: vmule[int8, int16], ppc.Vmulesh: vmule[int16, int32],
	ppc.Vmuloub: vmulo[uint8, uint16], ppc.Vmulouh: vmulo[uint16, uint32],
	ppc.Vmulosb: vmulo[int8, int16], ppc.Vmulosh: vmulo[int16, int32],
	ppc.Vmhaddshs: vmhadd, ppc.Vmhraddshs: vmhadd, ppc.Vmladduhm: vmladduhm,
	ppc.Vmsumubm: vmsum[uint8, uint8], ppc.Vmsummbm: vmsum[int8, uint8],
	ppc.Vmsumuhm: vmsum[uint16, uint16], ppc.Vmsumshm: vmsum[int16, int16],
	ppc.Vmsumuhs: vmsums[uint16, uint32], ppc.Vmsumshs: vmsums[int16, int32],
	ppc.Vsum4ubs: vsum4[uint8, uint32], ppc.Vsum4sbs: vsum4[int8, int32], ppc.Vsum4shs: vsum4[int16, int32],
	ppc.Vsum2sws: vsumAcross, ppc.Vsumsws: vsumAcross,

	ppc.Vand: vand, ppc.Vandc: vandc, ppc.Vor: vor, ppc.Vxor: vxor, ppc.Vnor: vnor, ppc.Vsel: vsel,
	ppc.Vrlb: vrl[uint8], ppc.Vrlh: vrl[uint16], ppc.Vrlw: vrl[uint32],
	ppc.Vslb: vshl[uint8], ppc.Vslh: vshl[uint16], ppc.Vslw: vshl[uint32],
	ppc.Vsrb: vshr[uint8], ppc.Vsrh: vshr[uint16], ppc.Vsrw: vshr[uint32],
	ppc.Vsrab: vshr[int8], ppc.Vsrah: vshr[int16], ppc.Vsraw: vshr[int32],

	ppc.Vsl: vsl, ppc.Vsr: vsr, ppc.Vslo: vslo, ppc.Vsro: vsro, ppc.Vsldoi: vsldoi,
	ppc.Vperm: vperm, ppc.Vpermwi128: vpermwi, ppc.Vrlimi128: vrlimi,
	ppc.Vmrghb: vmrgh[uint8], ppc.Vmrghh: vmrgh[uint16], ppc.Vmrghw: vmrghw,
	ppc.Vmrglb: vmrgl[uint8], ppc.Vmrglh: vmrgl[uint16], ppc.Vmrglw: vmrglw,
	ppc.Vspltb: vsplt[uint8], ppc.Vsplth: vsplt[uint16], ppc.Vspltw: vsplt[uint32],
	ppc.Vspltisb: vspltis[uint8], ppc.Vspltish: vspltis[uint16], ppc.Vspltisw: vspltis[uint32],
	ppc.Vpkuhum: vpk[uint16, uint8], ppc.Vpkuwum: vpk[uint32, uint16],
	ppc.Vpkuhus: vpks[uint16, uint8], ppc.Vpkuwus: vpks[uint32, uint16],
	ppc.Vpkshus: vpks[int16, uint8], ppc.Vpkswus: vpks[int32, uint16],
	ppc.Vpkshss: vpks[int16, int8], ppc.Vpkswss: vpks[int32, int16], ppc.Vpkpx: vpkpx,
	ppc.Vupkhsb: vupkh[int8, int16], ppc.Vupkhsh: vupkh[int16, int32], ppc.Vupkhpx: vupkpx,
	ppc.Vupklsb: vupkl[int8, int16], ppc.Vupklsh: vupkl[int16, int32], ppc.Vupklpx: vupkpx,
	ppc.Vpkd3d128: vpkd3d, ppc.Vupkd3d128: vupkd3d,
	ppc.Mfvscr: mfvscr, ppc.Mtvscr: mtvscr,

	ppc.Vaddfp: vaddfp, ppc.Vsubfp: vsubfp, ppc.Vmulfp128: vmulfp, ppc.Vmaddfp: vmaddfp, ppc.Vnmsubfp: vnmsubfp,
	ppc.Vmsum3fp128: vmsumfp, ppc.Vmsum4fp128: vmsumfp,
	ppc.Vmaxfp: binaryFloat(fpu.Mode.Max), ppc.Vminfp: binaryFloat(fpu.Mode.Min),
	ppc.Vcmpeqfp: binaryFloat(fpu.Mode.Equal), ppc.Vcmpgefp: binaryFloat(fpu.Mode.AtLeast),
	ppc.Vcmpgtfp: binaryFloat(fpu.Mode.Greater), ppc.Vcmpbfp: binaryFloat(fpu.Mode.Bounds),
	ppc.Vrefp: unaryFloat(fpu.Mode.Reciprocal), ppc.Vrsqrtefp: unaryFloat(fpu.Mode.ReciprocalRoot),
	ppc.Vexptefp: unaryFloat(fpu.Mode.Exp2), ppc.Vlogefp: unaryFloat(fpu.Mode.Log2),
	ppc.Vrfin: rounding(math.RoundToEven), ppc.Vrfiz: rounding(math.Trunc),
	ppc.Vrfip: rounding(math.Ceil), ppc.Vrfim: rounding(math.Floor),
	ppc.Vcfux: vcf[uint32], ppc.Vcfsx: vcf[int32], ppc.Vctuxs: vct[uint32], ppc.Vctsxs: vct[int32],
}

// decodeVector makes imm the immediate, and c the second one where there are two.
func (i *instr) decodeVector(w ppc.Word) {
	v := ppc.DecodeVector(i.op, w)
	if v.Op == ppc.Vpkd3d128 && v.Imm%4 == 0 || (v.Op == ppc.Vpkd3d128 || v.Op == ppc.Vupkd3d128) && int(v.Imm/4) >= len(d3dFormats) {
		return // no such width or format is known, so it stays illegal
	}
	if i.op.Family() == ppc.FamilyLoadStore || v.Op == ppc.Lvsl || v.Op == ppc.Lvsr {
		i.keepA, i.keepB, v.Imm = -int8(bit(v.A != 0)), -1, 0
	}
	if v.Op == ppc.Vpkd3d128 || v.Op == ppc.Vrlimi128 {
		v.C = v.Z
	}
	i.op, i.d, i.a, i.b, i.c, i.imm = v.Op, v.D, v.A, v.B, v.C, uint64(v.Imm)
	i.run = vectorHandlers[i.op]
	if v.Rc {
		i.run = withVectorRecord
	}
}

// withVectorRecord says in CR6 whether a comparison held in every lane, or in none.
func withVectorRecord(s *ppc.State, i *instr, e *Engine) *instr {
	next := vectorHandlers[i.op](s, i, e)
	d := i.vd(s)
	s.CR[6] = ppc.LT*bit(d[0]&d[1]&d[2]&d[3] == math.MaxUint32) | ppc.EQ*bit(d[0]|d[1]|d[2]|d[3] == 0)
	return next
}

// words is ppc.Vector, as package fpu takes it.
type words = [4]uint32

func (i *instr) vd(s *ppc.State) *words { return (*words)(&s.VR[i.d&127]) }
func (i *instr) va(s *ppc.State) *words { return (*words)(&s.VR[i.a&127]) }
func (i *instr) vb(s *ppc.State) *words { return (*words)(&s.VR[i.b&127]) }
func (i *instr) vc(s *ppc.State) *words { return (*words)(&s.VR[i.c&127]) }

// setVector finishes an instruction that needed all its operands before it could write.
func (i *instr) setVector(s *ppc.State, v words) *instr {
	*i.vd(s) = v
	return i.next()
}

type element interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32
}

func sizeOf[T element]() int  { return int(unsafe.Sizeof(T(0))) }
func bitsIn[T element]() int  { return 8 * int(unsafe.Sizeof(T(0))) }
func countOf[T element]() int { return 16 / int(unsafe.Sizeof(T(0))) }

// lanes returns a vector's elements in the host's order, for an operation that
// treats each alike.
func lanes[T element](v *words) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(v)), 16/unsafe.Sizeof(T(0)))
}

// get returns element n in the guest's order.
func get[T element](v *words, n int) T {
	at := uint(n * bitsIn[T]())
	return T(v[at/32%4] << (at % 32) >> (32 - bitsIn[T]()))
}

// put fills element n, which is zero so far.
func put[T element](v *words, n int, value T) {
	at := uint(n * bitsIn[T]())
	v[at/32%4] |= uint32(value) << (32 - bitsIn[T]()) >> (at % 32)
}

// saturate gives the nearest value that T has, and notes in VSCR if that is not x.
func saturate[T element](s *ppc.State, x int64) T {
	if int64(T(x)) == x {
		return T(x)
	}
	s.VSCR |= ppc.Saturated
	var lowest T
	if ^lowest < 0 {
		lowest = 1 << (bitsIn[T]() - 1)
	}
	if x < 0 {
		return lowest
	}
	return ^lowest
}

func mfvscr(s *ppc.State, i *instr, _ *Engine) *instr { return i.setVector(s, words{3: s.VSCR}) }

func mtvscr(s *ppc.State, i *instr, _ *Engine) *instr {
	s.VSCR = i.vb(s)[3] & (ppc.NonJava | ppc.Saturated)
	return i.next()
}
