package kernel

// A worker is a system thread that runs posted work in order, for what the
// console does in interrupts, DPCs and driver threads. Its work may call guest
// code and wait.
type worker struct {
	role string
	cpu  uint8
	irql uint8

	thread *Thread
	queue  []func(t *Thread)
	idle   bool
}

const (
	workerStack    = 128 << 10
	workerPriority = 31
)

// hire makes the thread, and reports whether the guest has left the memory for
// it. Doing so in the call that asks for callbacks, and not at the first, keeps
// the ids of the title's later threads from depending on the time.
func (w *worker) hire(k *Kernel) bool {
	if w.thread != nil && !w.thread.exited {
		return true
	}
	t, s := k.newThread(threadOptions{role: w.role, stackSize: workerStack, affinity: 1 << w.cpu, suspended: true, start: w.serve})
	if s.failed() {
		return false
	}
	k.dropHandle(handle(t.Handle))
	w.thread, w.idle, t.blocked, t.Priority = t, true, true, workerPriority
	t.setIRQL(w.irql)
	t.setSuspensions(0)
	return true
}

// post queues work, and reports whether there is a thread for it.
func (w *worker) post(k *Kernel, work func(t *Thread)) bool {
	if !w.hire(k) {
		return false
	}
	w.queue = append(w.queue, work)
	if w.idle {
		w.idle = false
		w.thread.unblock()
	}
	return true
}

func (w *worker) serve(t *Thread) uint32 {
	for {
		for len(w.queue) > 0 {
			work := w.queue[0]
			w.queue = w.queue[1:]
			t.setIRQL(w.irql)
			work(t)
		}
		w.idle = true
		t.block()
	}
}

// A ticker is a periodic interrupt, served by guest code on a worker. As in
// hardware, ticks that come while one is still pending are lost.
type ticker struct {
	worker
	alarm   *alarm
	pending bool
}

// start ticks at each multiple of period. It does nothing if the ticker runs already.
func (c *ticker) start(k *Kernel, period uint64, serve func(t *Thread)) {
	if c.alarm != nil {
		return
	}
	c.hire(k)
	c.alarm = k.every(k.clock-k.clock%period+period, period, func() {
		if !c.pending {
			c.pending = c.post(k, func(t *Thread) {
				serve(t)
				c.pending = false
			})
		}
	})
}

func (c *ticker) stop(k *Kernel) {
	k.cancel(c.alarm)
	c.alarm = nil
}
