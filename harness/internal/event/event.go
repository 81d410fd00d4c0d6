// Package event writes and reads kernel event logs, one JSON object a line.
package event

// SchemaVersion is the one version of the log format that is known.
const SchemaVersion = 1

// The kinds of event that have rules of their own. A log may hold any others.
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

// The endings by which a key under args_resolved says that it holds objects.
const (
	ObjectSuffix  = "_sid"
	ObjectsSuffix = "_sids"
)
