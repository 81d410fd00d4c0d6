package debugger

import (
	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Turns is a policy that notes the turns that another gives.
type Turns struct {
	kernel.Policy
	machine *emu.Machine
	ended   map[uint32]uint64 // the count after each thread's last instruction, as of its last turn
	holder  uint32
	since   uint64
	// pausesAt, if set, says whether the machine is to pause when a thread is picked.
	pausesAt func(thread uint32) bool
}

// NoteTurns wraps the policy of a machine that is to be served.
func NoteTurns(p kernel.Policy) *Turns { return &Turns{Policy: p, ended: map[uint32]uint64{}} }

// Pick implements kernel.Policy.
func (p *Turns) Pick(threads []*kernel.Thread, now uint64) (*kernel.Thread, uint64) {
	if now > p.since {
		p.ended[p.holder] = now
	}
	t, slice := p.Policy.Pick(threads, now)
	p.holder, p.since = t.ID, now
	if p.pausesAt != nil && p.pausesAt(t.ID) {
		p.machine.Kernel.Interrupt()
	}
	return t, slice
}

// lastRetired returns the count after a thread's latest instruction, or 0 if it has run none.
func (p *Turns) lastRetired(thread uint32) uint64 {
	if now := p.machine.Kernel.Counts().Instructions; thread == p.holder && now > p.since {
		return now
	}
	return p.ended[thread]
}
