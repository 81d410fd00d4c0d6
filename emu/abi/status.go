package abi

// Status is an NTSTATUS.
type Status uint32

// The statuses.
const (
	StatusSuccess                Status = 0
	StatusAbandoned              Status = 0x80
	StatusUserAPC                Status = 0xC0
	StatusAlerted                Status = 0x101
	StatusTimeout                Status = 0x102
	StatusPending                Status = 0x103
	StatusObjectNameExists       Status = 0x40000000
	StatusMisaligned             Status = 0x80000002
	StatusBreakpoint             Status = 0x80000003
	StatusBufferOverflow         Status = 0x80000005
	StatusNoMoreFiles            Status = 0x80000006
	StatusUnsuccessful           Status = 0xC0000001
	StatusNotImplemented         Status = 0xC0000002
	StatusInvalidInfoClass       Status = 0xC0000003
	StatusInfoLengthMismatch     Status = 0xC0000004
	StatusAccessViolation        Status = 0xC0000005
	StatusInvalidHandle          Status = 0xC0000008
	StatusInvalidParameter       Status = 0xC000000D
	StatusNoSuchFile             Status = 0xC000000F
	StatusInvalidDeviceRequest   Status = 0xC0000010
	StatusEndOfFile              Status = 0xC0000011
	StatusNoMemory               Status = 0xC0000017
	StatusConflictingAddresses   Status = 0xC0000018
	StatusUnableToFreeVM         Status = 0xC000001A
	StatusIllegalInstruction     Status = 0xC000001D
	StatusAccessDenied           Status = 0xC0000022
	StatusBufferTooSmall         Status = 0xC0000023
	StatusObjectTypeMismatch     Status = 0xC0000024
	StatusUnwind                 Status = 0xC0000027
	StatusNotCommitted           Status = 0xC000002D
	StatusInvalidParameterMix    Status = 0xC0000030
	StatusObjectNameInvalid      Status = 0xC0000033
	StatusObjectNameNotFound     Status = 0xC0000034
	StatusObjectNameCollision    Status = 0xC0000035
	StatusObjectPathNotFound     Status = 0xC000003A
	StatusSharingViolation       Status = 0xC0000043
	StatusInvalidPageProtection  Status = 0xC0000045
	StatusMutantNotOwned         Status = 0xC0000046
	StatusSemaphoreLimitExceeded Status = 0xC0000047
	StatusSuspendCountExceeded   Status = 0xC000004A
	StatusThreadIsTerminating    Status = 0xC000004B
	StatusDeletePending          Status = 0xC0000056
	StatusInvalidImageFormat     Status = 0xC000007B
	StatusDiskFull               Status = 0xC000007F
	StatusDivideByZero           Status = 0xC0000094
	StatusIntegerOverflow        Status = 0xC0000095
	StatusInsufficientResources  Status = 0xC000009A
	StatusDeviceNotConnected     Status = 0xC000009D
	StatusFreeVMNotAtBase        Status = 0xC000009F
	StatusMemoryNotAllocated     Status = 0xC00000A0
	StatusFileIsADirectory       Status = 0xC00000BA
	StatusNotSameDevice          Status = 0xC00000D4
	StatusInvalidParameter1      Status = 0xC00000EF
	StatusInvalidParameter2      Status = 0xC00000F0
	StatusInvalidParameter3      Status = 0xC00000F1
	StatusDirectoryNotEmpty      Status = 0xC0000101
	StatusNotADirectory          Status = 0xC0000103
	StatusCannotDelete           Status = 0xC0000121
	StatusDLLInitFailed          Status = 0xC0000142
	StatusNotFound               Status = 0xC0000225
	StatusEntryPointNotFound     Status = 0xC0000263
)

// Failed reports whether s is a warning or an error.
func (s Status) Failed() bool { return int32(s) < 0 }

// Register returns s as r3 holds it.
func (s Status) Register() uint64 { return uint64(int32(s)) }
