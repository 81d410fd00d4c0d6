package translate

import (
	"maps"
	"math/bits"
	"sync"

	"github.com/xeparity/xeparity/emu/ppc"
)

// instr is a decoded instruction, with all that the analyses need to know of it.
type instr struct {
	rule
	word ppc.Word
	op   ppc.Op

	// d is the register written, and a, b and c those read, in the order in
	// which assembly gives them. A load or store has its address in a and b, and
	// a store its value in c. So has an instruction that keeps part of d.
	d, a, b, c    reg
	record        bool
	wary, careful bool
	imm, z        uint8 // as in ppc.VectorInstruction

	reads, sets flagSet
	live        flagSet // the flags that anything can observe after it
}

// rule says how to translate an instruction.
type rule struct {
	emit   func(c *compiler, i *instr)
	traits traits
}

type traits uint32

const (
	noResult  traits = 1 << iota // the first operand is read, not written
	keepsPart                    // the result's register is also read
	ignoresOperands
	updatesBase
	indexed
	readsCarry
	setsCarry
	alwaysRecords
	// stops marks an instruction that can end a run, and so observes every flag.
	// One that merely falls back on the interpreter does not: the budget for the
	// rest of its block is in hand, so whatever was dead still gets overwritten.
	stops
	setsStatus   // FR, FI and FPRF
	setsRounding // FR and FI

	// Which of a vector instruction's fields name registers that it reads.
	usesA
	usesB
	usesC

	// Which constant its code uses.
	swapsWords
	swapsDoubleword
	probesSingles
	probesDouble
)

func (t traits) constant() reg {
	switch {
	case t&swapsWords != 0:
		return wordSwap
	case t&swapsDoubleword != 0:
		return doublewordSwap
	case t&probesSingles != 0:
		return singleScale
	case t&probesDouble != 0:
		return doubleScale
	}
	return noReg
}

type ruleSet = map[ppc.Op]rule

type plannedRule struct {
	rule
	operandPlan
}

// rules has no emit for an instruction that is left to the interpreter.
var rules = sync.OnceValue(func() *[ppc.NumOps]plannedRule {
	all := ruleSet{}
	for _, family := range []func() ruleSet{
		integerRules, logicalRules, branchRules, conditionRules, loadStoreRules, blockRules, systemRules, floatRules,
		vectorIntegerRules, vectorMultiplyRules, vectorPermuteRules, vectorFloatRules, vectorLoadStoreRules,
	} {
		maps.Copy(all, family())
	}
	var table [ppc.NumOps]plannedRule
	for op := range ppc.Ops() {
		table[op] = plannedRule{all[op], planOperands(op, all[op].traits)}
	}
	return &table
})

// decode reports whether there is native code for the instruction.
func (i *instr) decode(op ppc.Op, w ppc.Word) bool {
	row := &rules()[op]
	*i = instr{rule: row.rule, word: w, op: op}
	switch {
	case row.hasVectorDst:
		i.decodeVector()
		return i.emit != nil
	case i.emit == nil || op.SetsOverflow(w):
		return false
	}
	i.d, i.a, i.b, i.c = row.fields[0].in(w), row.fields[1].in(w), row.fields[2].in(w), row.fields[3].in(w)
	if row.setsCRField {
		i.sets |= crField(w.BF()).set()
	}
	i.record = i.traits&alwaysRecords != 0 || op.Records(w)
	if i.record {
		i.sets |= crField(0).set()
	}
	if i.traits&readsCarry != 0 {
		i.reads |= carry.set()
	}
	if i.traits&setsCarry != 0 {
		i.sets |= carry.set()
	}
	switch op.Family() {
	case ppc.FamilyBranch:
		return i.decodeBranch()
	case ppc.FamilyCR:
		i.decodeCondition()
	case ppc.FamilyFloat:
		return i.decodeFloat()
	case ppc.FamilySystem:
		return i.decodeSystem()
	default:
	}
	return true
}

// registerField is an operand that names a scalar register.
type registerField struct {
	shift  uint8
	first  reg
	orZero bool
}

// operandPlan is where an instruction's word has the registers d, a, b and c.
type operandPlan struct {
	fields       [4]registerField
	setsCRField  bool
	hasVectorDst bool
}

func planOperands(op ppc.Op, traits traits) (p operandPlan) {
	const d, a, c = 0, 1, 3
	source := a
	for n, o := range op.Operands() {
		field := registerField{uint8(bits.TrailingZeros32(uint32(o.Set(0, 1)))), gpr0, o.Kind == ppc.GPROrZero}
		switch o.Kind {
		case ppc.GPR, ppc.GPROrZero:
		case ppc.FPR:
			field.first = fpr0
		default:
			p.setsCRField = p.setsCRField || n == 0 && o.Kind == ppc.CRField
			p.hasVectorDst = p.hasVectorDst || n == 0 && o.Kind == ppc.VR
			continue
		}
		switch {
		case n > 0 || field.orZero:
			p.fields[source] = field
			source++
		case traits&noResult != 0:
			p.fields[c] = field
		default:
			p.fields[d] = field
		}
	}
	if traits&keepsPart != 0 {
		p.fields[c] = p.fields[d]
	}
	return p
}

func (f registerField) in(w ppc.Word) reg {
	n := reg(w >> (f.shift & 31) & 31)
	if f.first == noReg || f.orZero && n == 0 {
		return noReg
	}
	return f.first + n
}

// baseRegister reads an RA field in which 0 stands for the number.
func baseRegister(n uint32) reg {
	if n == 0 {
		return noReg
	}
	return gpr(n)
}

// updated is the register that gets the effective address, if any.
func (i *instr) updated() reg {
	if i.traits&updatesBase != 0 {
		return i.a
	}
	return noReg
}

// stepped is the register that the instruction advances on the side, if any.
func (i *instr) stepped() reg {
	if i.d == ctr && i.a == ctr {
		return ctr
	}
	return i.updated()
}

func (i *instr) readsRegister(r reg) bool { return r == i.a || r == i.b || r == i.c }

// named returns every register that the instruction reads or writes, and some noRegs.
func (i *instr) named() [4]reg { return [...]reg{i.a, i.b, i.c, i.d} }

// liveBefore is the live flags before the instruction.
func (i *instr) liveBefore() flagSet {
	if i.traits&stops != 0 {
		return allFlags
	}
	return i.live&^i.sets | i.reads
}

// translate emits the nth instruction of the current block.
func (c *compiler) translate(i *instr, n int) {
	needed := i.live&^i.sets | i.reads
	if n < len(c.block.instrs)-c.block.guarded { // a guarded one first reads the flag
		c.preserve(i.d, needed)
	}
	c.preserve(i.updated(), needed)
	c.allocate(i, n)
	c.careful = i.careful
	if i.wary && i.op.Family() == ppc.FamilyFloat {
		c.screenOperands(i)
	}
	i.emit(c, i)
	if i.record && i.op.Family() == ppc.FamilyInteger {
		c.setField(i, 0, comparison(signedWords, i.d, noReg, 0))
	}
}
