// Package term makes text for a terminal. What a guest or another engine wrote
// stays text there.
package term

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain spells out, as Go escapes, whatever in s a terminal would obey or a
// reader could not see: controls, line ends, direction marks and invalid UTF-8.
func Plain(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Lines is Plain for text whose line ends and tabs are meant.
func Lines(s string) string {
	var b strings.Builder
	for {
		i := strings.IndexAny(s, "\n\t")
		if i < 0 {
			return b.String() + Plain(s)
		}
		b.WriteString(Plain(s[:i]))
		b.WriteByte(s[i])
		s = s[i+1:]
	}
}

// Counted gives a number with its noun, which takes an s in the plural.
func Counted[N int | int64 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Style colours terminal text when it is true.
type Style bool

// Good marks a pass.
func (c Style) Good(s string) string { return c.paint("1;32", s) }

// Bad marks a divergence.
func (c Style) Bad(s string) string { return c.paint("1;31", s) }

// Warn marks what deserves a look but changes no verdict.
func (c Style) Warn(s string) string { return c.paint("33", s) }

// Bold marks a heading.
func (c Style) Bold(s string) string { return c.paint("1", s) }

// Dim marks context.
func (c Style) Dim(s string) string { return c.paint("2", s) }

func (c Style) paint(code, s string) string {
	if !c {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}
