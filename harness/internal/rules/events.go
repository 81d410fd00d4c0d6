package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Findings are what the selector finding= may name.
var Findings = []string{
	"extra", "missing", "count", "end", "stall", "spin", "unpaired", "object",
	"timeout", "outrun", "overlap", "alignment", "clock", "until",
}

// An event rule is looked for in two steps, because what an event is stays the
// same for millions of them, while where it is does not. Field, Skip and Finding
// give the candidates, and First the one that applies at a Place.

// Field lists the rules that may accept a difference in a field, which goes by
// any of names, of an event that belongs to call.
func (s Set) Field(kind, call string, names ...string) []int {
	const root = "payload."
	return s.candidates(Event, kind, call, func(r *Rule) bool {
		return r.Field != "" && slices.ContainsFunc(names, func(name string) bool {
			return selectsPath(strings.TrimPrefix(r.Field, root), strings.TrimPrefix(name, root))
		})
	})
}

// Skip lists the rules that may step over an event that belongs to call.
func (s Set) Skip(kind, call string) []int {
	return s.candidates(Skip, kind, call, func(*Rule) bool { return true })
}

// Finding lists the rules that may accept a finding about an event that belongs to call.
func (s Set) Finding(finding, kind, call string) []int {
	return s.candidates(Event, kind, call, func(r *Rule) bool { return r.Finding == finding })
}

func (s Set) candidates(verb Verb, kind, call string, fits func(*Rule) bool) (found []int) {
	for i := range s {
		if r := &s[i]; r.Verb == verb && selects(r.Kind, kind) && selects(r.Call, call) && fits(r) {
			found = append(found, i)
		}
	}
	return found
}

// Place is where a difference is.
type Place struct {
	// Threads has the thread's tid in canary and in ours, or nil on a side that lacks it.
	Threads [2]*uint32
	Site    uint32
	// Values gives canary's value and ours, if the difference is one of values.
	// A []any stands for any of its elements.
	Values func() (canary, ours any)
}

// First returns the first of candidates that applies at a place, or None.
func (s Set) First(candidates []int, at *Place) int {
	for _, i := range candidates {
		if r := &s[i]; r.selectsThread(at) && (r.Site == "" || selectsValue(r.Site, uint64(at.Site))) && r.selectsValues(at) {
			return i
		}
	}
	return None
}

// OursPrefix marks a tid as one of ours. Any other is canary's.
const OursPrefix = "ours:"

func (r *Rule) selectsThread(at *Place) bool {
	if r.Thread == "" {
		return true
	}
	tid := at.Threads[0]
	digits, isOurs := strings.CutPrefix(r.Thread, OursPrefix)
	if isOurs {
		tid = at.Threads[1]
	}
	return tid != nil && selectsValue(digits, uint64(*tid))
}

func (r *Rule) selectsValues(at *Place) bool {
	if r.Canary == "" && r.Ours == "" {
		return true
	}
	if at.Values == nil {
		return false
	}
	canary, ours := at.Values()
	return selectsValue(r.Canary, canary) && selectsValue(r.Ours, ours)
}

// selectsValue compares a number as a number, with or without its sign
// extension, and anything else as text.
func selectsValue(pattern string, value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, func(element any) bool { return selectsValue(pattern, element) })
	case int64:
		return selectsValue(pattern, uint64(v))
	case uint64:
		if n, ok := parseNumber(pattern); ok {
			return n == v || n == uint64(int32(v)) && v>>32 == 0 || v == uint64(int32(n)) && n>>32 == 0
		}
	case nil:
		return selects(pattern, "null")
	}
	return selects(pattern, fmt.Sprint(value))
}

// parseNumber reads a decimal number, or a hexadecimal one after 0x.
func parseNumber(text string) (uint64, bool) {
	digits, isNegative := strings.CutPrefix(text, "-")
	base := 10
	if len(digits) > 2 && strings.EqualFold(digits[:2], "0x") {
		base, digits = 16, digits[2:]
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if isNegative {
		n = -n
	}
	return n, err == nil
}

func isWord(text string) bool {
	n, ok := parseNumber(text)
	return ok && n>>32 == 0
}

// checkEvents checks the selectors that are no patterns.
func (r *Rule) checkEvents() error {
	switch {
	case r.Verb == Event && r.Field == "" && r.Finding == "":
		return fmt.Errorf("an %s rule needs field= (field=* for all) or finding=; to step over whole events, use %s", Event, Skip)
	case r.Finding != "" && r.Field+r.Canary+r.Ours != "":
		return fmt.Errorf("finding=%.40s goes with none of field=, canary= and ours=", r.Finding)
	case r.Finding != "" && !slices.Contains(Findings, r.Finding):
		return fmt.Errorf("finding= is one of %s, not %.40q", strings.Join(Findings, ", "), r.Finding)
	case r.Thread != "" && !isWord(strings.TrimPrefix(r.Thread, OursPrefix)):
		return fmt.Errorf("thread= is canary's tid, or %s and ours, not %.40q", OursPrefix, r.Thread)
	case r.Site != "" && !isWord(r.Site):
		return fmt.Errorf("site= is an address such as 0x82001040, not %.40q", r.Site)
	}
	return nil
}
