package locate

import (
	"bytes"
	"encoding/binary"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cpu"
)

const (
	// maxDoubts bounds the places that a scout notes. The first nearly always settles it.
	maxDoubts = 64
	// shadowSteps is how long one shadow lasts, since it keeps all that it has translated.
	shadowSteps = 1 << 13
)

// scout runs the interpreter's machine, and has the other engine repeat each
// instruction that runs for the first time. That has its own memory, so
// nothing that it gets wrong can reach the machine.
type scout struct {
	interp *interp.Engine
	space  *mem.Space
	other  emu.Engine
	shadow *shadow
	steps  int

	// doubts are the instructions on which the two differed.
	doubts []span
	err    error

	before ppc.State
	lines  [2][]byte
}

func (s *scout) close() {
	if s != nil && s.shadow != nil {
		s.shadow.close()
		s.shadow = nil
	}
}

// run is Engine.Run, after count instructions.
func (s *scout) run(state *ppc.State, count, budget uint64) (stop ppc.Stop) {
	for start := state.Clock; state.Clock-start < budget && stop.Kind == ppc.Budget; {
		stop = s.interp.RunKnown(state, start+budget-state.Clock)
		if ran := state.Clock - start; ran < budget && stop.Kind == ppc.Budget {
			stop = s.step(state, count+ran)
		}
	}
	return stop
}

func (s *scout) step(state *ppc.State, count uint64) ppc.Stop {
	word := cpu.WordAt(s.space, state.PC)
	addr, size := linesAround(ppc.AccessOf(word, state))
	s.before, s.lines[0] = *state, peek(s.lines[0][:0], s.space, addr, size)
	stop := s.interp.Step(state)
	// Faults and devices depend on the machine. The other one meets them in its own run.
	if stop.Kind > ppc.Syscall || len(s.doubts) == maxDoubts || !s.prepare(word, addr) {
		return stop
	}
	same := s.shadow.engine.Run(&s.before, 1) == stop && s.before == *state
	s.lines[0], s.lines[1] = peek(s.lines[0][:0], s.space, addr, size), peek(s.lines[1][:0], s.shadow.space, addr, size)
	if !same || !bytes.Equal(s.lines[0], s.lines[1]) {
		s.doubts = append(s.doubts, span{count, count + 1})
	}
	return stop
}

// prepare gives the shadow an instruction and the lines that it touches, and reports whether it could.
func (s *scout) prepare(word ppc.Word, lines uint32) bool {
	if s.steps%shadowSteps == 0 && s.err == nil {
		s.close()
		s.shadow, s.err = newShadow(s.other)
	}
	s.steps++
	var code [4]byte
	binary.BigEndian.PutUint32(code[:], uint32(word))
	return s.err == nil && (len(s.lines[0]) == 0 || s.shadow.write(lines, s.lines[0]) == nil) && s.shadow.write(s.before.PC, code[:]) == nil
}

// linesAround returns the whole lines that an access touches.
func linesAround(a ppc.Access) (addr, size uint32) {
	addr = a.Addr &^ (lineSize - 1)
	return addr, (a.Addr - addr + a.Size + lineSize - 1) &^ (lineSize - 1)
}
