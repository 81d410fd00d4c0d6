package kernel

import (
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	stackRegion = 0x70000000
	stackGuard  = 64 << 10
	minStack    = 16 << 10

	// defaultTLSSlots is what a title that states none has.
	defaultTLSSlots = 1024
)

// The processor control region, of which each thread has its own, at r13.
const (
	// PCRSize is its size in bytes.
	PCRSize = 0x2D8

	pcrTLS        = 0x000
	pcrIRQL       = 0x018
	pcrSelf       = 0x034
	pcrStackBase  = 0x070
	pcrStackLimit = 0x074
	pcrBlock      = 0x100 // the KPRCB, which starts with the current thread
	pcrCPU        = 0x10C
	pcrDPCActive  = 0x150
	pcrBlockLink  = 0x2A8
)

// KTHREAD.
const (
	kthreadSize = 0xAB0

	kthreadStackBase       = 0x05C
	kthreadStackLimit      = 0x060
	kthreadFPUExceptions   = 0x071
	kthreadProcessType     = 0x073
	kthreadAPCDisable      = 0x0B0
	kthreadIncrement       = 0x0B8 // of its base priority
	kthreadDisableBoost    = 0x0BB
	kthreadSuspendCount    = 0x0BC
	kthreadTerminated      = 0x0BE
	kthreadCPU             = 0x0BF
	kthreadStackAllocation = 0x0D0
	kthreadExitTime        = 0x138
	kthreadExitStatus      = 0x140
	kthreadID              = 0x14C
	kthreadLastError       = 0x160
)

// allocateMemory takes a stack between two guards, the TLS block and the PCR.
func (t *Thread) allocateMemory(stackSize uint32) bool {
	k := t.k
	if stackSize == 0 {
		stackSize = k.titleStackSize()
	}
	size := (uint64(max(stackSize, minStack)) + stackGuard - 1) &^ (stackGuard - 1)
	tlsSize := uint64(k.title.Image.TLS.DataSize) + 4*uint64(k.tlsSlots())
	if size > mem.PhysicalSize || tlsSize > mem.PhysicalSize {
		return false
	}
	block, err := k.allocateStack(uint32(size)+2*stackGuard, mem.NoAccess, t.Role != "")
	if err != nil {
		return false
	}
	t.StackLimit = block + stackGuard
	t.StackBase = t.StackLimit + uint32(size)
	t.TLSSize = uint32(tlsSize)
	t.TLS, t.PCR = uint32(k.allocate(max(t.TLSSize, mem.PageSize))), uint32(k.allocate(mem.PageSize))
	if _, err := k.space.Protect(t.StackLimit, uint32(size), mem.ReadWrite); err != nil || t.TLS == 0 || t.PCR == 0 {
		t.freeMemory()
		return false
	}
	return true
}

func (t *Thread) freeMemory() {
	_, _ = t.k.space.Release(t.StackLimit - stackGuard) // the guest may have freed it itself
	t.k.deallocate(ptr(t.TLS))
	t.k.deallocate(ptr(t.PCR))
}

func (k *Kernel) tlsSlots() uint32 {
	if slots := k.title.Image.TLS.Slots; slots != 0 {
		return slots
	}
	return defaultTLSSlots
}

// initializeMemory fills the TLS block, the PCR and the KTHREAD as Xenia's
// canary does, and sets the first registers.
func (t *Thread) initializeMemory(creationFlags uint32) {
	k, self, pcr := t.k, t.Pointer, ptr(t.PCR)
	tls := k.title.Image.TLS
	if initial := make([]byte, min(tls.RawSize, tls.DataSize)); k.space.Peek(tls.RawAddr, initial) {
		k.pokeBytes(ptr(t.TLS), initial)
	}
	process := uint32(titleProcess)
	if creationFlags&createSystem != 0 {
		process = systemProcess
	}
	t.recordStack(t.StackBase, t.StackBase, t.StackLimit)
	type field struct {
		offset ptr
		value  uint32
	}
	for _, f := range []field{
		{pcrTLS, t.TLS}, {pcrSelf, t.PCR}, {pcrBlock, self}, {pcrBlockLink, t.PCR + pcrBlock},
	} {
		k.poke32(pcr+f.offset, f.value)
	}
	for _, f := range []field{
		{dispatcherType, threadHeader << 24}, {dispatcherStamp, stamp}, {dispatcherOwner, t.Handle},
		{0x40, self + 0x20}, {0x44, self + 0x20}, {0x48, self}, {0x4C, self + 0x18}, {0x54, 0x01020001}, // its timer's wait block
		{0x64, t.StackBase - 0xF0}, {0x68, t.TLS},
		{0x70, 0x0101 * process}, // its process type, twice
		{0x84, k.process},        // its process
		{0x88, 1},                // may queue APCs
		{0x9C, 0xFDFFD7FF},       // the MSR mask
		{kthreadSuspendCount, t.suspensions << 24},
		{0xC0, t.PCR + pcrBlock}, {0xC4, t.PCR + pcrBlock},
		{kthreadID, t.ID}, {0x150, t.Entry}, {0x16C, creationFlags}, {0x17C, 1},
	} {
		k.poke32(t.body()+f.offset, f.value)
	}
	for _, list := range []ptr{0x10, 0x74, 0x7C, 0x110, 0x144, 0x154} {
		k.initializeList(t.body() + list)
	}
	k.poke64(t.body()+0x130, k.systemTime())

	t.GPR[1], t.GPR[13] = uint64(t.StackBase), uint64(t.PCR)
	t.MSR, t.VRSave, t.VSCR = 0x9030, 0xFFFFFFFF, ppc.NonJava
}

// recordStack tells the guest which stack t is on.
func (t *Thread) recordStack(allocation, base, limit uint32) {
	k, pcr := t.k, ptr(t.PCR)
	k.poke32(t.body()+kthreadStackAllocation, allocation)
	k.poke32(t.body()+kthreadStackBase, base)
	k.poke32(t.body()+kthreadStackLimit, limit)
	k.poke32(pcr+pcrStackBase, base)
	k.poke32(pcr+pcrStackLimit, limit)
}

// moveTo puts t on a processor.
func (t *Thread) moveTo(cpu uint8) {
	t.CPU = cpu
	t.k.poke8(ptr(t.PCR)+pcrCPU, cpu)
	t.k.poke8(t.body()+kthreadCPU, cpu)
}
