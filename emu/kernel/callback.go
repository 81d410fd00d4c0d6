package kernel

import (
	"github.com/xeparity/xeparity/emu/abi"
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

// Frame is guest code that is waiting for a callback to return.
type Frame struct {
	ppc.State
	Inside *Export // nil when it was interrupted

	borrowed borrowed
	inRun    bool // it had started, so that an exception may go on in it
	// unwound is set once an exception's unwind has come up to it from the callback.
	unwound bool
}

// borrowed is what the kernel has taken from a thread's guest code, to call it back.
type borrowed struct {
	stack           uint32 // bytes by which r1 is lowered
	criticalRegions int32
}

// WithStack lowers r1 by so many bytes while use runs, and gives it their address.
func (t *Thread) WithStack(size uint32, use func(room abi.Ptr)) {
	t.GPR[1] -= uint64(size)
	t.borrowed.stack += size
	use(abi.Ptr(t.GPR[1]))
	t.borrowed.stack -= size
	t.GPR[1] += uint64(size)
}

// Call runs a guest function on t and returns its r3, leaving the registers as
// they were. It does not return if an exception there is caught further up.
func (t *Thread) Call(function uint32, args ...uint32) uint32 {
	if len(t.Frames) == maxCallDepth {
		t.Fault("callbacks are nested more than %d deep", maxCallDepth)
	}
	depth := len(t.Frames)
	t.Frames = append(t.Frames, Frame{State: *t.State, Inside: t.inside, borrowed: t.borrowed, inRun: t.inRun})
	t.inside, t.borrowed, t.inRun = nil, borrowed{}, false
	t.enter(function, args...)
	result := t.run()
	f := &t.Frames[depth]
	*t.State, t.inside, t.borrowed, t.inRun, t.Frames = f.State, f.Inside, f.borrowed, f.inRun, t.Frames[:depth]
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

// callbackSP is the r1 with which f's callback was entered.
func (f *Frame) callbackSP() uint32 { return uint32(f.GPR[1]) - CallFrame }

// resumeAt puts w in the guest code that f holds.
func (w *walker) resumeAt(f *Frame) {
	w.State, w.pc = f.State, f.PC
	w.GPR[1] += uint64(f.borrowed.stack)
	if f.Inside != nil {
		w.toCaller()
	}
}

// leaveCallback goes on to the code that was called back from, if w has come to the top of a callback.
func (w *walker) leaveCallback() bool {
	for i := len(w.frames) - 1; w.pc == ReturnAddress-4 && i >= 0; i-- {
		if f := &w.frames[i]; f.inRun && f.callbackSP() == w.sp() {
			f.unwound = f.unwound || w.unwinding
			w.resumeAt(f)
			w.frames = w.frames[:i]
			return true
		}
	}
	return false
}

// leaveIfUnwound abandons the innermost callback, and the export that made it,
// if t has gone on above it after an unwind. A C++ catch block gets there by a
// plain jump, so this is asked whenever t enters the kernel. The way in is then
// taken again further up the host's stack, which for an sc means going back to it.
func (t *Thread) leaveIfUnwound(afterSC bool) {
	depth := len(t.Frames) - 1
	if depth < 0 || !t.Frames[depth].unwound || uint32(t.GPR[1]) <= t.Frames[depth].callbackSP() {
		return
	}
	if afterSC {
		t.PC -= 4
	}
	f := &t.Frames[depth]
	t.criticalRegions -= f.borrowed.criticalRegions
	t.inside, t.Frames = f.Inside, t.Frames[:depth]
	t.abandon(abi.StatusUnwind, func() {})
}

// abandon leaves the export that t is in, if any, without its handler's
// returning. The observer is told of s as its result. Then finish runs.
func (t *Thread) abandon(s abi.Status, finish func()) {
	t.abandoning = func() {
		if t.inside != nil {
			t.leaveExport(s.Register())
		}
		t.borrowed = borrowed{}
		finish()
	}
	panic(unwind{})
}
