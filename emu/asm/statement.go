package asm

import (
	"strings"

	"github.com/xeparity/xeparity/emu/textfile"
)

// statement is a label, an instruction, a directive or a macro call, with no
// comment and no space around it.
type statement struct {
	text  string // a label's has no colon
	line  int32
	label bool
}

// head splits a statement into its first word, in lower case, and the rest.
func (s statement) head() (word, rest string) {
	if s.label {
		return "", ""
	}
	n := nameLength(s.text)
	return strings.ToLower(s.text[:n]), s.text[n:]
}

func (a *assembler) statements(source *Source) []statement {
	text := textfile.Decode(source.Text)
	const usualLength = 32
	return a.split(make([]statement, 0, len(text)/usualLength), text, place{source, 1})
}

// splitter cuts text into statements.
type splitter struct {
	*assembler
	list   []statement
	here   place
	before []byte // what the current statement held before a block comment
}

// split appends the statements of text, which starts at a given place.
func (a *assembler) split(list []statement, text string, from place) []statement {
	s := splitter{assembler: a, list: list, here: from}
	start := 0
	for i := 0; i < len(text) && a.err == nil; {
		switch c := text[i]; {
		case c == '\n' || c == ';':
			s.add(text[start:i])
			if c == '\n' {
				s.here.line++
			}
			i++
			start = i
		case c == '#' || c == '/' && strings.HasPrefix(text[i:], "//"):
			s.add(text[start:i])
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment)
			start = i
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			comment, _, closed := strings.Cut(text[i+2:], "*/")
			if !closed {
				s.refuse("this comment never ends")
			}
			s.before = append(append(s.before, text[start:i]...), ' ')
			if lines := strings.Count(comment, "\n"); lines > 0 {
				s.add("")
				s.here.line += lines
			}
			i = min(i+len(comment)+len("/**/"), len(text))
			start = i
		case c == '"' || c == '\'':
			i += quotedLength(text[i:])
		default:
			i++
		}
	}
	s.add(text[start:])
	return s.list
}

func (s *splitter) refuse(format string, args ...any) {
	s.moveTo(s.here)
	s.fail(format, args...)
}

func (s *splitter) add(text string) {
	if len(s.before) > 0 {
		text, s.before = string(s.before)+text, s.before[:0]
	}
	if len(text) > MaxStatementSize {
		s.refuse("the statement is over the limit of %d MiB", MaxStatementSize>>20)
	}
	for text = strings.TrimSpace(text); text != ""; {
		if len(s.list) >= MaxStatements {
			s.refuse("there are more than %d statements", MaxStatements)
			return
		}
		n := nameLength(text)
		rest, isLabel := strings.CutPrefix(skipSpace(text[n:]), ":")
		if n == 0 || !isLabel {
			s.list = append(s.list, statement{text, int32(s.here.line), false})
			return
		}
		s.list = append(s.list, statement{text[:n], int32(s.here.line), true})
		text = skipSpace(rest)
	}
}

// quotedLength measures the string or character constant that starts text.
// Neither runs past its line, and a character's closing quote is optional.
func quotedLength(text string) int {
	quote, n := text[0], 1
	for n < len(text) && text[n] != '\n' {
		c := text[n]
		if n++; c == '\\' && n < len(text) && text[n] != '\n' {
			n++
		}
		if quote == '\'' && n < len(text) && text[n] == quote {
			return n + 1
		}
		if quote == '\'' || c == quote {
			break
		}
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '.' || c == '$' || c >= 0x80
}

func endsValue(c byte) bool { return isNameByte(c) || strings.IndexByte(`)]"'`, c) >= 0 }

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

// nameLength measures the symbol or number that starts text.
func nameLength(text string) int {
	n := 0
	for n < len(text) && isNameByte(text[n]) {
		n++
	}
	return n
}

func skipSpace(text string) string {
	for text != "" && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// cutOperand splits text at its first comma outside quotes and brackets, or if
// atSpace is set, also at a space that stands between two values.
func cutOperand(text string, atSpace bool) (first, rest string, found bool) {
	text = skipSpace(text)
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' || c == '\'':
			i += quotedLength(text[i:]) - 1
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth > 0:
		case c == ',':
			return strings.TrimSpace(text[:i]), text[i+1:], true
		case atSpace && isSpace(c) && endsValue(text[i-1]):
			if next := skipSpace(text[i:]); next != "" && (isNameByte(next[0]) || strings.IndexByte(`(["'%`, next[0]) >= 0) {
				return text[:i], next, true
			}
		}
	}
	return strings.TrimSpace(text), "", false
}

// operands appends the comma-separated parts of text.
func operands(list []string, text string) []string {
	for more := skipSpace(text) != ""; more; {
		var first string
		first, text, more = cutOperand(text, false)
		list = append(list, first)
	}
	return list
}
