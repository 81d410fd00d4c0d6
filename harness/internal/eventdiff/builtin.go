package eventdiff

import (
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
)

// Builtin names a rule that needs no rules file.
type Builtin string

// The built-in rules.
const (
	FloatingCreate Builtin = "floating-create"
	FloatingWait   Builtin = "floating-wait"
	EngineChosen   Builtin = "engine-chosen"
	Clock          Builtin = "clock"
	Allocator      Builtin = "allocator"
	SignExtension  Builtin = "sign-extension"
	OneSidedField  Builtin = "one-sided-field"
	UnknownObject  Builtin = "unknown-object"
	LoneLock       Builtin = "critical-section"
	Prefix         Builtin = "prefix"
)

// Meaning says what a rule's count is a count of.
func (b Builtin) Meaning() string { return meanings[b] }

var meanings = map[Builtin]string{
	FloatingCreate: "first touches of a shared-global object, stepped over",
	FloatingWait:   "waits for a contended critical section, stepped over",
	EngineChosen:   "values that the engine chooses, skipped",
	Clock:          "clock readings that differ",
	Allocator:      "allocated addresses and handles that differ",
	SignExtension:  "32-bit results that differ only in sign extension",
	OneSidedField:  "optional fields on one side only, not compared",
	UnknownObject:  "objects with no paired creator on either side, not compared",
	LoneLock:       "critical sections that only one engine wrapped",
	Prefix:         "early ends, unpaired threads and one-sided objects, accepted by --prefix",
}

// namedCalls lists, for Clock and Allocator, the calls whose results the rule covers.
var namedCalls = map[Builtin][]string{
	Clock: {
		"GetLocalTime", "GetSystemTime", "GetSystemTimeAsFileTime", "GetTickCount",
		"KeQueryInterruptTime", "KeQueryPerformanceCounter", "KeQuerySystemTime", "QueryPerformanceCounter",
	},
	Allocator: {
		// These return an address.
		"DmAllocatePool", "DmAllocatePoolWithTag", "ExAllocatePool", "ExAllocatePoolTypeWithTag", "ExAllocatePoolWithTag",
		"IoAllocateIrp", "LocalAlloc", "MmAllocatePhysicalMemory", "MmAllocatePhysicalMemoryEx", "MmCreateKernelStack",
		"RtlAllocateHeap", "RtlReAllocateHeap", "XMemAlloc", "XuiAlloc",
		// These return a handle.
		"CreateEventA", "CreateFileA", "CreateMutexA", "CreateThread", "CreateWaitableTimerA", "FindFirstFileA",
		"NetDll_WSACreateEvent", "NetDll_accept", "NetDll_socket", "OpenMutexA",
		"XamNotifyCreateListener", "XamNotifyCreateListenerInternal", "XamNotifyCreateListenerRangeInternal",
	},
}

const (
	// enterLock is the call inside which a wait is contention.
	enterLock = "RtlEnterCriticalSection"
	// lockCalls is in the name of every call that touches a critical section.
	lockCalls = "CriticalSection"
)

// The keys of a payload that have rules of their own.
const (
	keyArgs        = "args"
	keyResolved    = "args_resolved"
	keyChild       = "child_tid"
	keyExitCode    = "exit_code"
	keyObject      = "handle_semantic_id"
	keyObjects     = "handles_semantic_ids"
	keyObjectType  = "object_type"
	keyRawHandle   = "raw_handle_id"
	keyReturnValue = "return_value"
	keyStatus      = "status"
)

// isEngineChosen reports whether a key's value is skipped wherever it stands.
func isEngineChosen(key string) bool {
	return key == keyRawHandle || key == keyChild || key == "sp" || key == "in" || key == "out" || key == "stack_start" || key == "stack_end" || key == "wait_duration_cycles" || key == "woken_by_semantic_id"
}

// optionalKeys are our additions to the format, which another engine may not write.
var optionalKeys = map[string][]string{
	event.KindImportCall:   {"module", "ord", "name"},
	event.KindKernelCall:   {keyResolved, "in"},
	event.KindKernelReturn: {"out", "printed"},
	event.KindHandleCreate: {"object_name"},
	event.KindWaitBegin:    {"timeout_ns", "alertable", "wait_type"},
	event.KindThreadCreate: {keyChild, "entry_pc", "ctx_ptr"},
	event.KindThreadExit:   {keyExitCode},
}

func isOptional(kind, key string) bool { return slices.Contains(optionalKeys[kind], key) }

// namesObject reports whether a key's value is a SID, even if spelled as a number.
func namesObject(key string) bool {
	return strings.Contains(key, "semantic_id") || key == "sid" || key == "sids" ||
		strings.HasSuffix(key, event.ObjectSuffix) || strings.HasSuffix(key, event.ObjectsSuffix)
}

// suggestsObject reports whether 16 hex digits under a key are a SID, even if
// neither log creates such an object.
func suggestsObject(key string) bool {
	return strings.Contains(key, "handle") || strings.Contains(key, "object")
}
