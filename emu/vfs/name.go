package vfs

import (
	"cmp"
	"slices"
	"strings"
)

const separator = `\`

// MaxName is the length of the longest name of a file.
const MaxName = 255

// upper folds ASCII only: names are bytes in either of two encodings.
func upper(c byte) byte {
	if 'a' <= c && c <= 'z' {
		return c - 'a' + 'A'
	}
	return c
}

func compareNames(a, b string) int {
	for i := range min(len(a), len(b)) {
		if c := cmp.Compare(upper(a[i]), upper(b[i])); c != 0 {
			return c
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Fold returns the spelling that all cases of a name share.
func Fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		folded[i] = upper(c)
	}
	return string(folded)
}

// SameName reports whether two names differ at most in the case of ASCII letters.
func SameName(a, b string) bool { return len(a) == len(b) && compareNames(a, b) == 0 }

// validName reports whether a guest may give a file this name.
func validName(name string) bool {
	return len(name) <= MaxName &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`"*:<>?|`, r) })
}

// split breaks a path at either kind of slash and folds its dot segments.
// ".." never removes the first keep names.
func split(path string, keep int) []string {
	var names []string
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '\\' || r == '/' }) {
		switch {
		case name != "." && name != "..":
			names = append(names, name)
		case name == ".." && len(names) > keep:
			names = names[:len(names)-1]
		}
	}
	return names
}

// splitAbsolute splits a path that starts with a device or a link.
func splitAbsolute(path string) []string {
	names := split(strings.Replace(path, ":", ":"+separator, 1), 1)
	// Drive names live in these object directories, and titles spell them both ways.
	if len(names) > 0 && (names[0] == "??" || SameName(names[0], "System??")) {
		return names[1:]
	}
	return names
}

func hasPrefix(names, prefix []string) bool {
	return len(names) >= len(prefix) && slices.EqualFunc(names[:len(prefix)], prefix, SameName)
}

// Match reports whether a name fits a directory query's pattern, ignoring
// case: '*' stands for any run of characters and '?' for one. An empty pattern
// and "*.*" fit every name.
func Match(pattern, name string) bool {
	if pattern == "" || pattern == "*.*" {
		return true
	}
	p, n, afterStar, retry := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, retry = p, n
		case p < len(pattern) && (pattern[p] == '?' || upper(pattern[p]) == upper(name[n])):
			p, n = p+1, n+1
		case afterStar >= 0:
			retry++
			p, n = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
