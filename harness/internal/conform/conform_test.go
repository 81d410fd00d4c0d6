package conform

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

func runText(text string, engine emu.Engine) (Result, error) {
	return run(context.Background(), asm.Source{Name: "cases.s", Text: []byte(text)}, asm.Options{}, engine)
}

// randomStep runs a random form of op, with every address near dataAddr.
func randomStep(r *rand.Rand, space *mem.Space, op ppc.Op) (Step, bool) {
	const dataAddr, dataSize = 0x2000, 0x180
	before := ppc.State{PC: 0x82000000, LR: 0x83000000, CTR: 1 + r.Uint64N(2), MSR: r.Uint64(), VRSave: r.Uint32()}
	for n := range before.GPR {
		before.GPR[n], before.FPR[n] = r.Uint64()<<32|dataAddr/2+8*r.Uint64N(8), r.Uint64()
	}
	for n := range before.VR {
		before.VR[n] = value{r.Uint64(), r.Uint64()}.Vector()
	}
	before.SetPackedCR(r.Uint32())
	before.SetXER(r.Uint32())

	word := op.Bits() | ppc.Word(r.Uint32())&op.FreeBits()
	for _, o := range op.Operands() {
		switch {
		case o.Kind == ppc.Offset:
			word = o.Set(word, dataAddr/2)
		case o.Kind == ppc.Number && (op == ppc.Mfspr || op == ppc.Mtspr):
			word = o.Set(word, ppc.SprLR+r.Int64N(2))
		}
	}
	if op == ppc.Lswi || op == ppc.Stswi {
		before.GPR[word.RA()] = dataAddr
	}
	before.Reserved, before.Reservation = true, uint32(before.GPR[word.RA()]+before.GPR[word.RB()])

	change := Change{dataAddr, make([]byte, dataSize), make([]byte, dataSize)}
	for n := range change.Before {
		change.Before[n] = byte(r.Uint32())
	}
	space.Poke(dataAddr, change.Before)
	after := before
	stop := interp.Execute(&after, space, uint32(word))
	space.Peek(dataAddr, change.After)

	step := Step{Code: []ppc.Word{word}, Before: &before, After: &after}
	if op.Family() == ppc.FamilyLoadStore {
		step.Memory = []Change{change}
	}
	return step, stop.Kind == ppc.Budget
}

func TestWrittenCasesPassAndCanFail(t *testing.T) {
	space, err := mem.New()
	if err != nil {
		t.Fatal(err)
	}
	defer space.Close()
	if err := space.Map(0x2000, mem.PageSize, mem.ReadWrite); err != nil {
		t.Fatal(err)
	}

	r := rand.New(rand.NewPCG(1, 2))
	var right, wrong strings.Builder
	cases := 0
	for op := range ppc.Ops() {
		for made, tries := 0, 0; made < 3 && op != ppc.Sc && op != ppc.Mftb; tries++ {
			step, ok := randomStep(r, space, op)
			if tries == 1000 {
				t.Fatalf("%v always faults", op)
			}
			if !ok {
				continue
			}
			for _, to := range []*strings.Builder{&right, &wrong} {
				text, err := Format(fmt.Sprint(cases), step)
				if err != nil {
					t.Fatal(err)
				}
				to.WriteString(text)
				step.After.VR[127][0]++
			}
			made, cases = made+1, cases+1
		}
	}

	result, err := runText(right.String(), emu.Interpreter)
	if err != nil || len(result.Passed) != cases {
		t.Errorf("%d of %d passed: %v", len(result.Passed), cases, err)
	}
	for _, failure := range result.Failures {
		t.Log(failure.Details())
	}
	if result, err := runText(wrong.String(), emu.Interpreter); err != nil || len(result.Failures) != cases {
		t.Errorf("%d of %d with a planted fault failed: %v", len(result.Failures), cases, err)
	}
}

// impatient keeps the fuzzer out of long loops.
type impatient struct{ ppc.Engine }

func (e impatient) Run(s *ppc.State, _ uint64) ppc.Stop { return e.Engine.Run(s, 1000) }

func FuzzRun(f *testing.F) {
	f.Add("test_a:\n#_ REGISTER_IN r4 -0x1ull\n#_ REGISTER_IN f1 1.5\naddo. r3,r4,r4\nblr\n#_ REGISTER_OUT xer 0\n")
	f.Add("test_a: /* b */\n#_ MEMORY_IN 20000FFF [01, 0203]\nlvx v1,0,r1\nblr\n#_ REGISTER_OUT v1 [0, 1, 2, 3]\n")
	f.Add("test_a:\n#_ REGISTER_IN v2 (1, 2, 3, 4)\nstw r1,0(r1)\nblr\n#_ MEMORY_OUT 80001000 00\n.data\n.ascii \"#_\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		result, err := runText(text, func(space *mem.Space) (ppc.Engine, error) { return impatient{interp.New(space)}, nil })
		if err != nil && !strings.HasPrefix(err.Error(), "cases.s") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if checks := strings.Count(strings.ToUpper(text), "_OUT"); len(result.Passed) > checks {
			t.Errorf("%d cases passed with %d checks", len(result.Passed), checks)
		}
	})
}
