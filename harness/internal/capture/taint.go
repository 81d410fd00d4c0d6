package capture

import (
	"math/bits"
	"math/rand/v2"

	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// A taint says that a value is an input, rotated left and masked, plus something.
// That is true after most of what compiled code does to a field before it tests it.
// Where it is not, a flip misses, and costs one call.
type taint struct {
	mask   uint32 // 0 if the value is from no input
	input  uint16
	rotate uint8
}

const wholeWord = ^uint32(0)

func (t taint) rotated(left int, mask uint32) taint {
	return taint{bits.RotateLeft32(t.mask, left) & mask, t.input, uint8(int(t.rotate)+left) % 32}
}

func (t taint) whole() bool { return t.mask == wholeWord && t.rotate == 0 }

// field is the part of a value that comes from the input.
func (t taint) field(input uint32) uint32 { return bits.RotateLeft32(input, int(t.rotate)) & t.mask }

// solve returns the input that comes nearest to making a value want, which is have now.
func (t taint) solve(input, have, want uint32) uint32 {
	field := (want - have + t.field(input)) & t.mask
	return input&^bits.RotateLeft32(t.mask, -int(t.rotate)) | bits.RotateLeft32(field, -int(t.rotate))
}

// A comparison is of two values.
type comparison struct {
	taints [2]taint
	values [2]uint32
	signed bool
}

func (c *comparison) tainted() bool { return c.taints[0].mask|c.taints[1].mask != 0 }

// holds reports whether the comparison sets a bit of its CR field.
func (c *comparison) holds(bit uint8) bool {
	a, b := c.values[0], c.values[1]
	if c.signed {
		a, b = a^1<<31, b^1<<31
	}
	return bit == ppc.LT && a < b || bit == ppc.GT && a > b || bit == ppc.EQ && a == b
}

// A decision is a test, of an input, that a call has made.
type decision struct {
	comparison
	bit  uint8
	site uint32
}

// flip returns a change to an input with which the test would go the other way, if it can find one.
func (d decision) flip(inputs []input, random *rand.Rand) (setting, bool) {
	side := random.IntN(2)
	if d.taints[side].mask == 0 {
		side = 1 - side
	}
	t, have, other, held := d.taints[side], d.values[side], d.values[1-side], d.holds(d.bit)
	in, least := inputs[t.input], t.mask&-t.mask
	for _, want := range []uint32{other, other + least, other - least, other + 1, other - 1} {
		value := t.solve(in.value, have, want)
		d.values[side] = have - t.field(in.value) + t.field(value)
		if d.holds(d.bit) != held {
			return setting{in.key, value}, true
		}
	}
	return setting{}, false
}

// propagate gives the taint of the result of in, which touches no memory and is about to run from s.
func (b *sandbox) propagate(in *instruction, s *ppc.State) taint {
	w := in.word
	first, second := b.taints[in.data.Inputs[0]], b.taints[in.data.Inputs[1]]
	if first.mask|second.mask == 0 {
		return taint{}
	}
	switch in.op {
	case ppc.Rlwinm:
		return first.rotated(int(w.RB()), uint32(ppc.RotateMask(in.op, w)))
	case ppc.Rlwimi:
		mask := uint32(ppc.RotateMask(in.op, w))
		first, second = first.rotated(int(w.RB()), mask), second.rotated(0, ^mask)
	case ppc.Srawi:
		return first.rotated(32-int(w.RB()), wholeWord>>w.RB())
	case ppc.Andi:
		return first.rotated(0, uint32(w.UI()))
	case ppc.Andis:
		return first.rotated(0, uint32(w.UI())<<16)
	case ppc.And:
		if first.mask == 0 {
			return second.rotated(0, uint32(s.GPR[w.RT()]))
		}
		return first.rotated(0, uint32(s.GPR[w.RB()]))
	case ppc.Extsb:
		return first.rotated(0, 0xFF)
	case ppc.Extsh:
		return first.rotated(0, 0xFFFF)
	case ppc.Subf, ppc.Subfc:
		first, second = second, first
	case ppc.Cntlzw, ppc.Subfic, ppc.Addic:
		// With these a compiler tests for zero and does not branch.
		if in.op == ppc.Cntlzw || in.op == ppc.Subfic && w.SI() == 0 || in.op == ppc.Addic && w.SI() == -1 {
			b.decide(b.against(in.data.Inputs[0], s, 0), ppc.EQ, s.PC)
			return taint{}
		}
	case ppc.Subfe:
		return taint{}
	}
	if first.mask == 0 || second.whole() && !first.whole() {
		return second
	}
	return first
}

// against compares a register with a constant.
func (b *sandbox) against(r flow.Register, s *ppc.State, constant uint32) comparison {
	return comparison{taints: [2]taint{b.taints[r]}, values: [2]uint32{uint32(r.Get(s)), constant}, signed: true}
}

// compare notes what an integer comparison is about to compare.
func (b *sandbox) compare(in *instruction, s *ppc.State) {
	w := in.word
	c := b.against(flow.Register(w.RA()), s, uint32(w.SI()))
	switch in.op {
	case ppc.Cmpli:
		c.values[1] = uint32(w.UI())
	case ppc.Cmp, ppc.Cmpl:
		c.taints[1], c.values[1] = b.taints[w.RB()], uint32(s.GPR[w.RB()])
	}
	c.signed = in.op == ppc.Cmp || in.op == ppc.Cmpi
	b.compared[w.BF()] = c
}

// test notes the decisions of a conditional branch that is about to run.
func (b *sandbox) test(w ppc.Word, s *ppc.State) {
	if w.BO()&ppc.BOIgnoreCR == 0 {
		b.decide(b.compared[w.BI()/4], ppc.LT>>(w.BI()%4), s.PC)
	}
	if w.BO()&ppc.BOKeepCTR == 0 {
		b.decide(b.against(flow.CTR, s, 1), ppc.EQ, s.PC)
	}
}

func (b *sandbox) decide(c comparison, bit uint8, site uint32) {
	if c.tainted() {
		b.decisions = append(b.decisions, decision{c, bit, site})
	}
}
