package abi

// CPUCount is how many hardware threads the console has.
const CPUCount = 6

// AllProcessors is the affinity mask of them all.
const AllProcessors = 1<<CPUCount - 1

// Interrupt request levels.
const (
	PassiveLevel  = 0
	APCLevel      = 1
	DispatchLevel = 2
)

// KernelMode is the processor mode of a kernel APC.
const KernelMode = 0

// ExCreateThread's flags. The top byte is an affinity mask.
const (
	CreateSuspended     = 0x01
	CreateSystem        = 0x02
	CreateReturnsObject = 0x80
)

// The kinds of process.
const (
	TitleProcess  = 1
	SystemProcess = 2
)

// The types of a wait on several objects.
const (
	WaitAll = iota
	WaitAny
)

// NT counts time in ticks of 100 ns.
const (
	TicksPerSecond      = 10_000_000
	TicksPerMillisecond = TicksPerSecond / 1000

	// UnixEpoch is in seconds since 1601.
	UnixEpoch = 11_644_473_600
)

// What Xenia's canary has taken when a title starts. Keeping to it gives the
// same import records, and so the same loaded image.
const (
	NullGuard = 64 << 10

	// SystemHeap is where the kernel's own pages begin, and where those of an
	// allocation that the guest does not place end.
	SystemHeap  = 0x30000000
	StackRegion = 0x70000000

	// The kernel's variables have fixed places in its first pages.
	VariablePages     = SystemHeap
	VariablePagesSize = 0x1E000
	VideoPages        = 0xFFCAB000
	VideoPagesSize    = 0x4000
)

// The OBJECT_TYPE variables, where Xenia's canary has them.
const (
	ThreadObjectType = VariablePages + 0x1C*iota
	EventObjectType
	MutantObjectType
	SemaphoreObjectType
	TimerObjectType
	CompletionObjectType
	DeviceObjectType
	FileObjectType
	DirectoryObjectType
	LinkObjectType
)

// KernelVersion is 2.0.1888.0, as in Xenia: the oldest, so that titles ask for little.
const KernelVersion = 2<<48 | 1888<<16

// MACAddress is the console's, from a locally administered range.
const MACAddress = "\x02\x00\x00\x00\x00\x01"
