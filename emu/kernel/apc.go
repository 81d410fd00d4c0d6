package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// redZone is how far below r1 interrupted code may be keeping registers.
const redZone = 0x200

// An APC is work that runs on a given thread.
type APC struct {
	Run func(t *Thread)
	// Rundown, if set, runs instead when the thread exits first.
	Rundown func(t *Thread)
	// Object is what it can be removed by, such as its KAPC, or 0.
	Object abi.Ptr
	// A Special kernel APC goes ahead of the others, and runs even in a critical region.
	Special bool
}

// QueueAPC queues a kernel or a user APC, by its processor mode.
func (t *Thread) QueueAPC(mode uint8, a APC) {
	if mode == abi.KernelMode {
		t.queueKernelAPC(a)
	} else {
		t.QueueUserAPC(a)
	}
}

func (t *Thread) queuedAPCs() int { return len(t.userAPCs) + len(t.kernelAPCs) }

// RemoveAPC takes back the queued APCs that have that Object.
func (t *Thread) RemoveAPC(object abi.Ptr) {
	named := func(a APC) bool { return a.Object == object }
	t.userAPCs, t.kernelAPCs = slices.DeleteFunc(t.userAPCs, named), slices.DeleteFunc(t.kernelAPCs, named)
}

func (t *Thread) discardAPCs() {
	left := slices.Concat(t.kernelAPCs, t.userAPCs)
	t.kernelAPCs, t.userAPCs = nil, nil
	for _, a := range left {
		if a.Rundown != nil {
			a.Rundown(t)
		}
	}
}

// QueueUserAPC has a run in t's next alertable wait.
func (t *Thread) QueueUserAPC(a APC) {
	t.userAPCs = append(t.userAPCs, a)
	if t.wait != nil && t.wait.Alertable {
		t.endWait(abi.StatusUserAPC)
	}
}

// queueKernelAPC has a run as soon as t is at passive level and in no critical region.
func (t *Thread) queueKernelAPC(a APC) {
	i := len(t.kernelAPCs)
	for a.Special && i > 0 && !t.kernelAPCs[i-1].Special {
		i--
	}
	t.kernelAPCs = slices.Insert(t.kernelAPCs, i, a)
	if t.wait != nil && t.kernelAPCDue() {
		t.interruptWait()
	}
}

// DeliverUserAPCs runs those that are queued to t, which is running.
func (t *Thread) DeliverUserAPCs() {
	for len(t.userAPCs) > 0 {
		a := t.userAPCs[0]
		t.userAPCs = t.userAPCs[1:]
		a.Run(t)
	}
}

func (t *Thread) kernelAPCDue() bool {
	return len(t.kernelAPCs) > 0 && t.irql == abi.PassiveLevel && (t.criticalRegions == 0 || t.kernelAPCs[0].Special)
}

// deliverKernelAPCs runs each in a critical region, so that none interrupts another.
func (t *Thread) deliverKernelAPCs() {
	for t.kernelAPCDue() {
		a := t.kernelAPCs[0]
		t.kernelAPCs = t.kernelAPCs[1:]
		t.criticalRegions++
		t.borrowed.criticalRegions++
		t.WithStack(redZone, func(abi.Ptr) { a.Run(t) })
		t.borrowed.criticalRegions--
		t.criticalRegions--
		t.applySuspension()
	}
}

// SetIRQL returns the former level. At dispatch level and above, t holds its processor.
func (t *Thread) SetIRQL(level uint8) uint8 {
	former := t.irql
	t.irql = level
	t.k.Poke8(abi.Ptr(t.PCR)+abi.PCRIRQL, level)
	if level < former {
		t.k.preemptIfOutranked()
		t.applySuspension()
	}
	return former
}

// preemptIfOutranked ends the running thread's turn if a ready one on its processor should have it.
func (k *Kernel) preemptIfOutranked() {
	t := k.current
	for _, r := range k.ready {
		if r.CPU == t.CPU && (r.irql > t.irql || t.irql < abi.DispatchLevel && r.Priority > t.Priority) {
			k.Preempt()
		}
	}
}

// IRQL returns t's interrupt request level.
func (t *Thread) IRQL() uint8 { return t.irql }

// APCsFull reports whether t has as many APCs queued as it may.
func (t *Thread) APCsFull() bool { return t.queuedAPCs() >= maxQueued }

// Alert ends t's alertable wait, or else its next one. It reports whether an alert was pending.
func (t *Thread) Alert() bool {
	former := t.alerted
	if t.wait != nil && t.wait.Alertable {
		t.endWait(abi.StatusAlerted)
	} else {
		t.alerted = true
	}
	return former
}

// TakeAlert clears a pending alert, and reports whether there was one.
func (t *Thread) TakeAlert() bool {
	former := t.alerted
	t.alerted = false
	return former
}

// AddCriticalRegions also keeps the KTHREAD's count, which runs downward.
func (t *Thread) AddCriticalRegions(n int32) {
	t.criticalRegions += n
	t.k.Poke32(t.Body()+abi.KThreadAPCDisable, uint32(-t.criticalRegions))
	t.applySuspension()
}
