// Package conform runs and writes instruction tests in Xenia's format:
// assembly in which each test_ label begins a case, and #_ comments give its
// inputs and the outputs that it must have.
package conform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	casePrefix       = "test_"
	annotationPrefix = "#_"

	registerIn  = "REGISTER_IN"
	registerOut = "REGISTER_OUT"
	memoryIn    = "MEMORY_IN"
	memoryOut   = "MEMORY_OUT"
)

// testCase is one case's annotations.
type testCase struct {
	label   string
	line    int
	in, out contents
}

// contents is some of a machine's registers and memory.
type contents struct {
	registers []registerValue
	memory    []span
}

type registerValue struct {
	register ppc.Register
	value    value
}

func (r registerValue) String() string {
	return r.register.String() + " " + formatValue(r.register, r.value)
}

type span struct {
	addr uint32
	data []byte
}

func (s span) String() string { return fmt.Sprintf("%08X %s", s.addr, formatBytes(s.data)) }

func (c *contents) isEmpty() bool { return len(c.registers)+len(c.memory) == 0 }

// parse finds the cases in a source whose text is clean.
func parse(source asm.Source) ([]testCase, error) {
	var cases []testCase
	number, inComment := source.LineOffset, false
	for line := range strings.Lines(string(source.Text)) {
		number++
		var code, comment string
		code, comment, inComment = splitLine(line, inComment)
		for _, label := range caseLabels(code) {
			cases = append(cases, testCase{label: label, line: number})
		}
		annotation, found := strings.CutPrefix(comment, annotationPrefix)
		// A row of underscores is a rule across the page.
		if !found || strings.HasPrefix(annotation, "__") {
			continue
		}
		err := errors.New("an annotation must follow a test_ label")
		if len(cases) > 0 {
			err = cases[len(cases)-1].annotate(annotation)
		}
		if err != nil {
			return nil, &asm.Error{File: source.Name, Line: number, Cause: err.Error()}
		}
	}
	return cases, nil
}

// caseLabels finds those that stand before any statement of a line's code.
func caseLabels(code string) (labels []string) {
	for statement := range strings.SplitSeq(code, ";") {
		for label, rest, found := strings.Cut(statement, ":"); found; label, rest, found = strings.Cut(rest, ":") {
			if label := strings.TrimSpace(label); strings.HasPrefix(label, casePrefix) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// splitLine parts a line's code from its # comment, leaving out strings and
// /* comments */, which may begin on an earlier line and end on a later one.
func splitLine(line string, inComment bool) (code, comment string, stillInComment bool) {
	inString := false
	for at := 0; at < len(line); at++ {
		switch rest := line[at:]; {
		case inComment:
			if strings.HasPrefix(rest, "*/") {
				line, at, inComment = rest[2:], -1, false
			}
		case inString && rest[0] == '\\':
			at++
		case inString && rest[0] == '"':
			line, at, inString = rest[1:], -1, false
		case inString:
		case rest[0] == '"':
			code, inString = code+line[:at], true
		case rest[0] == '#':
			return strings.TrimSpace(code + line[:at]), rest, false
		case strings.HasPrefix(rest, "/*"):
			code, inComment = code+line[:at], true
			at++
		}
	}
	if !inComment && !inString {
		code += line
	}
	return strings.TrimSpace(code), "", inComment
}

// cutField splits off a text's first word.
func cutField(text string) (field, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func (c *testCase) annotate(text string) error {
	text, _, _ = strings.Cut(text, "#")
	key, text := cutField(text)
	where, text := cutField(text)
	switch strings.ToUpper(key) {
	case registerIn:
		return c.in.addRegister(where, text)
	case registerOut:
		return c.out.addRegister(where, text)
	case memoryIn:
		return c.in.addMemory(where, text)
	case memoryOut:
		return c.out.addMemory(where, text)
	}
	return fmt.Errorf("unknown annotation %.40q: want %s, %s, %s or %s", key, registerIn, registerOut, memoryIn, memoryOut)
}

func (c *contents) addRegister(name, text string) error {
	r, ok := parseRegister(name)
	if !ok {
		return fmt.Errorf("unknown register %.40q", name)
	}
	v, ok := parseValue(r, text)
	if !ok {
		return fmt.Errorf("%.80q is not a value for %v, such as %s", text, r, formatValue(r, value{}))
	}
	c.registers = append(c.registers, registerValue{r, v})
	return nil
}

func (c *contents) addMemory(address, text string) error {
	addr, ok := parseHex(address, 32)
	if !ok {
		return fmt.Errorf("%.40q is not a hexadecimal address", address)
	}
	data, ok := parseBytes(text)
	if !ok {
		return fmt.Errorf("%.80q is not a list of bytes, such as 01 AB", text)
	}
	c.memory = append(c.memory, span{uint32(addr), data})
	return nil
}

// apply sets the registers.
func (c *contents) apply(s *ppc.State) {
	for _, r := range c.registers {
		r.register.Set(s, r.value)
	}
}
