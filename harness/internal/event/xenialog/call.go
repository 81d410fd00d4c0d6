package xenialog

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/xeparity/xeparity/emu/abi"
)

// argument is one of a call's, as in 82010048(00000000).
type argument struct {
	value  uint64
	detail []byte // what it points to, or nil if Xenia does not say
}

// laterArguments matches what can follow the bracket that closes a detail. A
// string may hold brackets too, and nothing escapes them.
var laterArguments = regexp.MustCompile(`^\), (?:-?[0-9A-F]+|ContextArg|\.\.\.)(?:$|, |\()`)

// parseArguments reads the text between a call's brackets. It stops at the first
// argument whose bits are not given, such as a float.
func parseArguments(args []argument, text []byte, s *abi.Signature) []argument {
	for len(text) > 0 {
		end := bytes.IndexAny(text, ",(")
		if end < 0 {
			end = len(text)
		}
		digits := text[:end]
		text = text[end:]
		var a argument
		if bytes.HasPrefix(text, []byte("(")) {
			a.detail, text = cutDetail(text[1:])
		}
		text = bytes.TrimPrefix(text, []byte(", "))
		if string(digits) == "ContextArg" { // Xenia's own, and in no register
			continue
		}
		var declared *abi.Type
		if s != nil && len(args) < len(s.Args) {
			declared = &s.Args[len(args)].Type
		}
		var ok bool
		if a.value, ok = parseNumber(string(digits), declared); !ok {
			break
		}
		args = append(args, a)
	}
	return args
}

func cutDetail(text []byte) (detail, rest []byte) {
	for end, c := range text {
		if c == ')' && (end == len(text)-1 || laterArguments.Match(text[end:])) {
			return text[:end], text[end+1:]
		}
	}
	return text, nil
}

// parseNumber reads 4, 8 or 16 hex digits, or else a signed word in decimal.
func parseNumber(digits string, declared *abi.Type) (uint64, bool) {
	if declared != nil && declared.Kind == abi.KindFloat {
		return 0, false
	}
	isHalfword := len(digits) == 4 && (digits[0] == '0' || declared != nil && declared.Bits <= 16)
	if len(digits) != 8 && len(digits) != 16 && !isHalfword || digits[0] == '-' {
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil {
			return uint64(n), true
		}
	}
	n, err := strconv.ParseUint(digits, 16, 64)
	return n, err == nil
}

// attributes is the detail of an OBJECT_ATTRIBUTES: its root, name and flags.
var attributes = regexp.MustCompile(`(?s)^[0-9A-F]{8},(.*),[0-9A-F]{8}$`)

// text returns the string that a detail gives for a capture.
func (a *argument) text(c *abi.Capture) ([]byte, bool) {
	if !c.Counted {
		return a.detail, c.Via == abi.None && !isWord(a.detail)
	}
	match := attributes.FindSubmatch(a.detail)
	if match == nil || string(match[1]) == "(null)" || len(match[1]) == 0 {
		return nil, false
	}
	return match[1], true
}

// word returns the bytes of a capture, in hex, if the detail is just those.
func (a *argument) word(c *abi.Capture) ([]byte, bool) {
	whole := c.Via == abi.None && c.At == 0 && c.Size.Source == abi.FromConstant && int(c.Size.Scale)*2 == len(a.detail)
	if !whole || !isWord(a.detail) {
		return nil, false
	}
	return bytes.ToLower(a.detail), true
}

func isWord(text []byte) bool {
	return (len(text) == 8 || len(text) == 16) && len(bytes.Trim(text, "0123456789ABCDEF")) == 0
}
