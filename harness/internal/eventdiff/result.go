package eventdiff

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// Side is one of the two logs.
type Side uint8

// The sides.
const (
	Canary Side = iota
	Ours
)

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

func (s Side) String() string { return both[string]{"canary", "ours"}[s] }

// MarshalText writes the side's name.
func (s Side) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// both holds something of each side, indexed by Side.
type both[T any] [2]T

// Sides is something of each side, as a report has it.
type Sides[T any] struct {
	Canary T `json:"canary"`
	Ours   T `json:"ours"`
}

// Result is the outcome of a diff, and its JSON report. What the exact walk
// finds does not depend on how the lines of a log interleave.
type Result struct {
	// ExitCode is 1 if there is any finding, else 0.
	ExitCode int      `json:"exit_code"`
	Strict   bool     `json:"validate_identical"`
	Findings Findings `json:"findings"`
	// Differences has every finding, gravest first, up to MaxFindings.
	Differences []Finding `json:"differences,omitempty"`
	// Unlisted says that there were more.
	Unlisted bool `json:"more_differences,omitzero"`
	// Timing is what differs among the runs of one side, and so is no finding.
	Timing []Finding `json:"timing,omitempty"`
	// BySite says that order was not compared. Then no event counts as matched.
	BySite   bool     `json:"by_site,omitzero"`
	Compared Compared `json:"compared"`
	// Matched is the sum over Threads.
	Matched uint64     `json:"matched"`
	Logs    Sides[Log] `json:"logs"`
	// Headers has the payload of each log's header.
	Headers Sides[[]map[string]any] `json:"-"`
	// Threads has the pairs, in order of canary's tid.
	Threads  []Thread   `json:"threads"`
	Unpaired []Unpaired `json:"unpaired,omitempty"`
	// Wrapped has the first MaxWrapped of its findings, by address.
	Wrapped  []Wrapped   `json:"one_sided_objects,omitempty"`
	Absorbed []Tally     `json:"absorbed,omitempty"`
	Rules    []rules.Use `json:"rules,omitempty"`
	Notes    []string    `json:"notes,omitempty"`
}

// Findings counts what makes the exit code 1.
type Findings struct {
	Diverged   int `json:"diverged"`
	EndedEarly int `json:"ended_early"`
	Unpaired   int `json:"unpaired"`
	Wrapped    int `json:"one_sided_objects"`
	// Other counts the Differences that are none of those.
	Other int `json:"other,omitzero"`
}

// Log describes one input.
type Log struct {
	// Runs is how many logs the side has, if more than one. The rest is then of
	// the longest, whose place among them, from 0, is Run.
	Runs    int    `json:"runs,omitzero"`
	Run     int    `json:"run,omitzero"`
	Calls   uint64 `json:"calls"`
	Events  uint64 `json:"events"`
	Threads int    `json:"threads"`
	// CutLine is the last line, if it was cut short and so dropped.
	CutLine int64 `json:"cut_line,omitzero"`
}

// Thread is how far a pair of threads agreed. Its totals and its floating
// counts are of the whole threads, wherever they diverged.
type Thread struct {
	CanaryTID      uint32        `json:"canary_tid"`
	OursTID        uint32        `json:"ours_tid"`
	PairedBy       Basis         `json:"paired_by"`
	Matched        uint64        `json:"matched"`
	CanaryTotal    uint64        `json:"canary_total"`
	OursTotal      uint64        `json:"ours_total"`
	FloatingCreate Sides[uint64] `json:"floating_create"`
	FloatingWait   Sides[uint64] `json:"floating_wait"`
	// FirstDivergence is nil if the pair agrees, or ends early where a log was cut.
	FirstDivergence *Divergence `json:"first_divergence"`
	EndedEarly      *EarlyEnd   `json:"ended_early,omitempty"`
}

// EarlyEnd is a thread whose events stop while its partner's go on.
type EarlyEnd struct {
	Side Side `json:"side"`
	LastCall
}

// LastCall says where a thread's events stop.
type LastCall struct {
	// Call is the innermost call that had not returned if Inside, or else the
	// last one that did, if any.
	Call   string `json:"last_call"`
	Inside bool   `json:"inside"`
}

// Divergence is the first place at which two threads differ.
type Divergence struct {
	// Position counts the events that matched.
	Position uint64 `json:"position"`
	// The tid_event_idx on each side, or nil on one that has ended.
	CanaryIdx *uint64 `json:"canary_idx"`
	OursIdx   *uint64 `json:"ours_idx"`
	// Field is "kind", "lr", a path such as "payload.status", or "event" for an early end.
	Field string `json:"field"`
	// The two values, as in a Field, and what there is to say of each.
	Canary     any    `json:"canary"`
	Ours       any    `json:"ours"`
	CanaryNote string `json:"canary_note,omitempty"`
	OursNote   string `json:"ours_note,omitempty"`
	// Context has five events before, these two, and one after, as far as there
	// are any; see also MaxContexts.
	Context []ContextRow `json:"context,omitempty"`
}

// ContextRow is the events at one position. One is nil if its thread has ended.
type ContextRow struct {
	Position uint64 `json:"position"`
	Canary   *Event `json:"canary"`
	Ours     *Event `json:"ours"`
}

// Event is an event as a report shows it.
type Event struct {
	Index uint64 `json:"idx"`
	Kind  string `json:"kind"`
	// Call is the call that the event opens, closes or lies inside.
	Call   string  `json:"call,omitempty"`
	LR     uint32  `json:"lr,omitzero"`
	Fields []Field `json:"fields"`
	// Omitted counts the fields that there was no room for.
	Omitted int `json:"omitted,omitzero"`
}

// Field is a part of a payload.
type Field struct {
	Path string `json:"path"`
	// Value is what scan.Value.Any returns, or a []any or map[string]any of such.
	Value   any  `json:"value"`
	Differs bool `json:"differs,omitzero"`
	// Kind is what the value is, in a Call whose export has a signature.
	Kind abi.Kind `json:"-"`
	// Note says what a value names, where its digits do not.
	Note string `json:"note,omitempty"`
}

// Unpaired is a thread that has no partner.
type Unpaired struct {
	Side      Side   `json:"side"`
	TID       uint32 `json:"tid"`
	Total     uint64 `json:"total"`
	FirstCall string `json:"first_call"`
	LastCall
	// Accepted says that Prefix made it no finding.
	Accepted bool `json:"accepted"`
}

// Wrapped is a shared-global object that only one side ever touched.
type Wrapped struct {
	Side    Side     `json:"side"`
	ID      sid.ID   `json:"handle_semantic_id"`
	Type    sid.Type `json:"object_type"`
	Pointer uint32   `json:"pointer"`
}

// Tally is how much a built-in rule absorbed, in one field if it is about fields.
type Tally struct {
	Rule  Builtin `json:"rule"`
	Kind  string  `json:"kind,omitempty"`
	Field string  `json:"field,omitempty"`
	Count int64   `json:"count"`
}
