// Package known holds the differences that Xenia is known to have, and the rules that accept them.
package known

import (
	_ "embed"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
)

//go:embed xenia.txt
var table string

// Difference is one way in which Xenia departs from our machine.
type Difference struct {
	Section, Topic, Xenia, Ours string
	// Measured says that a run showed it. Otherwise it was read in Xenia's source.
	Measured bool
	// Rules accept it, with Xenia as canary. One that changes the title's path has none.
	Rules rules.Set
}

// Differences returns them all, by section.
func Differences() (all []Difference) {
	var section string
	for i, line := range strings.Split(table, "\n") {
		switch cells := strings.Split(line, " | "); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = strings.Trim(line, "[]")
		case line[0] == '\t':
			d := &all[len(all)-1]
			d.Rules = append(d.Rules, parseRule(line, i+1, d))
		case len(cells) == 4 && (cells[3] == "measured" || cells[3] == "read"):
			all = append(all, Difference{Section: section, Topic: cells[0], Xenia: cells[1], Ours: cells[2], Measured: cells[3] == "measured"})
		default:
			panic("BUG: not a row of xenia.txt: " + line)
		}
	}
	return all
}

func parseRule(text string, line int, of *Difference) rules.Rule {
	set, err := rules.Parse("xenia.txt", []byte(text+" reason: "+strings.ReplaceAll(of.Topic, "`", "")))
	if err != nil {
		panic("BUG: " + err.Error())
	}
	set[0].Line, set[0].Source = line, xenia
	return set[0]
}
