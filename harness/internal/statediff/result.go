package statediff

import (
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Class says what kind of difference a finding is.
type Class string

// The classes.
const (
	Stop       Class = "delta-content-STOP"
	Structural Class = "sigma-structural"
	Hash       Class = "delta-content"
	Content    Class = "gamma-kernel-content"
	Cache      Class = "kappa-cache"
	Allocator  Class = "epsilon-host-allocator"
	Timing     Class = "tau-host-timing"
)

// Classes lists them, the gravest first.
var Classes = []Class{Stop, Structural, Hash, Content, Cache, Allocator, Timing}

// The exit codes.
const (
	Equal    = 0
	Diverged = 1
	Stopped  = 2
)

// Result is the catalogue, and the content of the JSON report.
type Result struct {
	ExitCode int `json:"exit_code"`
	// GateKey is the image hash that the gate used.
	GateKey string `json:"gate_key"`
	// Compared counts the pairs of values that were compared.
	Compared int `json:"compared"`
	// Findings are in the order of Classes, then of files and keys.
	Findings []Finding `json:"divergences"`
	// Accepted holds the findings that a rule took.
	Accepted []Finding   `json:"accepted"`
	Rules    []rules.Use `json:"rules"`
	// Skipped counts, for each skipped key, the differences that it hid.
	Skipped map[string]int `json:"skipped"`
	// NotCompared counts the optional keys that only one side has.
	NotCompared map[string]int `json:"not_compared"`
	Notes       []string       `json:"notes"`
	// GateOnly says that a snapshot holds no more than the gate needs.
	GateOnly bool   `json:"gate_only,omitzero"`
	Image    *Image `json:"image,omitzero"`
}

// Count returns how many findings have the class.
func (r *Result) Count(class Class) int {
	n := 0
	for _, f := range r.Findings {
		if f.Class == class {
			n++
		}
	}
	return n
}

// Finding is one difference. Its Path is empty if it is about the whole file.
type Finding struct {
	File   string `json:"file"`
	Path   string `json:"path"`
	Class  Class  `json:"class"`
	Canary Shown  `json:"canary"`
	Ours   Shown  `json:"ours"`
	Detail string `json:"detail,omitempty"`
	// RuleLine is the line of the rule that accepted the finding.
	RuleLine int `json:"rule_line,omitzero"`
}

// Shown is one side's value, as its file spells it but cut short if it is long.
type Shown struct{ value *snapshot.Value }

const longestShown = 400

// MarshalJSON writes null for an absent value, and a string for a long one.
func (s Shown) MarshalJSON() ([]byte, error) {
	if text := s.value.AppendJSON(nil, longestShown); len(text) <= longestShown {
		return text, nil
	}
	return snapshot.Text(s.String()).AppendJSON(nil, 2*longestShown), nil
}

// String returns "" for an absent value. It quotes a string unless it is hex.
func (s Shown) String() string {
	if s.value == nil {
		return ""
	}
	text := s.value.Text()
	if _, hex := snapshot.HexDigits(strings.TrimPrefix(text, "0x")); !hex {
		text = string(s.value.AppendJSON(nil, longestShown))
	}
	if len(text) > longestShown {
		text = strings.ToValidUTF8(text[:longestShown], "") + "..."
	}
	return text
}
