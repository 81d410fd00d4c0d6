package kernel

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel/internal/frames"
)

// scope is one __try block of a function, innermost first.
type scope struct {
	Begin, End uint32
	// Routine is the filter, or the __finally block if Target is 0.
	Routine uint32
	Target  uint32 // the __except block
}

const (
	scopeSize = 0x10

	// alwaysHandles stands for the filter that returns EXCEPTION_EXECUTE_HANDLER.
	alwaysHandles = 1
)

func (s scope) holds(pc uint32) bool { return s.Begin <= pc && pc < s.End }

// RunScopes is the handler of every function that has __try blocks. Its
// disposition reaches r3 once the filters or __finally blocks have returned.
func (t *Thread) RunScopes(record, establisher, context, dispatcher abi.Ptr) {
	f := &kernelFrame{
		Caller: uint32(t.GPR[1]), Job: inScope, Record: record, Context: context,
		Original: dispatcher, ReturnTo: uint32(t.LR),
	}
	t.ReadStruct(dispatcher, &f.Dispatcher)
	f.Dispatcher.Establisher = uint32(establisher)
	t.nextScope(t.mustFrameBelow(frameRecord), f)
}

// scopeOf returns a function's scope by index, if it has so many.
func (t *Thread) scopeOf(f *kernelFrame, index uint32) (s scope, ok bool) {
	table := abi.Ptr(frames.Read(t.k.memory(), f.Dispatcher.Function).Data)
	ok = index < t.Read32(table)
	if ok {
		t.ReadStruct(table+4+scopeSize*abi.Ptr(index), &s)
	}
	return s, ok
}

func (t *Thread) nextScope(sp abi.Ptr, f *kernelFrame) {
	flags, targetPC := t.Read32(f.Record+abi.RecordFlags), t.Read32(f.Context+abi.ContextPC)
	for s, ok := t.scopeOf(f, f.Scope); ok; s, ok = t.scopeOf(f, f.Scope) {
		f.Scope++
		switch {
		case !s.holds(f.Dispatcher.PC), flags&abi.Unwinding == 0 && s.Target == 0:
			continue
		case flags&abi.Unwinding == 0 && s.Routine == alwaysHandles:
			t.enterExcept(f, s)
		case flags&abi.Unwinding == 0:
			t.callInScope(sp, f, s, uint32(sp+framePointers))
		case flags&abi.TargetUnwind != 0 && (s.holds(targetPC) || s.Target == targetPC):
			t.leaveScopes(f, continueSearch)
		case s.Target != 0:
			continue
		default:
			// An unwind that collides with this one must not run the block again.
			t.Write32(f.Original, s.End)
			const abnormally = 1
			t.callInScope(sp, f, s, abnormally)
		}
		return
	}
	t.leaveScopes(f, continueSearch)
}

// callInScope calls a filter or a __finally block, which finds its function's variables through r12.
func (t *Thread) callInScope(sp abi.Ptr, f *kernelFrame, s scope, arg uint32) {
	t.callFrom(sp, f, s.Routine, arg)
	t.GPR[12] = uint64(f.Dispatcher.Establisher)
}

func (t *Thread) scopeReturned(sp abi.Ptr, f *kernelFrame, verdict int32) {
	switch s, _ := t.scopeOf(f, f.Scope-1); {
	case s.Target == 0 || verdict == 0:
		t.nextScope(sp, f)
	case verdict < 0:
		t.leaveScopes(f, continueExecution)
	default:
		t.enterExcept(f, s)
	}
}

func (t *Thread) leaveScopes(f *kernelFrame, disposition uint64) {
	t.GPR[1], t.GPR[3] = uint64(f.Caller), disposition
	t.LR, t.PC = uint64(f.ReturnTo), f.ReturnTo&^3
}

// enterExcept unwinds to an __except block, which gets the exception's code.
func (t *Thread) enterExcept(f *kernelFrame, s scope) {
	t.leaveScopes(f, continueSearch)
	t.UnwindTo(f.Dispatcher.Establisher, s.Target, f.Record, t.Read32(f.Record))
}
