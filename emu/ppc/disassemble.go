package ppc

import (
	"fmt"
	"strconv"
)

// maxOperands is the most that any spelling has.
const maxOperands = 5

// Disassemble returns the text of the instruction at addr, in GNU syntax, with
// branch targets as addresses. Assembling it there gives w again, so a word
// that is invalid or has a reserved bit set is a .long, in the second case with
// its meaning in a comment.
func Disassemble(w Word, addr uint32) string { return DisassembleNamed(w, addr, nil) }

// DisassembleNamed is Disassemble with branch targets written as name gives
// them, where that is not "".
func DisassembleNamed(w Word, addr uint32, name func(target uint32) string) string {
	op := Decode(w)
	if op == Invalid {
		return fmt.Sprintf(".long 0x%08X", uint32(w))
	}
	if clean := op.Bits() | w&op.FreeBits(); clean != w {
		return fmt.Sprintf(".long 0x%08X # %s", uint32(w), DisassembleNamed(clean, addr, name))
	}
	// The basic spelling fits every word that the ones before it do not.
	var buf [maxOperands]int64
	for list := spellingsByOp()[op]; ; list = list[1:] {
		if args, ok := list[0].read(w, addr, buf[:0]); ok {
			return list[0].format(args, name)
		}
	}
}

// read appends the operands with which the spelling encodes to w, if it can.
func (s *Spelling) read(w Word, addr uint32, args []int64) ([]int64, bool) {
	if w&s.bits != s.bits {
		return nil, false
	}
	for _, o := range s.Operands {
		if o.Kind == Target {
			args = append(args, int64(w.Target(addr)))
		} else {
			args = append(args, o.Value(w))
		}
	}
	again, err := s.Encode(addr, args)
	return args, err == nil && again == w
}

func (s *Spelling) format(args []int64, name func(uint32) string) string {
	text, separator := s.Name, " "
	for i, o := range s.Operands {
		operand := o.format(args[i])
		if o.Kind == Target && name != nil {
			if label := name(uint32(args[i])); label != "" {
				operand = label
			}
		}
		if i > 0 && s.Operands[i-1].Kind == Offset {
			text += "(" + operand + ")"
		} else {
			text += separator + operand
		}
		separator = ", "
	}
	return text
}

func (o *Operand) format(v int64) string {
	decimal := strconv.FormatInt(v, 10)
	switch {
	case o.Kind == GPR, o.Kind == GPROrZero && v != 0:
		return "r" + decimal
	case o.Kind == FPR:
		return "f" + decimal
	case o.Kind == VR:
		return "v" + decimal
	case o.Kind == CRField:
		return "cr" + decimal
	case o.Kind == CRBit:
		bit := [...]string{"lt", "gt", "eq", "so"}[v%4]
		if v < 4 {
			return bit
		}
		return fmt.Sprintf("4*cr%d+%s", v/4, bit)
	case o.Kind == Target:
		return fmt.Sprintf("0x%08X", v)
	case o == fHighSI:
		// The high half of an address reads best as it stands in the address.
		return fmt.Sprintf("0x%X", uint16(v))
	case o == fUI && v > 9, o == fFXM:
		return fmt.Sprintf("0x%X", v)
	}
	return decimal
}
