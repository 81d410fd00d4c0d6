package translate

import (
	"cmp"
	"math"
	"slices"
)

const (
	// swapCost counts the loads and stores that put one guest register in
	// another's place and later undo that.
	swapCost = 4

	// storeShare is what a store costs beside a load, for which an instruction must wait.
	storeShare = 0.75

	// stepCost is what a pointer or a count adds by living in memory, where each pass
	// must wait for the store of the one before.
	stepCost = 2

	// crowdedVectors is how many host vector registers a loop fixes when it
	// uses more than there are. The rest are for allocate.
	crowdedVectors = 9
)

// usage is how a loop uses guest registers, in accesses for each run of the region.
type usage struct {
	accesses [numRegs]float32
	writes   [numRegs]bool
	inputs   [numRegs]bool // some block reads it before writing it
	calls    float32       // how often control goes back to the convention
}

func (l *loop) entries() float32 { return l.header.frequency / trips }

// assignRegisters gives each loop the registers of the one around it, with such
// swaps as pay for themselves.
func (c *compiler) assignRegisters() {
	loops := c.loops.all()
	loops[0].registers = convention
	for _, n := range c.order {
		if n.loop.header != nil {
			n.loop.count(n)
		}
	}
	for _, l := range slices.Backward(loops[1:]) {
		l.parent.include(l)
	}
	for _, l := range loops[1:] {
		l.assign()
	}
}

// count knows that a block loads an FPR or a VR at most once, and stores it at most once.
func (u *usage) count(n *node) {
	var present, written [numRegs]bool
	for k := range n.instrs {
		i := &n.instrs[k]
		for _, r := range i.named() {
			if r.isGeneral() || !present[r] && i.readsRegister(r) {
				u.accesses[r] += n.frequency
			}
			u.inputs[r] = u.inputs[r] || !present[r] && i.readsRegister(r)
			present[r] = true
		}
		u.accesses[i.traits.constant()] += n.frequency
		u.accesses[i.stepped()] += stepCost * n.frequency
		if !i.d.isGeneral() && !written[i.d] {
			u.accesses[i.d] += n.frequency * storeShare
			written[i.d] = true
		}
		u.writes[i.d], u.writes[i.updated()] = true, true
	}
	if !n.staysInRegion() {
		u.calls += n.frequency
	}
}

// include counts an inner loop's uses only up to what it would cost that loop to swap for itself.
func (u *usage) include(inner *loop) {
	for r, count := range inner.accesses {
		u.accesses[r] += min(count, swapCost*inner.entries())
		u.writes[r], u.inputs[r] = u.writes[r] || inner.writes[r], u.inputs[r] || inner.inputs[r]
	}
	u.calls += inner.calls
}

// worth is how many accesses to memory are saved by keeping r in a host register.
func (l *loop) worth(r reg) float32 {
	_, conventional := convention.find(r)
	switch {
	case r == noReg:
		return 0
	case conventional:
		return l.accesses[r]
	case r.isGeneral():
		return l.accesses[r] - swapCost*l.calls
	}
	return l.accesses[r] - swapCost/2*l.calls
}

func (l *loop) assign() {
	l.holds = l.parent.holds
	l.swapIn(l.used(gpr0, fpr0), generalHosts[:], swapCost*l.entries())

	l.assignVectors()

	for r := fpr0; r < vr0; r++ {
		if !l.writes[r] {
			l.fixedFPRs |= r.asSet()
		}
	}
	for host, r := range l.holds {
		inherited := r.isGeneral() && l.parent.holds[host] == r && l.parent.dirty.has(operand(host))
		if r != noReg && (l.writes[r] || inherited) {
			l.dirty.add(operand(host))
		}
		l.fixed.put(operand(host), !l.writes[r])
		l.carried.put(operand(host), l.inputs[r])
	}
}

// assignVectors gives constants only the hosts that FPRs and VRs leave over.
func (l *loop) assignVectors() {
	vectors, hosts := l.used(fpr0, wordSwap), vectorHosts[:]
	constants := l.used(wordSwap, numRegs)
	constants = constants[:min(len(constants), max(len(hosts)-len(vectors), 0))]
	for host, r := range l.holds {
		if r >= wordSwap && !slices.Contains(constants, r) {
			l.holds[host] = noReg
		}
	}
	if len(vectors) > len(hosts) {
		hosts = hosts[:crowdedVectors]
		clear(l.holds[vectorHosts[crowdedVectors]:])
	}
	l.swapIn(append(vectors, constants...), hosts, 0)
}

// used returns the registers in a range that the loop names, the most valuable first.
func (l *loop) used(first, end reg) (regs []reg) {
	for r := first; r < end; r++ {
		if l.accesses[r] > 0 {
			regs = append(regs, r)
		}
	}
	slices.SortStableFunc(regs, func(a, b reg) int { return cmp.Compare(l.worth(b), l.worth(a)) })
	return regs
}

func (l *loop) swapIn(candidates []reg, hosts []operand, cost float32) {
	for _, r := range candidates {
		if _, held := l.find(r); held {
			continue
		}
		victim, least := hosts[0], float32(math.MaxFloat32)
		for _, host := range hosts {
			if worth := l.worth(l.holds[host]); worth < least || worth == least && l.holds[host] == noReg {
				victim, least = host, worth
			}
		}
		if l.worth(r) <= max(least, 0)+cost {
			return
		}
		l.holds[victim] = r
	}
}
