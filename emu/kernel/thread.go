package kernel

import (
	"encoding/binary"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/ppc"
)

const maxThreads = 1024

// NormalPriority is the priority at which a thread starts.
const NormalPriority = 8

// Thread is a guest thread.
type Thread struct {
	// State is current whenever Run has returned or an observer is called. It means nothing after an exit.
	*ppc.State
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

	start    func(t *Thread) (exitCode uint32)
	co       coroutine
	inside   *Export
	borrowed borrowed
	inRun    bool // the innermost code has started, and has not returned
	// abandoning is set while the host's stack is unwound out of an export, and runs afterwards.
	abandoning func()

	blocked, exiting, exited bool
	joined                   bool // a wait for it has been satisfied
	// suspendCount is what the guest has asked for, and suspensions what has taken effect.
	suspendCount, suspensions uint32
	exitCode                  uint32
	wait                      *Wait

	irql            uint8
	criticalRegions int32
	alerted         bool
	userAPCs        []APC
	kernelAPCs      []APC

	mutants []*Mutant // those that it holds
	timers  []*Timer  // those that queue APCs to it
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
	for _, word := range []uint32{t.ID, t.PC, t.PackedCR(), t.XER(), t.FPSCR, t.VSCR, t.VRSave, t.Reservation, abi.Bit(t.Reserved)} {
		b = be.AppendUint32(b, word)
	}
	return b
}

// newThread creates a thread with one handle. It runs once the scheduler picks it.
func (k *Kernel) newThread(o threadOptions) (*Thread, abi.Status) {
	if len(k.threads) >= maxThreads && o.role == "" {
		return nil, abi.StatusInsufficientResources
	}
	t := &Thread{State: new(ppc.State), Role: o.role, Entry: o.entry, Priority: NormalPriority, start: o.start}
	t.k, t.suspendCount, t.suspensions = k, abi.Bit(o.suspended), abi.Bit(o.suspended)
	if !t.allocateMemory(o.stackSize) {
		return nil, abi.StatusNoMemory
	}
	t.ID = k.lastID + 1
	if _, s := k.CreateObject(t, ThreadType, "", abi.KThreadSize); s.Failed() {
		t.freeMemory()
		return nil, s
	}
	k.lastID++
	k.objects.threads[t.ID] = t
	Retain(t) // until it exits
	t.initializeMemory(o.flags)
	if o.affinity != 0 {
		t.MoveTo(ProcessorOf(o.affinity))
	} else {
		t.MoveTo(k.lastCPU)
		k.lastCPU = (k.lastCPU + 1) % abi.CPUCount
	}
	k.threads = append(k.threads, t)
	k.updateReady(t)
	return t, abi.StatusSuccess
}

// Exit ends t, which is running, and never returns.
func (t *Thread) Exit(code uint32) {
	k := t.k
	t.runDown()
	if k.observer != nil {
		k.observer.ThreadExit(t, code)
	}
	t.exited, t.exitCode = true, code
	if !slices.ContainsFunc(k.threads, func(o *Thread) bool { return o.Role == "" && !o.exited }) {
		t.EndTitle(k.main.exitCode)
	}
	k.Poke32(t.Body()+abi.KThreadExitStatus, code)
	k.Poke64(t.Body()+abi.KThreadExitTime, k.SystemTime())
	k.Poke8(t.Body()+abi.KThreadTerminated, 1)
	t.abandonMutants()
	t.Signal(1)
	k.exited.Write(t.AppendRegisters(nil))
	k.threads = without(k.threads, t)
	k.updateReady(t)
	t.linger()
	Release(t)
	k.current = nil
	panic(unwind{})
}

// shrink drops what only a running thread needs, since a handle may keep t for the rest of the run.
func (t *Thread) shrink() {
	t.State, t.Frames, t.start, t.co = &t.k.noRegisters, nil, nil, coroutine{}
}

// runDown makes t's last calls to guest code. One of them may itself end the thread.
func (t *Thread) runDown() {
	if !t.exiting {
		t.exiting = true
		if t.Role == "" {
			t.notify(threadDetach)
		}
	}
	for len(t.timers) > 0 {
		t.timers[0].Cancel()
	}
	t.discardAPCs()
}

func (t *Thread) acquire(*Thread) bool {
	t.joined = true
	return false
}

// Destroy implements Destroyer.
func (t *Thread) Destroy() {
	if t.joined {
		t.stopLingering()
	}
	delete(t.k.objects.threads, t.ID)
}

// setSuspensions changes the suspend count. A thread that suspends itself returns when resumed.
func (t *Thread) setSuspensions(n uint32) {
	t.suspendCount = n
	t.k.Poke8(t.Body()+abi.KThreadSuspendCount, uint8(n))
	t.applySuspension()
}

// applySuspension lets a suspension take effect when a kernel APC could, since
// NT suspends with one. A waiting thread leaves its wait until it is resumed.
func (t *Thread) applySuspension() {
	if t.suspendCount == t.suspensions || t.suspensions == 0 && (t.irql != abi.PassiveLevel || t.criticalRegions != 0) {
		return
	}
	t.suspensions = t.suspendCount
	if t.wait != nil {
		t.interruptWait()
	}
	t.k.updateReady(t)
	if t.suspensions > 0 && t == t.k.current {
		t.reschedule(nil)
	}
}

// Exiting reports whether t has begun to exit, after which it takes no APC.
func (t *Thread) Exiting() bool { return t.exiting }

// Exited reports whether t has ended.
func (t *Thread) Exited() bool { return t.exited }

// ThreadByID finds a thread for as long as anything refers to it, even after its exit, or returns nil.
func (k *Kernel) ThreadByID(id uint32) *Thread { return k.objects.threads[id] }

const maxSuspensions = 127

// Suspend counts one more suspension, and returns the former count.
func (t *Thread) Suspend() (uint32, abi.Status) {
	former := t.suspendCount
	switch {
	case t.exited:
		return former, abi.StatusThreadIsTerminating
	case former == maxSuspensions:
		return former, abi.StatusSuspendCountExceeded
	}
	t.setSuspensions(former + 1)
	return former, abi.StatusSuccess
}

// Resume counts one less, and returns the former count.
func (t *Thread) Resume() (uint32, abi.Status) {
	former := t.suspendCount
	t.setSuspensions(max(former, 1) - 1)
	return former, abi.StatusSuccess
}
