package kernel_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Each thread of this guest makes the calls that appear in its mailbox: an
// index into calls, six arguments, the result, and room for handles.
const obedient = `
function _start
	call NtCreateEvent, objects, 0, 0, 0
	call NtCreateEvent, objects+4, 0, 1, 0
	call NtCreateSemaphore, objects+8, 0, 0, 3
	call NtCreateMutant, objects+12, 0, 0
	call NtDuplicateObject, -2, threads, 0
.irp n, 1, 2, 3
	thread threads+4*\n, serve, mail+64*\n
.endr
	call serve, mail

function serve
	mr r14, r3
1:	call KeDelayExecutionThread, 1, 0, pause
	lwz r15, 0(r14)
	slwi. r15, r15, 2
	beq 1b
	store 0, [0(r14)]
	load r3, calls
	lwzx r15, r3, r15
	call r15, [4(r14)], [8(r14)], [12(r14)], [16(r14)], [20(r14)], [24(r14)]
	stw r3, 28(r14)
	b 1b
nothing: blr

	.data
pause:	.quad -10000
zero:	.quad 0
calls:	.long 0, NtSetEvent, NtClearEvent, NtPulseEvent, NtReleaseSemaphore, NtReleaseMutant, NtWaitForMultipleObjectsEx
	.long NtSignalAndWaitForSingleObjectEx, NtQueueApcThread, ExTerminateThread
objects: .space 16
threads: .space 16
mail:	.space 64*4
`

const threadCount = 4

// The objects.
const (
	manualEvent = iota
	autoEvent
	semaphore
	mutant
	objectCount
)

type verb uint32

// The verbs, in the order of the guest's table.
const (
	set verb = iota + 1
	reset
	pulse
	releaseSemaphore
	releaseMutant
	wait
	signalAndWait
	queueAPC
	exit
)

// op is one call. Target is an object, a count or a thread, by the verb.
type op struct {
	Verb                 verb
	Thread, Target       int
	Objects              []int
	All, Poll, Alertable bool
}

// unfinished is the result of a call that has not returned.
const unfinished = 0xFFFFFFFF

// model is NT's dispatcher, for these four objects.
type model struct {
	counts    [objectCount]int // signals held; for the mutant, how often it is taken
	owner     int
	abandoned bool
	apcs      [threadCount]bool
	exited    [threadCount]bool
	results   [threadCount]uint32
	waits     []op // oldest first
}

func (m *model) ready(object, thread int) bool {
	if object == mutant {
		return m.counts[mutant] == 0 || m.owner == thread
	}
	return m.counts[object] > 0
}

func (m *model) take(object, thread int) (result uint32) {
	switch object {
	case autoEvent, semaphore:
		m.counts[object]--
	case mutant:
		if m.abandoned {
			result = 0x80
		}
		m.counts[mutant]++
		m.owner, m.abandoned = thread, false
	}
	return result
}

// try returns a wait's result, or unfinished.
func (m *model) try(w op) (result uint32) {
	ready := func(object int) bool { return m.ready(object, w.Thread) }
	switch first := slices.IndexFunc(w.Objects, ready); {
	case !w.All && first >= 0:
		return uint32(first) + m.take(w.Objects[first], w.Thread)
	case w.All && !slices.ContainsFunc(w.Objects, func(object int) bool { return !ready(object) }):
		for _, object := range w.Objects {
			result |= m.take(object, w.Thread)
		}
		return result
	case w.Alertable && m.apcs[w.Thread]:
		m.apcs[w.Thread] = false
		return 0xC0
	case w.Poll:
		return 0x102
	}
	return unfinished
}

func (m *model) wake() {
	var still []op
	for _, w := range m.waits {
		m.results[w.Thread] = m.try(w)
		if m.results[w.Thread] == unfinished {
			still = append(still, w)
		}
	}
	m.waits = still
}

func (m *model) signal(object, thread, count int) uint32 {
	switch {
	case object == semaphore && m.counts[object]+count > 3:
		return 0xC0000047
	case object == semaphore:
		m.counts[object] += count
	case object != mutant:
		m.counts[object] = 1
	case m.counts[mutant] == 0 || m.owner != thread:
		return 0xC0000046
	default:
		m.counts[mutant]--
	}
	m.wake()
	return 0
}

func (m *model) call(o op) uint32 {
	switch o.Verb {
	case set:
		m.signal(o.Target, o.Thread, 1)
	case pulse:
		m.signal(o.Target, o.Thread, 1)
		fallthrough
	case reset:
		m.counts[o.Target] = 0
	case releaseSemaphore:
		return m.signal(semaphore, o.Thread, o.Target)
	case releaseMutant:
		return m.signal(mutant, o.Thread, 1)
	case signalAndWait:
		if result := m.signal(o.Target, o.Thread, 1); result != 0 {
			return result
		}
		fallthrough
	case wait:
		result := m.try(o)
		if result == unfinished {
			m.waits = append(slices.Clip(m.waits), o)
		}
		return result
	case queueAPC:
		if m.exited[o.Target] {
			return 0xC0000001
		}
		m.apcs[o.Target] = true
		m.wake()
	case exit:
		m.exited[o.Thread] = true
		if m.counts[mutant] > 0 && m.owner == o.Thread {
			m.counts[mutant], m.abandoned = 0, true
			m.wake()
		}
		return unfinished
	}
	return 0
}

// outcomes returns the states that racing calls can lead to, in any order.
func (m model) outcomes(racing []op) []model {
	if len(racing) == 0 {
		return []model{m}
	}
	var all []model
	for i, o := range racing {
		next := m
		next.results[o.Thread] = next.call(o)
		all = append(all, next.outcomes(slices.Delete(slices.Clone(racing), i, i+1))...)
	}
	return all
}

// drawOp never blocks or ends thread 0, so that there is always a next step.
func drawOp(t *rapid.T, thread int) op {
	verbs := []verb{wait, wait, wait, set, reset, pulse, releaseSemaphore, releaseMutant, releaseMutant, signalAndWait, queueAPC, exit}
	if thread == 0 {
		verbs = verbs[:len(verbs)-1]
	}
	o := op{Verb: rapid.SampledFrom(verbs).Draw(t, "verb"), Thread: thread}
	low, high, most := 0, objectCount-1, objectCount
	switch o.Verb {
	case set, reset, pulse:
		high = autoEvent
	case releaseSemaphore:
		low = 1
	case signalAndWait:
		most = 1
	}
	o.Target = rapid.IntRange(low, high).Draw(t, "target")
	if o.Verb == wait || o.Verb == signalAndWait {
		o.Objects = rapid.SliceOfNDistinct(rapid.IntRange(0, objectCount-1), 1, most, rapid.ID).Draw(t, "objects")
		o.All, o.Alertable = rapid.Bool().Draw(t, "all"), rapid.Bool().Draw(t, "alertable")
		o.Poll = thread == 0 || rapid.IntRange(0, 3).Draw(t, "poll") == 3
	}
	return o
}

func (g guest) mailbox(thread int) uint32 { return g.labels["mail"] + 64*uint32(thread) }

func (g guest) post(m *emu.Machine, o op) {
	bit := map[bool]uint32{true: 1}
	handle := func(table string, i int) uint32 { return peek(m, g.labels[table]+4*uint32(i)) }
	box, timeout := g.mailbox(o.Thread), g.labels["zero"]*bit[o.Poll]
	args := [6]uint32{handle("objects", o.Target)}
	switch o.Verb {
	case releaseSemaphore:
		args = [6]uint32{handle("objects", semaphore), uint32(o.Target)}
	case releaseMutant:
		args[0] = handle("objects", mutant)
	case wait:
		for i, object := range o.Objects {
			poke(m, box+32+4*uint32(i), handle("objects", object))
		}
		args = [6]uint32{uint32(len(o.Objects)), box + 32, bit[!o.All], 1, bit[o.Alertable], timeout}
	case signalAndWait:
		args = [6]uint32{args[0], handle("objects", o.Objects[0]), 1, bit[o.Alertable], timeout}
	case queueAPC:
		args = [6]uint32{handle("threads", o.Target), g.labels["nothing"]}
	}
	poke(m, box, slices.Concat([]uint32{uint32(o.Verb)}, args[:], []uint32{unfinished})...)
}

// settle runs until every thread has had time to make its call. Time passes
// only while all sleep, so none gets far ahead.
func settle(t *rapid.T, m *emu.Machine) {
	if stop := m.Kernel.Run(m.Kernel.Counts().Instructions + 1000); stop.Kind != kernel.Budget {
		t.Fatalf("the guest stopped: %s %s", stop.Kind, stop.Reason)
	}
}

// At each step some threads call at once, under a random schedule. What each
// thread sees must be what the model gives for some order of those calls.
func TestWaitsFollowTheModel(t *testing.T) {
	g := assemble(t, obedient)
	rapid.Check(t, func(t *rapid.T) {
		m := g.boot(t, emu.Config{Policy: kernel.Seeded(rapid.Uint64().Draw(t, "schedule"))})
		defer m.Close()
		settle(t, m)
		possible := []model{{}}
		t.Repeat(map[string]func(*rapid.T){"race": func(t *rapid.T) {
			var racing []op
			for thread, result := range possible[0].results {
				if result != unfinished && rapid.Bool().Draw(t, "calls") {
					racing = append(racing, drawOp(t, thread))
				}
			}
			for _, o := range racing {
				g.post(m, o)
			}
			settle(t, m)
			var seen [threadCount]uint32
			for thread := range seen {
				seen[thread] = peek(m, g.mailbox(thread)+28)
			}
			before, kept := possible, map[string]bool{}
			possible = nil
			for _, state := range before {
				for _, next := range state.outcomes(racing) {
					if key := fmt.Sprint(next); next.results == seen && !kept[key] {
						possible, kept[key] = append(possible, next), true
					}
				}
			}
			if len(possible) == 0 {
				t.Fatalf("no order of %+v gives %x from %+v", racing, seen, before)
			}
		}})
	})
}
