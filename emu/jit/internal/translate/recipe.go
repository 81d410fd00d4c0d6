package translate

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/xeparity/xeparity/emu/ppc"
)

// flag is a piece of guest state that instructions set far more often than
// anything reads it. Native code keeps a recipe for it in place of its value.
type flag uint8

// The eight fields of CR come first.
const (
	carry flag = 8 + iota
	// FPSCR's status is that of the last arithmetic, with FR and FI from any later
	// conversion to an integer, and FPCC from any later comparison.
	lastArithmetic
	lastConversion
	lastComparison

	numFlags
)

func crField(n uint32) flag { return flag(n) }

type flagSet uint16

const (
	allFlags    flagSet = 1<<numFlags - 1
	statusFlags flagSet = 1<<lastArithmetic | 1<<lastConversion | 1<<lastComparison
)

func (f flag) set() flagSet       { return 1 << f }
func (s flagSet) has(f flag) bool { return s&f.set() != 0 }

func (s flagSet) all(yield func(flag) bool) {
	for s != 0 && yield(flag(bits.TrailingZeros16(uint16(s)))) {
		s &= s - 1
	}
}

// outcomes is a set of the ways in which two numbers can compare.
type outcomes uint8

// These are also the order of recipe.values, and of the bits of a trap's TO field.
const (
	equal outcomes = 1 << iota
	greater
	less

	anyOutcome = equal | greater | less
)

// recipe says how to work out a flag. Most compare two operands, and give a
// value for each outcome.
type recipe struct {
	method method
	// in names the operands. The second of a comparison may be noReg, for imm.
	in       [3]reg
	values   [3]uint8
	possible outcomes // what the branches taken since have not ruled out
	imm      int32
}

// Operands whose registers have changed are in slots of the flag's own.
const (
	saved reg = numRegs + iota
	savedSingle
)

type method uint8

const (
	constant method = iota // the outcome is always equal
	signedWords
	unsignedWords
	signedDoublewords
	unsignedDoublewords
	floats // neither is a NaN
	// A signed shift loses a one if the value has fewer trailing zeros than the
	// count. These compare the two, with a count of 0 for a positive value.
	shiftedWord
	shiftedDoubleword
	// The low word's carry is bit 32 of the 64-bit terms and their sum, all
	// exclusive-ored. The outcome is less if that is set, and otherwise equal.
	sumOfWords
	// replay has the interpreter repeat the floating-point operation in imm.
	replay
)

func fixedValue(value uint8) recipe { return recipe{values: [3]uint8{value}, possible: equal} }

// comparison gives a CR field. b may be noReg.
func comparison(m method, a, b reg, imm int32) recipe {
	return recipe{m, [3]reg{a, b}, [3]uint8{ppc.EQ, ppc.GT, ppc.LT}, anyOutcome, imm}
}

// oneIf changes a comparison to give 1 for some outcomes and 0 for the others.
func (r recipe) oneIf(o outcomes) recipe {
	for n := range r.values {
		r.values[n] = uint8(o) >> n & 1
	}
	return r
}

// where returns the possible outcomes that give a value which passes a test.
func (r *recipe) where(passes func(value uint8) bool) (o outcomes) {
	for n, value := range r.values {
		if passes(value) {
			o |= 1 << n
		}
	}
	return o & r.possible
}

// first returns the value for one of the possible outcomes, and all those that share it.
func (r *recipe) first() (uint8, outcomes) {
	value := r.values[bits.TrailingZeros8(uint8(r.possible))]
	return value, r.where(func(v uint8) bool { return v == value })
}

// simplify makes a constant of a recipe that can have only one value.
func (r *recipe) simplify() {
	if r.method == replay {
		return
	}
	if value, same := r.first(); same == r.possible {
		*r = fixedValue(value)
	}
}

func (r *recipe) uses(guest reg) bool {
	return r.in[0] == guest || r.in[1] == guest || r.in[2] == guest
}

// value is the Go twin of compiler.compute, for operands already fetched.
func (r *recipe) value(operands *slots) uint8 {
	a, b := operands[0], operands[1]
	if r.in[1] == noReg {
		b = uint64(r.imm)
	}
	var order int
	switch r.method {
	case signedWords:
		order = cmp.Compare(int32(a), int32(b))
	case unsignedWords:
		order = cmp.Compare(uint32(a), uint32(b))
	case signedDoublewords:
		order = cmp.Compare(int64(a), int64(b))
	case unsignedDoublewords:
		order = cmp.Compare(a, b)
	case floats:
		order = cmp.Compare(math.Float64frombits(a), math.Float64frombits(b))
	case shiftedWord:
		order = cmp.Compare(bits.TrailingZeros32(uint32(a)), int(int32(a)>>31&int32(b)&63))
	case shiftedDoubleword:
		order = cmp.Compare(bits.TrailingZeros64(a), int(int64(a)>>63&int64(b)&127))
	case sumOfWords:
		order = -int((a ^ b ^ operands[2]) >> 32 & 1)
	case constant, replay:
	}
	return r.values[(order+3)%3]
}
