package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// bySource splits the user's rules from the built-in ones, of which it keeps those that absorbed something.
func bySource(uses []rules.Use) (split struct{ Own, Known []rules.Use }) {
	for _, u := range uses {
		if u.Source == "" {
			split.Own = append(split.Own, u)
		} else if u.Count > 0 {
			split.Known = append(split.Known, u)
		}
	}
	return split
}

// printKnown counts each of Xenia's known differences, which may have several rules in a row.
func printKnown(w io.Writer, style term.Style, uses []rules.Use) {
	var parts []string
	known, sum := bySource(uses).Known, int64(0)
	for i, u := range known {
		sum += u.Count
		if i+1 == len(known) || known[i+1].Reason != u.Reason {
			parts, sum = append(parts, fmt.Sprintf("%s (%d)", u.Reason, sum)), 0
		}
	}
	if parts != nil {
		fmt.Fprintln(w, style.Dim("Known of Xenia: "+strings.Join(parts, "; ")+"."))
	}
}

// markdownRules writes what each rule absorbed. The HTML twin is the template "rules".
func markdownRules(w io.Writer, all []rules.Use) {
	split := bySource(all)
	if len(split.Known) > 0 {
		fmt.Fprint(w, "\n## Known of Xenia\n\n| Difference | Rule | Absorbed |\n|---|---|--:|\n")
	}
	for _, u := range split.Known {
		fmt.Fprintf(w, "| %s | %s | %d |\n", Prose(u.Reason), Cell(u.Rule), u.Count)
	}
	uses := split.Own
	if len(uses) > 0 {
		fmt.Fprint(w, "\n## Your rules\n\n| Line | Rule | Reason | Absorbed |\n|--:|---|---|--:|\n")
	}
	for _, u := range uses {
		count := strconv.FormatInt(u.Count, 10)
		if u.Unused {
			count = "**matched nothing**"
		}
		fmt.Fprintf(w, "| %d | %s | %s | %s |\n", u.Line, Cell(u.Rule), Prose(u.Reason), count)
	}
}

// unusedRules flags, for the terminal, each rule that absorbed nothing.
func unusedRules(uses []rules.Use) (lines []string) {
	for _, u := range uses {
		if u.Unused {
			lines = append(lines, fmt.Sprintf("The rule at line %d matched nothing: %s", u.Line, term.Plain(u.Rule)))
		}
	}
	return lines
}
