package translate

import (
	"math"
	"math/bits"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// sc and the moves of XER are left to the interpreter.
func systemRules() ruleSet {
	trapRule, nothing := rule{trap, stops}, rule{func(*compiler, *instr) {}, ignoresOperands}
	return ruleSet{
		ppc.Tw: trapRule, ppc.Twi: trapRule, ppc.Td: trapRule, ppc.Tdi: trapRule,
		ppc.Mfspr: {emit: moveFromSpecial}, ppc.Mftb: {emit: moveFromSpecial}, ppc.Mtspr: {emit: moveToSpecial},
		ppc.Mfmsr: {emit: mfmsr}, ppc.Mtmsr: {mtmsr, noResult}, ppc.Mtmsrd: {mtmsr, noResult},
		ppc.Sync: nothing, ppc.Eieio: nothing, ppc.Isync: nothing, ppc.Dcbst: nothing, ppc.Icbi: nothing, ppc.Dcbf: nothing,
		ppc.Dcbt: nothing, ppc.Dcbtst: nothing, ppc.Dst: nothing, ppc.Dstst: nothing, ppc.Dss: nothing,
	}
}

func (i *instr) decodeSystem() bool {
	if i.traits&ignoresOperands != 0 {
		i.d, i.a, i.b = noReg, noReg, noReg
	}
	spr := i.word.SPR()
	isTime := spr == ppc.SprTimeBase || spr == ppc.SprTimeBaseUpper
	switch i.op {
	case ppc.Tw, ppc.Twi, ppc.Td, ppc.Tdi:
		signed, unsigned := i.trapOutcomes()
		return signed != anyOutcome && unsigned != anyOutcome
	case ppc.Mftb:
		return isTime
	case ppc.Mfspr:
		i.a = specialRegister(spr)
		return i.a != noReg || spr == ppc.SprVRSave || isTime
	case ppc.Mtspr:
		i.d = specialRegister(spr)
		return i.d != noReg || spr == ppc.SprVRSave
	default:
		return true
	}
}

func specialRegister(spr uint32) reg {
	switch spr {
	case ppc.SprLR:
		return lr
	case ppc.SprCTR:
		return ctr
	}
	return noReg
}

// trapOutcomes takes apart TO: less, greater and equal, then less and greater without sign.
func (i *instr) trapOutcomes() (signed, unsigned outcomes) {
	to := outcomes(i.word.RT())
	return to >> 2, to & 3 << 1
}

func trap(c *compiler, i *instr) {
	size, b := b32, imm(i.word.SI())
	if i.op == ppc.Td || i.op == ppc.Tdi {
		size = b64
	}
	if i.b != noReg {
		b = c.get(i.b)
	}
	c.compare(size, c.get(i.a), b)
	signed, unsigned := i.trapOutcomes()
	if signed != 0 {
		c.exitIf(signedOrder[signed], Unusual)
	}
	if unsigned != 0 {
		c.exitIf(unsignedOrder[unsigned], Unusual)
	}
}

func moveFromSpecial(c *compiler, i *instr) {
	d := c.target(i.d)
	switch spr := i.word.SPR(); spr {
	case ppc.SprLR, ppc.SprCTR:
		c.move(d, c.get(i.a))
	case ppc.SprVRSave:
		c.Mov(b32, d, stateVRSave)
	default:
		shift := uint8(bits.TrailingZeros(ppc.ClocksPerTimeBase))
		if spr == ppc.SprTimeBaseUpper {
			shift += 32
		}
		c.Mov(b64, d, frameDeadline)
		c.Do(amd64.Sub, b64, d, budget)
		c.Do(amd64.Sub, b64, d, imm(c.paid))
		c.Mov(b8, rdx, stateClockShift)
		c.ShiftBy(amd64.Shr, b64, d, d, rdx)
		c.Shift(amd64.Shr, b64, d, shift)
	}
	c.put(i.d, d)
}

func moveToSpecial(c *compiler, i *instr) {
	if i.d == noReg {
		c.Mov(b32, stateVRSave, c.inRegister(i.a, rax))
	} else {
		c.copy(i.d, i.a)
	}
}

func mfmsr(c *compiler, i *instr) {
	d := c.target(i.d)
	c.Mov(b64, d, stateMSR)
	c.put(i.d, d)
}

func mtmsr(c *compiler, i *instr) {
	const interrupts = 0x8002 // EE and RI, which are all that move when L is 1
	mask := uint64(math.MaxUint64)
	switch {
	case i.word.RA()&1 != 0:
		mask = interrupts
	case i.op == ppc.Mtmsr:
		mask = math.MaxUint32
	}
	c.move(rax, c.get(i.c))
	c.Do(amd64.Xor, b64, rax, stateMSR)
	c.mask(rax, rax, mask)
	c.Do(amd64.Xor, b64, stateMSR, rax)
}
