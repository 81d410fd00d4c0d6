package jit

import (
	"encoding/binary"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/ppc"
)

// brink draws numbers whose products often round up to the smallest normal number,
// alone or in a sum. Only the guest counts that as an underflow, and random bits never do it.
type brink struct {
	*program
	doubles bool
	kinds   [4]int // of number; few, so that they meet
}

func (b brink) number() float64 {
	least, ulp, coarse := -126, 0x1p-23, -51
	if b.doubles {
		least, ulp, coarse = -1022, 0x1p-52, -485
	}
	sign := choose[float64](b.Rand, 1, -1)
	switch choose(b.Rand, b.kinds[:]...) {
	case 0, 1:
		return math.Ldexp(sign, least)
	case 2, 3:
		return math.Ldexp(sign*(1+choose(b.Rand, ulp, -ulp)), least/2)
	case 4, 5:
		return math.Ldexp(sign, least*2/3)
	case 6:
		return math.Ldexp(sign, least/3)
	case 7:
		return math.Ldexp(sign, coarse-b.IntN(2))
	case 8, 9:
		return 0
	case 10:
		return choose(b.Rand, math.Inf(1), math.Float64frombits(0x7FF8<<48|b.Uint64N(4)<<40))
	}
	return sign * choose(b.Rand, 1, 1-ulp/2, 0x1p40)
}

func (b brink) vector() (v ppc.Vector) {
	for n := range v {
		v[n] = math.Float32bits(1)
	}
	v[b.IntN(2)] = math.Float32bits(float32(b.number())) // with more, one would nearly always trap
	return v
}

func (b brink) data() (data []byte) {
	for len(data) < dataSize {
		if b.doubles {
			data = binary.BigEndian.AppendUint64(data, math.Float64bits(b.number()))
		} else {
			data = binary.BigEndian.AppendUint32(data, math.Float32bits(float32(b.number())))
		}
	}
	return data
}

func (b brink) state() ppc.State {
	s := b.program.state()
	for n := range s.FPR {
		s.FPR[n] = math.Float64bits(b.number())
	}
	for n := range s.VR {
		s.VR[n] = b.vector()
	}
	s.PC, s.CTR, s.FPSCR, s.VSCR = codeAddr, 1+b.Uint64N(4), fpu.XX, ppc.NonJava
	return s
}

// drawBrink writes a short loop, and so one whose checks carry from pass to pass.
func drawBrink(t *rapid.T) brink {
	b := brink{program: &program{Generator: ppctest.NewGenerator(rapid.Uint64().Draw(t, "seed")), leaves: []int{0}}}
	b.Tame, b.registers, b.fields, b.doubles = true, 3+b.IntN(6), 1, b.IntN(3) == 0
	b.ops = [][]ppc.Op{choose(b.Rand,
		[]ppc.Op{ppc.Fmuls, ppc.Fmadds, ppc.Fmadds, ppc.Fnmsubs, ppc.Fadds, ppc.Fneg, ppc.Lfs, ppc.Fmul},
		[]ppc.Op{ppc.Vmulfp128, ppc.Vmaddfp, ppc.Vmaddfp, ppc.Vnmsubfp, ppc.Vspltw, ppc.Vspltw, ppc.Vaddfp, ppc.Lvx},
	)}
	if b.doubles {
		b.ops[0] = []ppc.Op{ppc.Fmul, ppc.Fmadd, ppc.Fmadd, ppc.Fnmsub, ppc.Fadd, ppc.Fneg, ppc.Lfd}
	}
	for n := range b.kinds {
		b.kinds[n] = b.IntN(14)
	}
	forks := b.IntN(2) == 0 // paths that know different things then share code
	for range 1 + b.IntN(choose(b.Rand, 2, 8)) {
		if forks && b.IntN(2) == 0 {
			b.words = append(b.words, encode(ppc.Bc, ppc.BOKeepCTR, b.Int64N(32), 8))
		}
		b.words = append(b.words, b.instruction())
	}
	b.words = append(b.words, encode(ppc.Bc, ppc.BOIgnoreCR, 0, -4*int64(len(b.words))))
	return b
}

func TestResultsOnTheBrinkOfUnderflow(t *testing.T) {
	needJIT(t)
	t.Parallel()
	const programs, states = 12, 10
	rapid.Check(t, func(t *rapid.T) {
		for range programs {
			b := drawBrink(t)
			p := newPair(t, assemble(b.words...), b.data(), Options{Kind: Eager})
			p.jit.leastTreatment = choose(b.Rand, translate.Trusting, translate.Trusting, translate.Careful)
			for range states {
				clear(p.jit.strikes) // or the code under test would soon be replaced
				p.got = b.state()
				p.want = p.got
				if _, err := p.run(translate.MaxStretch); err != nil {
					t.Fatalf("%v\n%v", err, b.program)
				}
			}
		}
	})
}

// In each case the last instruction must not trust a check that the first made, or did not make.
func TestChecksServeOnlyWhereTheyHold(t *testing.T) {
	needJIT(t)
	const small, nearlyHalf = 0x1p-125 + 0x1p-148, 0.5 - 0x1p-24
	for _, words := range [][]ppc.Word{
		{encode(ppc.Fmul, 0, 1, 2), encode(ppc.Fmuls, 0, 1, 2)},
		{encode(ppc.Vspltw, 4, 1, 0), encode(ppc.Vmaddfp, 0, 4, 2, 3)},
	} {
		p := newPair(t, assemble(words...), nil, Options{Kind: Eager})
		p.start(func(s *ppc.State) {
			s.FPSCR, s.FPR[1], s.FPR[2] = fpu.XX, math.Float64bits(small), math.Float64bits(nearlyHalf)
			s.VR[1][0], s.VR[2][0] = math.Float32bits(small), math.Float32bits(nearlyHalf)
		})
		p.mustRun(t, 100, ppc.Illegal)
	}
}
