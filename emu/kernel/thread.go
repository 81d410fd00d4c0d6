package kernel

import (
	"encoding/binary"
	"slices"

	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	maxThreads = 1024

	normalPriority = 8
)

// Thread is a guest thread. Its State is current whenever Run has returned or an observer is called.
type Thread struct {
	ppc.State
	Header

	ID uint32
	// Role names a thread that the kernel runs for itself, and is empty for the guest's.
	Role string
	// Label is the name that the guest has given it for debuggers.
	Label    string
	Entry    uint32
	CPU      uint8
	Priority int32
	// ReadySince is the instruction count at which it last became ready or was preempted.
	ReadySince uint64

	StackBase, StackLimit uint32 // the top, and the lowest usable address
	TLS, TLSSize          uint32
	PCR                   uint32

	// Frames holds the guest code under the callbacks that it is in, outermost first.
	Frames []Frame

	start  func(t *Thread) (exitCode uint32)
	co     coroutine
	inside *Export

	blocked, exiting, exited bool
	joined                   bool // a wait for it has been satisfied
	// suspendCount is what the guest has asked for, and suspensions what has taken effect.
	suspendCount, suspensions uint32
	exitCode                  uint32
	wait                      *Wait

	irql            uint8
	criticalRegions int32
	alerted         bool
	userAPCs        []apc
	kernelAPCs      []apc

	mutants []*mutant // those that it holds
	timers  []*timer  // those that queue APCs to it
}

// threadOptions describes a new thread.
type threadOptions struct {
	role      string
	entry     uint32
	stackSize uint32 // 0 for the title's
	affinity  uint8  // 0 for the next processor in turn
	flags     uint32
	suspended bool
	start     func(t *Thread) (exitCode uint32)
}

// Details implements Object.
func (t *Thread) Details() map[string]any {
	d := map[string]any{
		"thread_id":       t.ID,
		"is_entry_thread": t == t.k.main,
		"entry_pc":        Address(t.Entry),
		"cpu":             t.CPU,
		"priority":        t.Priority,
		"suspend_count":   t.suspendCount,
		"irql":            t.irql,
		"apcs_queued":     t.queuedAPCs(),
		"alerted":         t.alerted,
		"waiting":         t.blocked,
		"exited":          t.exited,
	}
	if t.exited {
		d["exit_code"] = Address(t.exitCode)
	}
	return d
}

// Suspended reports whether t has been suspended and not yet resumed.
func (t *Thread) Suspended() bool { return t.suspensions > 0 }

// AppendRegisters appends every register of t, in a form that is fixed.
func (t *Thread) AppendRegisters(b []byte) []byte {
	be := binary.BigEndian
	for _, bank := range [][]uint64{t.GPR[:], t.FPR[:], {t.LR, t.CTR, t.MSR}} {
		for _, r := range bank {
			b = be.AppendUint64(b, r)
		}
	}
	for _, v := range t.VR {
		for _, word := range v {
			b = be.AppendUint32(b, word)
		}
	}
	for _, word := range []uint32{t.ID, t.PC, t.PackedCR(), t.XER(), t.FPSCR, t.VSCR, t.VRSave, t.Reservation, truth(t.Reserved)} {
		b = be.AppendUint32(b, word)
	}
	return b
}

// newThread creates a thread with one handle. It runs once the scheduler picks it.
func (k *Kernel) newThread(o threadOptions) (*Thread, status) {
	if len(k.threads) >= maxThreads && o.role == "" {
		return nil, statusInsufficientResources
	}
	t := &Thread{Role: o.role, Entry: o.entry, Priority: normalPriority, start: o.start}
	t.k, t.suspendCount, t.suspensions = k, truth(o.suspended), truth(o.suspended)
	if !t.allocateMemory(o.stackSize) {
		return nil, statusNoMemory
	}
	t.ID = k.lastID + 1
	if _, s := k.create(t, ThreadType, "", kthreadSize); s.failed() {
		t.freeMemory()
		return nil, s
	}
	k.lastID++
	k.objects.threads[t.ID] = t
	retain(t) // until it exits
	t.initializeMemory(o.flags)
	if o.affinity != 0 {
		t.moveTo(processorOf(o.affinity))
	} else {
		t.moveTo(k.lastCPU)
		k.lastCPU = (k.lastCPU + 1) % cpuCount
	}
	k.threads = append(k.threads, t)
	k.updateReady(t)
	return t, statusSuccess
}

// exit ends t, which is running, and never returns.
func (t *Thread) exit(code uint32) {
	k := t.k
	t.runDown()
	if k.observer != nil {
		k.observer.ThreadExit(t, code)
	}
	t.exited, t.exitCode = true, code
	if !slices.ContainsFunc(k.threads, func(o *Thread) bool { return o.Role == "" && !o.exited }) {
		t.endTitle(k.main.exitCode)
	}
	k.poke32(t.body()+kthreadExitStatus, code)
	k.poke64(t.body()+kthreadExitTime, k.systemTime())
	k.poke8(t.body()+kthreadTerminated, 1)
	t.abandonMutants()
	t.signal(1)
	k.exited.Write(t.AppendRegisters(nil))
	k.threads = without(k.threads, t)
	k.updateReady(t)
	t.linger()
	release(t)
	k.current = nil
	panic(unwind{})
}

// runDown makes t's last calls to guest code. One of them may itself end the thread.
func (t *Thread) runDown() {
	if !t.exiting {
		if t.exiting = true; t.Role == "" {
			t.notify(threadDetach)
		}
	}
	for len(t.timers) > 0 {
		t.timers[0].cancel()
	}
	t.discardAPCs()
}

func (t *Thread) acquire(*Thread) bool {
	t.joined = true
	return false
}

func (t *Thread) destroy() {
	if t.joined {
		t.stopLingering()
	}
	delete(t.k.objects.threads, t.ID)
}

// setSuspensions changes the suspend count. A thread that suspends itself returns when resumed.
func (t *Thread) setSuspensions(n uint32) {
	t.suspendCount = n
	t.k.poke8(t.body()+kthreadSuspendCount, uint8(n))
	t.applySuspension()
}

// applySuspension lets a suspension take effect when a kernel APC could, since
// NT suspends with one. A waiting thread leaves its wait until it is resumed.
func (t *Thread) applySuspension() {
	if t.suspendCount == t.suspensions || t.suspensions == 0 && (t.irql != passiveLevel || t.criticalRegions != 0) {
		return
	}
	if t.suspensions = t.suspendCount; t.wait != nil {
		t.interruptWait()
	}
	t.k.updateReady(t)
	if t.suspensions > 0 && t == t.k.current {
		t.reschedule(nil)
	}
}
