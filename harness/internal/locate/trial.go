package locate

import (
	"bytes"
	"slices"

	"github.com/xeparity/xeparity/emu/ppc"
)

// trial is one instruction of a lockstep, run by both parties.
type trial struct {
	*lockstep
	Step
	op ppc.Op

	led, followed Outcome
	// trusted is set when the result comes from outside the processor, so that only the leader can know it.
	trusted bool
	// lines is the address of the whole lines around Access. Each outcome's
	// Memory has them after a store, and before has them before it.
	lines  uint32
	before []byte
}

func (t *trial) run() (err error) {
	wanted := t.wanted()
	err = t.lead(wanted)
	if err != nil {
		return err
	}
	from := t.Before
	if (t.op == ppc.Stwcx || t.op == ppc.Stdcx) && t.led.State.CR[0]&ppc.EQ == 0 {
		t.lostReservation = from.Reserved
		from.DropReservation() // a conditional store may fail for no reason
	}
	if t.before != nil {
		t.Memory = t.accessed(t.before)
		err = t.follower.write(t.lines, t.before)
		if err != nil {
			return err
		}
	}
	t.followed, err = t.follower.step(&from, wanted)
	if err == nil && t.led.Memory != nil {
		t.followed.Memory, err = t.follower.read(t.lines, uint32(len(t.before)))
	}
	t.markTrap(&t.led)
	t.markTrap(&t.followed)
	return err
}

// lead runs the instruction on the leader. It reads what a load saw afterwards,
// since other threads may run first when a stub steps.
func (t *trial) lead(wanted wanted) (err error) {
	var size uint32
	t.lines, size = linesAround(t.Access)
	touches := t.Access.Size > 0
	if touches && t.Access.Store {
		t.before, err = t.leader.read(t.lines, size)
		if err != nil {
			return err
		}
	}
	t.leader.state = t.Before // which it agrees with, as far as it has the registers
	t.led, err = t.leader.step(&t.Before, wanted)
	if err != nil {
		return err
	}
	switch {
	case !touches, t.led.Ending == guestEnded:
	case !t.Access.Store:
		t.before, err = t.leader.read(t.lines, size)
	case t.before != nil:
		t.led.Memory, err = t.leader.read(t.lines, size)
	}
	device := touches && t.before == nil
	t.trusted = t.led.Ending == "" && (device || t.readsEnvironment())
	return err
}

func (t *trial) readsEnvironment() bool {
	// The special registers that a State lacks are clocks, versions and the like.
	return t.op == ppc.Mftb || t.op == ppc.Mfmsr || t.op == ppc.Mfspr && ppc.SpecialRegister(t.Word.SPR()) == ppc.NoRegister
}

func (t *trial) wanted() wanted {
	if t.Exhaustive {
		return allRegisters
	}
	operands := ppc.RegistersOf(t.Word, &t.Before)
	return func(r ppc.Register) bool { return slices.Contains(operands, r) }
}

// markTrap tells a trap from a step, which a stub reports by the same signal.
func (t *trial) markTrap(o *Outcome) {
	if o.Ending == "" && o.State.PC == t.Before.PC && t.op.Family() != ppc.FamilyBranch {
		o.Ending = ending(ppc.Stop{Kind: ppc.Trap})
	}
}

// accessed cuts the lines down to the access.
func (t *trial) accessed(lines []byte) []byte {
	if lines == nil {
		return nil
	}
	return lines[t.Access.Addr-t.lines:][:t.Access.Size]
}

// difference returns nil if the parties agree.
func (t *trial) difference() *Difference {
	a, b := t.led, t.followed
	// The follower's memory is all writable.
	readOnly := t.Access.Store && t.image.Bytes(t.Access.Addr, 1) != nil && !t.image.Writable(t.Access.Addr)
	if t.trusted || a.Ending != "" && (b.Ending != "" || readOnly) {
		return nil
	}
	registers := t.differingRegisters()
	var stored [2][]byte
	stored[t.leads], stored[1-t.leads] = t.accessed(a.Memory), t.accessed(b.Memory)
	addr := t.lines
	switch {
	case !bytes.Equal(stored[Canary], stored[Ours]):
		addr, a.Memory, b.Memory = t.Access.Addr, stored[t.leads], stored[1-t.leads]
	case bytes.Equal(a.Memory, b.Memory), t.hasOtherThreads(): // which may have written nearby
		a.Memory, b.Memory = nil, nil
	}
	if a.Ending == b.Ending && len(registers) == 0 && a.Memory == nil {
		return nil
	}
	d := &Difference{Thread: t.thread(), Count: t.count, Steps: []Step{t.Step}, Registers: registers, Addr: addr}
	d.Culprit().Stored = stored[Canary]
	// What only one party has, the other is not to be blamed for.
	t.complete(&a.State, &b.State, t.leader)
	t.complete(&b.State, &a.State, t.follower)
	d.Outcomes[t.leads], d.Outcomes[1-t.leads] = a, b
	return d
}

func (t *trial) differingRegisters() (differing []ppc.Register) {
	for _, r := range t.shared {
		a, b := r.Get(&t.led.State), r.Get(&t.followed.State)
		if width := min(t.leader.width(r), t.follower.width(r)); a != b && !bytes.Equal(a.Bytes(width), b.Bytes(width)) {
			differing = append(differing, r)
		}
	}
	return differing
}

// complete fills in from another state what a party does not have.
func (t *trial) complete(s, from *ppc.State, p processor) {
	for r := range ppc.Registers() {
		r.Set(s, r.Get(from).WithLow(r.Get(s).Bytes(p.width(r))))
	}
}
