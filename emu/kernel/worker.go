package kernel

// A worker is a system thread that runs posted work in order, for what the
// console does in interrupts, DPCs and driver threads. Its work may call guest
// code and wait. The thread starts with the first work.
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

// post queues work. It is dropped if the guest has left no memory for the thread.
func (w *worker) post(k *Kernel, work func(t *Thread)) {
	if w.thread == nil || w.thread.exited {
		t, s := k.newThread(threadOptions{role: w.role, stackSize: workerStack, affinity: 1 << w.cpu, suspended: true, start: w.serve})
		if s.failed() {
			return
		}
		k.dropHandle(handle(t.Handle))
		w.thread, w.idle, t.Priority = t, false, workerPriority
		t.setIRQL(w.irql)
		t.setSuspensions(0)
	}
	w.queue = append(w.queue, work)
	if w.idle {
		w.idle = false
		w.thread.unblock()
	}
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
