package asm

import (
	"path/filepath"
	"strings"
)

// unwinding says why the remaining statements are passed over.
type unwinding uint8

const (
	running      unwinding = iota
	leavingMacro           // after .exitm
	leavingUnit            // after .end
)

// statementCost is what an expanded statement counts as, beside its text.
const statementCost = 16

func (a *assembler) moveTo(p place) {
	if a.macroDepth > 0 {
		a.at.inMacro = p
	} else {
		a.at = position{place: p}
	}
}

func (a *assembler) stopped() bool { return a.err != nil || a.unwinding != running }

// run assembles a file, or the body of a macro or a repeat.
func (a *assembler) run(source *Source, list []statement) {
	if a.nesting++; a.nesting > MaxNesting {
		a.fail("macros, repeats and includes are nested more than %d deep", MaxNesting)
	}
	var open conditions
	for len(list) > 0 && !a.stopped() {
		s := list[0]
		list = list[1:]
		a.moveTo(place{source, int(s.line)})
		word, rest := s.head()
		switch {
		case a.conditional(&open, word, rest, s.line) || open.skipping():
		case s.label:
			a.label(s.text)
		case blockEnd(word) != "":
			var body []statement
			body, list = a.block(word, list)
			a.expandBlock(source, word, rest, body)
		default:
			a.execute(s, word, rest)
		}
	}
	if len(open) > 0 && !a.stopped() {
		a.moveTo(place{source, int(open[len(open)-1].line)})
		a.fail("this .if has no .endif")
	}
	a.nesting--
}

func (a *assembler) execute(s statement, word, rest string) {
	if expression, ok := strings.CutPrefix(skipSpace(rest), "="); ok {
		a.set(s.text[:len(s.text)-len(rest)], a.value(expression))
		return
	}
	if m := a.macros[word]; m != nil {
		a.callMacro(m, rest)
		return
	}
	if d, ok := directives()[word]; ok {
		a.directive(word, d, rest)
		return
	}
	switch {
	case word == ".include":
		a.include(rest)
	case word == ".purgem":
		delete(a.macros, strings.ToLower(skipSpace(rest)))
	case word == ".exitm" && a.macroDepth > 0:
		a.unwinding = leavingMacro
	case word == ".end":
		a.unwinding = leavingUnit
	case word == ".exitm" || word == ".endm" || word == ".endr":
		a.fail("%s is outside the block that it would end", word)
	case strings.HasPrefix(word, ".cfi_"):
	case word == "":
		a.fail("expected an instruction, not %s", brief(s.text))
	case word[0] == '.':
		a.fail("unknown directive %s", brief(word))
	case !a.instruction(word, rest):
		a.fail("unknown instruction %s", brief(word))
	}
}

// open reads the file that a quoted operand names, from beside the current source.
func (a *assembler) open(operand string) *Source {
	from := a.at.source
	if a.macroDepth > 0 {
		from = a.at.inMacro.source
	}
	path := filepath.FromSlash(strings.ReplaceAll(a.quoted(operand), `\`, "/"))
	if from.Path == "" {
		a.fail("this source is not a file, so it cannot include one")
	}
	if a.err != nil {
		return &Source{}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from.Path), path)
	}
	source, err := a.opts.read(path)
	if err != nil {
		a.fail("%v", err)
	}
	// Opening a file takes as long as assembling some hundreds of statements.
	const openCost = 4096
	a.spend(1, openCost)
	return &source
}

func (a *assembler) include(operand string) {
	source := a.open(operand)
	if a.spend(1, len(source.Text)) {
		a.run(source, a.statements(source))
	}
}

// spend charges count times cost to the limit on expansion, and reports whether to go on.
func (a *assembler) spend(count, cost int) bool {
	if cost > 0 && count > (MaxExpansion-a.expanded)/cost {
		a.fail("macros, repeats and includes expand to more than %d MiB", MaxExpansion>>20)
		return false
	}
	a.expanded += count * cost
	return a.err == nil
}

// condition is an open .if.
type condition struct {
	line    int32
	active  bool // this branch is being assembled
	settled bool // no later branch is
	sawElse bool
}

type conditions []condition

func (c conditions) skipping() bool { return len(c) > 0 && !c[len(c)-1].active }

// conditional handles .if and its kin, and reports whether word is one of them.
func (a *assembler) conditional(open *conditions, word, rest string, line int32) bool {
	if test, ok := strings.CutPrefix(word, ".if"); ok {
		skipping := open.skipping()
		holds := !skipping && a.test(test, skipSpace(rest))
		*open = append(*open, condition{line: line, active: holds, settled: holds || skipping})
		return true
	}
	if word != ".else" && word != ".elseif" && word != ".endif" {
		return false
	}
	last := len(*open) - 1
	switch {
	case last < 0:
		a.fail("%s has no .if", word)
	case word == ".endif":
		*open = (*open)[:last]
	case (*open)[last].sawElse:
		a.fail("%s comes after .else", word)
	default:
		c := &(*open)[last]
		c.sawElse = word == ".else"
		c.active = !c.settled && (c.sawElse || a.constant(rest) != 0)
		c.settled = c.settled || c.active
	}
	return true
}

// test evaluates the directive whose name is .if and then kind.
func (a *assembler) test(kind, text string) bool {
	switch kind {
	case "", "ne":
		return a.constant(text) != 0
	case "eq":
		return a.constant(text) == 0
	case "lt":
		return a.constant(text) < 0
	case "le":
		return a.constant(text) <= 0
	case "gt":
		return a.constant(text) > 0
	case "ge":
		return a.constant(text) >= 0
	case "def", "ndef", "notdef":
		return a.symbol(text).defined == (kind == "def")
	case "b", "nb":
		return (text == "") == (kind == "b")
	case "c", "nc", "eqs", "nes":
		first, second, _ := cutOperand(text, false)
		return (first == skipSpace(second)) == (kind[0] != 'n')
	}
	a.fail("unknown directive %s", brief(".if"+kind))
	return false
}
