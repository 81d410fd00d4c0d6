package interp_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/ppc"
)

// cellLine is a mnemonic, its operands as indexes, and then any result, FPSCR and CR.
var cellLine = regexp.MustCompile(`^(\S+?) *\((.*)\) -> (\w{16} )?(\[.*\])`)

func cellOperand(index int, single bool) uint64 {
	x := []float64{
		0, math.Copysign(0, -1), 1, -1, 1.5, -1.5, 1.6, -1.6, 1.4, -1.4, 2, math.Float64frombits(0x7FF8 << 48),
		-10000000.4, 20000000, -20000.5, 20000.6, 0x1p-1022, math.MaxFloat64, math.Inf(1), math.Inf(-1),
	}[index]
	switch {
	case !single || math.IsNaN(x):
	case x == 0x1p-1022:
		x = 0x1p-126
	case x == math.MaxFloat64:
		x = math.MaxFloat32
	default:
		x = float64(float32(x))
	}
	return math.Float64bits(x)
}

// The Cell PPU has Xenon's floating-point unit. Unlike the console's captures,
// RPCS3's from it show all of FPSCR, and unlike QEMU they have FR.
func TestOutsideCellFloatingPoint(t *testing.T) {
	dir := os.Getenv("XEPARITY_CELL_TESTS")
	if dir == "" {
		t.Skip("set XEPARITY_CELL_TESTS to a checkout of RPCS3/ps3autotests")
	}
	cases, seen := 0, map[string]bool{}
	for _, name := range []string{"ppu_float_arithmetic", "ppu_float_compare", "ppu_float_conversion"} {
		text, err := os.ReadFile(filepath.Join(dir, "tests", "cpu", name, name+".expected"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			parts := cellLine.FindStringSubmatch(line)
			if parts == nil {
				t.Fatalf("cannot read %q", line)
			}
			// What has no single form ran twice, first on doubles and then on singles.
			key := parts[1] + parts[2]
			single := seen[key] || strings.HasSuffix(strings.TrimSuffix(parts[1], "."), "s")
			seen[key] = true
			result, flags := runCellCase(t, parts[1], strings.Split(parts[2], ","), single)
			if !strings.HasPrefix(parts[3], result) || parts[4] != flags {
				t.Errorf("%s: got %s %s", strings.TrimSpace(line), result, flags)
			}
			cases++
		}
	}
	t.Logf("%d cases", cases)
}

func runCellCase(t *testing.T, mnemonic string, indexes []string, single bool) (result, flags string) {
	var s ppc.State
	args := []int64{1}
	for n, text := range indexes {
		index, _ := strconv.Atoi(strings.Trim(text, "[]"))
		s.FPR[2+n], args = cellOperand(index, single), append(args, int64(2+n))
	}
	spelling := ppc.Lookup(mnemonic)[0]
	word, err := spelling.Encode(0, args)
	if err != nil {
		t.Fatal(err)
	}
	interp.Execute(&s, nil, uint32(word))
	switch {
	case spelling.Operands[0].Kind != ppc.FPR:
	case single:
		result = fmt.Sprintf("%08X", fpu.Narrow(s.FPR[1]))
	default:
		result = fmt.Sprintf("%016X", s.FPR[1])
	}
	return result, fmt.Sprintf("[%08X : %08X]", s.FPSCR, s.PackedCR())
}
