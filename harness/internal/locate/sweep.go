package locate

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/term"
)

// Each look at a stub is a request, so after an instruction we read only what it
// names. A sweep reads the rest, and the memory used since the last sweep.
const (
	// SweepEvery is how many instructions pass between sweeps, at most.
	SweepEvery = 1 << 12
	// maxKnown is how many lines of memory may be carried over from one sweep to the next.
	maxKnown = 256
)

// sweep looks for what an instruction has changed without naming it.
func (l *lockstep) sweep() (unplaced string, err error) {
	if l.swept == l.count {
		return "", nil
	}
	for _, p := range []processor{l.leader, l.follower} {
		if r, isStub := p.(*remote); isStub && unplaced == "" && err == nil {
			unplaced, err = l.sweepRegisters(r)
		}
	}
	for _, addr := range slices.Sorted(maps.Keys(l.known)) {
		if unplaced != "" || err != nil || l.threaded {
			break
		}
		var line []byte
		line, err = l.leader.read(addr, lineSize)
		unplaced = l.learn(addr, line)
	}
	l.swept = l.count
	if len(l.known) > maxKnown {
		clear(l.known)
	}
	return unplaced, err
}

func (l *lockstep) sweepRegisters(r *remote) (unplaced string, err error) {
	known := r.state
	if err := r.refresh(allRegisters); err != nil {
		return "", err
	}
	for _, register := range l.shared {
		if was, is := register.Get(&known), register.Get(&r.state); was != is {
			return l.stray(r, register.String(), register.Format(was), register.Format(is)), nil
		}
	}
	return "", nil
}

// learn takes whole lines of the leader's memory, and says how they differ from what was known, if they do.
func (l *lockstep) learn(addr uint32, lines []byte) (unplaced string) {
	for at := 0; at < len(lines) && !l.threaded; at += 4 {
		known := l.known[addr+uint32(at)&^(lineSize-1)]
		if known == nil {
			continue
		}
		if was, is := known[at%lineSize:][:4], lines[at:][:4]; !bytes.Equal(was, is) && !l.hasOtherThreads() {
			return l.stray(l.leader, fmt.Sprintf("[0x%08x]", addr+uint32(at)), fmt.Sprintf("%x", was), fmt.Sprintf("%x", is))
		}
	}
	l.remember(addr, lines)
	return ""
}

func (l *lockstep) remember(addr uint32, lines []byte) {
	for line := range slices.Chunk(lines, lineSize) {
		l.known[addr] = line
		addr += lineSize
	}
}

func (l *lockstep) hasOtherThreads() bool {
	l.threaded = l.threaded || l.leader.HasOtherThreads()
	return l.threaded
}

func (l *lockstep) stray(r *remote, what, was, is string) string {
	text := fmt.Sprintf("%s changed %s from %s to %s", term.Plain(r.name), what, was, is)
	if l.Exhaustive {
		return fmt.Sprintf("in thread %s, after %d instructions, at 0x%08x: %s, which that instruction does not name", l.thread(), l.swept, l.lastPC, text)
	}
	return fmt.Sprintf("after between %d and %d instructions: %s, in one that does not name it. --exhaustive finds which", l.swept, l.count, text)
}
