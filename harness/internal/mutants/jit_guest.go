package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// guardedOps between them pass every guard of a single instruction, and get many more cases.
var guardedOps = []ppc.Op{
	ppc.Tw, ppc.Td, ppc.Lfs, ppc.Stfs, ppc.Fadd, ppc.Fmul, ppc.Fmuls, ppc.Fmadd, ppc.Fmadds, ppc.Frsp, ppc.Fcfid, ppc.Fctiwz, ppc.Fsel,
	ppc.Fcmpu, ppc.Fres, ppc.Vaddfp, ppc.Vmulfp128, ppc.Vmaddfp, ppc.Vmsum4fp128, ppc.Vmaxfp, ppc.Vrfip, ppc.Vrefp, ppc.Vrsqrtefp,
	ppc.Vctsxs, ppc.Vctuxs, ppc.Vaddsws, ppc.Vsubsws, ppc.Vsum4sbs, ppc.Vsumsws, ppc.Adde, ppc.Sraw,
}

// driver runs each case of a table. A case has 128 bytes for an access, the
// operands, its code, how often to run that, and room for the results.
const driver = `
function _start
	la r14, cases
1:	lwz r15, 276(r14)
2:	.irp n, 1, 2, 3, 4
	li r9, 112 + 16 * \n; lvx v\n, r14, r9
	lfd f\n, 184 + 8 * \n(r14)
	.endr
	ld r3, 224(r14); ld r4, 232(r14); ld r5, 240(r14); ld r6, 248(r14)
	ld r9, 256(r14); mtcr r9; mtxer r9
	lfd f0, 264(r14); mtfsf 0xFF, f0
	lwz r9, 272(r14); mtctr r9
	mr r7, r14; li r8, 8; mr r30, r3; mr r31, r4
	bctrl
	std r3, 280(r14); stfd f1, 288(r14); stw r7, 296(r14); stw r31, 300(r14)
	li r9, 304; stvx v1, r14, r9
	mfvscr v0; li r9, 320; stvx v0, r14, r9
	mffs f0; stfd f0, 336(r14)
	mfcr r9; stw r9, 344(r14); mfxer r9; stw r9, 348(r14)
	mfmsr r9; std r9, 352(r14); mfctr r9; std r9, 360(r14)
	addic. r15, r15, -1
	bne 2b
	addi r14, r14, 384
	lwz r9, 272(r14)
	cmpwi r9, 0
	bne 1b
	return 0
`

const signalling = 0x7FA00001

var (
	awkwardSingles = []uint32{
		0, 1, 0x00800000, 0x3F800000, 0xBFC00000, 0x40490FDB, 0x3EAAAAAB, 0x4F000000, 0xCF800000, 0x7F7FFFFF, 0xFF800000,
		0x7FC00001, 0xFFC00002, 0x7FC00003, signalling,
	}
	awkwardDoubles = []uint64{1, 0x380FFFFFFFFFFFFF, 0x3FF0000010000001, 0x7FE0000000000000, 0x7FF4000000000001}

	// The product of each pair rounds up to the smallest normal number.
	brinkSingles = [4]uint32{0x01000001, 0x3EFFFFFE}
	brinkDoubles = [4]uint64{0x0020000000000001, 0x3FDFFFFFFFFFFFFE}
)

// operands are a case's first four registers of each file.
type operands struct {
	vectors         [4]ppc.Vector
	floats, numbers [4]uint64
}

type guestWriter struct {
	*rand.Rand
	code, data strings.Builder
}

// guestFor returns a guest that runs an instruction in several places, and keeps all results in memory.
func guestFor(op ppc.Op) string {
	w := &guestWriter{Rand: rand.New(rand.NewPCG(uint64(op.Bits()), 0))}
	places, signals := 6, []int{0}
	if slices.Contains(guardedOps, op) {
		// So many signals bring each of an eager JIT's treatments.
		places, signals = 180, []int{0, 16, 32}
	}
	for place := range places {
		fmt.Fprintf(&w.code, "place%d: .long %#x; blr\n", place, uint32(w.instruction(op)))
		if n := signals[place%len(signals)]; n > 0 {
			w.addCase(place, n, w.operandsOf([4]uint32{signalling, signalling, signalling, signalling}, true))
		}
		for range 6 {
			w.addCase(place, 1, w.operands())
		}
	}
	return driver + w.code.String() + ".data\n.balign 128\ncases:\n" + w.data.String() + ".space 384\n"
}

// instruction has its result in the first register of a file, and its sources in those that follow.
func (w *guestWriter) instruction(op ppc.Op) ppc.Word {
	for {
		word := op.Bits() | ppc.Word(w.Uint32())&op.FreeBits()
		for n, o := range op.Operands() {
			word = o.Set(word, operandValue(op, n, o.Value(word)))
		}
		interpreted := op.SetsOverflow(word) || op.Family() == ppc.FamilyFloat && op.Records(word)
		if !interpreted {
			return word
		}
	}
}

func operandValue(op ppc.Op, n int, random int64) int64 {
	kind, accesses := op.Operands()[n].Kind, op.Family() == ppc.FamilyLoadStore
	switch {
	case kind == ppc.Offset:
		return 8
	case accesses && kind == ppc.GPROrZero:
		return 7
	case accesses && kind == ppc.GPR && n > 0:
		return 8
	case op.Shape().Extent == ppc.UpToR31:
		return 30
	case kind == ppc.GPR, kind == ppc.GPROrZero:
		return int64(3 + n)
	case kind == ppc.FPR, kind == ppc.VR:
		return int64(1 + n)
	}
	fixed := map[ppc.Op]int64{ppc.Mfspr: ppc.SprCTR, ppc.Mtspr: ppc.SprCTR, ppc.Mftb: ppc.SprTimeBase, ppc.Mfocrf: 4, ppc.Mtocrf: 4}
	switch {
	case fixed[op] != 0:
		return fixed[op]
	case n == 0 && (op == ppc.Tw || op == ppc.Twi):
		return 16 // less than
	case n == 0 && (op == ppc.Td || op == ppc.Tdi):
		return 1 // greater than, without sign
	}
	return random
}

func (w *guestWriter) operands() operands {
	var singles [4]uint32
	for n := range singles {
		singles[n] = awkwardSingles[w.IntN(len(awkwardSingles))]
	}
	switch w.IntN(5) {
	case 0:
		return w.operandsOf([4]uint32{0x3FC00000, 0x40490FDB, 0xBEAAAAAB, 0x41200000}, true)
	case 1:
		order, o := w.Perm(4), w.operandsOf(singles, false)
		for n := range o.vectors {
			o.vectors[n] = ppc.Vector{brinkSingles[order[n]]}
			o.floats[n] = math.Float64bits(float64(math.Float32frombits(brinkSingles[order[n]])))
		}
		if w.IntN(2) == 0 {
			for n := range o.floats {
				o.floats[n] = brinkDoubles[order[n]]
			}
		}
		return o
	case 2:
		o := w.operandsOf(singles, false)
		o.floats[w.IntN(4)] = awkwardDoubles[w.IntN(len(awkwardDoubles))]
		for n := range o.vectors {
			o.vectors[n] = ppc.Vector{w.Uint32(), w.Uint32(), w.Uint32(), w.Uint32() | 0x7FFFFF00}
		}
		return o
	}
	return w.operandsOf(singles, false)
}

// operandsOf puts each number in one word of its vector, or in all. With more, one guard would hide the next.
func (w *guestWriter) operandsOf(singles [4]uint32, inAll bool) (o operands) {
	const one = 0x3F800000
	for n, x := range singles {
		o.vectors[n] = ppc.Vector{one, one, x, one}
		if inAll {
			o.vectors[n] = ppc.Vector{x, x, x, x}
		}
		o.floats[n], o.numbers[n] = math.Float64bits(float64(math.Float32frombits(x))), w.Uint64()>>(w.IntN(2)*58)
		if x<<1 > 0xFF<<24 { // a NaN, which the conversion may have changed
			o.floats[n] = uint64(x>>31)<<63 | 0x7FF<<52 | uint64(x&0x7FFFFF)<<29
		}
	}
	return o
}

func (w *guestWriter) addCase(place, times int, o operands) {
	const inexact, summaryOverflow = 1 << 25, 1 << 31
	fmt.Fprintf(&w.data, ".long 1, 2, %#x, 3; .space 112, 0x5A\n", o.vectors[1][2])
	for _, v := range o.vectors {
		fmt.Fprintf(&w.data, ".long %#x, %#x, %#x, %#x\n", v[0], v[1], v[2], v[3])
	}
	for _, x := range slices.Concat(o.floats[:], o.numbers[:], []uint64{uint64(w.Uint32() &^ summaryOverflow), inexact * min(w.Uint64N(8), 1)}) {
		fmt.Fprintf(&w.data, ".quad %#x\n", x)
	}
	fmt.Fprintf(&w.data, ".long place%d, %d; .space 104\n", place, times)
}
