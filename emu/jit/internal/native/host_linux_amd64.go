package native

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/xeparity/xeparity/emu/mem"
)

type host struct{ view *mem.View }

// Supported reports whether this host can run generated code, which needs the
// x86-64-v3 instructions and a kernel that lets a program set GS.
func Supported() bool { return supported() }

var supported = sync.OnceValue(func() bool {
	const (
		movbe, lzcnt     = 1 << 22, 1 << 5
		hwcap2, fsgsbase = 26, 1 << 1
	)
	// The Go runtime keeps the auxiliary vector, so this cannot fail.
	auxv, _ := unix.Auxv()
	canSetGS := false
	for _, pair := range auxv {
		canSetGS = canSetGS || pair[0] == hwcap2 && pair[1]&fsgsbase != 0
	}
	return canSetGS && cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 &&
		features(1)&movbe != 0 && features(0x80000001)&lzcnt != 0
})

// features returns ECX of a CPUID leaf.
func features(leaf uint32) uint32

// jump runs generated code as the body of a Go assembly function.
func jump(code uintptr)

// New maps an arena whose code reaches the guest's memory through space's view.
func New(space *mem.Space) (*Arena, error) {
	if err := catchFaults(); err != nil {
		return nil, err
	}
	start, err := mapAligned()
	if err != nil {
		return nil, fmt.Errorf("mapping memory for native code: %w", err)
	}
	a := &Arena{(*Data)(start), (*[Size]byte)(start), host{}}
	// Code stays writable, since it is linked as it runs. A guest cannot reach
	// it: its addresses are 32 bits from the start of the view.
	if err := unix.Mprotect(a.Bytes[CodeStart:], unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC); err != nil {
		a.Close()
		return nil, fmt.Errorf("making memory executable: %w", err)
	}
	// Much code runs faster from huge pages, while a little would only pay for clearing one. The host may refuse.
	const hugePage = 2 << 20
	_ = unix.Madvise(a.Bytes[(CodeStart+hugePage/4+hugePage-1)&-hugePage:], unix.MADV_HUGEPAGE)
	if err := a.Serve(space); err != nil {
		a.Close()
		return nil, err
	}
	a.Frame.Table = uintptr(unsafe.Pointer(&a.Table))
	atomic.StoreUint32(&arenas[a.Address(0)/Size], 1)
	return a, nil
}

// Serve has the arena's code reach a space's memory from now on.
func (a *Arena) Serve(space *mem.Space) (err error) {
	a.view, err = space.View()
	if err == nil {
		a.Frame.Guest = a.view.Base()
	}
	return err
}

// mapAligned maps twice Size, and gives back what lies around the aligned part.
func mapAligned() (unsafe.Pointer, error) {
	p, err := unix.MmapPtr(-1, 0, nil, 2*Size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	before := -uintptr(p) % Size
	unmap(p, before)
	unmap(unsafe.Add(p, before+Size), Size-before)
	return unsafe.Add(p, before), nil
}

func unmap(p unsafe.Pointer, size uintptr) {
	if size == 0 {
		return
	}
	if err := unix.MunmapPtr(p, size); err != nil {
		panic("BUG: unmapping native code: " + err.Error())
	}
}

// Call runs the code at an offset. That may change any register but RSP and RBP.
func (a *Arena) Call(offset int32) { jump(a.Address(offset)) }

// Admit opens the guest page at which the last fault happened. It reports whether
// the same access would now succeed, and whether it was a page fault at all.
func (a *Arena) Admit() (opened, inMemory bool) {
	const pageFault, wasWrite = 14, 2 // an exception's number, and a bit of its error code
	f, wanted := &a.Frame, mem.Read
	if f.Trap != pageFault {
		return false, false
	}
	if f.FaultCode&wasWrite != 0 {
		wanted = mem.Write
	}
	return a.view.Admit(uint32(f.FaultAddr-f.Guest))&wanted != 0, true
}

// Close frees the arena.
func (a *Arena) Close() {
	atomic.StoreUint32(&arenas[a.Address(0)/Size], 0)
	unmap(unsafe.Pointer(a.Bytes), Size)
}
