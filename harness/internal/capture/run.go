package capture

import (
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// maxThreads is how many threads' traces are kept, counting those that have ended.
const maxThreads = 64

// A watcher is the engine of the real run: the interpreter, with each thread traced.
type watcher struct {
	*interp.Engine
	*recorder
	threads map[*ppc.State]*thread
}

type thread struct {
	trace
	left     ppc.State // when it last stopped running
	inKernel bool
}

func (w *watcher) Run(s *ppc.State, budget uint64) (stop ppc.Stop) {
	t := w.resume(s)
	for end := s.Clock + budget; s.Clock < end && stop.Kind == ppc.Budget; {
		switch in := w.at(s.PC); {
		case in == nil || in.kind == flow.Invalid:
			stop = w.Engine.Run(s, 1)
			t.restart(s)
		case in.accesses:
			stop = t.step(s, in, ppc.AccessOf(in.word, s))
		default:
			stop = t.step(s, in, ppc.Access{})
		}
	}
	t.left, t.inKernel = *s, stop.Kind == ppc.Syscall
	return stop
}

// resume returns a thread's trace. If the kernel has done more to the thread than
// answer its call, such as call it back or reach a device for it, no open call is a case.
func (w *watcher) resume(s *ppc.State) *thread {
	t := w.threads[s]
	if t == nil {
		if len(w.threads) == maxThreads {
			clear(w.threads)
		}
		t = &thread{trace: trace{recorder: w.recorder}}
		w.threads[s] = t
	}
	t.left.Clock = s.Clock
	_, isImport := w.imports[s.PC-wordSize]
	if t.inKernel {
		t.left.GPR[3] = s.GPR[3]
	}
	if t.left != *s || t.inKernel && !isImport {
		t.restart(s)
	} else if t.inKernel {
		t.answer(s)
	}
	return t
}
