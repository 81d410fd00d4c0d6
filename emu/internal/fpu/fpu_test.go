package fpu_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/internal/ppctest"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

type operation func(f *fpu.Status, a, b, c uint64, p *fpu.Precision) (uint64, bool)

var operations = map[string]operation{
	"add":      func(f *fpu.Status, a, b, _ uint64, p *fpu.Precision) (uint64, bool) { return f.Add(a, b, p) },
	"multiply": func(f *fpu.Status, a, b, _ uint64, p *fpu.Precision) (uint64, bool) { return f.Multiply(a, b, p) },
	"divide":   func(f *fpu.Status, a, b, _ uint64, p *fpu.Precision) (uint64, bool) { return f.Divide(a, b, p) },
	"root":     func(f *fpu.Status, a, _, _ uint64, p *fpu.Precision) (uint64, bool) { return f.SquareRoot(a, p) },
	"narrow":   func(f *fpu.Status, a, _, _ uint64, _ *fpu.Precision) (uint64, bool) { return f.RoundToSingle(a) },
	"float": func(f *fpu.Status, a, _, _ uint64, _ *fpu.Precision) (uint64, bool) {
		return f.FromInteger(int64(a) >> (a & 63))
	},
	"fix":     func(f *fpu.Status, a, _, _ uint64, _ *fpu.Precision) (uint64, bool) { return f.ToInteger(a, 64, false) },
	"fused":   (*fpu.Status).MultiplyAdd,
	"negated": (*fpu.Status).NegatedMultiplyAdd,
}

// forRandomOperands gives a law a function that repeats one operation under any FPSCR.
func forRandomOperands(t *testing.T, law func(under func(fpu.Status) (uint64, fpu.Status)) bool) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range 200 {
			a, b, c := ppctest.Double(r), ppctest.Double(r), ppctest.Double(r)
			if r.IntN(4) == 0 {
				c = math.Float64bits(-math.Float64frombits(a)*math.Float64frombits(b)) + r.Uint64N(2)
			}
			for name, op := range operations {
				for _, p := range []*fpu.Precision{fpu.Single, fpu.Double} {
					if !law(func(f fpu.Status) (uint64, fpu.Status) { x, _ := op(&f, a, b, c, p); return x, f }) {
						t.Fatalf("%s %016X %016X %016X, single %t", name, a, b, c, p == fpu.Single)
					}
				}
			}
		}
	})
}

// Enabling the inexact exception changes no result, but closes the quick path.
func TestHostArithmeticEqualsIntegerArithmetic(t *testing.T) {
	forRandomOperands(t, func(under func(fpu.Status) (uint64, fpu.Status)) bool {
		quick, quickStatus := under(0)
		exact, exactStatus := under(fpu.XE)
		return quick == exact && quickStatus == exactStatus&^(fpu.XE|fpu.FEX)
	})
}

// QEMU checks the results in every mode, but has no FR.
func TestFRSaysThatTheResultIsNotTheTruncatedOne(t *testing.T) {
	const towardZero = 1
	forRandomOperands(t, func(under func(fpu.Status) (uint64, fpu.Status)) bool {
		truncated, _ := under(towardZero)
		for mode := range fpu.Status(fpu.RN + 1) {
			if x, f := under(mode); (x<<1 != truncated<<1) != (f&fpu.FR != 0) {
				return false
			}
		}
		return true
	})
}

func single(x uint32) float64 { return float64(math.Float32frombits(x)) }

// Captures touch few of the tables' entries. The architecture's bounds hold all the others.
func TestEstimatesAreWithinTheirBounds(t *testing.T) {
	const java = fpu.Mode(false)
	scalar := func(estimate func(*fpu.Status, uint64) (uint64, bool), x uint32) float64 {
		result, _ := estimate(new(fpu.Status), fpu.Widen(x))
		return math.Float64frombits(result)
	}
	for _, exponent := range []uint32{0, 1, 100, 126, 127, 128, 133, 252} {
		for bits := exponent<<23 | 1<<22*(1-min(exponent, 1)); bits>>23 == exponent; bits += 499 {
			x := single(bits)
			for name, ratio := range map[string]float64{
				"fres":      (scalar((*fpu.Status).ReciprocalEstimate, bits)*x - 1) * 256,
				"frsqrte":   (scalar((*fpu.Status).ReciprocalRootEstimate, bits)*math.Sqrt(x) - 1) * 32,
				"vrefp":     (single(java.Reciprocal(bits))*x - 1) * 4096,
				"vrsqrtefp": (single(java.ReciprocalRoot(bits))*math.Sqrt(x) - 1) * 4096,
				"vlogefp":   (single(java.Log2(bits)) - math.Log2(x)) * 32,
				"vexptefp":  (single(java.Exp2(math.Float32bits(float32(math.Log2(x)))))/x - 1) * 16,
			} {
				if !(math.Abs(ratio) <= 1) {
					t.Fatalf("%s of %08X is off by %.3f times its bound", name, bits, ratio)
				}
			}
		}
	}
}
