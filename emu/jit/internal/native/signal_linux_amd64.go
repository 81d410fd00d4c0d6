package native

import (
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Linux gives a program addresses below 2^47 unless it asks for more.
const maxArenas = 1 << (47 - sizeShift)

// The signal handler reads these.
var (
	arenas   [maxArenas]uint32         // by address; 1 where there is an arena
	previous [unix.SIGSEGV + 1]uintptr // by signal; the Go runtime's handler
)

// sigaction is the kernel's structure.
type sigaction struct {
	handler, flags, restorer uintptr
	mask                     uint64
}

// handlerAddress returns the handler, which has the C calling convention.
func handlerAddress() uintptr

// catchFaults puts the handler in front of the Go runtime's, with the same
// flags and so on the same stack. Faults outside an arena still reach the runtime.
var catchFaults = sync.OnceValue(func() error {
	for _, signal := range []unix.Signal{unix.SIGSEGV, unix.SIGFPE} {
		var action sigaction
		if err := swapAction(signal, nil, &action); err != nil {
			return err
		}
		previous[signal], action.handler = action.handler, handlerAddress()
		if err := swapAction(signal, &action, nil); err != nil {
			return err
		}
	}
	return nil
})

func swapAction(signal unix.Signal, next, old *sigaction) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(sigaction{}.mask), 0, 0)
	if errno != 0 {
		return fmt.Errorf("installing a handler for %s: %w", unix.SignalName(signal), errno)
	}
	return nil
}
