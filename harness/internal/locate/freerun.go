package locate

import (
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
)

// exits is not empty if the next instruction starts something that cannot be stepped through.
func (l *lockstep) exits(word ppc.Word) (map[uint32]uint64, error) {
	const debugTrap, service = 0x0FE00000, 0xFF // twi 31,r0,N, by which titles print
	switch op := ppc.Decode(word); {
	case l.thunks[l.state.PC]:
		return map[uint32]uint64{uint32(l.state.LR) &^ 3: 2}, nil // as in our own thunks
	case op == ppc.Sc, word&^service == debugTrap && l.image.Format == image.XEX:
		return map[uint32]uint64{l.state.PC + 4: 1}, nil
	case l.lostReservation && (op == ppc.Lwarx || op == ppc.Ldarx):
		return l.atomicExits()
	}
	return nil, nil
}

// atomicExits finds the ways out of the reservation that starts at PC. A stub
// may lose a reservation at each step, as QEMU does, and would loop for ever.
// So after one lap has been compared, the next runs freely.
func (l *lockstep) atomicExits() (map[uint32]uint64, error) {
	const longest = 32
	exits := map[uint32]uint64{}
	for n := uint64(2); n <= longest; n++ {
		pc := l.state.PC + 4*uint32(n-1)
		word, err := l.fetch(pc)
		switch op := ppc.Decode(word); {
		case err != nil, op.Family() == ppc.FamilyBranch && (op != ppc.Bc || word.LK()):
			return nil, err
		case op == ppc.Bc:
			exits[word.Target(pc)] = n
		case op == ppc.Stwcx, op == ppc.Stdcx:
			exits[pc+4] = n
			maps.DeleteFunc(exits, func(addr uint32, _ uint64) bool { return l.state.PC <= addr && addr <= pc })
			return exits, nil
		}
	}
	return nil, nil
}

// pass lets the leader run up to one of some exits, and takes its word for what
// happened. Each exit has how many instructions lead to it.
func (l *lockstep) pass(exits map[uint32]uint64) (end string, err error) {
	if exits[kernel.ReturnAddress] > 0 {
		return returned, nil
	}
	if other, err := l.leader.runTo(false, slices.Sorted(maps.Keys(exits))...); other != nil {
		return describeHalt(other), err
	}
	l.leader.overlay(&l.state, allRegisters)
	l.state.DropReservation()
	l.count, l.lostReservation = l.count+exits[l.state.PC], false
	l.swept = l.count
	clear(l.known)
	l.hasOtherThreads()
	return "", nil
}

const returned = "its first function returns"
