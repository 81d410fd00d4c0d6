package jit

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/ppc"
)

// A generated program's memory. Its code straddles two pages, and the page
// after its data is missing.
const (
	codePages = 0x82000000
	codeAddr  = codePages + 0xF00
	codeSize  = 0x2000
	dataAddr  = 0x82010000
	dataSize  = 0x2000
)

// No generated instruction writes these registers, but for an update of its base.
const (
	dataBase    = 1  // the middle of the data
	edgeBase    = 20 // near its end
	smallIndex  = 29
	codeBase    = 21
	sparePatch  = 22 // an instruction to store in the code
	firstTarget = 23 // it and the next hold addresses in the code
)

// The registers in use are the first few of these, so that a program can crowd
// either the host's registers or a few of the guest's.
var freeGPRs = []int64{3, 12, 9, 4, 8, 0, 31, 7, 10, 6, 5, 11, 30, 28, 27, 26, 25, 19, 18, 17, 16, 15, 14, 13, 2}

// Compilers use some instructions far more than others.
var (
	commonInteger = []ppc.Op{
		ppc.Cmpi, ppc.Cmpl, ppc.Cmp, ppc.Addi, ppc.Add, ppc.Or, ppc.Rlwinm, ppc.Srawi, ppc.AddicRc, ppc.Subfc, ppc.Adde, ppc.Subfe,
		ppc.Lwz, ppc.Stw, ppc.Lbzu, ppc.Lwzx,
	}
	simpleInteger = []ppc.Op{ppc.Addi, ppc.Addis, ppc.Add, ppc.Subf, ppc.Neg, ppc.Or, ppc.Xori, ppc.Extsh, ppc.Rlwinm}
	commonSingle  = []ppc.Op{ppc.Lfs, ppc.Lfs, ppc.Stfs, ppc.Fadds, ppc.Fmuls, ppc.Fmadds, ppc.Fnmsubs, ppc.Fmr, ppc.Fcmpu, ppc.Fctiwz, ppc.Frsp, ppc.Cror}
	commonDouble  = []ppc.Op{ppc.Lfd, ppc.Stfd, ppc.Fsub, ppc.Fmul, ppc.Fmadd, ppc.Fneg, ppc.Fsel, ppc.Fcmpu, ppc.Fctid, ppc.Fcfid, ppc.Frsqrte}
	commonVector  = []ppc.Op{ppc.Lvx128, ppc.Stvx128, ppc.Vaddfp, ppc.Vmaddfp, ppc.Vmulfp128, ppc.Vcmpgtfp, ppc.Vspltw, ppc.Vor, ppc.Vmsum3fp128}
)

// program is code with any control flow at all. It need not end, since the budget does.
type program struct {
	*ppctest.Generator
	ops       [][]ppc.Op
	registers int // how many of each file it uses
	fields    int // of CR
	awkward   int // in how many of 100 cases a number is, or an address is wild
	words     []ppc.Word
	leaves    []int // where functions that call no others begin
}

func drawProgram(t *rapid.T) *program {
	g := &program{Generator: ppctest.NewGenerator(rapid.Uint64().Draw(t, "seed"))}
	g.Tame = true
	g.registers, g.fields = 2+g.IntN(len(freeGPRs)-1), 1+g.IntN(3)*g.IntN(4)
	g.awkward = g.IntN(2) * g.IntN(20)
	common := [][]ppc.Op{commonInteger, commonSingle, commonDouble, commonVector}
	for range 1 + g.IntN(3) {
		g.ops = append(g.ops, choose(g.Rand, common...))
	}
	for family := range ppc.FamilySystem + 1 {
		if family != ppc.FamilyBranch && g.IntN(6) == 0 {
			g.ops = append(g.ops, slices.DeleteFunc(slices.Collect(ppc.Ops()), func(op ppc.Op) bool { return op.Family() != family }))
		}
	}
	g.write(rapid.IntRange(1, 40).Draw(t, "blocks"))
	return g
}

func choose[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func encode(op ppc.Op, values ...int64) ppc.Word {
	w := op.Bits()
	for n, value := range values {
		w = op.Operands()[n].Set(w, value)
	}
	return w
}

const (
	linkBit = 1
	always  = ppc.BOIgnoreCR | ppc.BOKeepCTR
)

// write makes a body that ends by starting again, and then the leaves.
func (g *program) write(blocks int) {
	longest := choose(g.Rand, 3, 6, 12, 90/(1+blocks/8))
	var ends, starts []int
	block := func() {
		starts = append(starts, len(g.words))
		for range g.IntN(3) {
			g.words = append(g.words, g.instructionOf(simpleInteger))
		}
		for range g.IntN(longest) {
			g.words = append(g.words, g.instruction())
		}
		g.words = append(g.words, encode(ppc.Ori), encode(ppc.Ori))
		ends = append(ends, len(g.words)-1)
	}
	for range blocks + 1 {
		block()
	}
	for range 3 {
		g.leaves = append(g.leaves, len(g.words))
		block()
		block()
		n := len(ends) - 2
		g.words[ends[n]] = g.conditional(ppc.Bc, choose(g.Rand, starts[n], ends[n+1])-ends[n])
		g.words[ends[n+1]] = encode(ppc.Bclr, always)
		// Reading LR keeps a function from being inlined, and writing it makes it return elsewhere.
		g.words[ends[n+1]-1] = choose(g.Rand, encode(ppc.Ori), encode(ppc.Ori), encode(ppc.Mfspr, 0, ppc.SprLR), encode(ppc.Mtspr, ppc.SprLR, firstTarget+1))
	}
	for n, at := range ends[:blocks] {
		to := starts[min(max(n+g.IntN(8)-3, 0), blocks)]
		if g.IntN(8) == 0 {
			to = g.IntN(len(g.words))
		}
		g.endBlock(at, to)
	}
	g.words[ends[blocks]] = encode(ppc.B, -4*int64(ends[blocks]))
}

func (g *program) conditional(op ppc.Op, distance int) ppc.Word {
	bo := choose[int64](g.Rand, 4, 12, 4, 12, 4, 12, 16, 18, 0, 10)
	if op == ppc.Bcctr {
		bo |= ppc.BOKeepCTR
	}
	w := encode(op, bo, g.Int64N(4*int64(g.fields)))
	if op == ppc.Bc {
		w = op.Operands()[2].Set(w, 4*int64(distance))
	}
	return w
}

// endBlock fills in a block's last two words.
func (g *program) endBlock(at, to int) {
	w := g.words[at-1:]
	target := firstTarget + g.Int64N(2)
	switch g.IntN(24) {
	case 0:
		w[1] = encode(ppc.B, 4*int64(to-at))
	case 1, 2, 3:
		w[1] = encode(ppc.B, 4*int64(choose(g.Rand, g.leaves...)-at)) | linkBit
	case 4:
		w[1] = choose(g.Rand, encode(ppc.B, 4*int64(to-at)), g.conditional(ppc.Bc, to-at)) | linkBit
	case 5:
		w[1] = g.conditional(ppc.Bclr, 0) | ppc.Word(g.IntN(2)*g.IntN(2))
	case 6, 7:
		w[0], w[1] = encode(ppc.Mtspr, ppc.SprCTR, target), choose(g.Rand, encode(ppc.Bcctr, always), g.conditional(ppc.Bcctr, 0))|ppc.Word(g.IntN(2))
	case 8:
		w[0], w[1] = encode(ppc.Mtspr, ppc.SprLR, target), encode(ppc.Bclr, always)|ppc.Word(g.IntN(2))
	case 10, 11, 12, 13: // over the start of the next block
		w[0], w[1] = g.instruction(), g.conditional(ppc.Bc, 2+g.IntN(2))
	case 9:
		if g.IntN(100) < g.awkward {
			w[1] = encode(ppc.Stw, sparePatch, 4*int64(to), codeBase)
		}
	default:
		w[0], w[1] = g.instruction(), g.conditional(ppc.Bc, to-at)
	}
}

func (g *program) instruction() ppc.Word { return g.instructionOf(choose(g.Rand, g.ops...)) }

func (g *program) instructionOf(ops []ppc.Op) ppc.Word {
	for {
		op := choose(g.Rand, ops...)
		w := g.Instruction(op)
		for _, o := range op.Operands() {
			switch o.Kind {
			case ppc.GPR, ppc.GPROrZero:
				w = o.Set(w, freeGPRs[g.IntN(g.registers)])
			case ppc.FPR, ppc.VR:
				w = o.Set(w, 5*g.Int64N(int64(g.registers)))
			case ppc.CRField:
				w = o.Set(w, g.Int64N(int64(g.fields)))
			case ppc.CRBit:
				w = o.Set(w, g.Int64N(4*int64(g.fields)))
			default:
			}
		}
		if op == ppc.Cmpl && g.IntN(2) == 0 { // an operand that an update will change
			w = encode(op, int64(w.BF()), 0, dataBase, edgeBase)
		}
		if op.Family() == ppc.FamilyLoadStore && g.IntN(100) >= g.awkward {
			w = g.aim(op, w)
		}
		// These would keep most of a program out of native code.
		seldom := op.SetsOverflow(w) || op.Family() == ppc.FamilyFloat && op.Records(w)
		if ppc.Decode(w) == op && (!seldom || g.IntN(200) < g.awkward) {
			return w
		}
	}
}

func (g *program) aim(op ppc.Op, w ppc.Word) ppc.Word {
	for n, o := range op.Operands() {
		switch {
		case o.Kind == ppc.Offset:
			w = o.Set(w, 4*(g.Int64N(16)-8))
		case o.Kind == ppc.GPROrZero:
			w = o.Set(w, choose[int64](g.Rand, dataBase, dataBase, edgeBase))
		case o.Kind == ppc.GPR && n > 0:
			w = o.Set(w, smallIndex)
		}
	}
	return w
}

func (g *program) single() uint32 {
	if g.IntN(100) < g.awkward {
		return ppctest.Single(g.Rand)
	}
	return math.Float32bits(float32(g.IntN(64)-32) / choose[float32](g.Rand, 8, 11))
}

func (g *program) data() (data []byte) {
	for range dataSize / 4 {
		data = binary.BigEndian.AppendUint32(data, g.single())
	}
	return data
}

// state returns registers with which the program makes some headway.
func (g *program) state() ppc.State {
	s := g.State()
	somewhere := func() uint64 { return codeAddr + 4*g.Uint64N(uint64(len(g.words))) }
	for n := range s.GPR {
		s.GPR[n], s.FPR[n] = ppctest.Integer(g.Rand), math.Float64bits(float64(math.Float32frombits(g.single())))
	}
	for n := range s.VR {
		s.VR[n] = ppc.Vector{g.single(), g.single(), g.single(), g.single()}
	}
	if g.IntN(200) >= g.awkward {
		s.SO = 0
	}
	high := g.Uint64() << 32
	s.GPR[dataBase], s.GPR[edgeBase], s.GPR[smallIndex] = high|dataAddr+dataSize/2, dataAddr+dataSize-64, 8*g.Uint64N(4)
	s.GPR[codeBase], s.GPR[sparePatch] = codeAddr, uint64(g.instruction())
	s.GPR[firstTarget], s.GPR[firstTarget+1] = codeAddr+4*uint64(g.leaves[0]), high|somewhere()+g.Uint64N(2)
	s.PC, s.LR, s.CTR = choose(g.Rand, codeAddr, uint32(somewhere())), somewhere(), high|g.Uint64N(20)
	return s
}

func (g *program) String() string {
	var text strings.Builder
	for n, w := range g.words {
		pc := uint32(codeAddr + 4*n)
		fmt.Fprintf(&text, "%08X  %s\n", pc, ppc.Disassemble(w, pc))
	}
	return text.String()
}
