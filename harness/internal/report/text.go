// Package report presents the diffs' results: a summary for the terminal, and
// Markdown, JSON and HTML files. Text from a guest or another engine stays text
// in all of them.
package report

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xeparity/xeparity/harness/internal/term"
)

// Code returns s as a Markdown code span, for running text.
func Code(s string) string {
	s = term.Plain(s)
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
	s = term.Plain(s)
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
