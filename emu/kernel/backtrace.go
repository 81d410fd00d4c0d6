package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel/internal/frames"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// MaxBacktrace is the most frames that Backtrace returns.
	MaxBacktrace = 64

	// maxWalk ends a walk over a stack that loops.
	maxWalk = 1 << 17
)

// A walker goes up a stack, from callee to caller.
type walker struct {
	ppc.State
	k *Kernel
	// frames are those of the thread that are still above it.
	frames []Frame
	// unwinding is set when the functions that it leaves are going for good.
	unwinding bool
	// pc is the instruction that is under way in the current function: a call, in all but the first.
	pc uint32
	// collided is set on taking over from an unwind whose handler is still running.
	collided bool
	steps    int
}

// walk starts from t's registers, as if it were at pc.
func (t *Thread) walk(pc uint32) *walker {
	return &walker{State: *t.State, k: t.k, frames: t.Frames, pc: pc}
}

func (k *Kernel) memory() frames.Memory {
	return func(addr, size uint32) uint64 { return k.peek(abi.Ptr(addr), size) }
}

func (k *Kernel) functionAt(pc uint32) (frames.Function, bool) {
	if m := k.ModuleAt(pc); m != nil {
		return frames.Find(k.memory(), m.Image.Functions.Addr, m.Image.Functions.Size, pc)
	}
	return frames.Function{}, false
}

func (w *walker) sp() uint32 { return uint32(w.GPR[1]) }

// toCaller follows lr.
func (w *walker) toCaller() { w.pc = uint32(w.LR) - 4 }

// function returns the function that w is in, first leaving any leaf, callback
// or frame of the kernel's. It reports false at the top of the stack.
func (w *walker) function() (frames.Function, bool) {
	for ; w.steps < maxWalk; w.steps++ {
		if w.leaveKernelFrame() || w.leaveCallback() {
			continue
		}
		if f, ok := w.k.functionAt(w.pc); ok || w.pc == uint32(w.LR)-4 {
			return f, ok
		}
		w.toCaller()
	}
	return frames.Function{}, false
}

// leave goes to f's caller, and reports whether f's handler applied.
func (w *walker) leave(f frames.Function) bool {
	inBody := f.Step(w.k.memory(), w.pc, &w.State)
	w.toCaller()
	w.steps++
	return inBody && f.Handler != 0
}

// Backtrace returns where t is, then the call in each function that led there,
// through callbacks and exception handlers. It changes nothing.
func (t *Thread) Backtrace() []uint32 {
	if t.exited {
		return nil
	}
	w := t.walk(t.Site())
	sites := w.appendSites(nil)
	for i := range slices.Backward(t.Frames) {
		if f := &t.Frames[i]; !f.unwound || f.callbackSP() >= uint32(t.GPR[1]) {
			w.resumeAt(f)
			sites = w.appendSites(sites)
		}
	}
	return sites
}

func (w *walker) appendSites(sites []uint32) []uint32 {
	for first := true; len(sites) < MaxBacktrace && w.steps < maxWalk; w.steps++ {
		if w.leaveKernelFrame() {
			first = true
			continue
		}
		if w.pc == ReturnAddress-4 || w.pc == ReturnAddress || !first && !w.k.space.Allows(w.pc, 4, 0) {
			break
		}
		sites = append(sites, w.pc)
		if !w.guessCaller(first) {
			break
		}
		first = false
	}
	return sites
}

// guessCaller uses the function table if it can, and else the chain of frames.
func (w *walker) guessCaller(first bool) bool {
	k, sp := w.k, w.sp()
	if f, ok := k.functionAt(w.pc); ok {
		w.leave(f)
		return w.sp() >= sp
	}
	if first && w.leaveLeaf() {
		return true
	}
	// The kit saves lr just below the caller's frame, and gcc in it.
	caller, saved := k.Peek32(abi.Ptr(sp)), ^uint32(7)
	if k.title.Image.Format == image.ELF {
		saved = 4
	}
	w.GPR[1], w.LR = uint64(caller), k.peek(abi.Ptr(caller+saved), 4)
	w.toCaller()
	return caller > sp
}

// leaveLeaf follows lr if w, which is in no function table, seems not to have saved it.
func (w *walker) leaveLeaf() bool {
	k, lr := w.k, uint32(w.LR)
	leaf, framed := frames.GuessLeaf(k.memory(), lr, w.pc)
	_, fromTable := k.functionAt(lr - 4)
	if w.pc == lr-4 || !leaf && !fromTable && lr != handlerReturn && k.ModuleAt(w.pc) != nil {
		return false
	}
	if framed {
		w.GPR[1] = k.peek(abi.Ptr(w.sp()), 4)
	}
	w.toCaller()
	return true
}

// FunctionEntry returns the address of the .pdata entry that covers pc, or 0.
func (k *Kernel) FunctionEntry(pc uint32) abi.Ptr {
	if f, ok := k.functionAt(pc); ok {
		return abi.Ptr(f.Entry)
	}
	return 0
}

// UnwindFrame takes s from pc, in the function with that .pdata entry, to its
// caller. It reports whether pc was past the prologue and before the epilogue.
func (k *Kernel) UnwindFrame(entry abi.Ptr, pc uint32, s *ppc.State) bool {
	return frames.Read(k.memory(), uint32(entry)).Step(k.memory(), pc, s)
}
