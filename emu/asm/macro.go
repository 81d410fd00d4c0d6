package asm

import (
	"strconv"
	"strings"
)

type macro struct {
	name       string
	parameters []parameter
	source     *Source
	body       []statement
	unit       *unit
}

type parameter struct {
	name, fallback string
	required       bool
	takesRest      bool
}

// maxParameters keeps the search for a parameter's name short.
const maxParameters = 256

// blockEnd is the directive that closes the block that word opens, or "".
func blockEnd(word string) string {
	switch word {
	case ".macro":
		return ".endm"
	case ".rept", ".irp", ".irpc":
		return ".endr"
	}
	return ""
}

// block splits list after the body of the block that word has just opened.
func (a *assembler) block(word string, list []statement) (body, rest []statement) {
	end, depth := blockEnd(word), 1
	for i, s := range list {
		if inner, _ := s.head(); blockEnd(inner) == end {
			depth++
		} else if inner == end {
			if depth--; depth == 0 {
				return list[:i], list[i+1:]
			}
		}
	}
	a.fail("this %s has no %s", word, end)
	return nil, nil
}

func (a *assembler) expandBlock(source *Source, word, text string, body []statement) {
	if word == ".rept" {
		a.repeatBlock(source, max(a.constant(text), 0), body)
		return
	}
	name, text, _ := cutOperand(text, true)
	if name == "" || nameLength(name) != len(name) {
		a.fail("%s needs a name, not %s", word, brief(name))
	}
	if word == ".macro" {
		a.defineMacro(&macro{name: strings.ToLower(name), source: source, body: body, unit: a.unit}, text)
		return
	}
	parameters := []parameter{{name: name}}
	for more := true; more && !a.stopped(); {
		var item string
		if word == ".irp" {
			item, text, more = cutOperand(text, true)
		} else if text = skipSpace(text); text != "" {
			item, text, more = text[:1], text[1:], len(text) > 1
		} else {
			more = false
		}
		a.run(source, a.substitute(source, body, parameters, []string{unquote(item)}))
	}
}

func (a *assembler) repeatBlock(source *Source, count int64, body []statement) {
	cost := 0
	for _, s := range body {
		cost += len(s.text) + statementCost
	}
	if cost == 0 || !a.spend(int(min(count, MaxExpansion)), cost) {
		return
	}
	for ; count > 0 && !a.stopped(); count-- {
		a.run(source, body)
	}
}

func (a *assembler) defineMacro(m *macro, text string) {
	if old := a.macros[m.name]; old != nil && old.unit == a.unit {
		a.fail("the macro %s is already defined", brief(m.name))
	}
	for more := skipSpace(text) != ""; more && a.err == nil; {
		var field string
		field, text, more = cutOperand(text, true)
		field, fallback, _ := strings.Cut(field, "=")
		name, qualifier, _ := strings.Cut(strings.TrimSpace(field), ":")
		p := parameter{name, unquote(skipSpace(fallback)), qualifier == "req", qualifier == "vararg"}
		if name == "" || nameLength(name) != len(name) || qualifier != "" && !p.required && !p.takesRest {
			a.fail("%s is not a parameter", brief(field))
		}
		if m.parameters = append(m.parameters, p); len(m.parameters) > maxParameters {
			a.fail("a macro has at most %d parameters", maxParameters)
		}
	}
	a.macros[m.name] = m
}

// unquote removes the quotes that let an argument hold commas or spaces.
func unquote(arg string) string {
	if len(arg) >= 2 && arg[0] == '"' && quotedLength(arg) == len(arg) {
		return arg[1 : len(arg)-1]
	}
	return arg
}

func (a *assembler) callMacro(m *macro, text string) {
	body := a.substitute(m.source, m.body, m.parameters, a.bind(m, text))
	a.macroCalls++
	a.macroDepth++
	a.run(m.source, body)
	a.macroDepth--
	if a.unwinding == leavingMacro {
		a.unwinding = running
	}
}

// bind gives each parameter its argument: by position, as name=value, or its default.
func (a *assembler) bind(m *macro, text string) []string {
	args := make([]string, len(m.parameters))
	for next, more := 0, skipSpace(text) != ""; more && a.err == nil; {
		whole := skipSpace(text)
		var arg string
		arg, text, more = cutOperand(text, true)
		name, given, isPair := strings.Cut(arg, "=")
		switch named := findParameter(m.parameters, strings.TrimSpace(name)); {
		case isPair && named >= 0 && !strings.HasPrefix(given, "="):
			args[named] = unquote(skipSpace(given))
		case next == len(args):
			a.fail("the macro %s has %d parameters, and is given more", m.name, len(args))
		case m.parameters[next].takesRest:
			args[next], more = whole, false
		default:
			args[next] = unquote(arg)
			next++
		}
	}
	for i, p := range m.parameters {
		if args[i] == "" && p.required {
			a.fail("the macro %s needs a value for %s", m.name, p.name)
		} else if args[i] == "" {
			args[i] = p.fallback
		}
	}
	return args
}

func findParameter(parameters []parameter, name string) int {
	for i := range parameters {
		if parameters[i].name == name {
			return i
		}
	}
	return -1
}

// substitute puts arguments into a body. What results is split again, since
// it may now hold labels.
func (a *assembler) substitute(source *Source, body []statement, parameters []parameter, args []string) []statement {
	out := make([]statement, 0, len(body))
	a.spend(1+len(parameters), statementCost)
	for _, s := range body {
		if !a.spend(1, len(s.text)+statementCost) {
			return nil
		}
		if strings.Contains(s.text, `\`) {
			out = a.split(out, a.replace(s.text, parameters, args), place{source, int(s.line)})
		} else {
			out = append(out, s)
		}
	}
	return out
}

func (a *assembler) replace(text string, parameters []parameter, args []string) string {
	var out strings.Builder
	for a.err == nil {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			break
		}
		n := nameLength(after)
		replacement := `\`
		switch i := findParameter(parameters, after[:n]); {
		case i >= 0:
			replacement, after = args[i], after[n:]
		case strings.HasPrefix(after, "()"):
			replacement, after = "", after[2:]
		case strings.HasPrefix(after, "@"):
			replacement, after = strconv.Itoa(a.macroCalls), after[1:]
		case strings.HasPrefix(after, `\`):
			replacement, after = `\\`, after[1:]
		}
		if a.spend(1, len(replacement)) {
			out.WriteString(replacement)
		}
		text = after
	}
	return out.String()
}
