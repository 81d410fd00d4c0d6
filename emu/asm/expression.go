package asm

import (
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// parser reads expressions from the front of its text.
type parser struct {
	*assembler
	text string
	// kind is the operand being read. Only a register operand takes register
	// names, so that a C function may be called f1.
	kind  ppc.OperandKind
	spr   bool // names such as lr are numbers
	half  bool // a suffix such as @l was read
	depth int
}

// value reads text as one expression.
func (a *assembler) value(text string) value {
	p := parser{assembler: a, text: text}
	v := p.expression()
	p.end()
	return v
}

// constant reads an expression whose value must be known now.
func (a *assembler) constant(text string) int64 { return a.number(a.value(text)) }

// bounded is constant for a value that must be from 0 to most.
func (a *assembler) bounded(text string, most int64) int {
	n := a.constant(text)
	if n < 0 || n > most {
		a.fail("%d is not between 0 and %d", n, most)
		return 0
	}
	return int(n)
}

func (p *parser) accept(c byte) bool {
	if p.text = skipSpace(p.text); p.text == "" || p.text[0] != c {
		return false
	}
	p.text = p.text[1:]
	return true
}

func (p *parser) expect(c byte) {
	if !p.accept(c) {
		p.failExpected(strconv.QuoteRune(rune(c)))
	}
}

func (p *parser) end() {
	if p.text = skipSpace(p.text); p.text != "" {
		p.fail("unexpected %s", brief(p.text))
	}
}

func (p *parser) failExpected(what string) {
	if p.text == "" {
		p.fail("%s is missing", what)
	}
	p.fail("expected %s, not %s", what, brief(p.text))
}

func (p *parser) word() string {
	n := nameLength(p.text)
	word := p.text[:n]
	p.text = p.text[n:]
	return word
}

// expression reads a value and its suffix, which applies to all of it:
// a+4@l and a@l+4 are both (a+4)@l.
func (p *parser) expression() value {
	v := p.binary(p.unary(), precedenceOr)
	if !p.accept('@') {
		return v
	}
	suffix := strings.ToLower(p.word())
	v = p.binary(v, precedenceOr)
	if h, ok := halves[suffix]; ok {
		p.half = true
		return p.halfOf(v, h)
	}
	if suffix != "local" && suffix != "plt" {
		p.fail("the suffix %s is not supported: compile C with -fno-pic -msdata=none and no thread-local variables", brief("@"+suffix))
	}
	return v
}

func (p *parser) binary(left value, least int) value {
	for p.err == nil {
		op := p.nextOperator()
		if op == nil || op.precedence < least {
			break
		}
		p.text = p.text[len(op.text):]
		left = p.apply(op, left, p.binary(p.unary(), op.precedence+1))
	}
	return left
}

func (p *parser) nextOperator() *operator {
	if p.text = skipSpace(p.text); p.text == "" || p.text[0] == '(' || p.text[0] == ')' {
		return nil
	}
	for _, op := range operators {
		if op.text[0] == p.text[0] && strings.HasPrefix(p.text, op.text) {
			return op
		}
	}
	return nil
}

func (p *parser) unary() value {
	if p.text = skipSpace(p.text); p.text != "" && isNameByte(p.text[0]) {
		return p.atom(p.word())
	}
	if p.depth++; p.depth > MaxNesting {
		p.fail("the expression is nested more than %d deep", MaxNesting)
		return value{}
	}
	v := p.prefixed()
	p.depth--
	return v
}

func (p *parser) prefixed() value {
	switch {
	case p.accept('('):
		v := p.expression()
		p.expect(')')
		return v
	case p.accept('+'):
		return p.unary()
	case p.accept('-'):
		return p.apply(opSubtract, value{}, p.unary())
	case p.accept('~'):
		return p.apply(opXor, p.unary(), value{n: -1})
	case p.accept('!'):
		return p.apply(opNot, p.unary(), value{})
	case p.accept('\''):
		c := p.character()
		p.text = strings.TrimPrefix(p.text, "'")
		return value{n: int64(c)}
	case len(p.text) > 1 && isNameByte(p.text[1]) && !isDigit(p.text[1]) && p.accept('%'):
		return p.atom(p.word())
	}
	p.failExpected("a value")
	return value{}
}

func (p *parser) atom(word string) value {
	if isDigit(word[0]) {
		return p.numeral(word)
	}
	if n, ok := p.registerOperand(word); ok {
		return value{n: n}
	}
	if word == "." || word == "$" {
		return p.current.here()
	}
	v := p.symbol(word).use()
	if v.base != nil && !v.base.defined && v.n == 0 {
		// The symbol may stand for a register, as after .set count, r5.
		if n, ok := p.registerOperand(v.base.name); ok {
			return value{n: n}
		}
	}
	return v
}

// numeral reads a number, or a use of a numbered label.
func (p *parser) numeral(word string) value {
	if digits, direction := word[:len(word)-1], word[len(word)-1]; (direction == 'f' || direction == 'b') && allDigits(digits) {
		l := p.numberedLabel(digits)
		if direction == 'f' {
			return l.forward.use()
		}
		if l.back == nil {
			p.fail("no label %s: comes before %s", digits, word)
			return value{}
		}
		return l.back.use()
	}
	n, err := strconv.ParseUint(strings.TrimRight(word, "uUlL"), 0, 64)
	if err != nil {
		p.fail("%s is not a number of at most 64 bits", brief(word))
	}
	return value{n: int64(n)}
}

// character reads one byte of a string or a character constant.
func (p *parser) character() byte {
	if p.text == "" || p.text == `\` {
		p.fail("a closing quote is missing")
		return 0
	}
	c := p.text[0]
	if p.text = p.text[1:]; c != '\\' {
		return c
	}
	switch c = p.text[0]; {
	case '0' <= c && c <= '7':
		return p.escapedNumber(8, 3)
	case c == 'x' || c == 'X':
		p.text = p.text[1:]
		return p.escapedNumber(16, len(p.text))
	}
	p.text = p.text[1:]
	if i := strings.IndexByte("bfnrtv", c); i >= 0 {
		return "\b\f\n\r\t\v"[i]
	}
	// GNU as drops the backslash, which would quietly spoil a path such as "game:\data".
	if isNameByte(c) {
		p.fail(`unknown escape %s: write a backslash as \\`, `\`+string(rune(c)))
	}
	return c
}

func (p *parser) escapedNumber(base, maxDigits int) (c byte) {
	for ; maxDigits > 0 && p.text != ""; maxDigits-- {
		digit, err := strconv.ParseUint(p.text[:1], base, 8)
		if err != nil {
			break
		}
		c, p.text = c*byte(base)+byte(digit), p.text[1:]
	}
	return c
}

// quoted reads text as one string, or several side by side.
func (a *assembler) quoted(text string) string {
	p := parser{assembler: a, text: text}
	var out []byte
	if !p.accept('"') {
		p.failExpected("a string in double quotes")
	}
	for p.err == nil {
		if !strings.HasPrefix(p.text, `"`) {
			out = append(out, p.character())
		} else if p.text = p.text[1:]; !p.accept('"') {
			break
		}
	}
	p.end()
	return string(out)
}
