package kernel

// status is an NTSTATUS.
type status uint32

const (
	statusSuccess          status = 0
	statusAbandoned        status = 0x80
	statusUserAPC          status = 0xC0
	statusAlerted          status = 0x101
	statusTimeout          status = 0x102
	statusObjectNameExists status = 0x40000000

	statusInvalidHandle          status = 0xC0000008
	statusInvalidParameter       status = 0xC000000D
	statusNoMemory               status = 0xC0000017
	statusObjectTypeMismatch     status = 0xC0000024
	statusInvalidParameterMix    status = 0xC0000030
	statusObjectNameCollision    status = 0xC0000035
	statusSemaphoreLimitExceeded status = 0xC0000047
	statusInsufficientResources  status = 0xC000009A
)

// failed reports whether s is a warning or an error.
func (s status) failed() bool { return int32(s) < 0 }
