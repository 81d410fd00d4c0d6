package kernel

import (
	"encoding/binary"
	"iter"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// ReturnAddress is the lr with which the kernel calls guest code.
	ReturnAddress = 0xBCBCBCBC
	// CallFrame is how far it lowers r1 first.
	CallFrame = 0xB0

	// maxCallDepth bounds guest code that the kernel calls from guest code.
	maxCallDepth = 256
)

// coroutine is the host stack on which a thread's exports run.
type coroutine struct {
	next    func() (struct{}, bool)
	stop    func()
	suspend func(struct{}) bool
}

// unwind is the panic that takes a thread off its host stack.
type unwind struct{}

func (t *Thread) proceed() {
	if t.co.next == nil {
		t.co.next, t.co.stop = iter.Pull(func(suspend func(struct{}) bool) {
			defer func() {
				if r := recover(); r != nil && r != (unwind{}) {
					panic(r)
				}
			}()
			t.co.suspend = suspend
			t.Exit(t.start(t))
		})
	}
	t.co.next()
}

// park returns control to Run, until it resumes t.
func (t *Thread) park() {
	if !t.co.suspend(struct{}{}) {
		panic(unwind{})
	}
}

func (t *Thread) abandon() {
	if t.co.stop != nil {
		t.co.stop()
	}
}

// Frame is guest code that is waiting for a callback to return.
type Frame struct {
	ppc.State
	Inside *Export // nil when it was interrupted
}

// Call runs a guest function on t and returns its r3, leaving the registers as they were.
func (t *Thread) Call(function uint32, args ...uint32) uint32 {
	if len(t.Frames) == maxCallDepth {
		t.Fault("callbacks are nested more than %d deep", maxCallDepth)
	}
	depth := len(t.Frames)
	t.Frames = append(t.Frames, Frame{t.State, t.inside})
	t.inside = nil
	t.enter(function, args...)
	result := t.run()
	t.State, t.inside, t.Frames = t.Frames[depth].State, t.Frames[depth].Inside, t.Frames[:depth]
	t.DropReservation()
	return result
}

// enter sets the registers up for a call from the kernel.
func (t *Thread) enter(function uint32, args ...uint32) {
	t.PC, t.LR = function&^3, ReturnAddress
	t.GPR[1] -= CallFrame
	for i, arg := range args {
		t.GPR[3+i] = uint64(arg)
	}
}

// run executes guest code until it returns to the kernel, and gives its result.
func (t *Thread) run() uint32 {
	for t.PC != ReturnAddress {
		stop := t.execute(t.awaitTurn())
		switch {
		case stop.Kind == ppc.Budget, stop.Kind != ppc.Syscall && t.PC == ReturnAddress:
		case stop.Kind == ppc.Syscall:
			t.systemCall(stop.Value)
		default:
			t.exception(stop)
		}
	}
	return uint32(t.GPR[3])
}

// execute retires up to budget instructions. It deals with breakpoints, watches
// and devices, which an engine takes for faults, so the guest never sees them.
func (t *Thread) execute(budget uint64) ppc.Stop {
	k := t.k
	t.Clock = k.clock
	k.space.Arm()
	stop := k.config.Engine.Run(&t.State, budget)
	held, watch := k.space.Disarm()
	t.account()
	if stop.Kind == ppc.Illegal && t.PC != ReturnAddress && k.space.Breakpoint(t.PC) {
		if !t.haltBefore(Stop{Kind: Breakpoint, PC: t.PC}) {
			return ppc.Stop{}
		}
		k.space.Arm()
		stop = t.step()
		held, watch = k.space.Disarm()
	}
	switch {
	case !held:
		return stop
	case watch != nil && !t.haltBefore(Stop{Kind: Watchpoint, PC: t.PC, Watch: *watch}):
		return ppc.Stop{}
	}
	return t.step()
}

// haltBefore stops ahead of an instruction, and returns once t may retire it.
// It reports whether that is still the next one, since a debugger may move PC.
func (t *Thread) haltBefore(s Stop) bool {
	t.halt(s)
	t.awaitTurn()
	return t.PC == s.PC
}

// account adds what t has retired to the machine's clock and count.
func (t *Thread) account() {
	if k := t.k; t.Clock != k.clock {
		k.counts.Instructions += t.Clock - k.clock
		k.clock, k.idleDispatches = t.Clock, 0
	}
}

// step runs the real instruction at PC, whatever breakpoint it has.
func (t *Thread) step() ppc.Stop {
	k := t.k
	var word [4]byte
	if !k.space.Allows(t.PC, len(word), mem.Read) || !k.space.Peek(t.PC, word[:]) {
		return ppc.Stop{Kind: ppc.FetchFault, Value: t.PC}
	}
	t.Clock, k.stepping = k.clock, true
	stop := interp.Execute(&t.State, k.space, binary.BigEndian.Uint32(word[:]))
	k.stepping = false
	t.account()
	return stop
}

// Writer says who is writing, for the function given to Space.OnOverwrite: a
// thread's instruction, or the export that it is inside. It returns nil for the
// kernel's or a device's own work.
func (k *Kernel) Writer() *Thread {
	if t := k.current; t != nil && !k.inAlarm && (k.stepping || t.inside != nil) {
		return t
	}
	return nil
}
