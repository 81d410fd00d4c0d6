package translate

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/ppc"
)

type operand = amd64.Operand

// Host registers with a fixed job. GS holds the address of guest memory, and
// RSP points into the arena's stack of return addresses.
const (
	rax, rdx   = amd64.RAX, amd64.RDX         // scratch: a value, and an address or second value
	x0, x1, x2 = amd64.X0, amd64.X1, amd64.X2 // scratch
	stateBase  = amd64.RBP
	budget     = amd64.R15

	firstVector = x2 + 1 // it and all above it hold guest registers
)

// The widths of integer operations.
const (
	b8, b16, b32, b64 = amd64.B, amd64.W, amd64.L, amd64.Q
)

// generalHosts hold guest registers.
var generalHosts = [...]operand{
	amd64.RBX, amd64.RCX, amd64.RSI, amd64.RDI, amd64.R8, amd64.R9, amd64.R10, amd64.R11, amd64.R12, amd64.R13, amd64.R14,
}

var vectorHosts = func() (hosts [amd64.NumRegisters - firstVector]operand) {
	for n := range hosts {
		hosts[n] = firstVector + operand(n)
	}
	return hosts
}()

// convention is where guest registers are between regions and across calls.
// It holds the ones that Microsoft's compiler and GCC reach for first.
var convention = func() (r registers) {
	for n, guest := range [len(generalHosts)]reg{gpr(1), gpr(3), gpr(4), gpr(9), gpr(10), gpr(31), gpr(30), gpr(11), gpr(29), gpr(28), lr} {
		r.holds[generalHosts[n]] = guest
		r.dirty.add(generalHosts[n])
	}
	return r
}()

// stateBias is how far into the state its base register points, so that a
// one-byte displacement reaches from r4 to XER.
const stateBias = 160

func inState(offset uintptr) operand { return amd64.At(stateBase, int32(offset)-stateBias) }

func inArena(offset uintptr) operand { return amd64.Fixed(int32(offset)) }

// These are never read. They only name fields.
var (
	state *ppc.State
	data  *native.Data
	frame *native.Frame
)

var (
	stateCR          = inState(unsafe.Offsetof(state.CR))
	stateSO          = inState(unsafe.Offsetof(state.SO))
	stateCA          = inState(unsafe.Offsetof(state.CA))
	stateMSR         = inState(unsafe.Offsetof(state.MSR))
	stateVSCR        = inState(unsafe.Offsetof(state.VSCR))
	stateVRSave      = inState(unsafe.Offsetof(state.VRSave))
	stateReservation = inState(unsafe.Offsetof(state.Reservation))
	stateClockShift  = inState(unsafe.Offsetof(state.ClockShift))
	stateReserved    = inState(unsafe.Offsetof(state.Reserved))

	constantPool = inArena(unsafe.Offsetof(data.Constants))
	stackTop     = inArena(unsafe.Offsetof(data.Stack) + unsafe.Sizeof(data.Stack))

	frameState    = inArena(unsafe.Offsetof(frame.State))
	frameGuest    = inArena(unsafe.Offsetof(frame.Guest))
	frameTable    = inArena(unsafe.Offsetof(frame.Table))
	frameTarget   = inArena(unsafe.Offsetof(frame.Target))
	frameGoSP     = inArena(unsafe.Offsetof(frame.GoSP))
	frameGoBP     = inArena(unsafe.Offsetof(frame.GoBP))
	frameBudget   = inArena(unsafe.Offsetof(frame.Budget))
	frameDeadline = inArena(unsafe.Offsetof(frame.Deadline))
	frameExit     = inArena(unsafe.Offsetof(frame.Exit))
	frameWhere    = inArena(unsafe.Offsetof(frame.Where))
	frameReady    = inArena(unsafe.Offsetof(frame.Ready))
	frameModes    = inArena(unsafe.Offsetof(frame.Modes))
	frameStatus   = inArena(unsafe.Offsetof(frame.Status))
	frameSaved    = inArena(unsafe.Offsetof(frame.Saved))
	frameGeneral  = inArena(unsafe.Offsetof(frame.General))
	frameVector   = inArena(unsafe.Offsetof(frame.Vector))
)

// reg is a guest register of any file.
type reg uint8

const (
	noReg reg = 0
	gpr0  reg = 1
	lr        = gpr0 + 32
	ctr       = lr + 1
	fpr0      = ctr + 1
	vr0       = fpr0 + 32

	// Nearly every floating-point access or product needs one of these constants. A
	// loop holds them as it does VRs, or it would spend most of its loads on them.
	wordSwap       = vr0 + 128
	doublewordSwap = wordSwap + 1
	singleScale    = doublewordSwap + 1
	doubleScale    = singleScale + 1

	numRegs = doubleScale + 1
)

// heldConstants are the values of wordSwap and those after it, and begin the pool.
var heldConstants = [...]ppc.Vector{swapWords, swapDoubleword, {singleProbe, singleProbe, singleProbe, singleProbe}, {1: doubleProbe}}

func gpr(n uint32) reg { return gpr0 + reg(n) }

func (r reg) isGeneral() bool { return r < fpr0 }
func (r reg) isVector() bool  { return r >= vr0 }

// offset is where the register is in a ppc.State.
func (r reg) offset() uintptr {
	switch {
	case r < lr:
		return unsafe.Offsetof(state.GPR) + 8*uintptr(r-gpr0)
	case r == lr:
		return unsafe.Offsetof(state.LR)
	case r == ctr:
		return unsafe.Offsetof(state.CTR)
	case r < vr0:
		return unsafe.Offsetof(state.FPR) + 8*uintptr(r-fpr0)
	}
	return unsafe.Offsetof(state.VR) + 16*uintptr(r-vr0)
}

// home is where the register lives when no host register holds it.
func (r reg) home() operand {
	if r >= wordSwap {
		return constantPool.Plus(vectorSize * int32(r-wordSwap))
	}
	return inState(r.offset())
}

// in returns any register but a vector one.
func (r reg) in(s *ppc.State) *uint64 { return (*uint64)(unsafe.Add(unsafe.Pointer(s), r.offset())) }

func imm[T int | int32 | uint32 | int64 | uint64 | uint8](value T) operand {
	return amd64.Imm(int32(value))
}
