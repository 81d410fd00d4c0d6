package kernel

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	stackGuard = 64 << 10
	minStack   = 16 << 10

	// defaultTLSSlots is what a title that states none has.
	defaultTLSSlots = 1024
)

// PCRSize is the size of a processor control region in bytes.
const PCRSize = 0x2D8

// allocateMemory takes a stack between two guards, the TLS block and the PCR.
func (t *Thread) allocateMemory(stackSize uint32) bool {
	k := t.k
	if stackSize == 0 {
		stackSize = k.titleStackSize()
	}
	size := (uint64(max(stackSize, minStack)) + stackGuard - 1) &^ (stackGuard - 1)
	tlsSize := uint64(k.title.Image.TLS.DataSize) + 4*uint64(k.TLSSlots())
	if size > mem.PhysicalSize || tlsSize > mem.PhysicalSize {
		return false
	}
	block, err := k.AllocateStack(uint32(size)+2*stackGuard, mem.NoAccess, t.Role != "")
	if err != nil {
		return false
	}
	t.StackLimit = block + stackGuard
	t.StackBase = t.StackLimit + uint32(size)
	t.TLSSize = uint32(tlsSize)
	t.TLS, t.PCR = uint32(k.Allocate(max(t.TLSSize, mem.PageSize))), uint32(k.Allocate(mem.PageSize))
	if _, err := k.space.Protect(t.StackLimit, uint32(size), mem.ReadWrite); err != nil || t.TLS == 0 || t.PCR == 0 {
		t.freeMemory()
		return false
	}
	return true
}

func (t *Thread) freeMemory() {
	_, _ = t.k.space.Release(t.StackLimit - stackGuard) // the guest may have freed it itself
	t.k.Free(abi.Ptr(t.TLS))
	t.k.Free(abi.Ptr(t.PCR))
}

// TLSSlots returns how many thread-local slots each thread has.
func (k *Kernel) TLSSlots() uint32 {
	if slots := k.title.Image.TLS.Slots; slots != 0 {
		return slots
	}
	return defaultTLSSlots
}

// initializeMemory fills the TLS block, the PCR and the KTHREAD as Xenia's
// canary does, and sets the first registers.
func (t *Thread) initializeMemory(creationFlags uint32) {
	k, self, pcr := t.k, t.Pointer, abi.Ptr(t.PCR)
	tls := k.title.Image.TLS
	if initial := make([]byte, min(tls.RawSize, tls.DataSize)); k.space.Peek(tls.RawAddr, initial) {
		k.pokeBytes(abi.Ptr(t.TLS), initial)
	}
	process := uint32(abi.TitleProcess)
	if creationFlags&abi.CreateSystem != 0 {
		process = abi.SystemProcess
	}
	t.RecordStack(t.StackBase, t.StackBase, t.StackLimit)
	type field struct {
		offset abi.Ptr
		value  uint32
	}
	for _, f := range []field{
		{abi.PCRTLS, t.TLS}, {abi.PCRSelf, t.PCR}, {abi.PCRBlock, self}, {abi.PCRBlockLink, t.PCR + abi.PCRBlock},
	} {
		k.Poke32(pcr+f.offset, f.value)
	}
	for _, f := range []field{
		{abi.DispatcherType, abi.ThreadHeader << 24}, {abi.DispatcherStamp, abi.XeniaStamp}, {abi.DispatcherOwner, t.Handle},
		{0x40, self + 0x20}, {0x44, self + 0x20}, {0x48, self}, {0x4C, self + 0x18}, {0x54, 0x01020001}, // its timer's wait block
		{0x64, t.StackBase - 0xF0}, {0x68, t.TLS},
		{0x70, 0x0101 * process}, // its process type, twice
		{0x84, k.process},        // its process
		{0x88, 1},                // may queue APCs
		{0x9C, 0xFDFFD7FF},       // the MSR mask
		{abi.KThreadSuspendCount, t.suspensions << 24},
		{0xC0, t.PCR + abi.PCRBlock}, {0xC4, t.PCR + abi.PCRBlock},
		{abi.KThreadID, t.ID}, {0x150, t.Entry}, {0x16C, creationFlags}, {0x17C, 1},
	} {
		k.Poke32(t.Body()+f.offset, f.value)
	}
	for _, list := range []abi.Ptr{0x10, 0x74, 0x7C, 0x110, 0x144, 0x154} {
		k.InitializeList(t.Body() + list)
	}
	k.Poke64(t.Body()+0x130, k.SystemTime())

	t.GPR[1], t.GPR[13] = uint64(t.StackBase), uint64(t.PCR)
	t.MSR, t.VRSave, t.VSCR = 0x9030, 0xFFFFFFFF, ppc.NonJava
}

// RecordStack tells the guest which stack t is on.
func (t *Thread) RecordStack(allocation, base, limit uint32) {
	k, pcr := t.k, abi.Ptr(t.PCR)
	k.Poke32(t.Body()+abi.KThreadStackAllocation, allocation)
	k.Poke32(t.Body()+abi.KThreadStackBase, base)
	k.Poke32(t.Body()+abi.KThreadStackLimit, limit)
	k.Poke32(pcr+abi.PCRStackBase, base)
	k.Poke32(pcr+abi.PCRStackLimit, limit)
}

// MoveTo puts t on a processor.
func (t *Thread) MoveTo(cpu uint8) {
	t.CPU = cpu
	t.k.Poke8(abi.Ptr(t.PCR)+abi.PCRCPU, cpu)
	t.k.Poke8(t.Body()+abi.KThreadCPU, cpu)
}

// SetLastError sets what GetLastError gives t.
func (t *Thread) SetLastError(e abi.Win32) { t.k.Poke32(t.Body()+abi.KThreadLastError, uint32(e)) }

// Succeeded turns a status into a Win32 BOOL and last error.
func (t *Thread) Succeeded(s abi.Status) uint32 {
	if s.Failed() {
		t.SetLastError(s.Win32())
	}
	return abi.Bit(!s.Failed())
}

// TLSSlot returns the address of one of t's slots, which follow its static data.
func (t *Thread) TLSSlot(slot uint32) (abi.Ptr, bool) {
	return abi.Ptr(t.TLS + t.k.title.Image.TLS.DataSize + 4*slot), slot < t.k.TLSSlots()
}
