package interp

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

const branchAlways = ppc.BOIgnoreCR | ppc.BOKeepCTR

// decodeBranch makes d the BO field, a the CR field tested, b the mask of its
// bit, c the value that the bit must have, and imm a direct branch's target.
func (i *instr) decodeBranch(w ppc.Word) {
	i.a, i.b, i.c = uint8(w.BI()/4), ppc.LT>>(w.BI()%4), 0
	i.imm, i.suffixed, i.run = uint64(w.Target(i.pc)), w.LK(), branch
	if i.op == ppc.B {
		i.d = branchAlways
	}
	if i.d&ppc.BOIgnoreCR != 0 {
		i.b = 0
	}
	if i.d&ppc.BOIfSet != 0 {
		i.c = i.b
	}
	if i.op == ppc.Bcctr {
		i.imm = 1 // where it last went, which is nowhere yet
	}
	switch {
	case i.d&ppc.BOKeepCTR == 0:
	case i.op == ppc.Bclr:
		i.shortcut = doBclr
	case i.op == ppc.Bcctr:
		i.shortcut = doBcctr
	default:
		i.shortcut = doFar
	}
}

func (i *instr) conditionHolds(s *ppc.State) bool { return s.CR[i.a&7]&i.b == i.c }

// countHolds decrements CTR, and tests its low word.
func (i *instr) countHolds(s *ppc.State) bool {
	s.CTR--
	return (uint32(s.CTR) == 0) == (i.d&ppc.BOIfCTRZero != 0)
}

func (i *instr) link(s *ppc.State) {
	if i.suffixed {
		s.LR = uint64(i.pc + 4)
	}
}

func branch(s *ppc.State, i *instr, e *Engine) *instr {
	target := i.imm
	switch i.op {
	case ppc.Bclr:
		target = s.LR
	case ppc.Bcctr:
		target = s.CTR
	}
	i.link(s)
	if (i.d&ppc.BOKeepCTR != 0 || i.countHolds(s)) && i.conditionHolds(s) {
		return e.at(uint32(target) &^ 3)
	}
	return i.next()
}

// jump finishes a branch that keeps CTR, given the instruction at its target.
func (i *instr) jump(s *ppc.State, target *instr) *instr {
	i.link(s)
	if i.conditionHolds(s) {
		return target
	}
	return i.next()
}

// linkWithinPage lets a jump within a page skip the search for its target, by
// making imm the distance between the two in host memory.
func (i *instr) linkWithinPage() {
	if i.op != ppc.B && i.op != ppc.Bc || i.suffixed || uint32(i.imm)^i.pc >= mem.PageSize {
		return
	}
	i.imm = uint64(int(int32(uint32(i.imm)-i.pc)) / 4 * instrSize)
	i.run, i.shortcut = nearCounted, doNearCounted
	if i.d&ppc.BOKeepCTR != 0 {
		i.run, i.shortcut = near, doNear
	}
}

func near(s *ppc.State, i *instr, _ *Engine) *instr {
	if i.conditionHolds(s) {
		return (*instr)(unsafe.Add(unsafe.Pointer(i), int(i.imm)))
	}
	return i.next()
}

func nearCounted(s *ppc.State, i *instr, e *Engine) *instr {
	if i.countHolds(s) {
		return near(s, i, e)
	}
	return i.next()
}
