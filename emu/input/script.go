// Package input plays a script of gamepad presses and dialog answers to a title.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/textfile"
)

// MaxScript is the size of the largest script.
const MaxScript = 16 << 20

// pressFrames is how long a press lasts unless its line says.
const pressFrames = 4

// Script is what a player does, by frame. Many machines may play one at once.
// A nil Script does nothing.
type Script struct {
	moves   []line
	answers []line
}

// line is one action of a script.
type line struct {
	Answer
	frame    uint64
	controls controlSet
	length   uint64 // of a press, in frames
}

// Answer is what a script does with a dialog.
type Answer struct {
	// Where is the script's file and line.
	Where  string
	Action Action
	Button uint32 // counted from 0
	Text   string
}

// Action is the verb of a line.
type Action string

// The actions.
const (
	press   Action = "press"
	hold    Action = "hold"
	release Action = "release"

	Choose Action = "answer"
	Type   Action = "type"
	Cancel Action = "cancel"
)

// Read reads a script's file.
func Read(path string) (*Script, error) {
	data, err := textfile.Read(path, MaxScript)
	if err != nil {
		return nil, err
	}
	return Parse(path, textfile.Decode(data))
}

// Parse reads a script's text. Errors call it by name.
func Parse(name, text string) (*Script, error) {
	s, number := new(Script), 0
	for text := range strings.Lines(text) {
		number++
		if first, _ := nextWord(text); first == "" || first[0] == '#' {
			continue
		}
		l, err := parseLine(text)
		l.Where = name + ":" + strconv.Itoa(number)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", l.Where, err)
		case l.controls != 0:
			s.moves = append(s.moves, l)
		default:
			s.answers = append(s.answers, l)
		}
	}
	for _, lines := range [...][]line{s.moves, s.answers} {
		slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.frame, b.frame) })
	}
	return s, nil
}

func nextWord(text string) (word, rest string) {
	for word := range strings.FieldsSeq(text) {
		_, rest, _ = strings.Cut(text, word)
		return word, rest
	}
	return "", ""
}

func parseLine(text string) (l line, err error) {
	frame, rest := nextWord(text)
	l.frame, err = strconv.ParseUint(frame, 10, 64)
	if err != nil {
		return l, fmt.Errorf("a line starts with the number of a frame, not %.40q", frame)
	}
	uncommented, _, _ := strings.Cut(rest, "#")
	verb, operands := nextWord(strings.ToLower(uncommented))
	words := strings.Fields(operands)
	l.Action = Action(verb)
	switch l.Action {
	case press, hold, release:
		err = l.parseControls(words)
	case Choose:
		button, failure := strconv.ParseUint(strings.Join(words, " "), 10, 32)
		l.Button = uint32(button)
		if failure != nil {
			err = errors.New("answer takes the number of a button, counted from 0")
		}
	case Type:
		_, rest = nextWord(rest)
		l.Text, err = parseText(strings.TrimSpace(rest))
	case Cancel:
		if len(words) > 0 {
			err = errors.New("cancel takes nothing more")
		}
	default:
		err = fmt.Errorf("%.40q is not press, hold, release, answer, type or cancel", verb)
	}
	return l, err
}

func (l *line) parseControls(words []string) (err error) {
	l.length = pressFrames
	if i := len(words) - 2; l.Action == press && i >= 0 && words[i] == "for" {
		l.length, err = strconv.ParseUint(words[i+1], 10, 64)
		if err != nil || l.length == 0 {
			return fmt.Errorf("a press lasts for a number of frames, not %.40q", words[i+1])
		}
		words = words[:i]
	}
	if len(words) == 0 {
		return fmt.Errorf("%s takes buttons: %s", l.Action, controlNames())
	}
	for _, word := range words {
		i := slices.IndexFunc(controls[:], func(c control) bool { return c.name == word })
		if i < 0 {
			return fmt.Errorf("%.40q is not one of the buttons: %s", word, controlNames())
		}
		l.controls |= 1 << i
	}
	return nil
}

func parseText(rest string) (string, error) {
	quoted, err := strconv.QuotedPrefix(rest)
	after := strings.TrimSpace(rest[len(quoted):])
	if err != nil || after != "" && after[0] != '#' {
		return "", errors.New(`type takes text in double quotes, such as "Player 1"`)
	}
	return strconv.Unquote(quoted)
}
