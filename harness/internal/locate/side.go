package locate

import (
	"hash/maphash"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cpu"
)

// How many instructions an engine runs in one go, between two looks at its registers.
const (
	// MaxStride bounds a dense pass's strides. They vary, so that the looks do
	// not keep falling on the same instructions of a loop.
	MaxStride = 2048
	minStride = 512
	// longStride is that of the other passes, and as long as a thread's turn.
	longStride = 1 << 16
)

// A mark is a look at the registers.
type mark struct {
	hash  uint64
	stop  ppc.Stop
	count uint64
}

// mode is how a side's engine runs.
type mode struct {
	dense  bool // in short strides
	uncut  bool // as the kernel asks, leaving no marks
	single bool // one instruction at a time
	paired bool // pausing the machine after each stride, in place of leaving a mark
	saving bool // so that each stride can be undone
}

// side is one of the two machines. It stands between the kernel and the engine.
type side struct {
	*emu.Machine
	mode
	engine  ppc.Engine
	journal *mem.Journal
	seed    maphash.Seed
	scout   *scout // set in at most one side

	marks []mark
	// calls is a hash of the registers at every call and return to the kernel, which no
	// way of cutting a run up can move. lastCall is the count at the latest.
	calls, lastCall uint64

	last stride // when paired
}

// stride is one run of the engine.
type stride struct {
	first  Step
	count  uint64 // before it
	budget uint64
	after  *ppc.State
	stop   ppc.Stop
}

func boot(guest *emu.Guest, e Engine, seed maphash.Seed) (s *side, err error) {
	s = &side{seed: seed}
	config := e.Config()
	newEngine := config.Engine
	config.Engine = func(space *mem.Space) (_ ppc.Engine, err error) {
		s.journal = space.Journal()
		s.engine, err = newEngine(space)
		return tap{s}, err
	}
	s.Machine, err = guest.Boot(config)
	return s, err
}

// tap is a side as the kernel sees it.
type tap struct{ *side }

func (t tap) Close() {
	t.engine.Close()
	t.scout.close()
}

func (t tap) Run(state *ppc.State, budget uint64) ppc.Stop {
	count := t.Kernel.Counts().Instructions
	if t.paired {
		return t.runPaired(state, count, min(budget, t.strideAt(count)))
	}
	for end := count + budget; ; {
		clock := state.Clock
		stop := t.runStride(state, count, min(end-count, t.strideAt(count)))
		count += state.Clock - clock
		t.mark(state, stop, count)
		if stop.Kind != ppc.Budget || count >= end {
			return stop
		}
	}
}

func (s *side) runStride(state *ppc.State, count, budget uint64) ppc.Stop {
	if s.scout != nil {
		return s.scout.run(state, count, budget)
	}
	return s.engine.Run(state, budget)
}

// mark takes a look at the registers after a stride.
func (s *side) mark(state *ppc.State, stop ppc.Stop, count uint64) {
	entersKernel := (stop.Kind == ppc.Syscall || state.PC == kernel.ReturnAddress) && count != s.lastCall
	if s.uncut && !entersKernel {
		return
	}
	hash := maphash.Comparable(s.seed, *state)
	if entersKernel {
		s.calls, s.lastCall = s.calls*golden+hash, count
	}
	if !s.uncut {
		s.marks = append(s.marks, mark{hash, stop, count})
	}
}

// golden is 2^64 over the golden ratio, whose multiples scatter well.
const golden = 0x9E3779B97F4A7C15

func (s *side) strideAt(count uint64) uint64 {
	switch {
	case s.uncut:
		return emu.Unbounded
	case s.single:
		return 1
	case s.dense:
		return minStride + count*golden>>32%(MaxStride-minStride+1)
	}
	return longStride
}

// runPaired pauses before the kernel has seen the result, so that what is
// compared is the engine's work alone.
func (s *side) runPaired(state *ppc.State, count, budget uint64) ppc.Stop {
	s.last.first.read(s.Space, state)
	if s.saving {
		s.journal.Save()
	}
	s.last.count, s.last.budget, s.last.after = count, budget, state
	stop := s.engine.Run(state, budget)
	s.last.stop = stop
	s.Kernel.Current().Pause()
	return stop
}

// read fills in the instruction at state's PC, reusing the step's memory.
func (step *Step) read(space *mem.Space, state *ppc.State) {
	step.Word, step.Before = cpu.WordAt(space, state.PC), *state
	step.Access = ppc.AccessOf(step.Word, state)
	step.Memory = peek(step.Memory[:0], space, step.Access.Addr, step.Access.Size)
}

// peek reads into buf's room, and returns nil if the memory is not there.
func peek(buf []byte, space *mem.Space, addr, size uint32) []byte {
	buf = append(buf, make([]byte, size)...)
	if !space.Peek(addr, buf) {
		return nil
	}
	return buf
}
