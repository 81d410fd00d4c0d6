package asm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

const textStart = TitleBase + image.HeadersSize

func assembleText(texts ...string) (*image.Image, error) {
	var sources []Source
	for i, text := range texts {
		sources = append(sources, Source{Name: fmt.Sprintf("%c.s", 'a'+i), Text: []byte(text)})
	}
	return Assemble(sources, Options{NoEntry: true})
}

// checkReassembles requires the disassembly of code, as if at textStart, to assemble to the same bytes.
func checkReassembles(t rapid.TB, code []byte) {
	var lines []string
	for at := 0; at < len(code); at += wordSize {
		lines = append(lines, ppc.Disassemble(ppc.Word(binary.BigEndian.Uint32(code[at:])), textStart+uint32(at)))
	}
	im, err := assembleText(strings.Join(lines, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range lines {
		if got, want := im.Bytes(textStart+uint32(i*wordSize), wordSize), code[i*wordSize:][:wordSize]; !bytes.Equal(got, want) {
			t.Fatalf("%s gives %X, not %X", line, got, want)
		}
	}
}

func TestAssemblingTheDisassemblyGivesTheSameWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Small and repeated fields bring out the extended mnemonics; the product spreads a draw over all bits.
		small, field := rapid.Uint32().Draw(t, "small"), rapid.Uint32Range(0, 31).Draw(t, "field")
		spread := small * 0x9E3779B1
		var code []byte
		for op := range ppc.Ops() {
			for _, free := range []uint32{small, ^small, spread, spread &^ 0x7FF, field * (1<<21 | 1<<16 | 1<<11)} {
				code = binary.BigEndian.AppendUint32(code, uint32(op.Bits()|ppc.Word(free)&op.FreeBits()))
			}
		}
		checkReassembles(t, code)
	})
}

func TestFaultsGiveFileLineAndCause(t *testing.T) {
	checkFaults(t, map[string]string{
		"nop\r\n\r\nfrob r3":            `3: unknown instruction "frob"`,
		"/* two\nlines */ .frob":        `2: unknown directive ".frob"`,
		"nop\n/* on and on":             "2: this comment never ends",
		"add r3, r4":                    "1: add takes 3 operands, not 2",
		"cmpw r3":                       "1: cmpw takes 2 or 3 operands, not 1",
		".set x":                        "1: .set takes 2 operands, not 1",
		"li r3, 0x8000":                 "1: li: operand 2: 32768 is not between -32768 and 32767",
		"li r32, 0":                     "1: li: operand 1: 32 is not between 0 and 31",
		"add r3, f4, r5":                "1: f4 is a floating-point register, where a general register is needed",
		"addi r3, r4, r5":               "1: r5 is a register, where a number or an address is needed",
		"lwz r3, 8":                     "1: a base register in parentheses is missing",
		"li r3, 1 2":                    `1: unexpected "2"`,
		"li r3, (1":                     "1: ')' is missing",
		"li r3, 09":                     `1: "09" is not a number of at most 64 bits`,
		"lwz r3, x@got(r30)":            `1: the suffix "@got" is not supported`,
		"nop\nb nowhere\nnop":           `2: undefined symbol "nowhere"`,
		"bl kesetevent":                 `1: undefined symbol "kesetevent": did you mean KeSetEvent?`,
		"bl KeTimeStampBundle":          "1: KeTimeStampBundle is a variable, which cannot be called",
		"b 1f":                          "1: no label 1: follows 1f",
		"b 1b\n1:":                      "1: no label 1: comes before 1b",
		"beq far\n.space 40000\nfar:":   "1: beq: operand 1: a branch distance of 40004 is not between",
		"x:\nx:":                        `2: "x" is already defined, at a.s:1`,
		".byte 1\nnop":                  "2: the instruction is not on a word boundary",
		".byte 256":                     "1: 0x100 does not fit in 8 bits",
		"x: .short x":                   "1: 0x82001000 does not fit in 16 bits",
		".long 1/(y-y)":                 "1: division by zero",
		".long x\nx = y\ny = x":         "1: a symbol is defined in terms of itself",
		".space n\nn = 4":               `1: "n" must be defined before this line`,
		"x: .space x":                   "1: a number is needed here",
		`.ascii "open`:                  "1: a closing quote is missing",
		`.ascii "game:\data"`:           `1: unknown escape \d`,
		".float 1e99":                   `1: "1e99" is not a floating-point number of 32 bits`,
		".balign 3":                     "1: the alignment 3 is not a power of two",
		"nop\n.org 0":                   "2: the new location, 0x0 into the section, is behind",
		".org 0x828a3230":               "1: 0x828a3230 is too far into the section: .address takes",
		"nop\n.address 0x82001000":      "2: the address 0x82001000 is taken",
		".base 0x400000":                "1: the base address 0x00400000 is not a multiple",
		"b x\n.section .debug_x\nx:":    "1: this refers to a section that is not loaded",
		"x: .export x, 1\n.export x, 1": "2: the ordinal 1 is exported twice",
		"\n.if 1\nnop":                  "2: this .if has no .endif",
		".if 1\n.else\n.else":           "3: .else comes after .else",
		".endif":                        "1: .endif has no .if",
		".rept 2\nnop":                  "1: this .rept has no .endr",
		".endm":                         "1: .endm is outside the block",
		`.error "no good"`:              `1: "no good"`,
		`.include "x.s"`:                "1: this source is not a file",
		".macro m a:req\n.endm\nm":      "3: the macro m needs a value for a",
		".macro m a\n.endm\nm 1, 2":     "3: the macro m has 1 parameters, and is given more",
		".macro m\nfrob\n.endm\nm":      `4: unknown instruction "frob" (in a macro, at a.s:2)`,
		"return":                        "1: return needs a function before it",
		"store r3, r4":                  "1: store needs a memory operand",
		"load r3, 8(r0)":                "1: r0 cannot be the base of an address",
		"assert r3, 1<<32":              "1: 0x100000000 is wider than 32 bits",
		"load r3, big\nbig = 1<<32":     "1: 0x100000000 is wider than 32 bits",
	})
}

func TestLimits(t *testing.T) {
	checkFaults(t, map[string]string{
		".macro m\nm\n.endm\nm":                "4: macros, repeats and includes are nested more than 100 deep",
		".ident " + strings.Repeat("x", 1<<20): "1: the statement is over the limit of 1 MiB",
		".rept 1<<40\nnop\n.endr":              "1: macros, repeats and includes expand to more than 64 MiB",
		".macro m a\n.ident " + strings.Repeat(`\a`, 9000) + "\n.endm\nm " + strings.Repeat("x", 9000): "4: macros, repeats and includes expand to more than 64 MiB",
		".long " + strings.Repeat("(", 101):            "1: the expression is nested more than 100 deep",
		".rept 20000\nx = x*y\n.endr\n.long x\ny=1":    "4: a value depends on a chain of more than 10000",
		".space 200<<20\n.bss\n.fill 100<<20, 1, 0xFF": "3: the image is over the limit of 256 MiB",
		".data\n.address 0x9F000000\n.long 1":          "2: the image is over the limit of 256 MiB",
	})
}

func checkFaults(t *testing.T, faults map[string]string) {
	for source, want := range faults {
		_, err := assembleText(source)
		if fault := new(Error); !errors.As(err, &fault) || !strings.HasPrefix(err.Error(), "a.s:"+want) {
			t.Errorf("%.200q\n got %v\nwant a.s:%s", source, err, want)
		}
	}
}

func TestUnitsShareSymbols(t *testing.T) {
	const user = ".data\nat: .long x\n"
	for _, c := range []struct {
		name    string
		sources []string
		want    string // the label whose address x has, or the fault
	}{
		{"its own first", []string{user + "own: x:", ".globl x; x:"}, "own"},
		{"global over private", []string{user, "x: nop", ".globl x; that: x: nop"}, "that"},
		{"a sole private", []string{user, "nop; that: x:"}, "that"},
		{"strong over weak", []string{".weak x; x: nop\n" + user, ".globl x; that: x: nop"}, "that"},
		{"the larger common", []string{user + ".comm x, 4", ".comm x, 8; .bss; that:"}, "that"},
		{"absent weak", []string{user + ".weak x"}, "nothing"},
		{"an import over private", []string{".data; at: .long DbgPrint - 4", "DbgPrint: nop; gap:"}, "gap"},
		{"two globals", []string{".globl x; x:", "\n.globl x; x:"}, `b.s:2: "x" is already defined, at a.s:1`},
		{"two privates", []string{user, "x:", "x:"}, `a.s:2: undefined symbol "x": both b.s:1 and c.s:1 define one, and neither is .globl`},
	} {
		im, err := assembleText(c.sources...)
		if err != nil {
			if err.Error() != c.want {
				t.Errorf("%s: %v", c.name, err)
			}
			continue
		}
		at, _ := im.Names().Addr("at")
		want, _ := im.Names().Addr(c.want)
		if got := binary.BigEndian.Uint32(im.Bytes(at, wordSize)); got != want {
			t.Errorf("%s: x is %#x, not %#x", c.name, got, want)
		}
	}
}

func FuzzAssemble(f *testing.F) {
	for part := range bytes.SplitSeq(read(f, "testdata/syntax.s"), []byte("\n\n")) {
		f.Add(string(part), "")
	}
	f.Add(string(read(f, "testdata/threads.s")), ".globl more; .weak w; .comm c, 4; more: call r3, [c], L\"w\", 8(r1), w")
	f.Add(".dll; .base 0x90000000; .section .tls; x: .long y; .export x, 3; .resource \"r\", x, 4", ".import y, \"y.xex\", 1, variable; .address 0x90008000; _start: nop")
	f.Fuzz(func(t *testing.T, first, second string) {
		im, err := assembleText(strings.ToValidUTF8(first, "?"), strings.ToValidUTF8(second, "?"))
		if err != nil {
			return
		}
		file, err := im.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := image.Parse(file); err != nil || !reflect.DeepEqual(again, im) {
			t.Fatalf("the XEX does not load to the image that was assembled: %v", err)
		}
	})
}

func BenchmarkScenario(b *testing.B) {
	text := string(read(b, "testdata/threads.s"))
	for b.Loop() {
		if _, err := assembleText(text); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkLarge shows that speed does not fall with size.
func BenchmarkLarge(b *testing.B) {
	for _, cases := range []int{10_000, 100_000} {
		var text strings.Builder
		for i := range cases {
			fmt.Fprintf(&text, "case_%d:\n  # a comment\n  lwz r3, 8(r4)\n  cmpwi r3, %d\n  bne 1f\n  vaddfp v3, v1, v2\n1: blr\n", i, i%999)
		}
		b.Run(fmt.Sprint(cases), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if _, err := assembleText(text.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
