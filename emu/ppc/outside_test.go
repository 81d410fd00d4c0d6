package ppc

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// unknownToGNU reports the spellings that only Xenon's own tools have. For the
// Cell, GNU as also turns mftb into mfspr, which Microsoft's does not.
func unknownToGNU(s *Spelling) bool {
	return strings.Contains(s.Name, "128") || slices.Contains([]string{"vcfpsxws", "vcfpuxws", "vcsxwfp", "vcuxwfp"}, s.Name) ||
		s.Op == Mftb || s.Op == Dss && len(s.Operands) == 2 ||
		len(s.Operands) == 3 && slices.Contains([]Op{Cmp, Cmpi, Cmpl, Cmpli}, s.Op) && s.Name == s.Op.String()
}

// sample returns a line with random operands, and our word for it at address 0.
func sample(r *rand.Rand, s *Spelling) (string, Word) {
	for {
		args := make([]int64, len(s.Operands))
		for n, o := range s.Operands {
			args[n] = o.Min + r.Int64N((o.Max-o.Min)/o.Step+1)*o.Step
			switch {
			case o.Max-o.Min > 1<<32:
				args[n] = int64(uint32(RotateMask(Rlwinm, Word(r.Uint32()))))
			case o == fFXM:
				args[n] = 3 << r.IntN(7) // GNU as makes mtocrf of an mtcrf with one field
				if s.Op != Mtcrf {
					args[n] = 1 << r.IntN(8)
				}
			case o == fBO && s.Op.Family() == FamilyBranch:
				args[n] = []int64{4, 12, 16, 18}[r.IntN(4)]
			case o.pieces == nil && (o.Max == 32 || o.Max == 64):
				args[n] %= o.Max // GNU as is of two minds about a field as wide as its register
			case o == fL2:
				args[n] %= 2
			case o == fNB:
				args[0], args[1], args[n] = 4, 3, args[n]%32
			case o == fRB && s.Op == Lswx:
				args[0], args[1], args[n] = 4, 3, 2
			}
		}
		if w, err := s.Encode(0, args); err == nil {
			return s.format(args, func(target uint32) string { return fmt.Sprint(int32(target)) }), w
		}
	}
}

func TestOutsideSpellingsEqualGNUs(t *testing.T) {
	const tools, each = "powerpc64-linux-gnu-", 20
	if _, err := exec.LookPath(tools + "as"); err != nil {
		t.Skip("install binutils-powerpc64-linux-gnu")
	}
	var lines []string
	var words []Word
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(spellingsByName())) {
		for _, s := range Lookup(name) {
			for n := 0; n < each && !unknownToGNU(s); n++ {
				line, word := sample(r, s)
				lines, words = append(lines, line), append(words, word)
			}
		}
	}

	object := filepath.Join(t.TempDir(), "all.o")
	as := exec.Command(tools+"as", "-mcell", "-mregnames", "-o", object)
	as.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	for _, cmd := range []*exec.Cmd{as, exec.Command(tools+"objcopy", "-Obinary", object)} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	code, err := os.ReadFile(object)
	if err != nil {
		t.Fatal(err)
	}
	for n, word := range words {
		if want := Word(binary.BigEndian.Uint32(code[4*n:])); word != want {
			t.Errorf("%s is %08X, want %08X", lines[n], word, want)
		}
	}
	t.Logf("%d spellings", len(words)/each)
}
