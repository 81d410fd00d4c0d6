package known

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
)

// The names of the built-in sets.
const (
	xenia = "xenia"
	none  = "none"
)

// Choice is the differences that a user accepts.
type Choice struct {
	own rules.Set
	set string // empty to go by the sides
}

// Load reads a rules file, and checks the name of a built-in set. Either may be empty.
func Load(path, set string) (Choice, error) {
	name := strings.ToLower(set)
	if name != "" && name != xenia && name != none {
		return Choice{}, fmt.Errorf("--known is %s or %s, not %q", xenia, none, set)
	}
	own, err := rules.Load(path)
	return Choice{own, name}, err
}

// Rules returns the user's rules and then the built-in ones, given which of canary
// and ours are known to be Xenia. Two Xenias have no known differences.
func (c Choice) Rules(isXenia [2]bool) rules.Set {
	set := slices.Clone(c.own)
	if c.set == none || c.set == "" && isXenia[0] == isXenia[1] {
		return set
	}
	for _, d := range Differences() {
		for _, r := range d.Rules {
			if isXenia[1] && !isXenia[0] {
				r.Canary, r.Ours = r.Ours, r.Canary
			}
			set = append(set, r)
		}
	}
	return set
}
