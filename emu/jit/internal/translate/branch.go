package translate

import (
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// A branch instruction's own code only sets LR or counts down CTR. Where it
// goes is its block's ending.
func branchRules() ruleSet {
	return ruleSet{ppc.B: {emit: branch}, ppc.Bc: {emit: branch}, ppc.Bclr: {emit: branch}, ppc.Bcctr: {emit: branch}}
}

func (i *instr) counts() bool        { return i.op != ppc.B && i.word.BO()&ppc.BOKeepCTR == 0 }
func (i *instr) testsCR() bool       { return i.op != ppc.B && i.word.BO()&ppc.BOIgnoreCR == 0 }
func (i *instr) isConditional() bool { return i.counts() || i.testsCR() }

func (i *instr) decodeBranch() bool {
	switch {
	case i.word.LK() && i.counts():
		return false
	case i.word.LK() && i.op == ppc.Bclr:
		i.a = lr // it is set only once its old value is in hand
		return !i.isConditional()
	case i.word.LK():
		i.d = lr
	case i.counts():
		i.d, i.a = ctr, ctr
	}
	switch i.op {
	case ppc.Bclr:
		i.b = lr
	case ppc.Bcctr:
		i.b = ctr
	default:
	}
	return true
}

func branch(c *compiler, i *instr) {
	switch i.d {
	case lr:
		c.putConstant(lr, uint64(c.pc+4))
	case ctr:
		c.Do(amd64.Sub, b64, c.get(ctr), imm(1))
		c.put(ctr, c.get(ctr))
	}
}

// test is a fork's question. It compares CTR's low word with a value, or looks at a bit of CR.
type test struct {
	onCTR bool
	value uint32 // or the number of the bit
	want  bool   // equal, or set
}

// endWithBranch gives a block the ending of its last instruction.
func (g *graph) endWithBranch(block *node, i *instr) {
	n, w := block, i.word
	fork := func(t test) {
		n.ending, n.test, n.next, n.taken = forks, t, g.after(block), g.nodes.get()
		n = n.taken
	}
	if i.counts() {
		fork(test{onCTR: true, want: w.BO()&ppc.BOIfCTRZero != 0})
	}
	if i.testsCR() {
		fork(test{value: w.BI(), want: w.BO()&ppc.BOIfSet != 0})
	}
	switch target := w.Target(block.end() - 4); {
	case i.op == ppc.Bclr && w.LK():
		n.ending, n.via, n.next = callsVia, lr, g.after(block)
	case i.op == ppc.Bclr && block.returnTo != 0:
		n.next = g.blockAt(place{pc: block.returnTo})
	case i.op == ppc.Bclr:
		n.ending = returns
	case i.op == ppc.Bcctr && w.LK():
		g.endWithIndirectCall(n, block)
	case i.op == ppc.Bcctr:
		g.endWithSwitch(n, i)
	case !w.LK() || target == block.end(): // the second only reads its own address
		n.next = g.blockAt(place{block.returnTo, target})
	case g.isImport(target):
		n.ending, n.target, n.next = isInterpreted, target, g.after(block)
	case g.isWarm(block) && !block.isPrologue() && g.inlines(target):
		n.next = g.blockAt(place{block.end(), target})
	default:
		n.ending, n.target, n.next = calls, target, g.after(block)
	}
	if t := block.taken; t != nil && t.ending == goesOn {
		block.taken = t.next
	}
}

// isPrologue reports whether a block saves LR. Its call, such as to __savegprlr, is in no loop of
// the function, and a copy of the callee in every function costs more than it saves.
func (n *node) isPrologue() bool {
	return slices.ContainsFunc(n.instrs, func(i instr) bool { return i.op == ppc.Mfspr && i.readsRegister(lr) })
}

// isImport reports whether a function begins by calling the kernel, which ends the run anyway.
func (g *graph) isImport(pc uint32) bool {
	word, _ := g.source.Fetch(pc)
	return !g.lone && ppc.Decode(ppc.Word(word)) == ppc.Sc
}

// endWithIndirectCall inlines the usual callee, behind a test that it is the one.
func (g *graph) endWithIndirectCall(n, block *node) {
	if callee, seen := g.source.Callee(block.end() - 4); seen && g.inlines(callee) {
		n.ending, n.test = forks, test{onCTR: true, value: callee}
		n.next, n.taken = g.blockAt(place{block.end(), callee}), g.nodes.get()
		n = n.taken
		n.rare = true
	}
	n.ending, n.via, n.next = callsVia, ctr, g.after(block)
}

// emitEnding returns the block with which the current fragment goes on, if any.
func (c *compiler) emitEnding(n *node) *node {
	switch n.ending {
	case goesOn:
		return n.next
	case forks:
		return c.fork(n)
	case isInterpreted:
		c.conform()
		c.adjust(MinBudget)
		c.Mov(b32, rax, imm(n.target))
		c.Jump(amd64.Always, c.interpret)
	case leaves:
		if c.lone { // it can go no further, so it needs no link
			c.conform()
			c.Mov(b32, rax, imm(n.target))
			c.depart(c.dispatch)
			c.Jump(amd64.Always, c.dispatch)
			break
		}
		c.depart(c.stub(n.target))
		c.Jump(amd64.Always, c.stub(n.target))
		c.markLink(n.target)
	case calls:
		c.depart(c.stub(n.target))
		c.Call(c.stub(n.target))
		c.markLink(n.target)
		return c.comeBack(n)
	case switches:
		c.emitSwitch(n)
	case returns:
		c.departVia(lr)
		c.Ret()
	case jumpsVia:
		c.departVia(n.via)
		c.JumpVia(lookUp(&c.Assembler, c.dispatch))
	case callsVia:
		c.callVia(n)
		return c.comeBack(n)
	}
	return nil
}

func (c *compiler) markLink(pc uint32) { c.marks = append(c.marks, mark{c.Len(), true, pc}) }

// depart makes the path that of an entry, or jumps to short if the budget does not allow one.
func (c *compiler) depart(short int32) {
	c.conform()
	c.charge(MinBudget)
	c.Jump(amd64.Sign, short)
}

// departVia is depart for the address in a register, which it leaves in eax.
func (c *compiler) departVia(r reg) {
	c.conform()
	c.Mov(b32, rax, c.get(r))
	c.depart(c.dispatch)
}

func (c *compiler) callVia(n *node) {
	c.conform()
	c.Mov(b32, rax, c.get(n.via))
	if n.via == lr {
		c.Mov(b32, rdx, imm(n.next.pc))
		c.put(lr, rdx)
	}
	c.depart(c.dispatch)
	// A miss makes no host call, so the callee's return will find some other
	// caller's address. That costs time, but comeBack keeps it right.
	c.CallVia(lookUp(&c.Assembler, c.dispatch))
}

// comeBack follows a host call. The host's stack is only a guess at where the
// guest returns to, so the address in eax decides.
func (c *compiler) comeBack(n *node) *node {
	c.Do(amd64.Cmp, b32, rax, imm(n.next.pc))
	c.Jump(amd64.NotEqual, c.misreturn)
	c.context = entryPath.context // the registers are already there
	c.offer(n.next, c.split())
	return n.next
}

// outcomesFor returns the outcomes of a pending field under which a test holds.
func (r *recipe) outcomesFor(t test) outcomes {
	_, mask := crBit(t.value)
	return r.where(func(value uint8) bool { return value&mask != 0 == t.want })
}

// evaluateTest returns the host's condition for a test. It keeps rdx.
func (c *compiler) evaluateTest(t test) amd64.Cond {
	cond := amd64.NotEqual
	f, mask := crBit(t.value)
	switch r := &c.of[f]; {
	case t.onCTR:
		c.compare(b32, c.get(ctr), imm(t.value))
		cond = amd64.Equal
	case r.outcomesFor(t) != 0 && r.outcomesFor(t) != r.possible:
		return c.compute(f)[r.outcomesFor(t)]
	default:
		c.settle(f.set())
		c.Test(b8, f.home(), imm(mask))
	}
	if !t.want {
		cond = cond.Not()
	}
	return cond
}

func (c *compiler) fork(n *node) *node {
	c.prepare(n, n.taken)
	side := edge{c.path, n, n.taken, c.fragments.get()}
	f, _ := crBit(n.test.value)
	r, known := &c.of[f], !n.test.onCTR && c.pending.has(f)
	taken := r.outcomesFor(n.test)
	switch {
	case known && taken == r.possible:
		return n.taken
	case known && taken == 0:
		return n.next
	}
	c.current.cond, c.current.taken = c.evaluateTest(n.test), side.code
	if known {
		side.of[f].possible, r.possible = taken, r.possible&^taken
	}
	c.queue = append(c.queue, side)
	c.split().weight *= n.share(n.next)
	return n.next
}
