package translate

import (
	"math"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// A VR is held as ppc.Vector has it: the guest's first word is the host's
// lowest, and each word's bytes are in the host's order.

const (
	vectorSize = 16
	// byteFlip turns the number of a guest byte into that of the host byte, and back.
	byteFlip = 3
)

func (i *instr) decodeVector() {
	v := ppc.DecodeVector(i.op, i.word)
	i.op, i.rule, i.record = v.Op, rules()[v.Op].rule, v.Rc
	i.imm, i.z, i.d = v.Imm, v.Z, vr0+reg(v.D)
	if i.traits&indexed != 0 {
		i.a, i.b = baseRegister(uint32(v.A)), gpr(uint32(v.B))
	}
	if i.traits&usesA != 0 {
		i.a = vr0 + reg(v.A)
	}
	if i.traits&usesB != 0 {
		i.b = vr0 + reg(v.B)
	}
	switch {
	case i.traits&usesC != 0:
		i.c = vr0 + reg(v.C)
	case i.traits&keepsPart != 0:
		i.c = i.d
	case i.traits&noResult != 0:
		i.c, i.d = i.d, noReg
	}
	if i.record {
		i.sets = crField(6).set()
	}
}

// lanes is a vector instruction with its registers found. Those that it lacks are 0.
type lanes struct {
	*instr
	d, a, b, c operand
}

// vector makes a rule of code that leaves its result in d.
func vector(uses traits, emit func(c *compiler, v lanes)) rule {
	return rule{func(c *compiler, i *instr) {
		var hosts [4]operand
		for n, r := range i.named() {
			if r.isVector() {
				hosts[n] = c.get(r)
			}
		}
		v := lanes{i, hosts[3], hosts[0], hosts[1], hosts[2]}
		emit(c, v)
		if i.d != noReg {
			c.put(i.d, v.d)
		}
		if i.record {
			c.recordLanes(v)
		}
	}, uses}
}

// recordLanes says in CR6 whether a comparison held in every lane, or in none.
func (c *compiler) recordLanes(v lanes) {
	c.drop(v.sets)
	c.V2(amd64.Vptest, v.d, c.splat(math.MaxUint32))
	c.Mov(b32, rax, imm(0))
	c.Cmov(amd64.Equal, b32, rax, c.splat(ppc.EQ))
	c.Cmov(amd64.Below, b32, rax, c.splat(ppc.LT))
	c.Mov(b8, crField(6).home(), rax)
}

// plain is an instruction that the host has too.
func plain(op amd64.Vector) rule {
	return vector(usesA|usesB, func(c *compiler, v lanes) { c.V(op, v.d, v.a, v.b) })
}

// elements is a constant with the same value in each element of a size.
func (c *compiler) elements(size amd64.Size, value uint32) operand {
	ones := uint32(1<<(8*size) - 1)
	return c.splat(value & ones * (math.MaxUint32 / ones))
}

func (c *compiler) zero(scratch operand) operand {
	c.V(amd64.Vpxor, scratch, scratch, scratch)
	return scratch
}

// exitIfAny leaves the instruction to the interpreter if two vectors have a bit in common.
func (c *compiler) exitIfAny(value, mask operand) {
	c.V2(amd64.Vptest, value, mask)
	c.exitIf(amd64.NotEqual, Unusual)
}

// noteSaturation sets VSCR's sticky bit if two vectors differ. It changes the first.
func (c *compiler) noteSaturation(scratch, other operand) {
	c.V(amd64.Vpxor, scratch, scratch, other)
	c.V2(amd64.Vptest, scratch, scratch)
	same := c.Skip(amd64.Equal)
	c.Do(amd64.Or, b8, stateVSCR, imm(ppc.Saturated))
	c.Land(same)
}
