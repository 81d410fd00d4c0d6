package report

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/xeparity/xeparity/harness/internal/term"
)

// How much the terminal shows.
const (
	briefFindings = 5   // of a list
	briefWidth    = 300 // characters of a value
)

// brief is Plain for text that may be long.
func brief(s string) string { return term.Plain(clip(s, briefWidth)) }

// clip cuts s after so many characters.
func clip(s string, width int) string {
	for i := range s {
		if width--; width < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// printSides puts two values one above the other, with their difference marked.
// Of long ones it shows the stretch where they part.
func printSides(w io.Writer, style term.Style, canary, ours string) {
	const width, lead = 90, 16
	side := func(name, text, other string) {
		if text == "" {
			return
		}
		m := markDifference(text, other)
		if before := []rune(m.Before); len(before) > width-lead {
			m.Before = "…" + string(before[len(before)-lead:])
		}
		m.Differing = clip(m.Differing, width-utf8.RuneCountInString(m.Before))
		m.After = clip(m.After, width-utf8.RuneCountInString(m.Before+m.Differing))
		fmt.Fprintf(w, "  %-7s %s%s%s\n", name, m.Before, style.Bad(m.Differing), m.After)
	}
	side("canary:", canary, ours)
	side("ours:", ours, canary)
}

func printMore(w io.Writer, n int) {
	if n > 0 {
		fmt.Fprintf(w, "… and %d more; --out writes them all.\n", n)
	}
}

func printBrief(w io.Writer, paint func(string) string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintln(w)
	}
	for _, line := range lines[:min(len(lines), briefFindings)] {
		fmt.Fprintln(w, paint(line))
	}
	printMore(w, len(lines)-briefFindings)
}
