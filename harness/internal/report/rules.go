package report

import (
	"fmt"
	"io"
	"strconv"

	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// markdownRules writes what each of the user's rules absorbed. The HTML twin is
// the template "rules".
func markdownRules(w io.Writer, uses []rules.Use) {
	if len(uses) == 0 {
		return
	}
	fmt.Fprint(w, "\n## Your rules\n\n| Line | Rule | Reason | Absorbed |\n|--:|---|---|--:|\n")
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
