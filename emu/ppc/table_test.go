package ppc

import (
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestNoWordMatchesTwoRows(t *testing.T) {
	for first := range Ops() {
		if table[first].opcode.mask&first.FreeBits() != 0 {
			t.Errorf("%v: an operand overlaps the opcode", first)
		}
		for second := first + 1; second < NumOps; second++ {
			p, q := table[first].opcode, table[second].opcode
			if (p.bits^q.bits)&p.mask&q.mask == 0 {
				t.Errorf("%v and %v overlap", first, second)
			}
		}
	}
}

func TestOperandCountChoosesOneSpelling(t *testing.T) {
	for name, spellings := range spellingsByName() {
		seen := map[int]bool{}
		for _, s := range spellings {
			if seen[len(s.Operands)] {
				t.Errorf("%s has two spellings with %d operands", name, len(s.Operands))
			}
			seen[len(s.Operands)] = true
		}
	}
}

// The words are GNU as's, and for VMX128 from Microsoft-compiled titles.
func TestDisassemble(t *testing.T) {
	for word, want := range map[Word]string{
		0x7D8802A6: "mflr r12",
		0x9421FFA0: "stwu r1, -96(r1)",
		0x3D608200: "lis r11, 0x8200",
		0x7C642E15: "addo. r3, r4, r5",
		0x7C60202E: "lwzx r3, 0, r4",
		0x5483103A: "slwi r3, r4, 2",
		0x7883E102: "srdi r3, r4, 4",
		0x2B030000: "cmplwi cr6, r3, 0",
		0x419AFFF8: "beq cr6, 0x81FFFFF8",
		0x40C20010: "bne- 0x82000010",
		0x4E800421: "bctrl",
		0x48000103: "bla 0x00000100",
		0x4CC63182: "crclr 4*cr1+eq",
		0x7FFFFB78: "db16cyc",
		0x7C2327EC: "dcbz128 r3, r4",
		0x7C702026: "mfocrf r3, 0x2",
		0x44000042: "sc 2",
		0x1BC0FFA5: "vupkhsh128 v62, v63",
		0x00000000: ".long 0x00000000",
		0x84630004: ".long 0x84630004",
		0x7C6428D0: ".long 0x7C6428D0 # neg r3, r4",
	} {
		if got := Disassemble(word, 0x82000000); got != want {
			t.Errorf("%08X: got %q, want %q", uint32(word), got, want)
		}
	}
}
