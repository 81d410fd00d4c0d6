package translate

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
)

// hostSet has a bit for each host register.
type hostSet uint32

func (s hostSet) has(host operand) bool { return s>>host&1 != 0 }
func (s *hostSet) add(host operand)     { *s |= 1 << host }
func (s *hostSet) remove(host operand)  { *s &^= 1 << host }

func (s *hostSet) put(host operand, present bool) {
	s.remove(host)
	if present {
		s.add(host)
	}
}

func (s hostSet) all(yield func(operand) bool) {
	for s != 0 && yield(operand(bits.TrailingZeros32(uint32(s)))) {
		s &= s - 1
	}
}

// registers says which guest registers are in host registers.
type registers struct {
	holds [amd64.NumRegisters]reg
	dirty hostSet // newer than the guest register's home
	// single marks an FPR that is held as a 32-bit number. It is then neither a
	// NaN nor a denormal, so that widening it is exact and raises nothing.
	single hostSet
	facts
}

func (r *registers) find(guest reg) (operand, bool) {
	n := bytes.IndexByte(unsafe.Slice((*byte)(&r.holds[0]), len(r.holds)), byte(guest))
	return operand(n), n >= 0
}

// find is quicker than that of the registers. where may be stale, but never for a register that is held.
func (c *compiler) find(guest reg) (operand, bool) {
	host := operand(c.where[guest] % amd64.NumRegisters)
	return host, c.holds[host] == guest
}

func (c *compiler) hold(host operand, guest reg) { c.holds[host], c.where[guest] = guest, uint8(host) }

// resume goes on from another point in the code.
func (c *compiler) resume(p *path) {
	c.path = *p
	for host, guest := range c.holds {
		c.where[guest] = uint8(host)
	}
}

// get returns where a guest register is: a host register, or its home.
func (c *compiler) get(r reg) operand {
	if host, ok := c.find(r); ok {
		return host
	}
	return r.home()
}

// inRegister is get for where memory will not do.
func (c *compiler) inRegister(r reg, scratch operand) operand {
	at := c.get(r)
	if at.IsRegister() {
		return at
	}
	c.Mov(b64, scratch, at)
	return scratch
}

// target returns a host register in which to compute r's next value, for put.
func (c *compiler) target(r reg) operand {
	if host, ok := c.find(r); ok {
		return host
	}
	return rax
}

// move copies a whole general register or vector register, if there is anything to do.
func (c *compiler) move(dst, src operand) {
	switch {
	case dst == src:
	case dst.IsRegister() && dst >= x0:
		c.V2(amd64.Vmovaps, dst, src)
	default:
		c.Mov(b64, dst, src)
	}
}

// put gives a guest register a new value.
func (c *compiler) put(r reg, value operand) {
	at := c.get(r)
	c.move(at, value)
	if at.IsRegister() {
		c.dirty.add(at)
		c.forget(at)
	}
	c.dropRecipesOf(r)
}

// load fills a host register from a guest register's home.
func (c *compiler) load(host operand, r reg) {
	switch {
	case r.isGeneral():
		c.Mov(b64, host, r.home())
	case r.isVector():
		c.V2(amd64.Vmovups, host, r.home())
	default:
		c.V2(amd64.Vmovq, host, r.home())
	}
	c.hold(host, r)
}

// clean brings a guest register's home up to date.
func (c *compiler) clean(host operand) {
	switch r := c.holds[host]; {
	case !c.dirty.has(host):
	case r.isGeneral():
		c.Mov(b64, r.home(), host)
	case r.isVector():
		c.V2(amd64.VmovupsStore, host, r.home())
	default:
		c.V2(amd64.VmovqStore, c.doubleIn(x0, host, c.single.has(host)), r.home())
	}
	c.dirty.remove(host)
}

func (c *compiler) evict(host operand) {
	c.clean(host)
	c.holds[host] = noReg
	c.single.remove(host)
	c.forget(host)
}

// remap moves guest registers to where want has them, and cleans those that it
// does not allow to be dirty. FPRs that stay in host registers keep their form.
func (c *compiler) remap(want *registers) {
	if c.holds != want.holds {
		c.relocate(want)
	}
	for host := range (c.dirty &^ want.dirty).all {
		c.clean(host)
	}
}

func (c *compiler) relocate(want *registers) {
	var misplaced hostSet
	for host, r := range c.holds {
		if r == noReg || r == want.holds[host] {
			continue
		}
		if _, wanted := want.find(r); wanted {
			misplaced.add(operand(host))
		} else {
			c.evict(operand(host))
		}
	}
	for misplaced != 0 {
		before := misplaced
		for from := range before.all {
			if to, _ := want.find(c.holds[from]); c.holds[to] == noReg {
				c.rename(to, from)
				misplaced.remove(from)
			}
		}
		if misplaced == before { // a cycle, which one of them leaves through memory
			host := operand(bits.TrailingZeros32(uint32(misplaced)))
			c.evict(host)
			misplaced.remove(host)
		}
	}
	for host, r := range want.holds {
		if r != c.holds[host] {
			c.load(operand(host), r)
		}
	}
}

func (c *compiler) rename(to, from operand) {
	c.move(to, from)
	c.hold(to, c.holds[from])
	c.dirty.put(to, c.dirty.has(from))
	c.single.put(to, c.single.has(from))
	c.inherit(to, from, c.facts)
	c.dirty.remove(from)
	c.evict(from)
}
