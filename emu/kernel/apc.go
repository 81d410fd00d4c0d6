package kernel

// Interrupt request levels.
const (
	passiveLevel  = 0
	apcLevel      = 1
	dispatchLevel = 2
)

// redZone is how far below r1 interrupted code may be keeping registers.
const redZone = 0x200

// An apc is work that runs on a given thread.
type apc struct {
	run func(t *Thread)
	// object is its KAPC in guest memory, or 0.
	object ptr
}

// queueUserAPC has a run in t's next alertable wait.
func (t *Thread) queueUserAPC(a apc) {
	t.userAPCs = append(t.userAPCs, a)
	if t.wait != nil && t.wait.Alertable {
		t.interruptWait()
	}
}

// queueKernelAPC has a run as soon as t is at passive level and in no critical region.
func (t *Thread) queueKernelAPC(a apc) {
	t.kernelAPCs = append(t.kernelAPCs, a)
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
	return len(t.kernelAPCs) > 0 && t.irql == passiveLevel && t.criticalRegions == 0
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
	}
}

// setIRQL returns the former level. At dispatch level and above, t holds its processor.
func (t *Thread) setIRQL(level uint8) uint8 {
	former := t.irql
	t.irql = level
	t.k.poke8(ptr(t.PCR)+pcrIRQL, level)
	if former >= dispatchLevel && level < former && t.k.outranked(t) {
		t.k.preempt()
	}
	return former
}

// outranked reports whether a ready thread on t's processor outranks it.
func (k *Kernel) outranked(t *Thread) bool {
	for _, r := range k.ready {
		if r.CPU == t.CPU && (r.irql > t.irql || r.Priority > t.Priority) {
			return true
		}
	}
	return false
}
