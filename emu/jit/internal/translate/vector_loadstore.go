package translate

import (
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// All of these touch the whole of the aligned block. If that faults where the
// guest's own bytes would not have, the interpreter sorts it out.
func vectorLoadStoreRules() ruleSet {
	const loads, stores = indexed | stops, indexed | stops | noResult
	whole := vector(loads|swapsWords, lvx)
	return ruleSet{
		ppc.Lvx: whole, ppc.Stvx: vector(stores|swapsWords, stvx), ppc.Lvebx: whole, ppc.Lvehx: whole, ppc.Lvewx: whole,
		ppc.Lvlx: vector(loads, loadPart), ppc.Lvrx: vector(loads, loadPart),
		ppc.Stvlx: vector(stores, storePart), ppc.Stvrx: vector(stores, storePart),
		ppc.Stvebx: storeElement(b8), ppc.Stvehx: storeElement(b16), ppc.Stvewx: storeElement(b32),
		ppc.Lvsl: vector(indexed, lvsl), ppc.Lvsr: vector(indexed, lvsr),
	}
}

// alignAddress rounds the address in rdx down, for an access that follows.
func (c *compiler) alignAddress(size int) {
	c.Do(amd64.And, b32, rdx, imm(-size))
	c.mayFault()
}

// wholeBlock returns the address for a whole vector. That of an lvx or stvx is nearly
// always aligned already, and the host's aligned move traps if it is not.
func (c *compiler) wholeBlock(i *instr) operand {
	if i.wary || i.op != ppc.Lvx && i.op != ppc.Stvx {
		c.loadAddress(i)
		c.alignAddress(vectorSize)
		return guestAtRDX
	}
	at := c.address(i).InGS()
	c.mayFault()
	return at
}

func lvx(c *compiler, v lanes) {
	c.V2(amd64.Vmovaps, x0, c.wholeBlock(v.instr))
	c.V(amd64.Vpshufb, v.d, x0, c.get(wordSwap))
}

func stvx(c *compiler, v lanes) {
	c.V(amd64.Vpshufb, x0, v.c, c.get(wordSwap))
	c.V2(amd64.VmovapsStore, x0, c.wholeBlock(v.instr))
}

// spreadOffset puts the address in rdx, and its offset within its block in every byte of x0.
func (c *compiler) spreadOffset(i *instr) {
	c.loadAddress(i)
	c.V2(amd64.Vmovd, x0, rdx)
	c.V(amd64.Vpshufb, x0, x0, c.splat(0))
	c.V(amd64.Vpand, x0, x0, c.elements(b8, vectorSize-1))
}

// counting returns a constant whose bytes count up from first, in the order of another.
func (c *compiler) counting(order ppc.Vector, first uint8) operand {
	for n := range order {
		order[n] += uint32(first) * 0x01010101
	}
	return c.constant(order)
}

// Added to a shuffle's control, these set the top bit, which gives 0, of every
// number from 16 up, or of every number below 16.
const (
	zeroFrom16  = 0x70
	zeroBelow16 = 0xF0
)

func lvsl(c *compiler, v lanes) {
	c.spreadOffset(v.instr)
	c.V(amd64.Vpaddb, v.d, x0, c.counting(swapWords, 0))
}

func lvsr(c *compiler, v lanes) {
	c.spreadOffset(v.instr)
	c.V2(amd64.Vmovups, x1, c.counting(swapWords, vectorSize))
	c.V(amd64.Vpsubb, v.d, x1, x0)
}

func loadPart(c *compiler, v lanes) {
	bias := uint8(zeroFrom16)
	if v.op == ppc.Lvrx {
		bias = zeroBelow16
	}
	c.spreadOffset(v.instr)
	c.V(amd64.Vpaddb, x0, x0, c.counting(swapWords, bias))
	c.alignAddress(vectorSize)
	c.V2(amd64.Vmovups, x1, guestAtRDX)
	c.V(amd64.Vpshufb, v.d, x1, x0)
}

// storePart writes the rest of the block back as it was. No other thread runs meanwhile.
func storePart(c *compiler, v lanes) {
	inMemoryOrder, bias := ppc.Vector{0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C}, uint8(0)
	if v.op == ppc.Stvrx {
		bias = vectorSize + zeroFrom16
	}
	c.spreadOffset(v.instr)
	c.V2(amd64.Vmovups, x1, c.counting(inMemoryOrder, bias))
	c.V(amd64.Vpsubb, x0, x1, x0)
	c.V(amd64.Vpxor, x0, x0, c.elements(b8, byteFlip))
	c.V(amd64.Vpshufb, x1, v.c, x0)
	c.alignAddress(vectorSize)
	c.VBlend(amd64.Vpblendvb, x1, x1, guestAtRDX, x0)
	c.V2(amd64.VmovupsStore, x1, guestAtRDX)
}

// storeElement picks the element out of the register's home.
func storeElement(size amd64.Size) rule {
	return vector(indexed|stops|noResult, func(c *compiler, v lanes) {
		c.clean(v.c)
		c.loadAddress(v.instr)
		c.Mov(b32, rax, rdx)
		c.Do(amd64.And, b32, rax, imm(vectorSize-uint8(size)))
		if size != b32 {
			c.Do(amd64.Xor, b32, rax, imm(uint8(b32-size)))
		}
		c.loadRaw(size, rax, v.instr.c.home().Indexed(rax, 0))
		c.alignAddress(int(size))
		if size == b8 {
			c.Mov(b8, guestAtRDX, rax)
		} else {
			c.To(amd64.MovbeStore, size, rax, guestAtRDX)
		}
	})
}
