package translate

import (
	"maps"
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

// rules has no emit for an instruction that is left to the interpreter.
var rules = sync.OnceValue(func() *[ppc.NumOps]rule {
	all := ruleSet{}
	for _, family := range []func() ruleSet{
		integerRules, logicalRules, branchRules, conditionRules, loadStoreRules, blockRules, systemRules, floatRules,
		vectorIntegerRules, vectorMultiplyRules, vectorPermuteRules, vectorFloatRules, vectorLoadStoreRules,
	} {
		maps.Copy(all, family())
	}
	var table [ppc.NumOps]rule
	for op, r := range all {
		table[op] = r
	}
	return &table
})

// decode reports whether there is native code for the instruction.
func (i *instr) decode(op ppc.Op, w ppc.Word) bool {
	*i = instr{rule: rules()[op], word: w, op: op}
	operands := op.Operands()
	switch {
	case len(operands) > 0 && operands[0].Kind == ppc.VR:
		i.decodeVector()
		return i.emit != nil
	case i.emit == nil || op.SetsOverflow(w):
		return false
	}
	i.decodeRegisters(operands)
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

func (i *instr) decodeRegisters(operands []*ppc.Operand) {
	sources, count := [...]*reg{&i.a, &i.b, &i.c}, 0
	for n, o := range operands {
		var r reg
		switch o.Kind {
		case ppc.GPR:
			r = gpr0 + reg(o.Value(i.word))
		case ppc.GPROrZero:
			r = baseRegister(uint32(o.Value(i.word)))
		case ppc.FPR:
			r = fpr0 + reg(o.Value(i.word))
		case ppc.CRField:
			if n == 0 {
				i.sets |= crField(i.word.BF()).set()
			}
			continue
		default:
			continue
		}
		switch {
		case n > 0 || o.Kind == ppc.GPROrZero:
			*sources[count] = r
			count++
		case i.traits&noResult != 0:
			i.c = r
		default:
			i.d = r
		}
	}
	if i.traits&keepsPart != 0 {
		i.c = i.d
	}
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
