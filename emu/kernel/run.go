package kernel

import (
	"encoding/binary"
	"iter"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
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
	if _, alive := t.co.next(); !alive {
		t.shrink()
	}
}

// park returns control to Run, until it resumes t.
func (t *Thread) park() {
	if !t.co.suspend(struct{}{}) {
		panic(unwind{})
	}
}

func (t *Thread) stopCoroutine() {
	if t.co.stop != nil {
		t.co.stop()
	}
}

// run executes guest code until it returns to the kernel, and gives its result.
func (t *Thread) run() uint32 {
	for depth := len(t.Frames); t.PC != ReturnAddress; {
		t.inRun = true
		t.runUntilAbandoned(depth)
	}
	t.leaveIfUnwound(false)
	t.inRun = false
	return uint32(t.GPR[3])
}

// runUntilAbandoned also returns when the export or callback that it has entered is abandoned.
func (t *Thread) runUntilAbandoned(depth int) {
	defer func() {
		if finish := t.abandoning; finish != nil && len(t.Frames) == depth {
			_, t.abandoning = recover(), nil
			finish()
		}
	}()
	for t.PC != ReturnAddress {
		stop := t.execute(t.awaitTurn())
		switch {
		case stop.Kind == ppc.Budget, stop.Kind != ppc.Syscall && t.PC == ReturnAddress:
		case stop.Kind == ppc.Syscall:
			if len(t.Frames) > 0 {
				t.leaveIfUnwound(true)
			}
			t.systemCall(stop.Value)
		default:
			t.leaveIfUnwound(false)
			t.exception(stop)
		}
	}
}

// execute retires up to budget instructions. It deals with breakpoints, watches
// and devices, which an engine takes for faults, so the guest never sees them.
func (t *Thread) execute(budget uint64) ppc.Stop {
	k := t.k
	t.setClock()
	k.space.Arm()
	stop := k.config.Engine.Run(t.State, budget)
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

// step runs the real instruction at PC, whatever breakpoint it has.
func (t *Thread) step() ppc.Stop {
	k := t.k
	var word [4]byte
	if !k.space.Allows(t.PC, len(word), mem.Read) || !k.space.Peek(t.PC, word[:]) {
		return ppc.Stop{Kind: ppc.FetchFault, Value: t.PC}
	}
	t.setClock()
	k.stepping = true
	stop := interp.Execute(t.State, k.space, binary.BigEndian.Uint32(word[:]))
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
