package functions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/flow"
	"github.com/xeparity/xeparity/harness/internal/functions"
)

// A shape is a function as some compiler writes it, with % for its number. Its labels
// say what is true: it ends at end%, and site% jumps by a register to a%, b% and c%.
type shape struct {
	code  string
	index flow.Register
}

const cases = "a%: li r3, 1; blr\n b%: li r3, 2; blr\n c%: li r3, 3; blr\n"

var shapes = map[string]shape{
	"leaf":               {code: "cmpwi r3, 0; beqlr; mtctr r3; bdzlr; addi r3, r3, 1; blr"},
	"loop with its test": {code: "b 2f; 1: addi r3, r3, 4; 2: lwz r4, 0(r3); cmpwi r4, 0; bne 1b; blr"},
	"virtual call":       {code: "lwz r11, 0(r3); lwz r11, 8(r11); mtctr r11; bctr"},
	"dead return":        {code: "cmpwi r3, 0; beqlr; b _start; blr"},
	"jump over a jump":   {code: "cmpwi r3, 0; beq 1f; li r3, 1; b 2f; b 2f; 1: li r3, 2; b 2f; b 2f; 2: blr"},
	"tail call forwards": {code: "addi r3, r3, -4; b last"},
	"table of functions": {code: `cmplwi r3, 1; bgtlr; lis r11, t%@ha; addi r11, r11, t%@l; slwi r3, r3, 2; lwzx r11, r11, r3; mtctr r11; bctr
		.pushsection .rodata; .align 2; t%: .long _start, last; .popsection`},
	"addresses in the code": {index: 3, code: `cmplwi cr6, r3, 2; bgt cr6, c%; lis r12, t%@ha; addi r12, r12, t%@l; slwi r0, r3, 2
		lwzx r0, r12, r0; mtctr r0; site%: bctr; t%: .long a%, b%, c%
		` + cases},
	"bytes, guarded by a return": {index: 11, code: `addi r11, r3, -7; cmplwi r11, 3; bgelr; lis r12, t%@ha; addi r12, r12, t%@l; lbzx r0, r12, r11
		slwi r0, r0, 2; lis r12, a%@ha; nop; addi r12, r12, a%@l; add r12, r12, r0; mtctr r12; site%: bctr
		.pushsection .rodata; t%: .byte 0, 2, 4, 0, 2; .popsection
		` + cases},
	"index loaded twice": {index: 10, code: `stw r3, -16(r1); lwz r11, -16(r1); cmplwi r11, 2; ble 1f; blr; 1: lwz r10, -16(r1); lis r12, t%@ha
		slwi r0, r10, 1; addi r12, r12, t%@l; lhzx r0, r12, r0; lis r12, a%@ha; addi r12, r12, a%@l; add r12, r12, r0; mtctr r12; site%: bctr
		.pushsection .rodata; .align 1; t%: .short 0, 8, 16, 8; .popsection
		` + cases},
	"base outside a loop": {index: 4, code: `lis r9, t%@ha; addi r9, r9, t%@l; li r4, 0; 1: cmplwi r4, 2; bgtlr; slwi r10, r4, 2; lwzx r10, r9, r10
		add r10, r10, r9; mtctr r10; site%: bctr; a%: li r4, 1; b 1b; b%: li r4, 2; b 1b; c%: blr
		.pushsection .rodata; .align 2; t%: .long a% - t%, b% - t%, c% - t%, a% - t%; .popsection`},
	"two tables": {index: 3, code: `cmplwi r3, 2; bgtlr; lis r12, u%@ha; addi r12, r12, u%@l; lbzx r0, r12, r3; lis r12, t%@ha; addi r12, r12, t%@l
		slwi r0, r0, 2; lwzx r0, r12, r0; mtctr r0; site%: bctr
		.pushsection .rodata; .align 2; t%: .long c%, b%, a%; u%: .byte 2, 1, 0, 0; .popsection
		` + cases},
	"no guard": {index: 3, code: `lis r4, u%@ha; addi r4, r4, u%@l; lis r12, t%@ha; addi r12, r12, t%@l; slwi r0, r3, 2; lwzx r0, r12, r0; mtctr r0; site%: bctr
		.pushsection .rodata; .align 2; t%: .long a%, b%, c%; u%: .long a%; .popsection
		` + cases},
	"no table": {index: 3, code: `cmplwi r3, 2; bgtlr; lis r12, a%@ha; addi r12, r12, a%@l; slwi r0, r3, 3; add r12, r12, r0; mtctr r12; site%: bctr
		` + cases},
}

var shapeNames = func() (names []string) {
	for name := range shapes {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}()

// The ways in which the rest of a program knows of a function.
var references = []string{
	".pushsection .text.calls, \"ax\"; bl f%; .popsection",
	".pushsection .data; .long f%; .popsection",
	".pushsection .pdata; .long f%, 0x40000000 + (end% - f%) * 64; .popsection",
	"",
}

// What may lie before one: a handler and its data, or constants.
var fillers = []string{"", "", ".long 0", ".long _start, last", ".long 0, 0x3F800000, 0x00000001"}

func source(n int, s shape, reference, filler string) string {
	text := fmt.Sprintf("%s\n.balign 8, 0\nf%%: %s\nend%%:\n%s\n", filler, s.code, reference)
	return strings.ReplaceAll(text, "%", fmt.Sprint(n))
}

// assemble returns an image with no symbols, and the addresses that they had.
func assemble(t testing.TB, body string) (*image.Image, map[string]uint32) {
	path := filepath.Join(t.TempDir(), "guest.s")
	text := ".pushsection .text.calls, \"ax\"; calls: nop; .popsection\n_start: blr\n" + body +
		".balign 8, 0; last: blr\n.section .text.calls; blr\n"
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	im, err := asm.AssembleFiles([]string{path}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	labels := map[string]uint32{}
	for _, s := range im.Symbols {
		labels[s.Name] = s.Addr
	}
	im.Symbols = nil
	return im, labels
}

func TestFindsWhatWasAssembled(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		names := rapid.SliceOfN(rapid.SampledFrom(shapeNames), 1, 12).Draw(rt, "shapes")
		var body strings.Builder
		for n, name := range names {
			body.WriteString(source(n, shapes[name], rapid.SampledFrom(references).Draw(rt, "reference"), rapid.SampledFrom(fillers).Draw(rt, "filler")))
		}
		im, labels := assemble(t, body.String()+".pushsection .data; .long last; .popsection\n")
		p, err := functions.Find(im)
		if err != nil {
			rt.Fatal(err)
		}
		if got, want := len(p.Functions), len(names)+3; got != want {
			rt.Errorf("found %d functions, want %d", got, want)
		}
		tables := 0
		for n, name := range names {
			at := func(label string) uint32 { return labels[fmt.Sprint(label, n)] }
			if f := p.At(at("f")); f == nil || f.Range != (functions.Range{Start: at("f"), End: at("end")}) {
				rt.Errorf("%s: got %v, want %x to %x", name, f, at("f"), at("end"))
			}
			if at("site") == 0 {
				continue
			}
			tables++
			got, want := p.TableAt(at("site")), []uint32{at("a"), at("b"), at("c")}
			if got == nil || !slices.Equal(got.Targets, want) || got.Index != shapes[name].index {
				rt.Errorf("%s: got the table %v, want %v by r%d", name, got, want, shapes[name].index)
			}
		}
		if len(p.Tables) != tables {
			rt.Errorf("found %d tables, want %d", len(p.Tables), tables)
		}
	})
}

// BenchmarkFind analyses 10 MB of code, in which nearly half of the functions have a jump table.
func BenchmarkFind(b *testing.B) {
	var body strings.Builder
	for n := range 10_000_000 / 150 {
		s := shapes[shapeNames[n%len(shapeNames)]]
		s.code = ".fill 24, 4, 0x38A50001\n" + s.code
		body.WriteString(source(n, s, references[n%len(references)], ""))
	}
	im, _ := assemble(b, body.String())
	b.SetBytes(int64(len(im.Data)))
	for b.Loop() {
		if _, err := functions.Find(im); err != nil {
			b.Fatal(err)
		}
	}
}

// TestOutsideRunsAreForeseen holds the analysis of real titles against what their runs reach.
func TestOutsideRunsAreForeseen(t *testing.T) {
	for _, path := range testflags.Titles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			guest, err := emu.Open(path, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer guest.Close()
			reach := functions.NewReach(guest.Image)
			m, err := guest.Boot(emu.Config{Engine: reach.Engine, SkipMissing: true})
			if err != nil {
				t.Fatal(err)
			}
			defer m.Close()
			if _, err := m.Run(t.Context(), 300e6); err != nil {
				t.Fatal(err)
			}
			p, err := functions.Find(guest.Image)
			if err != nil {
				t.Fatal(err)
			}
			_, tally, _ := reach.Complete(p)
			t.Logf("%d functions and %d tables; of %d targets, missed %x", len(p.Functions), len(p.Tables), tally.Targets, tally.Missed)
			if tally.Targets == 0 || 100*len(tally.Missed) > tally.Targets {
				t.Error("fewer than 99% were known")
			}
		})
	}
}
