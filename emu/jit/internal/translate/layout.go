package translate

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
)

// loopAlign is the alignment of an innermost loop.
const loopAlign = 32

// fragment is straight-line code. Its jumps to other fragments are added only
// when their order is known.
type fragment struct {
	from, to extent

	cond        amd64.Cond
	taken, next *fragment // taken if cond holds; neither if the code ends in a jump of its own

	weight float32 // how much it matters that next comes directly after it
	hot    bool    // it may be the top of an innermost loop
	cold   bool

	before, after *fragment // in its chain
	chain         *fragment // at either end of a chain, the other end
	aligned       bool
	jumps         [2]jump
	offset        int32
}

// extent is a position in each of the lists that fragments share.
type extent struct{ code, fixups, marks int32 }

type jump struct {
	to    *fragment
	cond  amd64.Cond
	short bool
}

// mark is a position in the code whose final offset is wanted.
type mark struct {
	at     int32
	isLink bool
	value  uint32 // a link's guest address, or a fault's site
}

type entry struct {
	pc   uint32
	code *fragment
}

type layout struct {
	fragments pool[fragment]
	current   *fragment
	marks     []mark
	entries   []entry
	links     []Link
	made      []*fragment // in the order in which they were begun
	placed    []*fragment
	claims    []uint64 // indexes in made, below keys that sort the heaviest first
}

func (l *layout) reset() {
	l.fragments.used, l.current, l.links = 0, nil, l.links[:0]
	l.marks, l.entries, l.made, l.placed = l.marks[:0], l.entries[:0], l.made[:0], l.placed[:0]
}

// begin ends the current fragment, and starts one that runs about as often as a block does.
func (c *compiler) begin(f *fragment, n *node) {
	c.switchTo(f)
	if n != nil {
		f.weight = n.frequency
	}
	if c.repeating {
		f.weight *= 2
	}
}

func (c *compiler) switchTo(f *fragment) {
	here := extent{c.Len(), int32(len(c.Fixups)), int32(len(c.marks))}
	if c.current != nil {
		c.current.to = here
	}
	f.from, f.to, c.current, c.made = here, here, f, append(c.made, f)
}

// split continues in a new fragment, which others can jump to.
func (c *compiler) split() *fragment {
	f := c.fragments.get()
	f.weight, c.current.next = c.current.weight, f
	c.switchTo(f)
	return f
}

// aside emits code that runs only if the condition holds, which it seldom does.
// The code either leaves, or makes the fragment that it is given its next.
func (c *compiler) aside(cond amd64.Cond, emit func(resume *fragment)) {
	from, rare, resume := c.current, c.fragments.get(), c.fragments.get()
	from.cond, from.taken, from.next = cond, rare, resume
	rare.cold, resume.cold, resume.weight = true, from.cold, from.weight
	c.switchTo(rare)
	emit(resume)
	c.switchTo(resume)
}

func (f *fragment) onlyForwards() bool { return f.from == f.to && f.taken == nil && f.next != nil }

// destination skips the fragments that came out empty.
func (f *fragment) destination() *fragment {
	for f != nil && f.onlyForwards() {
		f = f.next
	}
	return f
}

// layOut copies the fragments into the arena.
func (c *compiler) layOut() {
	c.switchTo(c.fragments.get())
	c.made = slices.DeleteFunc(c.made[:len(c.made)-1], (*fragment).onlyForwards)
	for _, f := range c.made {
		f.taken, f.next, f.chain = f.taken.destination(), f.next.destination(), f
	}
	c.formChains()
	for _, cold := range [...]bool{false, true} {
		for _, f := range c.made {
			if f.before == nil && f.cold == cold {
				c.place(f)
			}
		}
	}
	c.out.Pad(-c.out.Len() & 15)
	c.chooseJumps()
	for _, f := range c.placed {
		c.write(f)
	}
	c.out.Fixups = c.out.Fixups[:0]
	c.fillTables()
}

// formChains lets the heaviest fragments fall through to their next.
func (c *compiler) formChains() {
	c.claims = c.claims[:0]
	for n, f := range c.made {
		if f.next != nil && (!f.cold || f.next.cold) {
			c.claims = append(c.claims, uint64(^math.Float32bits(f.weight))<<32|uint64(n))
		}
	}
	slices.Sort(c.claims)
	for _, claim := range c.claims {
		f := c.made[uint32(claim)]
		if next := f.next; next.before == nil && f.chain != next {
			head, tail := f.chain, next.chain
			f.after, next.before, head.chain, tail.chain = next, f, tail, head
		}
	}
}

func (c *compiler) place(f *fragment) {
	for ; f != nil; f = f.after {
		c.placed = append(c.placed, f)
		f.offset = int32(len(c.placed))
		for _, to := range [...]*fragment{f.taken, f.next} {
			if to != nil && to.hot && to.offset != 0 && to.weight <= f.weight {
				to.aligned = true
			}
		}
	}
}

// chooseJumps measures with every jump and all padding at its longest. What is
// near then can only come nearer.
func (c *compiler) chooseJumps() {
	offset := int32(0)
	for n, f := range c.placed {
		var following *fragment
		if n+1 < len(c.placed) {
			following = c.placed[n+1]
		}
		f.planJumps(following)
		if f.aligned {
			offset += loopAlign
		}
		f.offset = offset
		offset += f.size()
	}
	for _, f := range c.placed {
		end := f.offset + f.size()
		for n := range f.jumps {
			j := &f.jumps[n]
			const reach = math.MaxInt8 - 2*amd64.LongJump
			j.short = j.to != nil && max(j.to.offset-end, end-j.to.offset) <= reach
		}
	}
	offset = c.out.Len()
	for _, f := range c.placed {
		if f.aligned {
			offset += -offset & (loopAlign - 1)
		}
		f.offset = offset
		offset += f.size()
	}
}

func (f *fragment) planJumps(following *fragment) {
	taken, next, cond := f.taken, f.next, f.cond
	if taken != nil && next != following && (taken == following || taken.cold || next.hot) {
		taken, next, cond = next, taken, cond.Not()
	}
	f.jumps[0] = jump{to: taken, cond: cond}
	if next != following {
		f.jumps[1] = jump{to: next, cond: amd64.Always}
	}
}

func (f *fragment) size() int32 {
	size := f.to.code - f.from.code
	for _, j := range f.jumps {
		switch {
		case j.to == nil:
		case j.short:
			size += amd64.ShortJump
		case j.cond == amd64.Always:
			size += amd64.LongJump - 1
		default:
			size += amd64.LongJump
		}
	}
	return size
}

func (c *compiler) write(f *fragment) {
	out, moved := &c.out, f.offset-f.from.code
	out.Pad(f.offset - out.Len())
	out.Code = append(out.Code, c.Code[f.from.code:f.to.code]...)
	for _, at := range c.Fixups[f.from.fixups:f.to.fixups] {
		distance := out.Code[at+moved:]
		binary.LittleEndian.PutUint32(distance, binary.LittleEndian.Uint32(distance)-uint32(moved))
	}
	for _, m := range c.marks[f.from.marks:f.to.marks] {
		if m.isLink {
			c.links = append(c.links, Link{Place{m.value, m.at + moved}, c.stubs[m.value]})
		} else {
			c.faults = append(c.faults, fault{m.at + moved, m.value})
		}
	}
	for _, j := range f.jumps {
		switch {
		case j.to == nil:
		case j.short:
			out.Hop(j.cond, int8(j.to.offset-out.Len()-amd64.ShortJump))
		default:
			out.Jump(j.cond, j.to.offset)
		}
	}
}
