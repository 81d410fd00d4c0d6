// Package event writes and reads kernel event logs, one JSON object a line.
package event

import "github.com/xeparity/xeparity/harness/internal/event/scan"

// SchemaVersion is the one version of the log format that is known.
const SchemaVersion = scan.Version

// The kinds of event that the Writer writes. A log may hold any others.
const (
	KindHeader        = scan.HeaderKind
	KindImportCall    = "import.call"
	KindKernelCall    = "kernel.call"
	KindKernelReturn  = "kernel.return"
	KindHandleCreate  = "handle.create"
	KindHandleDestroy = "handle.destroy"
	KindWaitBegin     = "wait.begin"
	KindThreadCreate  = "thread.create"
	KindThreadExit    = "thread.exit"
)

// Role is a kind as a number, for what is decided anew at each event.
type Role uint8

// The roles.
const (
	RoleOther Role = iota
	RoleImport
	RoleCall
	RoleReturn
	roleHeader
)

var roles = map[string]Role{
	KindImportCall: RoleImport, KindKernelCall: RoleCall, KindKernelReturn: RoleReturn, KindHeader: roleHeader,
}

// RoleOf returns the role of a kind.
func RoleOf(kind string) Role { return roles[kind] }

// The endings by which a key under args_resolved says that it holds objects.
const (
	ObjectSuffix  = "_sid"
	ObjectsSuffix = "_sids"
)

// MaxThreads limits the threads of a log that is read.
const MaxThreads = 1 << 20

// Event is one line of a log. It is valid until the Reader reads the next.
type Event struct {
	scan.Line
	Role Role
	TID  uint32
	// Thread numbers the log's threads from 0, in order of first appearance.
	Thread int
	Index  uint64
}

// Call returns the name of the call that the event opens or closes, if it does.
func (e *Event) Call() (name []byte, ok bool) {
	if e.Role == RoleOther || !e.Shape.Named {
		return nil, false
	}
	v := e.Value(0)
	if v.Type != scan.TypeText {
		return nil, false
	}
	return e.Text(v), true
}

// Cycle returns guest_cycle, or 0.
func (e *Event) Cycle() uint64 { return e.number(scan.KeyCycle) }

// HostNS returns host_ns, or 0.
func (e *Event) HostNS() uint64 { return e.number(scan.KeyHostNS) }

// LR returns the call site, or 0.
func (e *Event) LR() uint32 { return uint32(e.number(scan.KeyLR)) }

func (e *Event) number(key int) uint64 {
	n, _ := e.Number(key)
	return n
}
