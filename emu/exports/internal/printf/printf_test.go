package printf

import (
	"math"
	"strconv"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

// repeated gives one value as every argument.
type repeated uint64

func (r repeated) Next() uint64                          { return uint64(r) }
func (repeated) String(_ uint32, _ bool, n int) []uint16 { return units("text"[:min(n, 4)]) }
func (repeated) Counted(uint32, bool) []uint16           { return nil }
func (repeated) Store(_, _ uint32, _ uint64)             {}

// Seventeen digits name a double exactly, so every form must read back as the number.
func TestFloatsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(t, "f")
		for _, format := range []string{"%.16e", "%.17g", "%.400f", "%.13a"} {
			text, _ := Format(units(format), false, repeated(math.Float64bits(f)))
			if got, err := strconv.ParseFloat(string(utf16.Decode(text)), 64); err != nil || got != f {
				t.Fatalf("%s of %v is %s", format, f, string(utf16.Decode(text)))
			}
		}
	})
}

func FuzzFormat(f *testing.F) {
	f.Add("%-+ #08.3I64x %*.*s %Z%n%", uint64(5))
	f.Add("%.0f %#.0e %g %G %a", math.Float64bits(0.95))
	f.Add("%.1f %.2e %.3g %A", math.Float64bits(math.Inf(-1)))
	f.Fuzz(func(t *testing.T, format string, arg uint64) {
		if text, ok := Format(units(format), arg&1 != 0, repeated(arg)); len(text) > 3*MaxLength || ok != (len(text) <= MaxLength) {
			t.Fatalf("%d characters, and ok is %v", len(text), ok)
		}
	})
}
