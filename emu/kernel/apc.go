package kernel

import "slices"

// Interrupt request levels.
const (
	passiveLevel  = 0
	apcLevel      = 1
	dispatchLevel = 2
)

// redZone is how far below r1 interrupted code may be keeping registers.
const redZone = 0x200

// kernelMode is the processor mode of a kernel APC.
const kernelMode = 0

// An apc is work that runs on a given thread.
type apc struct {
	run func(t *Thread)
	// rundown, if set, runs instead when the thread exits first.
	rundown func(t *Thread)
	// object is what it can be removed by, such as its KAPC, or 0.
	object ptr
	// A special kernel APC goes ahead of the others, and runs even in a critical region.
	special bool
}

func (t *Thread) queueAPC(mode uint8, a apc) {
	if mode == kernelMode {
		t.queueKernelAPC(a)
	} else {
		t.queueUserAPC(a)
	}
}

func (t *Thread) queuedAPCs() int { return len(t.userAPCs) + len(t.kernelAPCs) }

func (t *Thread) removeAPC(object ptr) {
	named := func(a apc) bool { return a.object == object }
	t.userAPCs, t.kernelAPCs = slices.DeleteFunc(t.userAPCs, named), slices.DeleteFunc(t.kernelAPCs, named)
}

func (t *Thread) discardAPCs() {
	left := slices.Concat(t.kernelAPCs, t.userAPCs)
	t.kernelAPCs, t.userAPCs = nil, nil
	for _, a := range left {
		if a.rundown != nil {
			a.rundown(t)
		}
	}
}

// queueUserAPC has a run in t's next alertable wait.
func (t *Thread) queueUserAPC(a apc) {
	t.userAPCs = append(t.userAPCs, a)
	if t.wait != nil && t.wait.Alertable {
		t.endWait(statusUserAPC)
	}
}

// queueKernelAPC has a run as soon as t is at passive level and in no critical region.
func (t *Thread) queueKernelAPC(a apc) {
	i := len(t.kernelAPCs)
	for a.special && i > 0 && !t.kernelAPCs[i-1].special {
		i--
	}
	t.kernelAPCs = slices.Insert(t.kernelAPCs, i, a)
	if t.wait != nil && t.kernelAPCDue() {
		t.interruptWait()
	}
}

func (t *Thread) deliverUserAPCs() {
	for len(t.userAPCs) > 0 {
		a := t.userAPCs[0]
		t.userAPCs = t.userAPCs[1:]
		a.run(t)
	}
}

func (t *Thread) kernelAPCDue() bool {
	return len(t.kernelAPCs) > 0 && t.irql == passiveLevel && (t.criticalRegions == 0 || t.kernelAPCs[0].special)
}

// deliverKernelAPCs runs each in a critical region, so that none interrupts another.
func (t *Thread) deliverKernelAPCs() {
	for t.kernelAPCDue() {
		a := t.kernelAPCs[0]
		t.kernelAPCs = t.kernelAPCs[1:]
		t.criticalRegions++
		t.GPR[1] -= redZone
		a.run(t)
		t.GPR[1] += redZone
		t.criticalRegions--
		t.applySuspension()
	}
}

// setIRQL returns the former level. At dispatch level and above, t holds its processor.
func (t *Thread) setIRQL(level uint8) uint8 {
	former := t.irql
	t.irql = level
	t.k.poke8(ptr(t.PCR)+pcrIRQL, level)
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
		if r.CPU == t.CPU && (r.irql > t.irql || t.irql < dispatchLevel && r.Priority > t.Priority) {
			k.preempt()
		}
	}
}
