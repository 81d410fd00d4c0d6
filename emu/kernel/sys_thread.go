package kernel

// ExCreateThread's flags. The top byte is an affinity mask.
const (
	createSuspended     = 0x01
	createReturnsObject = 0x80
)

func init() {
	implement(
		full("ExCreateThread", exCreateThread),
		full("ExTerminateThread", proc(exTerminateThread)),
		full("NtYieldExecution", ntYieldExecution),
	)
}

func exCreateThread(t *Thread, a struct {
	handleOut ptr
	stackSize uint32
	idOut     ptr
	startup   ptr // the title's own wrapper, which is given start and context
	start     ptr
	context   opaque
	flags     flags
}) status {
	const allProcessors = 1<<cpuCount - 1
	affinity := uint8(a.flags >> 24)
	if affinity&^allProcessors != 0 {
		return statusInvalidParameter
	}
	function, args := uint32(a.start), []uint32{uint32(a.context)}
	if a.startup != 0 {
		function, args = uint32(a.startup), []uint32{uint32(a.start), uint32(a.context)}
	}
	child, s := t.k.newThread(threadOptions{
		entry: uint32(a.start), stackSize: a.stackSize, affinity: affinity,
		flags: uint32(a.flags), suspended: a.flags&createSuspended != 0, start: (*Thread).run,
	})
	if s.failed() {
		return s
	}
	child.enter(function, args...)
	if t.k.observer != nil {
		t.k.observer.ThreadCreate(t, child)
	}
	t.writeOptional(a.idOut, child.ID)
	if a.flags&createReturnsObject != 0 {
		retain(child)
		t.writeOptional(a.handleOut, child.Pointer)
	} else {
		t.writeOptional(a.handleOut, child.Handle)
	}
	if a.flags&createReturnsObject != 0 || a.handleOut == 0 {
		t.k.dropHandle(handle(child.Handle))
	}
	return statusSuccess
}

func exTerminateThread(t *Thread, a struct{ exitCode opaque }) { t.exit(uint32(a.exitCode)) }

// ntYieldExecution always succeeds, as in Xenia: whether another thread was
// ready depends on the schedule, and would make equal runs' logs differ.
func ntYieldExecution(t *Thread, _ none) status {
	t.yield()
	return statusSuccess
}
