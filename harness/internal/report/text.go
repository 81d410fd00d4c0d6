// Package report presents the diffs' results: a summary for the terminal, and
// Markdown, JSON and HTML files. Text from a guest or another engine stays text
// in all of them.
package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain spells out, as Go escapes, whatever in s a terminal would obey or a
// reader could not see: controls, line ends, direction marks and invalid UTF-8.
func Plain(s string) string {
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

// Code returns s as a Markdown code span, for running text.
func Code(s string) string {
	s = Plain(s)
	longest := 0
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	if s == "" || strings.Trim(s, "` ") != s {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Cell is Code for a cell of a Markdown table, where a bar ends the cell even
// inside a code span.
func Cell(s string) string { return strings.ReplaceAll(Code(s), "|", `\|`) }

// Prose escapes a sentence for Markdown, so that none of it is markup.
func Prose(s string) string {
	var b strings.Builder
	s = Plain(s)
	for i := range len(s) {
		// An underscore inside a word is no emphasis, and keys are full of them.
		inWord := i > 0 && i+1 < len(s) && isAlphanumeric(s[i-1]) && isAlphanumeric(s[i+1])
		startsLink := strings.HasPrefix(s[i:], "://") || s[i] == '.' && strings.HasSuffix(s[:i], "www")
		if strings.IndexByte("\\`*[]<>&|~#$@", s[i]) >= 0 || s[i] == '_' && !inWord || startsLink {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

func isAlphanumeric(c byte) bool {
	return c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)))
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
