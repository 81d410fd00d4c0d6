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
	exited    bool
	since     uint64           // when it last left the kernel
	longest   uint64           // of its times outside the kernel
	sites     map[uint32]*site // by return address
	// These are set at the end, for a thread that is running guest code.
	silence uint64
	pc      uint32
}

// site is when a thread first and last called from one place.
type site struct{ first, last uint64 }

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

// Enter notes that a thread has called the kernel.
func (a *Activity) Enter(t *kernel.Thread) {
	p, now := a.thread(t), a.kernel.Counts().Instructions
	p.calls++
	p.longest = max(p.longest, now-p.since)
	s := p.sites[uint32(t.LR)]
	if s == nil {
		if p.sites == nil {
			p.sites = map[uint32]*site{}
		}
		s = &site{first: now}
		p.sites[uint32(t.LR)] = s
	}
	s.last = now
}

// Exit notes that a thread has ended.
func (a *Activity) Exit(t *kernel.Thread) {
	a.Enter(t)
	a.thread(t).exited = true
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

// spinning returns a thread that stands still in e, but went on in the other run.
func (e End) spinning(other End) (stuck progress, ok bool) {
	if !e.Cut() {
		return stuck, false
	}
	margin := min(max(e.Instructions/2, MinSpinMargin), MaxSpinMargin)
	for id := range min(len(e.threads), len(other.threads)) {
		t, o := e.threads[id], other.threads[id]
		if t.entry == o.entry && (t.calls < o.calls || o.exited) && t.silence > SpinFactor*max(o.longest, o.silence)+margin {
			return t, true
		}
	}
	return stuck, false
}

// missedLoop returns a thread that settles early into a loop in the other run,
// and a site there, when most of the loop's sites are never called in e.
func (e End) missedLoop(other End) (thread, returnAddress uint32, ok bool) {
	length := min(e.Instructions, other.Instructions)
	if !e.Cut() || !other.Cut() || length < SpinFactor*MinSpinMargin {
		return 0, 0, false
	}
	for _, o := range other.threads {
		var loop int
		var missed []uint32
		for addr, s := range o.sites {
			if s.last < other.Instructions/2 {
				continue
			}
			loop++
			if s.first < length/SpinFactor && !slices.ContainsFunc(e.threads, func(t progress) bool { return t.sites[addr] != nil }) {
				missed = append(missed, addr)
			}
		}
		if 2*len(missed) > loop {
			return o.id, slices.Min(missed), true
		}
	}
	return 0, 0, false
}
