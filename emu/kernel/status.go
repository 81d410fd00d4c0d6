package kernel

// status is an NTSTATUS.
type status uint32

const (
	statusSuccess          status = 0
	statusAbandoned        status = 0x80
	statusUserAPC          status = 0xC0
	statusAlerted          status = 0x101
	statusTimeout          status = 0x102
	statusPending          status = 0x103
	statusObjectNameExists status = 0x40000000

	statusMisaligned     status = 0x80000002
	statusBreakpoint     status = 0x80000003
	statusBufferOverflow status = 0x80000005

	statusUnsuccessful           status = 0xC0000001
	statusAccessViolation        status = 0xC0000005
	statusInvalidHandle          status = 0xC0000008
	statusInvalidParameter       status = 0xC000000D
	statusNoSuchFile             status = 0xC000000F
	statusNoMemory               status = 0xC0000017
	statusConflictingAddresses   status = 0xC0000018
	statusUnableToFreeVM         status = 0xC000001A
	statusIllegalInstruction     status = 0xC000001D
	statusAccessDenied           status = 0xC0000022
	statusBufferTooSmall         status = 0xC0000023
	statusObjectTypeMismatch     status = 0xC0000024
	statusUnwind                 status = 0xC0000027
	statusNotCommitted           status = 0xC000002D
	statusInvalidParameterMix    status = 0xC0000030
	statusObjectNameInvalid      status = 0xC0000033
	statusObjectNameNotFound     status = 0xC0000034
	statusObjectNameCollision    status = 0xC0000035
	statusInvalidPageProtection  status = 0xC0000045
	statusMutantNotOwned         status = 0xC0000046
	statusSemaphoreLimitExceeded status = 0xC0000047
	statusSuspendCountExceeded   status = 0xC000004A
	statusThreadIsTerminating    status = 0xC000004B
	statusInvalidImageFormat     status = 0xC000007B
	statusDivideByZero           status = 0xC0000094
	statusIntegerOverflow        status = 0xC0000095
	statusInsufficientResources  status = 0xC000009A
	statusFreeVMNotAtBase        status = 0xC000009F
	statusMemoryNotAllocated     status = 0xC00000A0
	statusInvalidParameter1      status = 0xC00000EF
	statusInvalidParameter2      status = 0xC00000F0
	statusInvalidParameter3      status = 0xC00000F1
	statusDLLInitFailed          status = 0xC0000142
	statusNotFound               status = 0xC0000225
	statusEntryPointNotFound     status = 0xC0000263
)

// failed reports whether s is a warning or an error.
func (s status) failed() bool { return int32(s) < 0 }
