package rules

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xeparity/xeparity/emu/textfile"
)

// MaxFileSize bounds a rules file.
const MaxFileSize = 16 << 20

// reasonMark opens the reason, which runs to the end of the line.
const reasonMark = "reason:"

// selector is a key that a rule may have, and where its pattern is kept.
type selector struct {
	key     string
	pattern *string
}

func (r *Rule) selectors() []selector {
	switch r.Verb {
	case Event:
		return []selector{
			{"finding", &r.Finding}, {"kind", &r.Kind}, {"call", &r.Call}, {"site", &r.Site}, {"thread", &r.Thread},
			{"field", &r.Field}, {"canary", &r.Canary}, {"ours", &r.Ours},
		}
	case Skip:
		return []selector{{"kind", &r.Kind}, {"call", &r.Call}, {"site", &r.Site}, {"thread", &r.Thread}}
	case State:
		return []selector{{"file", &r.File}, {"path", &r.Path}, {"class", &r.Class}}
	}
	return nil
}

// Load reads a rules file. An empty path gives no rules.
func Load(path string) (Set, error) {
	if path == "" {
		return nil, nil
	}
	data, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads rules, one a line. name is for error messages.
func Parse(name string, data []byte) (Set, error) {
	var set Set
	for i, line := range strings.Split(textfile.Decode(data), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		rule, err := parseRule(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		rule.Line = i + 1
		set = append(set, rule)
	}
	return set, nil
}

func parseRule(line string) (Rule, error) {
	verb, rest := cutWord(line)
	r := Rule{Verb: Verb(strings.ToLower(verb))}
	if r.selectors() == nil {
		return r, fmt.Errorf("a rule starts with %s, %s or %s, not %.40q", Event, Skip, State, verb)
	}
	for rest != "" {
		if startsReason(rest) {
			r.Reason = strings.TrimSpace(rest[len(reasonMark):])
			break
		}
		var err error
		rest, err = r.parseSelector(rest)
		if err != nil {
			return r, err
		}
	}
	return r, r.check()
}

func startsReason(text string) bool {
	return len(text) >= len(reasonMark) && strings.EqualFold(text[:len(reasonMark)], reasonMark)
}

// parseSelector takes one key=pattern off the front of text.
func (r *Rule) parseSelector(text string) (rest string, err error) {
	key, value, found := strings.Cut(text, "=")
	key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
	selectors := r.selectors()
	i := slices.IndexFunc(selectors, func(s selector) bool { return s.key == key })
	if !found || i < 0 {
		word, _ := cutWord(text)
		return "", fmt.Errorf("expected %s or %q, found %.40q", r.keys(), reasonMark, word)
	}
	pattern, rest := cutWord(value)
	if startsReason(value) {
		pattern = ""
	}
	if strings.HasPrefix(value, `"`) {
		quoted, err := strconv.QuotedPrefix(value)
		if err != nil {
			return "", fmt.Errorf("%s= has an unclosed quote or a bad escape", key)
		}
		pattern, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = strings.TrimSpace(value[len(quoted):])
	}
	switch {
	case pattern == "":
		return "", fmt.Errorf("%s= has no value", key)
	case *selectors[i].pattern != "":
		return "", fmt.Errorf("%s= is given twice", key)
	}
	*selectors[i].pattern = pattern
	return rest, nil
}

func (r *Rule) check() error {
	if err := r.checkEvents(); err != nil {
		return err
	}
	switch {
	case !slices.ContainsFunc(r.selectors(), func(s selector) bool { return *s.pattern != "" }):
		return fmt.Errorf("a %s rule needs one of %s", r.Verb, r.keys())
	case strings.TrimSpace(r.Reason) == "":
		return errors.New(`a rule needs a reason: end the line with "` + reasonMark + ` why this difference is acceptable"`)
	}
	return nil
}

func (r *Rule) keys() string {
	var keys []string
	for _, s := range r.selectors() {
		keys = append(keys, s.key+"=")
	}
	return strings.Join(keys, ", ")
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// String returns the rule as a file has it, without its reason.
func (r Rule) String() string {
	text := string(r.Verb)
	for _, s := range r.selectors() {
		pattern := *s.pattern
		if pattern == "" {
			continue
		}
		if quoted := strconv.Quote(pattern); strings.Contains(pattern, " ") || startsReason(pattern) || quoted != `"`+pattern+`"` {
			pattern = quoted
		}
		text += " " + s.key + "=" + pattern
	}
	return text
}

// Text returns the rule as a line of a file.
func (r Rule) Text() string {
	return fmt.Sprintf("%s %s %s", r, reasonMark, strings.Join(strings.Fields(r.Reason), " "))
}

// MarshalText returns Text.
func (r Rule) MarshalText() ([]byte, error) { return []byte(r.Text()), nil }

// Write writes the set as a rules file. It refuses a rule that Load would.
func (s Set) Write(out io.Writer) error {
	var text strings.Builder
	for _, r := range s {
		if err := r.check(); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		text.WriteString(r.Text() + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}
