package ending

import (
	"slices"

	"github.com/xeparity/xeparity/emu/kernel"
)

// A thread spins if it has gone without a call for SpinFactor times as long as
// it ever did in the other run, plus half the run, within these bounds.
const (
	SpinFactor    = 4
	MinSpinMargin = 1 << 18
	MaxSpinMargin = 1 << 22
)

// Activity notes when each thread last called the kernel. A log cannot show
// that: one whose threads all spin looks as if it had been cut.
type Activity struct {
	kernel  *kernel.Kernel
	threads []progress // by id
}

// progress is one thread's. It counts the instructions of all threads.
type progress struct {
	id, entry uint32
	calls     uint64
	since     uint64 // when it last left the kernel
	longest   uint64 // of its times outside the kernel
	// These are set at the end, for a thread that is running guest code.
	silence uint64
	pc      uint32
}

// NewActivity watches a kernel that has not run yet.
func NewActivity(k *kernel.Kernel) *Activity { return &Activity{kernel: k} }

func (a *Activity) thread(t *kernel.Thread) *progress {
	if missing := int(t.ID) + 1 - len(a.threads); missing > 0 {
		a.threads = append(a.threads, make([]progress, missing)...)
	}
	p := &a.threads[t.ID]
	p.id, p.entry = t.ID, t.Entry
	return p
}

// Enter notes that a thread has called the kernel, or has exited.
func (a *Activity) Enter(t *kernel.Thread) {
	p := a.thread(t)
	p.calls++
	p.longest = max(p.longest, a.kernel.Counts().Instructions-p.since)
}

// Leave notes that a thread's call has returned, or that the thread is new.
func (a *Activity) Leave(t *kernel.Thread) { a.thread(t).since = a.kernel.Counts().Instructions }

func (a *Activity) progress() []progress {
	for _, t := range a.kernel.Threads() {
		p := a.thread(t)
		if state := t.Activity(); t.Role == "" && t.Inside() == nil && (state == kernel.Running || state == kernel.Ready) {
			p.silence, p.pc = a.kernel.Counts().Instructions-p.since, t.PC
		}
	}
	return slices.Clone(a.threads)
}

// spinning returns a thread that stands still in e, and the same thread in a run where it went on.
func (e End) spinning(other End) (stuck, going progress, ok bool) {
	if !e.Cut() {
		return stuck, going, false
	}
	margin := min(max(e.Instructions/2, MinSpinMargin), MaxSpinMargin)
	for id := range min(len(e.threads), len(other.threads)) {
		t, o := e.threads[id], other.threads[id]
		if t.entry == o.entry && t.calls < o.calls && t.silence > SpinFactor*max(o.longest, o.silence)+margin {
			return t, o, true
		}
	}
	return stuck, going, false
}
