// Package native holds generated code and runs it: the executable memory, the
// way in, and the signal handler that turns a host fault into a way out.
package native

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// Size is the address space of one arena, and also its alignment, which
	// lets the signal handler find the arena from a faulting address.
	Size      = 1 << sizeShift
	sizeShift = 28

	// MaxSlice is the most instructions that one entry may retire. The Go
	// runtime cannot preempt native code, so this bounds how long it waits.
	MaxSlice = 1 << 20

	// TableSlots is the size of the table of indirect branch targets.
	TableSlots = 1 << 16

	maxConstants = 4096
	spareStack   = 4096 // code keeps values below the stack pointer
)

// Frame is what generated code and Go share.
type Frame struct {
	// The signal handler reads Landing, and writes the four fields after it.
	Landing   uintptr // where faulting code goes next
	FaultPC   uintptr
	FaultAddr uintptr
	FaultCode uint64
	Trap      uint64 // the processor's number for the exception

	State  uintptr // the thread's registers
	Guest  uintptr // the host address of guest address 0
	Table  uintptr
	Target uintptr // the code to enter
	GoSP   uintptr
	GoBP   uintptr

	Budget   int64
	Deadline uint64 // the guest's clock when the budget ends

	// Exit says why the code left, and Where is a guest address or a site's number.
	Exit, Where uint32

	// Ready says which kinds of arithmetic MXCSR now suits; it is 0 while MXCSR is Go's.
	Ready uint8
	Modes [3]Mode

	// Status notes the floating-point operations whose effect on FPSCR is still
	// to be worked out. One store can fill it.
	Status [4]uint16
	// Saved keeps their operands.
	Saved [3][3]uint64

	General [16]uint64
	Vector  [16][4]uint32
}

// Mode is a setting of MXCSR, and the value of Frame.Ready under it.
type Mode struct {
	Control uint32
	Ready   uint8
}

// Slot is one entry of the table of indirect branch targets.
type Slot struct {
	PC   uint32
	Code uintptr
}

// Data is the start of an arena. Code follows it. It holds no pointers: the garbage
// collector would not see them, and its write barrier would follow stale ones.
type Data struct {
	Frame     Frame
	_         [4096 - unsafe.Sizeof(Frame{})]byte
	Constants [maxConstants]ppc.Vector
	Table     [TableSlots]Slot
	// Stack holds return addresses. Each costs the guest an instruction, so
	// one slice cannot overflow it.
	Stack [MaxSlice*8 + spareStack]byte
}

// CodeStart is the offset in an arena of its first executable byte.
const CodeStart = int32(unsafe.Sizeof(Data{}))

// Arena is one engine's memory outside the Go heap. Only the parts in use cost anything.
type Arena struct {
	*Data
	Bytes *[Size]byte // all of it, Data included
	host
}

// Address returns the host address of an offset.
func (a *Arena) Address(offset int32) uintptr { return uintptr(unsafe.Pointer(&a.Bytes[offset])) }

// Offset is the inverse of Address.
func (a *Arena) Offset(addr uintptr) int32 { return int32(addr % Size) }
