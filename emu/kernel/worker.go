package kernel

import "github.com/xeparity/xeparity/emu/abi"

// A Worker is a system thread that runs posted work in order, for what the
// console does in interrupts, DPCs and driver threads. Its work may call guest
// code and wait.
type Worker struct {
	Role string
	CPU  uint8
	IRQL uint8

	thread *Thread
	queue  []func(t *Thread)
	idle   bool
}

const (
	workerStack    = 128 << 10
	workerPriority = 31
)

// Spawn makes the thread, and reports whether the guest has left the memory for
// it. Doing so in the call that asks for callbacks, and not at the first, keeps
// the ids of the title's later threads from depending on the time.
func (w *Worker) Spawn(k *Kernel) bool {
	if w.thread != nil && !w.thread.exited {
		return true
	}
	t, s := k.newThread(threadOptions{role: w.Role, stackSize: workerStack, affinity: 1 << w.CPU, suspended: true, start: w.serve})
	if s.Failed() {
		return false
	}
	k.DropHandle(abi.Handle(t.Handle))
	w.thread, w.idle, t.blocked, t.Priority = t, true, true, workerPriority
	t.SetIRQL(w.IRQL)
	t.setSuspensions(0)
	return true
}

// Post queues work, and reports whether there is a thread for it.
func (w *Worker) Post(k *Kernel, work func(t *Thread)) bool {
	if !w.Spawn(k) {
		return false
	}
	w.queue = append(w.queue, work)
	if w.idle {
		w.idle = false
		w.thread.unblock()
	}
	return true
}

func (w *Worker) serve(t *Thread) uint32 {
	for {
		for len(w.queue) > 0 {
			work := w.queue[0]
			w.queue = w.queue[1:]
			t.SetIRQL(w.IRQL)
			work(t)
		}
		w.idle = true
		t.block()
	}
}

// A Ticker is a periodic interrupt, served by guest code on a worker. As in
// hardware, ticks that come while one is still pending are lost.
type Ticker struct {
	Worker
	alarm   *Alarm
	pending bool
}

// Start ticks at each multiple of period. It does nothing if the ticker runs already.
func (c *Ticker) Start(k *Kernel, period uint64, serve func(t *Thread)) {
	if c.alarm != nil {
		return
	}
	c.Spawn(k)
	c.alarm = k.Every(k.clock-k.clock%period+period, period, func() {
		if !c.pending {
			c.pending = c.Post(k, func(t *Thread) {
				serve(t)
				c.pending = false
			})
		}
	})
}

// Stop ends the ticks.
func (c *Ticker) Stop(k *Kernel) {
	k.Cancel(c.alarm)
	c.alarm = nil
}
