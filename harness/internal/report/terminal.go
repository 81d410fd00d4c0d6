package report

import (
	"fmt"
	"io"
)

// How much the terminal shows.
const (
	briefFindings = 5   // of a list
	briefWidth    = 300 // bytes of a value
)

func counted[N int | int64 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// brief is Plain for text that may be long.
func brief(s string) string {
	if len(s) > briefWidth {
		s = s[:briefWidth] + "…"
	}
	return Plain(s)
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
