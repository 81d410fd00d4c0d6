package jit

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/xeparity/xeparity/emu/jit/internal/translate"
)

// Code is emitted on another processor while the interpreter goes on. Each
// translation takes effect at a time that follows from the guest's run alone, and
// the engine waits or helps if it is late. So a run is translated alike every time.

const (
	maxJobs = 32

	// What things cost, in instructions interpreted.
	emitCost    = 90 // for each instruction
	wakeCost    = 30_000
	exitCost    = 16
	nativeShare = 8 // native instructions to one

	// worthWaking is the fewest instructions for which another processor is woken.
	worthWaking = 100
)

// job is a translation under way.
type job struct {
	*translate.Draft
	pc     uint32
	due    uint64 // by Engine.elapsed
	wanted int    // how many more times pc has become hot
}

// queue is the jobs, oldest first.
type queue struct {
	jobs        []job
	unannounced int // instructions added since the emitter was last seen at work
	*emitter
}

// emitter is what the goroutines share.
type emitter struct {
	translator *translate.Translator
	todo, done chan *translate.Draft
	turn       sync.Mutex // held by whoever emits
	started    atomic.Bool
}

func newQueue(t *translate.Translator) queue {
	return queue{emitter: &emitter{translator: t, todo: make(chan *translate.Draft, maxJobs), done: make(chan *translate.Draft, maxJobs)}}
}

func (q *queue) add(pc uint32, d *translate.Draft, now uint64) {
	start := now + wakeCost
	if n := len(q.jobs); n > 0 {
		start = max(start, q.jobs[n-1].due)
	}
	q.jobs = append(q.jobs, job{Draft: d, pc: pc, due: start + emitCost*uint64(d.Size())})
	q.todo <- d
	q.unannounced += d.Size()
	q.announce()
}

// announce wakes another processor if there is enough for it to do, and that will soon be wanted.
func (q *queue) announce() {
	if q.unannounced < worthWaking || len(q.done) > maxJobs/2 {
		return
	}
	q.unannounced = 0
	if q.started.CompareAndSwap(false, true) {
		go q.work()
	}
}

// work emits until nothing is left, or the engine has taken over.
func (e *emitter) work() {
	for len(e.todo) > 0 && e.turn.TryLock() {
		for e.emitNext() {
		}
		e.turn.Unlock()
	}
	e.started.Store(false)
}

func (e *emitter) emitNext() bool {
	select {
	case d := <-e.todo:
		e.translator.Emit(d)
		e.done <- d
		return true
	default:
		return false
	}
}

// take removes the oldest job, once it is emitted.
func (q *queue) take() *translate.Draft {
	q.jobs = slices.Delete(q.jobs, 0, 1)
	q.announce()
	if len(q.done) == 0 && q.turn.TryLock() {
		if len(q.done) == 0 {
			q.emitNext()
		}
		q.turn.Unlock()
	}
	return <-q.done
}

// covering returns the index of a job that has read the instruction at pc, or -1.
func (q *queue) covering(pc uint32) int {
	for n, j := range slices.Backward(q.jobs) {
		if j.pc == pc || j.Covers(pc) {
			return n
		}
	}
	return -1
}
