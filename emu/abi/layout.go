package abi

// The dispatcher header, with which every waitable object starts. The signal
// state there is the only copy, since guests read and clear it inline.
const (
	DispatcherType  = 0x0
	DispatcherState = 0x4
	DispatcherStamp = 0x8 // the wait list's links, which the kernel keeps on the host
	DispatcherOwner = 0xC
	DispatcherSize  = 0x10

	XeniaStamp = 0x58454E00 // "XEN"
)

// The type byte of a dispatcher header.
const (
	NotificationEvent    = 0
	SynchronizationEvent = 1
	MutantHeader         = 2
	QueueHeader          = 4
	SemaphoreHeader      = 5
	ThreadHeader         = 6
	NotificationTimer    = 8
	SynchronizationTimer = 9
)

// LIST_ENTRY.
const (
	ListNext     = 0
	ListPrevious = 4
)

// RTL_CRITICAL_SECTION starts with an auto-reset event, which becomes an
// object only upon contention.
const (
	CriticalSpin      = 0x01 // in units of 256
	CriticalLockCount = 0x10 // -1 when free; counts entries and waiters
	CriticalRecursion = 0x14
	CriticalOwner     = 0x18 // a KTHREAD
)

// KMUTANT is a dispatcher header, whose state is 1 less the owner's count, and these.
const (
	MutantOwner     = 0x18
	MutantAbandoned = 0x1C
	MutantSize      = 0x20
)

// KSEMAPHORE is a dispatcher header, whose state is the count, and a limit.
const (
	SemaphoreLimit = 0x10
	SemaphoreSize  = 0x14
)

// KTIMER is a dispatcher header and these.
const (
	TimerDue    = 0x10
	TimerDPC    = 0x20
	TimerPeriod = 0x24
	TimerSize   = 0x28
)

// KQUEUE is a dispatcher header, whose state counts the entries, and these.
const (
	QueueEntries = 0x10 // a LIST_ENTRY
	QueueSize    = 0x28
)

// ERWLOCK.
const (
	RWLockCount          = 0x00 // -1 when free; counts holders and waiters
	RWLockWritersWaiting = 0x04
	RWLockReadersWaiting = 0x08
	RWLockReaders        = 0x0C
	RWLockWriterEvent    = 0x10
	RWLockReaderGate     = 0x20 // a semaphore
	RWLockSize           = 0x38
)

// SLIST_HEADER starts with the first entry's address.
const (
	SListDepth    = 4
	SListSequence = 6
)

// KDPC. Its two processor bytes hold one more than the number, or 0 for none.
const (
	DPCInserted = 0x02
	DPCTarget   = 0x03
	DPCRoutine  = 0x0C
	DPCContext  = 0x10
	DPCFirst    = 0x14
	DPCSecond   = 0x18
	DPCSize     = 0x1C

	DPCType = 19
)

// The processor control region, of which each thread has its own, at r13.
const (
	PCRTLS        = 0x000
	PCRIRQL       = 0x018
	PCRSelf       = 0x034
	PCRStackBase  = 0x070
	PCRStackLimit = 0x074
	PCRBlock      = 0x100 // the KPRCB, which starts with the current thread
	PCRCPU        = 0x10C
	PCRDPCActive  = 0x150
	PCRBlockLink  = 0x2A8
)

// KTHREAD.
const (
	KThreadSize = 0xAB0

	KThreadStackBase       = 0x05C
	KThreadStackLimit      = 0x060
	KThreadFPUExceptions   = 0x071
	KThreadProcessType     = 0x073
	KThreadAPCDisable      = 0x0B0
	KThreadIncrement       = 0x0B8 // of its base priority
	KThreadDisableBoost    = 0x0BB
	KThreadSuspendCount    = 0x0BC
	KThreadTerminated      = 0x0BE
	KThreadCPU             = 0x0BF
	KThreadStackAllocation = 0x0D0
	KThreadExitTime        = 0x138
	KThreadExitStatus      = 0x140
	KThreadID              = 0x14C
	KThreadLastError       = 0x160
)

// EX_THREAD_REGISTRATION.
const (
	RegistrationRoutine  = 0x0
	RegistrationPriority = 0x4
)

// The loader's entry for a module, whose address is the module's HMODULE.
const (
	LoaderBase   = 0x1C
	LoaderSize   = 0x38
	LoaderEntry  = 0x3C
	LoaderCount  = 0x40
	LoaderHandle = 0x48
	LoaderHeader = 0x58
	LoaderLength = 0x64
)

// OBJECT_TYPE.
const (
	TypeClose  = 0x08
	TypeDelete = 0x0C
	// TypeWaitable holds the address of what a wait uses, or its offset in the body.
	TypeWaitable = 0x14
	TypePoolTag  = 0x18
)

// DEVICE_OBJECT.
const (
	DeviceDriver    = 0x08
	DeviceMounted   = 0x0C
	DeviceFlags     = 0x14
	DeviceExtension = 0x18
	DeviceKind      = 0x1C
	DeviceStackSize = 0x1E
	DeviceSize      = 0x50
)

// XOVERLAPPED.
const (
	OverlappedResult   = 0x00
	OverlappedLength   = 0x04
	OverlappedThread   = 0x08
	OverlappedEvent    = 0x0C
	OverlappedRoutine  = 0x10
	OverlappedExtended = 0x18
)

// ExceptionRecord is EXCEPTION_RECORD.
type ExceptionRecord struct {
	Code           Status
	Flags          uint32
	Cause, Address Ptr
	Count          uint32
	Information    [15]uint32
}

// EXCEPTION_RECORD.
const (
	RecordFlags   = 0x04
	RecordAddress = 0x0C
	RecordSize    = 0x50
)

// An exception's flags.
const (
	Noncontinuable = 0x01
	Unwinding      = 0x02
	ExitUnwind     = 0x04
	TargetUnwind   = 0x20
	CollidedUnwind = 0x40
)

// CONTEXT.
const (
	ContextPC   = 0x08
	ContextSize = 0xA40

	// ContextFull says that a context has the control, integer, float and vector registers.
	ContextFull = 0x17
)
