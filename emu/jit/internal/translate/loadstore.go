package translate

import (
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// An access is one host instruction with no check. The host wraps the address at
// 32 bits and adds GS, and its MMU faults on whatever needs the interpreter.

// access moves a value once its address is known.
type access func(c *compiler, i *instr, at operand)

func loadStoreRules() ruleSet {
	rules := ruleSet{
		ppc.Lwarx: {loadReserve(b32), stops | indexed}, ppc.Ldarx: {loadReserve(b64), stops | indexed},
		ppc.Stwcx: {storeConditional(b32), stops | indexed | noResult | alwaysRecords},
		ppc.Stdcx: {storeConditional(b64), stops | indexed | noResult | alwaysRecords},
	}
	// Each row has the plain, updating, indexed, and indexed updating forms.
	const none = ppc.Invalid
	for _, row := range []struct {
		ops    [4]ppc.Op
		access access
		traits traits
	}{
		{[...]ppc.Op{ppc.Lbz, ppc.Lbzu, ppc.Lbzx, ppc.Lbzux}, load(b8, false), 0},
		{[...]ppc.Op{ppc.Lhz, ppc.Lhzu, ppc.Lhzx, ppc.Lhzux}, load(b16, false), 0},
		{[...]ppc.Op{ppc.Lha, ppc.Lhau, ppc.Lhax, ppc.Lhaux}, load(b16, true), 0},
		{[...]ppc.Op{ppc.Lwz, ppc.Lwzu, ppc.Lwzx, ppc.Lwzux}, load(b32, false), 0},
		{[...]ppc.Op{ppc.Lwa, none, ppc.Lwax, ppc.Lwaux}, load(b32, true), 0},
		{[...]ppc.Op{ppc.Ld, ppc.Ldu, ppc.Ldx, ppc.Ldux}, load(b64, false), 0},
		{[...]ppc.Op{ppc.Lfs, ppc.Lfsu, ppc.Lfsx, ppc.Lfsux}, loadSingle, swapsWords},
		{[...]ppc.Op{ppc.Lfd, ppc.Lfdu, ppc.Lfdx, ppc.Lfdux}, loadDouble, swapsDoubleword},
		{[4]ppc.Op{2: ppc.Lhbrx}, loadReversed(b16), 0},
		{[4]ppc.Op{2: ppc.Lwbrx}, loadReversed(b32), 0},
		{[4]ppc.Op{2: ppc.Ldbrx}, loadReversed(b64), 0},
		{[...]ppc.Op{ppc.Stb, ppc.Stbu, ppc.Stbx, ppc.Stbux}, storeReversed(b8), noResult},
		{[...]ppc.Op{ppc.Sth, ppc.Sthu, ppc.Sthx, ppc.Sthux}, store(b16), noResult},
		{[...]ppc.Op{ppc.Stw, ppc.Stwu, ppc.Stwx, ppc.Stwux}, store(b32), noResult},
		{[...]ppc.Op{ppc.Std, ppc.Stdu, ppc.Stdx, ppc.Stdux}, store(b64), noResult},
		{[...]ppc.Op{ppc.Stfs, ppc.Stfsu, ppc.Stfsx, ppc.Stfsux}, storeSingle, noResult | swapsWords},
		{[...]ppc.Op{ppc.Stfd, ppc.Stfdu, ppc.Stfdx, ppc.Stfdux}, storeDouble, noResult | swapsDoubleword},
		{[4]ppc.Op{2: ppc.Stfiwx}, storeLowWord, noResult | swapsWords},
		{[4]ppc.Op{2: ppc.Sthbrx}, storeReversed(b16), noResult},
		{[4]ppc.Op{2: ppc.Stwbrx}, storeReversed(b32), noResult},
		{[4]ppc.Op{2: ppc.Stdbrx}, storeReversed(b64), noResult},
	} {
		for n, form := range [...]traits{0, updatesBase, indexed, indexed | updatesBase} {
			rules[row.ops[n]] = rule{row.access.emit, row.traits | form | stops}
		}
	}
	delete(rules, none)
	return rules
}

func (move access) emit(c *compiler, i *instr) {
	if i.traits&updatesBase == 0 {
		move(c, i, c.address(i).InGS())
		return
	}
	if base := c.get(i.a); base.IsRegister() && i.traits&indexed == 0 {
		move(c, i, c.address(i).InGS())
		c.Do(amd64.Add, b32, base, imm(i.displacement()))
		c.put(i.a, base)
		return
	}
	c.loadAddress(i)
	move(c, i, guestAtRDX)
	c.put(i.a, rdx)
}

var guestAtRDX = amd64.At(rdx, 0).InGS()

func (i *instr) displacement() int32 {
	switch {
	case i.traits&indexed != 0:
		return 0
	case i.op == ppc.Ld, i.op == ppc.Ldu, i.op == ppc.Lwa, i.op == ppc.Std, i.op == ppc.Stdu:
		return int32(i.word.DS())
	}
	return int32(i.word.SI())
}

// address returns the sum that is the effective address. It may use rdx.
func (c *compiler) address(i *instr) operand {
	switch {
	case i.a == noReg && i.b == noReg:
		return amd64.Absolute(i.displacement())
	case i.a == noReg || i.b == noReg:
		return amd64.At(c.inRegister(max(i.a, i.b), rdx), i.displacement())
	}
	a := c.inRegister(i.a, rdx)
	if b := c.get(i.b); a == rdx && !b.IsRegister() {
		c.Do(amd64.Add, b64, rdx, b)
		return amd64.At(rdx, 0)
	}
	return amd64.At(a, 0).Indexed(c.inRegister(i.b, rdx), 0)
}

// loadAddress puts the effective address in rdx.
func (c *compiler) loadAddress(i *instr) { c.To(amd64.Lea, b32, rdx, c.address(i)) }

// loadRaw reads bytes in the host's order, and fills the rest of the register with zeros.
func (c *compiler) loadRaw(size amd64.Size, dst, at operand) {
	switch size {
	case b8:
		c.To(amd64.MovzxB, b32, dst, at)
	case b16:
		c.To(amd64.MovzxW, b32, dst, at)
	case b32, b64:
		c.Mov(size, dst, at)
	}
}

func load(size amd64.Size, signed bool) access {
	return func(c *compiler, i *instr, at operand) {
		d := c.target(i.d)
		c.mayFault()
		if size >= b32 {
			c.To(amd64.Movbe, size, d, at)
		} else {
			c.loadRaw(size, d, at)
		}
		if size == b16 {
			c.Shift(amd64.Rol, b16, d, 8)
		}
		switch {
		case signed && size == b16:
			c.To(amd64.MovsxW, b64, d, d)
		case signed:
			c.To(amd64.MovsxL, b64, d, d)
		}
		c.put(i.d, d)
	}
}

func loadReversed(size amd64.Size) access {
	return func(c *compiler, i *instr, at operand) {
		d := c.target(i.d)
		c.mayFault()
		c.loadRaw(size, d, at)
		c.put(i.d, d)
	}
}

func store(size amd64.Size) access {
	return func(c *compiler, i *instr, at operand) {
		c.mayFault()
		c.To(amd64.MovbeStore, size, c.inRegister(i.c, rax), at)
	}
}

func storeReversed(size amd64.Size) access {
	return func(c *compiler, i *instr, at operand) {
		c.mayFault()
		c.Mov(size, at, c.inRegister(i.c, rax))
	}
}

// alignedAddress is loadAddress for an instruction that faults if it is misaligned.
func (c *compiler) alignedAddress(i *instr, size amd64.Size) {
	c.loadAddress(i)
	c.Test(b8, rdx, imm(uint8(size)-1))
	c.exitIf(amd64.NotEqual, Unusual)
}

func loadReserve(size amd64.Size) func(*compiler, *instr) {
	move := load(size, false)
	return func(c *compiler, i *instr) {
		c.alignedAddress(i, size)
		move(c, i, guestAtRDX)
		c.Mov(b32, stateReservation, rdx)
		c.Mov(b8, stateReserved, imm(1))
	}
}

// storeConditional leaves failure to the interpreter. Only a change of thread causes it.
func storeConditional(size amd64.Size) func(*compiler, *instr) {
	move := store(size)
	return func(c *compiler, i *instr) {
		c.alignedAddress(i, size)
		c.Do(amd64.Cmp, b32, rdx, stateReservation)
		c.exitIf(amd64.NotEqual, Unusual)
		c.Do(amd64.Cmp, b8, stateReserved, imm(0))
		c.exitIf(amd64.Equal, Unusual)
		move(c, i, guestAtRDX)
		c.Mov(b32, stateReservation, imm(0))
		c.Mov(b8, stateReserved, imm(0))
		c.setField(i, 0, fixedValue(ppc.EQ))
	}
}

// The byte orders of guest memory, as shuffles.
var (
	swapWords      = ppc.Vector{0x00010203, 0x04050607, 0x08090A0B, 0x0C0D0E0F}
	swapDoubleword = ppc.Vector{0x04050607, 0x00010203}
)

func loadDouble(c *compiler, i *instr, at operand) {
	c.mayFault()
	if c.followsWordStore(i) {
		c.V2(amd64.Vmovd, x0, at)
		c.VImm(amd64.Vpinsrd, x0, x0, at.Plus(4), 1)
	} else {
		c.V2(amd64.Vmovq, x0, at)
	}
	c.V(amd64.Vpshufb, c.get(i.d), x0, c.get(doublewordSwap))
	c.putFloat(i.d, c.get(i.d), doubles)
}

// followsWordStore spots a double that its block has put together from words, as
// 32-bit code does to convert an integer. One wide load would stall on those stores.
func (c *compiler) followsWordStore(i *instr) bool {
	return i.op == ppc.Lfd && slices.ContainsFunc(c.block.instrs[:(c.pc-c.block.pc)/4], func(earlier instr) bool {
		return earlier.op == ppc.Stw && earlier.a == i.a && uint32(earlier.displacement()-i.displacement()) <= 4
	})
}

// loadSingle keeps the value as a single, so it must trap on a NaN or a denormal.
func loadSingle(c *compiler, i *instr, at operand) {
	c.require(trapping)
	c.mayFault()
	c.V2(amd64.Vmovd, x0, at)
	c.V(amd64.Vpshufb, x0, x0, c.get(wordSwap))
	if i.wary {
		c.screen(x0, singles, exponentBias-1)
	}
	c.V(amd64.Vmaxss, c.get(i.d), x0, x0)
	c.putFloat(i.d, c.get(i.d), singles)
}

func storeDouble(c *compiler, i *instr, at operand) {
	c.V(amd64.Vpshufb, x0, c.double(i.c), c.get(doublewordSwap))
	c.mayFault()
	c.V2(amd64.VmovqStore, x0, at)
}

func storeSingle(c *compiler, i *instr, at operand) {
	if i.wary {
		c.screen(c.get(i.c), c.formatOf(i.c), exponentBias-1)
	}
	c.storeWord(c.singleOf(i.c), at)
}

func storeLowWord(c *compiler, i *instr, at operand) { c.storeWord(c.double(i.c), at) }

func (c *compiler) storeWord(value, at operand) {
	c.V(amd64.Vpshufb, x0, value, c.get(wordSwap))
	c.mayFault()
	c.V2(amd64.VmovdStore, x0, at)
}
