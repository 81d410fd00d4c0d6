package translate

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
)

// recipes are the flags whose homes are out of date.
type recipes struct {
	pending flagSet
	of      [numFlags]recipe // zero for a flag that is not pending
}

func (r *recipes) drop(flags flagSet) {
	for f := range (r.pending & flags).all {
		r.of[f] = recipe{}
	}
	r.pending &^= flags
}

// dropRecipesOf forgets what depends on a register that has changed. preserve
// has already rescued those that matter.
func (r *recipes) dropRecipesOf(guest reg) {
	for f := range r.pending.all {
		if r.of[f].uses(guest) {
			r.drop(f.set())
		}
	}
}

func (f flag) home() operand {
	switch {
	case f < carry:
		return stateCR.Plus(int32(f))
	case f == carry:
		return stateCA
	}
	return frameStatus.Plus(2 * int32(f-lastArithmetic))
}

// slots are where a recipe's operands go when their registers change.
type slots = [3]uint64

// slot is just below the host's stack pointer, where some processors forward a
// store to a load at no cost. Those for FPSCR must outlast calls, and are in the frame.
func (f flag) slot(n int) operand {
	if f >= lastArithmetic {
		return frameSaved.Plus(int32(f-lastArithmetic)*slotsSize + 8*int32(n))
	}
	return amd64.At(amd64.RSP, f.stackOffset()+8*int32(n))
}

const slotsSize = int32(unsafe.Sizeof(slots{}))

// stackOffset puts the carry nearest, and then CR0.
func (f flag) stackOffset() int32 { return -slotsSize * int32((f+1)%lastArithmetic+1) }

// postpone gives a flag a recipe in terms of the registers as they now are.
func (c *compiler) postpone(i *instr, f flag, r recipe) {
	c.drop(f.set())
	if i.live.has(f) {
		c.of[f] = r
		c.pending |= f.set()
	}
}

// postponeOnInputs is postpone for an instruction that has yet to write its result.
func (c *compiler) postponeOnInputs(i *instr, f flag, r recipe) {
	c.postpone(i, f, r)
	c.preserve(i.d, f.set())
}

// setField is postpone for a CR field that ends in a copy of XER.SO.
func (c *compiler) setField(i *instr, f flag, r recipe) {
	c.postpone(i, f, r)
	if c.overflowed && c.pending.has(f) {
		c.settle(f.set())
		c.Mov(b8, rax, stateSO)
		c.Do(amd64.Or, b8, f.home(), rax)
	}
}

// preserve frees some flags' recipes of a register that is about to change.
func (c *compiler) preserve(guest reg, flags flagSet) {
	if guest == noReg {
		return
	}
	for f := range (c.pending & flags).all {
		r := &c.of[f]
		if r.uses(guest) {
			r.simplify()
		}
		for n, in := range r.in {
			if in == guest {
				c.save(f, n)
			}
		}
	}
}

// save copies a recipe's operand to its slot.
func (c *compiler) save(f flag, n int) {
	in := &c.of[f].in[n]
	at, single := c.operand(f, n)
	switch {
	case !at.IsRegister():
		c.Mov(b64, rax, at)
		c.Mov(b64, f.slot(n), rax)
	case in.isGeneral():
		c.Mov(b64, f.slot(n), at)
	default:
		c.V2(amd64.VmovqStore, at, f.slot(n))
	}
	*in = saved
	if single {
		*in = savedSingle
	}
}

// operand returns where a recipe's nth operand is, and whether it is held as a single.
func (c *compiler) operand(f flag, n int) (at operand, single bool) {
	switch in := c.of[f].in[n]; in {
	case noReg:
		return imm(c.of[f].imm), false
	case saved, savedSingle:
		return f.slot(n), in == savedSingle
	default:
		at = c.get(in)
		return at, at.IsRegister() && c.single.has(at)
	}
}

// conditions turns a set of outcomes, neither empty nor full, into a test of the host's flags.
type conditions [anyOutcome]amd64.Cond

var (
	signedOrder = &conditions{
		equal: amd64.Equal, greater: amd64.Greater, less: amd64.Less,
		less | greater: amd64.NotEqual, less | equal: amd64.LessOrEqual, greater | equal: amd64.GreaterOrEqual,
	}
	unsignedOrder = &conditions{
		equal: amd64.Equal, greater: amd64.Above, less: amd64.Below,
		less | greater: amd64.NotEqual, less | equal: amd64.BelowOrEqual, greater | equal: amd64.AboveOrEqual,
	}
)

// compute makes a recipe's comparison. Only those for the carry change rdx.
func (c *compiler) compute(f flag) *conditions {
	a, aSingle := c.operand(f, 0)
	b, bSingle := c.operand(f, 1)
	switch m := c.of[f].method; m {
	case signedWords:
		c.compare(b32, a, b)
		return signedOrder
	case signedDoublewords:
		c.compare(b64, a, b)
		return signedOrder
	case unsignedWords:
		c.compare(b32, a, b)
	case unsignedDoublewords:
		c.compare(b64, a, b)
	case floats:
		c.compareFloats(a, b, aSingle, bSingle)
	case shiftedWord:
		c.compareShift(b32, a, b)
	case shiftedDoubleword:
		c.compareShift(b64, a, b)
	case sumOfWords:
		sum, _ := c.operand(f, 2)
		c.Mov(b64, rax, sum)
		c.Do(amd64.Xor, b64, rax, a)
		if !b.IsImmediate() {
			c.Do(amd64.Xor, b64, rax, b)
		}
		c.Shift(amd64.Shr, b64, rax, 33) // the last bit out goes to the carry flag
	case constant, replay:
		panic("BUG: a recipe with nothing to compare")
	}
	return unsignedOrder
}

func (c *compiler) compare(size amd64.Size, a, b operand) {
	switch {
	case a.IsRegister() && b == imm(0):
		c.Test(size, a, a)
	case a.IsRegister() || b.IsRegister() || b.IsImmediate():
		c.Do(amd64.Cmp, size, a, b)
	default:
		c.Mov(size, rax, a)
		c.Do(amd64.Cmp, size, rax, b)
	}
}

func (c *compiler) compareShift(size amd64.Size, value, count operand) {
	width := 8 * uint8(size)
	c.Mov(size, rax, value)
	c.To(amd64.Tzcnt, size, rdx, rax)
	c.Shift(amd64.Sar, size, rax, width-1)
	c.Do(amd64.And, b32, rax, count)
	if !count.IsImmediate() {
		c.Do(amd64.And, b32, rax, imm(2*width-1))
	}
	c.Do(amd64.Cmp, b32, rdx, rax)
}

// evaluate puts a pending flag's value, shifted left, in eax.
func (c *compiler) evaluate(f flag, shift uint8) {
	r := c.of[f]
	var order *conditions
	value, same := r.first()
	if same != r.possible {
		order = c.compute(f)
	}
	c.Mov(b32, rax, imm(uint32(value)<<shift))
	for r.possible &^= same; r.possible != 0; r.possible &^= same {
		value, same = r.first()
		c.Cmov(order[same], b32, rax, c.splat(uint32(value)<<shift))
	}
}

// settle writes flags to their homes. Settling lastArithmetic clears the two after
// it, so neither may be settled while it stays pending. Whatever sets it sets them too,
// so a set of flags that comes from instructions never asks for that.
func (c *compiler) settle(flags flagSet) {
	for f := range (c.pending & flags).all {
		c.settleOne(f)
		c.drop(f.set())
	}
}

func (c *compiler) settleOne(f flag) {
	r := &c.of[f]
	r.simplify()
	switch {
	case r.method == replay:
		c.noteOperation(f)
	case r.method == constant:
		c.Mov(b8, f.home(), imm(r.values[0]))
	case f == carry:
		c.Set(c.compute(f)[r.where(isSet)], f.home())
	default:
		c.evaluate(f, 0)
		c.Mov(b8, f.home(), rax)
	}
}

func isSet(value uint8) bool { return value != 0 }
