// Package rules reads and writes the file in which a user accepts known
// differences, for both the event diff and the state diff.
package rules

import (
	"slices"
	"strings"
)

// Verb is the first word of a rule, and says what it accepts.
type Verb string

const (
	// Event accepts a difference in a field of two aligned events, or one kind of finding.
	Event Verb = "event"
	// Skip steps over whole events, on whichever side has them.
	Skip Verb = "skip"
	// State accepts a difference between two snapshots.
	State Verb = "state"
)

// Rule is one accepted difference. Its selectors are patterns in which *
// stands for any text; an empty one selects everything.
type Rule struct {
	Verb Verb

	Kind, Call, Thread, Site     string // for Event and Skip
	Field, Canary, Ours, Finding string // for Event
	File, Path, Class            string // for State

	Reason string
	Line   int // where it stands in its file
	// Source names the built-in set that it is from, if it is not the user's.
	Source string
}

// Set is the rules of one file, in order. The first rule that matches takes a
// difference. A nil Set matches nothing.
type Set []Rule

// None is the index that a search returns when no rule matches.
const None = -1

// State finds the rule that accepts a difference between snapshots. A rule may
// leave off the file's ".json", and name a class by its first word.
func (s Set) State(file, path, class string) int {
	letter, _, _ := strings.Cut(class, "-")
	return slices.IndexFunc(s, func(r Rule) bool {
		return r.Verb == State && selectsPath(r.File, file) && selectsPath(r.Path, path) &&
			(selects(r.Class, class) || r.Class == letter)
	})
}

// Use says how much one rule absorbed.
type Use struct {
	Rule   string `json:"rule"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"`
	Reason string `json:"reason"`
	Count  int64  `json:"count"`
	Unused bool   `json:"unused"`
}

// Uses lists the rules that have one of verbs. counts holds, for each rule of
// the set, how often it was applied.
func (s Set) Uses(counts []int64, verbs ...Verb) []Use {
	var uses []Use
	for i, r := range s {
		if slices.Contains(verbs, r.Verb) {
			uses = append(uses, Use{r.String(), r.Line, r.Source, r.Reason, counts[i], counts[i] == 0 && r.Source == ""})
		}
	}
	return uses
}

// selectsPath also selects what lies under the pattern: "gpr" selects "gpr[3]".
func selectsPath(pattern, path string) bool {
	return selects(pattern, path) || selects(pattern+".*", path) || selects(pattern+"[*", path)
}

// Matches reports whether a text fits a pattern in which * stands for any text.
func Matches(pattern, text string) bool { return selects(pattern, text) }

func selects(pattern, text string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == "" || pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var part string
		part, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
