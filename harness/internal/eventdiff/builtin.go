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
	LateDestroy    Builtin = "late-destroy"
	NotLogged      Builtin = "not-logged"
	Timing         Builtin = "timing"
	Prefix         Builtin = "prefix"
)

// Meaning says what a rule's count is a count of.
func (b Builtin) Meaning() string { return meanings[b] }

var meanings = map[Builtin]string{
	FloatingCreate: "first touches of a shared-global object, stepped over",
	FloatingWait:   "waits for a contended lock, stepped over",
	EngineChosen:   "values that the engine chooses, skipped",
	Clock:          "clock readings that differ",
	Allocator:      "allocated addresses and handles that differ",
	SignExtension:  "32-bit results that differ only in sign extension",
	OneSidedField:  "optional fields on one side only, not compared",
	UnknownObject:  "objects with no paired creator on either side, not compared",
	LoneLock:       "critical sections that only one engine wrapped",
	LateDestroy:    "closings of an object still in use, which only one engine logs",
	NotLogged:      "events of a kind or an export that only one engine logs, stepped over",
	Timing:         "calls and values that differ where the runs of one side do too",
	Prefix:         "early ends, unpaired threads and one-sided objects, where a log was cut",
}

// The keys of a payload that have rules of their own.
const (
	keyArgs        = "args"
	keyResolved    = "args_resolved"
	keyIn          = "in"
	keyOut         = "out"
	keyPrinted     = "printed"
	keySP          = "sp"
	keyChild       = "child_tid"
	keyContext     = "ctx_ptr"
	keyEntry       = "entry_pc"
	keyExitCode    = "exit_code"
	keyObject      = "handle_semantic_id"
	keyObjects     = "handles_semantic_ids"
	keyObjectName  = "object_name"
	keyObjectType  = "object_type"
	keyRawHandle   = "raw_handle_id"
	keyReturnValue = "return_value"
	keyStackStart  = "stack_start"
	keyStackEnd    = "stack_end"
	keyStatus      = "status"
	keyTimeout     = "timeout_ns"
)

// isEngineChosen reports whether a key's value is skipped wherever it stands.
func isEngineChosen(key string) bool {
	return key == keyRawHandle || key == keyChild || key == "parent_tid" || key == "wait_duration_cycles" || key == "woken_by_semantic_id"
}

// guides are keys that only help to read other values.
var guides = map[string][]string{
	event.KindKernelCall:   {keySP},
	event.KindThreadCreate: {keyStackStart, keyStackEnd},
}

// optionalKeys are those that some engines do not write.
var optionalKeys = map[string][]string{
	event.KindImportCall:   {"module", "ord", "name"},
	event.KindKernelCall:   {keyArgs, keyResolved, keyIn},
	event.KindKernelReturn: {keyOut, keyPrinted, "side_effects"},
	event.KindHandleCreate: {keyObjectName},
	event.KindWaitBegin:    {keyTimeout, "alertable", "wait_type"},
	event.KindThreadCreate: {keyChild, keyEntry, keyContext},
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
