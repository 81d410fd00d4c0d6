package kernel

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// badPointer deals with a range that the guest supplied and could not access
// itself. As on NT, a system service returns a status, and any other export
// raises an exception, which calls it again if a handler continues. With no
// handler the run ends. It returns only if the range is worth trying again.
func (t *Thread) badPointer(p abi.Ptr, size uint32, access mem.Access) {
	addr := uint32(p)
	for end := addr + size; addr != end && t.k.space.Allows(addr, 1, access); {
		addr += min(mem.PageSize-addr%mem.PageSize, end-addr)
	}
	if t.k.MapOnDemand(addr) {
		return
	}
	t.checkMissingVariable(addr)
	fault := ppc.Stop{Kind: ppc.ReadFault, Value: addr}
	if access == mem.Write {
		fault.Kind = ppc.WriteFault
	}
	const s = abi.StatusAccessViolation
	switch site := t.Site(); {
	case t.inside == nil:
	case t.inside.SystemService:
		t.ReturnEarly(s)
	case t.hasHandler():
		t.abandon(s, func() {
			t.PC -= 4
			t.raise(recordOf(fault, site), 0, site, fault)
		})
	}
	t.Fault("%s", t.describe(fault))
}

// ProbeOptional checks, before a call changes anything, that WriteOptional will succeed.
func (t *Thread) ProbeOptional(p abi.Ptr) {
	if p != 0 {
		t.Probe(p, 4, mem.Write)
	}
}

// ReturnEarly leaves the current export with a result, from any depth in its handler.
func (t *Thread) ReturnEarly(s abi.Status) { t.abandon(s, func() { t.GPR[3] = s.Register() }) }

// MapOnDemand maps the range that precedes the console's images if addr is in
// it, and reports whether it has. Titles read there, but most never do, so it
// is in no snapshot or digest until then.
func (k *Kernel) MapOnDemand(addr uint32) bool {
	const (
		base, size = 0x80000000, 256 << 10
		// A retail title reads this word, and Xenia has its value from a console.
		knownAt, known = base + 0x1C, 0x2A6E3F38
	)
	if addr-base >= size || k.space.Map(base, size, mem.ReadWrite) != nil {
		return false
	}
	k.Poke32(knownAt, known)
	return true
}

// describeAddress says why an access to addr failed.
func (t *Thread) describeAddress(addr uint32) string {
	why := "unmapped"
	region, _ := t.k.space.QueryPage(addr)
	switch {
	case t.StackLimit-1-addr < stackGuard:
		why = "stack overflow"
	case addr < abi.NullGuard:
		why = "null pointer"
	case region.State != mem.Committed:
	case region.Protection.Access() == 0:
		why = "no access"
	case region.Protection.Access() == mem.Read:
		why = "read-only"
	default:
		why = "runs past accessible memory"
	}
	return fmt.Sprintf("0x%08x (%s)", addr, why)
}
