package translate

import (
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// These instructions move many bytes, and must move none if they fault. The
// string instructions are left to the interpreter.
func blockRules() ruleSet {
	return ruleSet{
		ppc.Lmw: {lmw, stops | noResult}, ppc.Stmw: {stmw, stops | noResult},
		ppc.Dcbz: zeroBlock(32), ppc.Dcbz128: zeroBlock(128),
	}
}

// probe touches both ends of the words of an lmw or stmw, which span at most
// two pages, and leaves their address in rdx.
func (c *compiler) probe(i *instr, op amd64.Arithmetic) {
	c.loadAddress(i)
	c.mayFault()
	c.Do(op, b8, guestAtRDX, imm(0))
	c.Do(op, b8, guestAtRDX.Plus(4*int32(lr-i.c)-1), imm(0))
}

func lmw(c *compiler, i *instr) {
	c.probe(i, amd64.Cmp)
	for r := i.c; r < lr; r++ {
		c.preserve(r, i.live)
		d := c.target(r)
		c.To(amd64.Movbe, b32, d, guestAtRDX.Plus(4*int32(r-i.c)))
		c.put(r, d)
	}
}

func stmw(c *compiler, i *instr) {
	c.probe(i, amd64.Or)
	for r := i.c; r < lr; r++ {
		c.To(amd64.MovbeStore, b32, c.inRegister(r, rax), guestAtRDX.Plus(4*int32(r-i.c)))
	}
}

// zeroBlock needs no probe, since an aligned block lies within one page.
func zeroBlock(size int32) rule {
	return rule{func(c *compiler, i *instr) {
		c.loadAddress(i)
		c.Do(amd64.And, b32, rdx, imm(-size))
		c.zero(x0)
		c.mayFault()
		for at := int32(0); at < size; at += vectorSize {
			c.V2(amd64.VmovupsStore, x0, guestAtRDX.Plus(at))
		}
	}, stops | indexed}
}
