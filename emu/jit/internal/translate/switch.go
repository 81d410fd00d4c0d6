package translate

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
)

// An indirect jump whose targets the interpreter has seen stays within the region,
// so that an interpreter's loop keeps its registers and flags from case to case.
// Nothing here knows the shape of any compiler's tables.

// maxThreaded is the longest dispatch that is copied to the end of each case.
// That saves a jump, and gives the host's predictor one branch for each.
const maxThreaded = 24

// jumpTable has a host address for each word from a switch's first case to its last.
type jumpTable struct {
	context // at the jump
	offset  int32
	cases   []*fragment
	miss    *fragment
}

func (g *graph) endWithSwitch(n *node, i *instr) {
	n.ending, n.via = jumpsVia, ctr
	if g.lone || i.isConditional() {
		return
	}
	for _, pc := range g.source.Cases(n.end() - 4) {
		to := g.blockAt(place{pc: pc})
		n.ending, n.cases, to.isCase = switches, append(n.cases, to), true
	}
}

// findThreading marks the blocks from a join to a switch, if there are few.
func (n *node) findThreading() {
	last, size := n, len(n.instrs)
	for last.ending != switches {
		next := last.next
		if !last.staysInRegion() || next.isJoin() && next.ending != switches || len(next.instrs) == 0 {
			return
		}
		last, size = next, size+len(next.instrs)
	}
	for ; n != nil && size <= maxThreaded && n.loop.header != nil; n = n.next {
		n.threaded = true
	}
}

// threads reports whether an edge gets its own copy of a block.
func threads(from, to *node) bool {
	return to.threaded && from != nil && from.next == to && (!from.threaded || !to.isJoin() || to.ending == switches)
}

func (n *node) caseSlot(pc uint32) int32 { return int32(pc-n.cases[0].pc) / 4 }
func (n *node) tableSize() int32         { return n.caseSlot(n.cases[len(n.cases)-1].pc) + 1 }

func (c *compiler) emitSwitch(n *node) {
	table := c.tableFor(n)
	// Rotating makes a misaligned address too large as well.
	c.To(amd64.Lea, b32, rax, amd64.At(c.inRegister(ctr, rax), -int32(n.cases[0].pc)))
	c.Rorx(b32, rax, rax, 2)
	c.Do(amd64.Cmp, b32, rax, imm(n.tableSize()))
	c.current.cond, c.current.taken = amd64.AboveOrEqual, table.miss
	c.split()
	c.To(amd64.Lea, b64, rdx, amd64.Fixed(table.offset))
	c.JumpVia(amd64.At(rdx, 0).Indexed(rax, 3))
}

// tableFor returns a table for the current path, and queues its edges if it is new.
func (c *compiler) tableFor(n *node) *jumpTable {
	for _, table := range n.tables {
		if table.context == c.context {
			return table
		}
	}
	c.out.Pad(-c.out.Len() & 7)
	table := &jumpTable{context: c.context, offset: c.out.Len(), miss: c.fragments.get()}
	c.out.Pad(8 * n.tableSize())
	for _, to := range n.cases {
		code := c.fragments.get()
		table.cases, c.queue = append(table.cases, code), append(c.queue, edge{c.path, n, to, code})
	}
	n.tables = append(n.tables, table)

	// The jump has changed nothing, so the interpreter can make it again.
	resume := c.fragments.get()
	resume.weight, c.current.next = c.current.weight, resume
	c.pc, c.credit, table.miss.cold = c.pc-4, c.credit.after(-1), true
	c.switchTo(table.miss)
	c.exit(NewCase)
	c.switchTo(resume)
	return table
}

func (c *compiler) fillTables() {
	for _, n := range c.order {
		for _, table := range n.tables {
			set := func(slot int32, to *fragment) {
				binary.LittleEndian.PutUint64(c.arena.Bytes[table.offset+8*slot:], uint64(c.arena.Address(to.destination().offset)))
			}
			for slot := range n.tableSize() {
				set(slot, table.miss)
			}
			for k, to := range n.cases {
				set(n.caseSlot(to.pc), table.cases[k])
			}
		}
	}
}
