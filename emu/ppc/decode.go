package ppc

// decoder finds a row from a word's primary opcode and its low bits.
var decoder = newDecoder()

// opcodeGroup holds the rows of one primary opcode, by word & mask.
type opcodeGroup struct {
	mask Word
	ops  []Op
}

func newDecoder() (groups [64]opcodeGroup) {
	for op := range Ops() {
		groups[op.Bits()>>primaryShift].mask |= table[op].opcode.mask & extendedMask
	}
	for i := range groups {
		groups[i].ops = make([]Op, groups[i].mask+1)
	}
	for op := NumOps - 1; op > Invalid; op-- {
		code := table[op].opcode
		group := groups[code.bits>>primaryShift]
		free := group.mask &^ code.mask
		for subset := free; ; subset = (subset - 1) & free {
			group.ops[code.bits&group.mask|subset] = op
			if subset == 0 {
				break
			}
		}
	}
	return groups
}

// Decode returns the instruction that w encodes, or Invalid.
//
// Reserved bits are ignored, as the processor ignores them. Forms whose result
// the architecture leaves undefined, and which no compiler emits, are Invalid:
// an update of r0 or of the loaded register, an lmw that loads its own base,
// and a bcctr that decrements CTR.
func Decode(w Word) Op {
	group := &decoder[w>>primaryShift]
	op := group.ops[w&group.mask]
	if code := table[op].opcode; w&code.mask != code.bits {
		op++
	}
	if table[op].form.rule.brokenBy(w) {
		return Invalid
	}
	return op
}

// rule is a constraint between an instruction's operands.
type rule uint8

const (
	noRule rule = iota
	updatesBase
	loadsAndUpdatesBase
	loadsAboveBase
	keepsCTR
)

func (r rule) brokenBy(w Word) bool {
	switch r {
	case updatesBase:
		return w.RA() == 0
	case loadsAndUpdatesBase:
		return w.RA() == 0 || w.RA() == w.RT()
	case loadsAboveBase:
		return w.RA() >= w.RT()
	case keepsCTR:
		return w.BO()&BOKeepCTR == 0
	default:
		return false
	}
}

func (r rule) String() string {
	return [...]string{
		updatesBase:         "the base register of an update form cannot be r0",
		loadsAndUpdatesBase: "the base register of a load with update cannot be r0 or the loaded register",
		loadsAboveBase:      "the base register cannot be among those loaded",
		keepsCTR:            "a branch to CTR cannot decrement it",
	}[r]
}
