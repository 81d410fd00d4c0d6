package kernel

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel/internal/frames"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Structured exceptions keep all their state on the guest's stack, not in a
// callback on the host's: a C++ catch block never returns to the kernel, it
// just loads r1 and jumps. So the kernel pushes a frame, calls a handler with
// handlerReturn in lr, and takes up its work from the frame if that is reached.

// handlerReturn is in no heap, so a return to it always faults.
const handlerReturn = 0xFFFFFFF0

// What a handler returns.
const (
	continueExecution = iota
	continueSearch
	nestedException
	collided
)

// dispatcherContext is DISPATCHER_CONTEXT.
type dispatcherContext struct {
	PC, Function, Establisher uint32
	Context                   abi.Ptr
}

// job is what the kernel was doing when it called the guest.
type job uint32

const (
	searching job = iota + 1
	unwindingTo
	inScope
)

// kernelFrame is the start of a frame that the kernel has pushed.
type kernelFrame struct {
	Caller uint32 // the back chain
	_      [frameDispatcher - 4]byte

	Dispatcher dispatcherContext // for inScope, a copy of its caller's
	// Record and Context are also an EXCEPTION_POINTERS.
	Record, Context abi.Ptr
	Job             job

	// searching: where the exception arose, and the fault, if it is one.
	Origin uint32
	Fault  struct{ Kind, Value uint32 }
	// unwindingTo.
	Target, TargetPC, Result uint32
	// inScope: the next scope, the caller's dispatcherContext, and where to return.
	Scope    uint32
	Original abi.Ptr
	ReturnTo uint32
}

// The frames of a search and an unwind go on with room for what they point to.
const (
	frameDispatcher = 0x50 // above the callee's home for its arguments
	framePointers   = frameDispatcher + 0x10
	frameRecord     = 0x90
	frameContext    = frameRecord + abi.RecordSize
	frameNext       = frameContext + abi.ContextSize // where a search goes on from
	frameSize       = frameNext + abi.ContextSize
)

// frameBelow returns room for a frame under t's own, if the stack has it.
func (t *Thread) frameBelow(size uint32) (abi.Ptr, bool) {
	sp := (uint32(t.GPR[1]) - redZone - size) &^ 15
	return abi.Ptr(sp), t.k.space.Allows(sp, int(size), mem.Read|mem.Write)
}

func (t *Thread) mustFrameBelow(size uint32) abi.Ptr {
	sp, _ := t.frameBelow(size)
	t.Probe(sp, size, mem.Write)
	return sp
}

// callFrom saves f at sp, and makes a call from it.
func (t *Thread) callFrom(sp abi.Ptr, f *kernelFrame, function uint32, args ...uint32) {
	t.WriteStruct(sp, f)
	t.enter(function, args...)
	t.GPR[1], t.LR = uint64(sp), handlerReturn
}

// handlerReturned takes up the work of the frame at r1, and reports whether there is one.
func (t *Thread) handlerReturned() bool {
	var f kernelFrame
	sp, result := abi.Ptr(t.GPR[1]), int32(t.GPR[3])
	t.k.peekStruct(sp, &f)
	switch f.Job {
	case searching:
		t.searchOn(sp, &f, result)
	case unwindingTo:
		t.unwindOn(sp, &f, result)
	case inScope:
		t.scopeReturned(sp, &f, result)
	default:
		return false
	}
	return true
}

// leaveKernelFrame goes past a frame of the kernel's, if w is in one.
func (w *walker) leaveKernelFrame() bool {
	if w.pc != handlerReturn-4 && w.pc != handlerReturn {
		return false
	}
	var f kernelFrame
	w.k.peekStruct(abi.Ptr(w.sp()), &f)
	switch f.Job {
	case searching:
		w.k.LoadContext(f.Context, &w.State)
		w.pc = f.Origin
	case unwindingTo:
		w.takeOver(f.Dispatcher)
	case inScope:
		w.GPR[1], w.LR = uint64(f.Caller), uint64(f.ReturnTo)
		w.toCaller()
	default:
		return false
	}
	return true
}

// takeOver goes on from where another unwind has got to.
func (w *walker) takeOver(d dispatcherContext) {
	w.k.LoadContext(d.Context, &w.State)
	w.pc, w.collided = d.PC, true
}

// raise offers an exception that arose at origin to the handlers of t's
// callers, innermost first. Its record is at p, or else goes on the stack.
// If they continue it, t goes on at its PC.
func (t *Thread) raise(record *abi.ExceptionRecord, p abi.Ptr, origin uint32, fault ppc.Stop) {
	sp, fits := t.frameBelow(frameSize)
	f := &kernelFrame{Caller: uint32(t.GPR[1]), Job: searching, Origin: origin, Record: p, Context: sp + frameContext}
	f.Fault.Kind, f.Fault.Value = uint32(fault.Kind), fault.Value
	w := t.walk(origin)
	handler := w.nextHandler(f)
	if handler == 0 || !fits {
		t.unhandled(f, record.Code)
	}
	if p == 0 {
		f.Record = sp + frameRecord
		t.WriteStruct(f.Record, record)
	}
	t.WriteContext(f.Context, t.State, t.PC)
	t.offer(sp, f, w, handler)
}

// nextHandler leaves functions until one has a handler, which it returns, or 0.
func (w *walker) nextHandler(f *kernelFrame) uint32 {
	for function, ok := w.function(); ok; function, ok = w.function() {
		if pc := w.pc; w.leave(function) {
			f.Dispatcher = dispatcherContext{pc, function.Entry, w.sp(), f.Context}
			return function.Handler
		}
	}
	return 0
}

// hasHandler reports whether an exception where t is would be offered to anyone.
func (t *Thread) hasHandler() bool {
	_, fits := t.frameBelow(frameSize)
	return fits && t.walk(t.Site()).nextHandler(&kernelFrame{}) != 0
}

func (t *Thread) offer(sp abi.Ptr, f *kernelFrame, w *walker, handler uint32) {
	t.WriteContext(sp+frameNext, &w.State, w.pc)
	t.callHandler(sp, f, handler)
}

func (t *Thread) callHandler(sp abi.Ptr, f *kernelFrame, handler uint32) {
	t.callFrom(sp, f, handler, uint32(f.Record), f.Dispatcher.Establisher, uint32(f.Context), uint32(sp+frameDispatcher))
}

func (t *Thread) searchOn(sp abi.Ptr, f *kernelFrame, disposition int32) {
	k, code := t.k, abi.Status(t.Read32(f.Record))
	if disposition == continueSearch || disposition == nestedException {
		w := t.walk(k.Peek32(sp + frameNext + abi.ContextPC))
		k.LoadContext(sp+frameNext, &w.State)
		if handler := w.nextHandler(f); handler != 0 {
			t.offer(sp, f, w, handler)
			return
		}
	}
	k.LoadContext(f.Context, t.State)
	switch {
	case disposition == continueSearch || disposition == nestedException:
		t.unhandled(f, code)
	case disposition != continueExecution:
		t.faultAt(f.Origin, fmt.Sprintf("a handler of exception 0x%08x returned %d, which is no disposition", code, disposition))
	case t.Read32(f.Record+abi.RecordFlags)&abi.Noncontinuable != 0:
		t.faultAt(f.Origin, fmt.Sprintf("a handler continued exception 0x%08x, which cannot be continued", code))
	}
}

// unhandled ends the run as if no handler had been tried.
func (t *Thread) unhandled(f *kernelFrame, code abi.Status) {
	const cppException = 0xE06D7363
	retried := t.k.thunks.at(t.PC)
	t.PC = f.Origin
	switch fault := (ppc.Stop{Kind: ppc.StopKind(f.Fault.Kind), Value: f.Fault.Value}); {
	case fault.Kind != ppc.Budget && retried != nil:
		t.faultAt(f.Origin, retried.Name+": "+t.describe(fault))
	case fault.Kind != ppc.Budget:
		t.faultAt(f.Origin, t.describe(fault))
	case code == cppException:
		t.faultAt(f.Origin, "unhandled C++ exception")
	case code == abi.StatusBreakpoint:
		t.faultAt(f.Origin, "breakpoint, with no debugger")
	default:
		t.faultAt(f.Origin, fmt.Sprintf("unhandled exception 0x%08x", code))
	}
}

func (t *Thread) faultAt(pc uint32, reason string) {
	t.PC, t.inside = pc, nil
	t.Fault("%s", reason)
}

// UnwindTo tells the handlers of t's callers that their frames are going, up
// to the function that established target. That goes on at pc, with result in r3.
func (t *Thread) UnwindTo(target, pc uint32, record abi.Ptr, result uint32) {
	sp := t.mustFrameBelow(frameNext)
	f := &kernelFrame{
		Caller: uint32(t.GPR[1]), Job: unwindingTo, Record: record, Context: sp + frameContext,
		Target: target, TargetPC: pc, Result: result,
	}
	w := t.walk(uint32(t.LR) - 4)
	if record == 0 {
		f.Record = sp + frameRecord
		t.WriteStruct(f.Record, abi.ExceptionRecord{Code: abi.StatusUnwind, Address: abi.Ptr(w.pc)})
	}
	t.unwindFrom(sp, f, w)
}

func (t *Thread) unwindFrom(sp abi.Ptr, f *kernelFrame, w *walker) {
	w.unwinding = true
	for function, ok := w.function(); ok; function, ok = w.function() {
		callee, pc := w.State, w.pc
		handles := w.leave(function)
		if f.Target != 0 && w.sp() > f.Target {
			break
		}
		arrived := w.sp() == f.Target
		if !handles && !arrived {
			w.collided = false
			continue
		}
		callee.GPR[3] = uint64(int32(f.Result))
		t.WriteContext(f.Context, &callee, f.TargetPC)
		if !handles {
			t.k.LoadContext(f.Context, t.State)
			return
		}
		t.Write32(f.Record+abi.RecordFlags, abi.Unwinding|abi.ExitUnwind*abi.Bit(f.Target == 0)|abi.TargetUnwind*abi.Bit(arrived)|abi.CollidedUnwind*abi.Bit(w.collided))
		f.Dispatcher = dispatcherContext{pc, function.Entry, w.sp(), f.Context}
		t.callHandler(sp, f, function.Handler)
		return
	}
	t.Fault("no caller established the frame at 0x%08x, to which it unwinds", f.Target)
}

// unwindOn reads the context back, since a handler may change it: the kit's
// C++ runtime does, to come back to itself rather than to the target.
func (t *Thread) unwindOn(sp abi.Ptr, f *kernelFrame, disposition int32) {
	k := t.k
	w := t.walk(0)
	switch {
	case disposition == collided:
		w.takeOver(f.Dispatcher)
	case disposition != continueSearch:
		t.Fault("a handler returned %d to an unwind, which is no disposition", disposition)
	case f.Dispatcher.Establisher == f.Target:
		k.LoadContext(f.Context, t.State)
		t.GPR[3] = uint64(int32(f.Result))
		return
	default:
		k.LoadContext(f.Context, &w.State)
		function := frames.Read(k.memory(), f.Dispatcher.Function)
		w.pc = function.Body
		w.leave(function)
	}
	t.unwindFrom(sp, f, w)
}

// RaiseInCaller raises an exception as if at the call to the export.
func (t *Thread) RaiseInCaller(record *abi.ExceptionRecord, p abi.Ptr) {
	t.PC = uint32(t.LR) &^ 3
	record.Address = abi.Ptr(t.PC - 4)
	if p != 0 {
		t.Write32(p+abi.RecordAddress, uint32(record.Address))
	}
	t.raise(record, p, uint32(record.Address), ppc.Stop{})
}

// RaiseStatus raises s in the caller, as NT does for a mistake that a call has
// no result for. With no handler to offer it to, the run ends with the reason.
func (t *Thread) RaiseStatus(s abi.Status, reason string) {
	if !t.hasHandler() {
		t.Fault("%s", reason)
	}
	t.abandon(s, func() { t.RaiseInCaller(&abi.ExceptionRecord{Code: s, Flags: abi.Noncontinuable}, 0) })
}
