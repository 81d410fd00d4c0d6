package asm

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	wordSize    = 4
	maxOperands = 5
)

// dialect is the processor that .machine names, as far as it changes encodings.
type dialect uint8

const (
	xenon   dialect = iota
	classic         // a branch hint is the y bit, which reverses a default guess
	power4          // as xenon, but mtcrf of one field becomes mtocrf
)

// instruction is a spelling with its operands.
type instruction struct {
	spelling *ppc.Spelling
	args     []value
	halves   uint8 // a bit for each operand that is 16 bits of either sign
	dialect  dialect
}

// fixup is an instruction or a datum that waits for addresses.
type fixup struct {
	at      position
	section *section
	offset  int32
	size    int32
	// A datum has no spelling, and its value is the one operand.
	instruction
}

func (a *assembler) postpone(offset, size int, in instruction) {
	a.hold()
	a.fixups = append(a.fixups, fixup{a.at, a.current, int32(offset), int32(size), in})
}

// instruction assembles a statement, and reports whether name is a mnemonic.
func (a *assembler) instruction(name, text string) bool {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		name, text = name+text[:1], text[1:]
	}
	spellings := ppc.Lookup(name)
	if spellings == nil {
		return false
	}
	var textBuf [maxOperands]string
	texts := operands(textBuf[:0], text)
	i := slices.IndexFunc(spellings, func(s *ppc.Spelling) bool { return writtenOperands(s) == len(texts) })
	if i < 0 {
		a.failOperands(name, operandCounts(spellings), len(texts))
		return true
	}
	var argBuf [maxOperands]value
	args, halves := a.arguments(argBuf[:0], spellings[i], texts)
	a.emitInstruction(spellings[i], args, halves)
	return true
}

// writtenOperands counts an offset and its register as one.
func writtenOperands(s *ppc.Spelling) int {
	n := len(s.Operands)
	if n > 1 && s.Operands[n-2].Kind == ppc.Offset {
		n--
	}
	return n
}

func operandCounts(spellings []*ppc.Spelling) string {
	var counts []string
	for _, s := range spellings {
		counts = append(counts, fmt.Sprint(writtenOperands(s)))
	}
	slices.Sort(counts)
	return strings.Join(counts, " or ")
}

func (a *assembler) arguments(args []value, s *ppc.Spelling, texts []string) (_ []value, halves uint8) {
	for i, text := range texts {
		p := parser{assembler: a, text: text, kind: s.Operands[i].Kind, spr: s.Op == ppc.Mfspr || s.Op == ppc.Mtspr || s.Op == ppc.Mftb}
		if p.kind == ppc.Target {
			// In gcc's f+32768@plt the number is for the linker, and no part of the address.
			p.text = strings.TrimSuffix(text, "+32768@plt")
		}
		if p.kind == ppc.Offset && isBareBase(text) {
			args = append(args, value{})
		} else {
			args = append(args, p.expression())
		}
		if p.half {
			halves |= 1 << i
		}
		if p.kind == ppc.Offset {
			args = append(args, p.baseRegister())
		}
		p.end()
	}
	return args, halves
}

// isBareBase reports whether an address has no offset, as in (r3).
func isBareBase(text string) bool {
	return strings.LastIndexByte(text, '(') == 0 && strings.HasSuffix(text, ")")
}

func (p *parser) baseRegister() value {
	if !p.accept('(') {
		p.failExpected("a base register in parentheses")
	}
	p.kind = ppc.GPR
	v := p.expression()
	p.expect(')')
	return v
}

func (a *assembler) emitInstruction(s *ppc.Spelling, args []value, halves uint8) {
	offset := a.current.size()
	if offset%wordSize != 0 {
		a.fail("the instruction is not on a word boundary: put .align 2 before it")
	}
	word := a.extend(wordSize)
	if a.err != nil {
		return
	}
	a.current.addLine(offset, a.at.place)
	for i, arg := range args {
		if arg.base != nil || s.Operands[i].Kind == ppc.Target {
			a.postpone(offset, wordSize, instruction{s, slices.Clone(args), halves, a.dialect})
			return
		}
	}
	binary.BigEndian.PutUint32(word, uint32(a.encode(instruction{s, args, halves, a.dialect}, 0)))
}

// encode gives the word of an instruction whose operands are all known.
func (a *assembler) encode(in instruction, addr uint32) ppc.Word {
	s, args := in.spelling, a.encodeBuf[:len(in.args)]
	for i, o := range s.Operands {
		if base := in.args[i].base; o.Kind == ppc.Target && base != nil && base.importSlot {
			a.fail("%s is a variable, which cannot be called", base.name)
		}
		n := a.number(in.args[i])
		switch {
		case o.Min >= 0 || o.Kind == ppc.Target:
		case in.halves&(1<<i) != 0 && n > math.MaxInt16 && n <= math.MaxUint16:
			n = int64(int16(n))
		case n > math.MaxInt32 && n <= math.MaxUint32:
			n = int64(int32(n))
		}
		args[i] = n
	}
	w, err := in.dialect.encode(s, addr, args)
	if err != nil {
		a.fail("%s: %v", s.Name, err)
	}
	return w
}

func (d dialect) encode(s *ppc.Spelling, addr uint32, args []int64) (ppc.Word, error) {
	switch {
	case d == power4 && s.Name == "mtcrf" && bits.OnesCount64(uint64(args[0])) == 1:
		s = spelling("mtocrf", len(args))
	case d == classic && s.Hint != 0:
		const yBit, backwardBit = 1 << 21, 1 << 15
		w, err := spelling(s.Name[:len(s.Name)-1], len(args)).Encode(addr, args)
		if guessedTaken := s.Op == ppc.Bc && w&backwardBit != 0; guessedTaken != (s.Hint > 0) {
			w |= yBit
		}
		return w, err
	}
	return s.Encode(addr, args)
}

// spelling finds one that is known to exist.
func spelling(name string, operands int) *ppc.Spelling {
	for _, s := range ppc.Lookup(name) {
		if len(s.Operands) == operands {
			return s
		}
	}
	panic(fmt.Sprintf("BUG: no %s with %d operands", name, operands))
}

// machine is .machine. It refuses no instruction: all are Xenon's.
func (a *assembler) machine(args []string) {
	switch name := strings.ToLower(strings.Trim(args[0], `"`)); {
	case name == "push":
		a.pushedDialects = append(a.pushedDialects, a.dialect)
	case name == "pop":
		if last := len(a.pushedDialects) - 1; last >= 0 {
			a.dialect, a.pushedDialects = a.pushedDialects[last], a.pushedDialects[:last]
		}
	case name == "any" || name == "altivec" || name == "vsx":
	case name == "xenon":
		a.dialect = xenon
	case name == "cell" || strings.HasPrefix(name, "power") || strings.HasPrefix(name, "pwr"):
		a.dialect = power4
	default:
		a.dialect = classic
	}
}
