package ppc

import (
	"errors"
	"fmt"
	"sync"
)

// Spelling is one way to write an instruction: a basic or extended mnemonic,
// with its suffixes and one list of operands.
type Spelling struct {
	Name     string
	Op       Op
	Operands []*Operand
	// Hint is +1 or -1 if Name ends in that sign. Encode then sets the BO
	// field's "at" bits, as 64-bit processors define them.
	Hint int

	bits   Word   // what the name fixes
	derive derive // may be nil
}

// derive returns the fields that an extended mnemonic computes from its operands.
type derive func(args []int64) (Word, error)

// Lookup returns the spellings with a given lower-case name, such as "addo."
// or "beqlr+". No two of them have the same number of operands.
func Lookup(name string) []*Spelling { return spellingsByName()[name] }

var spellingsByName = sync.OnceValue(func() map[string][]*Spelling {
	byName := make(map[string][]*Spelling, 4*NumOps)
	for _, list := range spellingsByOp() {
		for i := range list {
			byName[list[i].Name] = append(byName[list[i].Name], &list[i])
		}
	}
	return byName
})

// spellingsByOp holds each instruction's spellings, the most readable first.
var spellingsByOp = sync.OnceValue(func() *speller {
	var s speller
	s.addPreferred()
	for op := range Ops() {
		s.add(op.String(), op, 0, op.Operands()...)
	}
	s.addAccepted()
	return &s
})

type speller [NumOps][]Spelling

func (s *speller) add(name string, op Op, fixed Word, operands ...*Operand) {
	s.addDerived(name, op, fixed, nil, operands...)
}

// addDerived adds a spelling with each combination of the instruction's suffixes.
func (s *speller) addDerived(name string, op Op, fixed Word, d derive, operands ...*Operand) {
	first := len(s[op])
	s[op] = append(s[op], Spelling{name, op, operands, 0, op.Bits() | fixed, d})
	for _, suffix := range table[op].form.suffixes {
		for _, variant := range s[op][first:] {
			variant.Name += suffix.text
			variant.bits |= suffix.bit
			s[op] = append(s[op], variant)
		}
	}
	if op == Bc || op == Bclr || op == Bcctr {
		for _, variant := range s[op][first:] {
			likely, unlikely := variant, variant
			likely.Name, likely.Hint = variant.Name+"+", +1
			unlikely.Name, unlikely.Hint = variant.Name+"-", -1
			if _, ok := hintBits(variant.bits, +1); ok || name == op.String() {
				s[op] = append(s[op], likely, unlikely)
			}
		}
	}
}

// hintBits returns the bits that predict the conditional branch w. Only a
// branch that tests either CR or CTR, and not both, has them.
func hintBits(w Word, hint int) (Word, bool) {
	taken := int64(max(hint, 0))
	switch w.BO() & (BOIgnoreCR | BOKeepCTR) {
	case BOKeepCTR:
		return fBO.place(2 | taken), true
	case BOIgnoreCR:
		return fBO.place(8 | taken), true
	}
	return 0, false
}

// Encode returns the word for the instruction at addr, given a value for each
// operand. A Target's value is the address to go to.
func (s *Spelling) Encode(addr uint32, args []int64) (Word, error) {
	w := s.bits
	for i, o := range s.Operands {
		v := args[i]
		if o.Kind == Target && v >= -1<<31 && v < 1<<32 {
			if s.bits.AA() {
				addr = 0
			}
			v = int64(int32(uint32(v) - addr))
		}
		if err := o.check(v); err != nil {
			return 0, fmt.Errorf("operand %d: %w", i+1, err)
		}
		w |= o.place(v)
	}
	if s.derive != nil {
		fields, err := s.derive(args)
		if err != nil {
			return 0, err
		}
		w |= fields
	}
	if s.Hint != 0 {
		bits, ok := hintBits(w, s.Hint)
		if !ok {
			return 0, errors.New("this kind of branch takes no prediction hint")
		}
		w |= bits
	}
	if rule := table[s.Op].form.rule; rule.brokenBy(w) {
		return 0, errors.New(rule.String())
	}
	return w, nil
}
