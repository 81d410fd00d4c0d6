package ppctest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Where a case lies. Its data straddles two pages.
const (
	CodeAddr = 0x82001800
	DataAddr = 0x82010F00
	DataSize = 512

	// A tame branch goes to one of these, or on to the next instruction.
	TargetBehind   = CodeAddr - 4
	TargetAhead    = CodeAddr + 8
	TargetAbsolute = 0x4000
)

// Case is an instruction at CodeAddr, and everything that it can see.
type Case struct {
	Word  ppc.Word
	State ppc.State
	Data  [DataSize]byte
}

// Generator makes cases. The same seed gives the same cases.
type Generator struct {
	*rand.Rand
	// Tame keeps every access aligned as it must be and within the data, and
	// every branch on the three targets. Otherwise one case in eight goes anywhere.
	Tame bool
}

// NewGenerator returns a generator that is not tame.
func NewGenerator(seed uint64) *Generator { return &Generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func (g *Generator) aims() bool { return g.Tame || !oneIn(g.Rand, 8) }

// Instruction returns a valid word for op. Its registers are often the same one.
func (g *Generator) Instruction(op ppc.Op) ppc.Word {
	for {
		w := op.Bits() | ppc.Word(g.Uint32())&op.FreeBits()
		operands := op.Operands()
		for n, o := range operands {
			other := operands[g.IntN(n+1)]
			switch {
			case o.Kind == ppc.Target && g.aims():
				w = o.Set(w, g.distance(w))
			case o.Kind == ppc.Number && oneIn(g.Rand, 3):
				w = o.Set(w, int64(pick(g.Rand, Words)))
			case o.Kind == ppc.GPROrZero && oneIn(g.Rand, 8):
				w = o.Set(w, 0)
			case o.Kind != ppc.Target && oneIn(g.Rand, 3):
				w = o.Set(w, other.Value(w))
			}
		}
		w = g.nameSpecialRegister(op, w)
		if ppc.Decode(w) == op && (!g.Tame || !isAbsoluteAccess(op, w)) {
			return w
		}
	}
}

func (g *Generator) distance(w ppc.Word) int64 {
	if w.AA() {
		return TargetAbsolute
	}
	return pick(g.Rand, []int64{TargetBehind - CodeAddr, TargetAhead - CodeAddr})
}

func (g *Generator) nameSpecialRegister(op ppc.Op, w ppc.Word) ppc.Word {
	plain := []int64{ppc.SprXER, ppc.SprLR, ppc.SprCTR, ppc.SprVRSave}
	switch {
	case op == ppc.Mtspr && g.aims():
		return op.Operands()[0].Set(w, pick(g.Rand, plain))
	case op == ppc.Mfspr && g.aims():
		return op.Operands()[1].Set(w, pick(g.Rand, plain))
	case op == ppc.Mfspr, op == ppc.Mftb && g.aims():
		return op.Operands()[1].Set(w, ppc.SprTimeBase+g.Int64N(3))
	}
	return w
}

func isIndexed(op ppc.Op) bool {
	operands := op.Operands()
	return operands[len(operands)-1].Kind == ppc.GPR
}

// isAbsoluteAccess reports whether no register counts toward the address.
func isAbsoluteAccess(op ppc.Op, w ppc.Word) bool {
	return op.Family() == ppc.FamilyLoadStore && !isIndexed(op) && w.RA() == 0
}

// Case returns a random state in which to run w.
func (g *Generator) Case(w ppc.Word) *Case {
	c := &Case{Word: w, State: g.State()}
	for at := 0; at < DataSize; at += 8 {
		binary.BigEndian.PutUint64(c.Data[at:], g.Uint64())
	}
	s, op := &c.State, ppc.Decode(w)
	for _, o := range op.Operands() {
		switch o.Kind {
		case ppc.GPR, ppc.GPROrZero:
			s.GPR[o.Value(w)] = Integer(g.Rand)
		case ppc.FPR:
			s.FPR[o.Value(w)] = Double(g.Rand)
		case ppc.VR:
			s.VR[o.Value(w)] = Vector(g.Rand)
		}
	}
	g.relateOperands(op, w, s)
	target := g.Uint64()&^0xFFFFFFFC | TargetAhead
	switch {
	case !g.aims():
	case op == ppc.Bclr:
		s.LR = target
	case op == ppc.Bcctr:
		s.CTR = target
	case op.Family() == ppc.FamilyLoadStore:
		g.aimAccess(op, c)
	}
	return c
}

// State returns random registers. The flags and modes are awkward; in the
// three big register files, only Case's operands are.
func (g *Generator) State() ppc.State {
	s := ppc.State{PC: CodeAddr, LR: g.Uint64(), CTR: Integer(g.Rand), VRSave: g.Uint32(), Clock: Integer(g.Rand) >> 1, MSR: g.Uint64()}
	s.ClockShift = uint8(s.LR % 5)
	for n := range s.GPR {
		s.GPR[n], s.FPR[n] = g.Uint64(), g.Uint64()
	}
	for n := range s.VR {
		x := g.Uint64()
		s.VR[n] = ppc.Vector{uint32(x), uint32(x >> 32), uint32(x >> 11), uint32(x >> 22)}
	}
	s.SetPackedCR(g.Uint32())
	s.SetXER(g.Uint32())
	s.VSCR = g.Uint32() & ppc.Saturated
	if !oneIn(g.Rand, 4) {
		s.VSCR |= ppc.NonJava
	}
	if oneIn(g.Rand, 4) {
		s.CTR = s.CTR&^math.MaxUint32 | 1
	}

	mask := pick(g.Rand, []uint32{0, fpu.FR | fpu.FI | fpu.FPRF, fpu.XX | fpu.FX | fpu.FPRF, 0xFFFFFF00})
	mask |= pick(g.Rand, []uint32{0, 0, 0, fpu.RN, fpu.RN, fpu.RN, fpu.RN, fpu.RN | fpu.Enables})
	(*fpu.Status)(&s.FPSCR).Write(g.Uint32(), mask)
	return s
}

// relateOperands sometimes makes operands equal or cancel, which chance would not.
func (g *Generator) relateOperands(op ppc.Op, w ppc.Word, s *ppc.State) {
	if !oneIn(g.Rand, 6) {
		return
	}
	nudge := g.Uint64N(3) - 1
	switch op.Family() {
	case ppc.FamilyFloat:
		x := s.FPR[w.RA()]
		if product := math.Float64frombits(x) * math.Float64frombits(s.FPR[w.RC()]); len(op.Operands()) == 4 && !math.IsNaN(product) {
			x = math.Float64bits(product)
		}
		s.FPR[w.RB()] = x + nudge ^ g.Uint64()&fpu.SignBit
	case ppc.FamilyVector:
		v := ppc.DecodeVector(op, w)
		s.VR[v.B] = s.VR[v.A]
		s.VR[v.B][g.IntN(4)] += uint32(nudge)
	default:
		s.GPR[w.RB()] = s.GPR[w.RA()] + nudge
		if oneIn(g.Rand, 2) {
			s.GPR[w.RA()] = uint64(w.SI()) + nudge
		}
	}
}

// aimAccess makes a load or store's address fall in the data, leaving the
// registers' high halves as they are.
func (g *Generator) aimAccess(op ppc.Op, c *Case) {
	const longest = 128
	s, w := &c.State, c.Word
	addr := DataAddr + g.Uint32N(DataSize-longest)
	reserves := op == ppc.Lwarx || op == ppc.Ldarx || op == ppc.Stwcx || op == ppc.Stdcx
	if oneIn(g.Rand, 2) || reserves && g.aims() {
		addr &^= 7
	}
	if reserves && !oneIn(g.Rand, 4) {
		s.Reserved, s.Reservation = true, addr&^7+pick(g.Rand, []uint32{0, 0, 0, 8})
	}
	if op.Operands()[0].Kind == ppc.FPR {
		binary.BigEndian.PutUint32(c.Data[addr-DataAddr:], Single(g.Rand))
	}

	register := w.RA()
	switch operands := op.Operands(); {
	case operands[1].Kind == ppc.Offset:
		addr -= uint32(operands[1].Value(w))
	case !isIndexed(op):
	case w.RA() == 0:
		register = w.RB()
	case w.RA() == w.RB():
		addr /= 2
	default:
		addr -= uint32(s.GPR[w.RB()])
	}
	s.GPR[register] = s.GPR[register]&^math.MaxUint32 | uint64(addr)
}
