// Package event writes and reads kernel event logs, one JSON object a line.
//
// Logs run to many gigabytes, but their lines differ in little more than their
// numbers and strings. So the Reader gives the JSON library only lines of a form
// that it has not seen, and learns from each the text between its values (see
// learn.go). Every line is then read by matching that text byte for byte and
// checking each value (see match.go), so none escapes validation.
package event

// SchemaVersion is the one version of the log format that is known.
const SchemaVersion = 1

// The kinds of event that the Writer writes. A log may hold any others.
const (
	KindHeader        = "schema_version"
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

// The endings by which a key under args_resolved says that it holds objects.
const (
	ObjectSuffix  = "_sid"
	ObjectsSuffix = "_sids"
)

// Limits on a log that is read.
const (
	MaxLine    = 4 << 20 // bytes in a line
	MaxValues  = 1 << 16 // values in a line
	MaxPath    = 1024    // bytes in the path of a value, such as payload.args[0]
	MaxThreads = 1 << 20
)

// Event is one line of a log. It is valid until the Reader reads the next.
type Event struct {
	Shape *Shape
	TID   uint32
	// Thread numbers the log's threads from 0, in order of first appearance.
	Thread int
	Index  uint64

	values    []Value // the lineKeys' values, then the payload's values in the line's order
	order     []int32 // for each slot of Shape, its place in values
	text      []byte
	seen      keySet
	textBound int
}

// Value returns what stands in one slot of the event's Shape.
func (e *Event) Value(slot int) Value { return e.values[e.order[slot]] }

// Text returns the bytes of one of the event's values for which HasText is true.
func (e *Event) Text(v Value) []byte { return v.In(e.text) }

// Call returns the name of the call that the event opens or closes, if it does.
func (e *Event) Call() (name []byte, ok bool) {
	if !e.Shape.named {
		return nil, false
	}
	v := e.Value(0)
	if v.Type != TypeText {
		return nil, false
	}
	return e.Text(v), true
}

// TextBound returns a size that the text of all the event's values fits in.
func (e *Event) TextBound() int { return e.textBound }

// Cycle returns guest_cycle, or 0.
func (e *Event) Cycle() uint64 { return e.number(keyCycle) }

// HostNS returns host_ns, or 0.
func (e *Event) HostNS() uint64 { return e.number(keyHostNS) }

// LR returns the call site, or 0.
func (e *Event) LR() uint32 { return uint32(e.number(keyLR)) }

func (e *Event) number(key int) uint64 {
	if e.seen&(1<<key) == 0 || e.values[key].Type != TypeUnsigned {
		return 0
	}
	return e.values[key].Bits
}
