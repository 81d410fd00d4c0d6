package kernel

// Observer is told what a machine does, as it happens. It may read the machine
// and call Thread.Pause, and must change nothing. Slices are valid only during
// the call.
type Observer interface {
	// Entry comes once, when the main thread is about to run the title's first instruction.
	Entry(t *Thread)
	// Call comes before an export runs.
	Call(t *Thread, e *Export, args Args)
	// Print has what the guest writes to the debug output.
	Print(text []byte)
	// Return has the call's r3, or 0 from an export with no result.
	Return(t *Thread, e *Export, result uint64)
	// Create comes once for each object. t is nil for one made before entry.
	Create(t *Thread, o Object)
	// Close comes for each handle that the guest closes.
	Close(t *Thread, o Object, handle uint32)
	// Destroy comes when the kernel forgets an object, which the guest cannot tell.
	Destroy(o Object)
	// Wait comes before every wait on objects, even one that will not block,
	// except for a read-write lock.
	Wait(t *Thread, w *Wait)
	ThreadCreate(parent, child *Thread)
	ThreadExit(t *Thread, code uint32)
}

// NoObserver does nothing. An observer that wants only some calls embeds it.
type NoObserver struct{}

// Entry implements Observer.
func (NoObserver) Entry(*Thread) {}

// Call implements Observer.
func (NoObserver) Call(*Thread, *Export, Args) {}

// Print implements Observer.
func (NoObserver) Print([]byte) {}

// Return implements Observer.
func (NoObserver) Return(*Thread, *Export, uint64) {}

// Create implements Observer.
func (NoObserver) Create(*Thread, Object) {}

// Close implements Observer.
func (NoObserver) Close(*Thread, Object, uint32) {}

// Destroy implements Observer.
func (NoObserver) Destroy(Object) {}

// Wait implements Observer.
func (NoObserver) Wait(*Thread, *Wait) {}

// ThreadCreate implements Observer.
func (NoObserver) ThreadCreate(_, _ *Thread) {}

// ThreadExit implements Observer.
func (NoObserver) ThreadExit(*Thread, uint32) {}
