package asm

import "strings"

// value is a number, or an offset from something whose value is not yet known.
type value struct {
	base *symbol // nil for a number
	n    int64
}

// symbol is anything that a value can wait for: a name, the start of a section,
// or an operation on other such values.
type symbol struct {
	name    string
	defined bool
	value   value
	pending *operation // what will define it, if it has no name

	at         place    // of its definition
	section    *section // of a label, or of which it is the start
	size       value
	binding    binding
	variable   bool // .set may define it again
	importSlot bool
	resolving  bool
}

type operation struct {
	op          *operator
	left, right value
}

// binding says how a symbol meets those of other units. The highest wins.
type binding uint8

const (
	unmarked binding = iota
	local            // by .local
	weak
	common
	global
)

// replaceable reports whether another unit's definition may win over this one.
func (s *symbol) replaceable() bool { return s.binding == weak || s.binding == common }

func (s *symbol) define(v value) { s.defined, s.value, s.pending = true, v, nil }

// use is the symbol's value as of now, since .set may change it later.
func (s *symbol) use() value {
	if s.defined && !s.replaceable() {
		return s.value
	}
	return value{base: s}
}

func (a *assembler) symbol(name string) *symbol {
	s := a.symbols[name]
	if s == nil {
		a.hold()
		s = &symbol{name: name}
		a.symbols[name] = s
		a.ordered = append(a.ordered, s)
	}
	return s
}

// fresh returns the symbol of that name, ready to be defined.
func (a *assembler) fresh(name string) *symbol {
	if name == "" || isDigit(name[0]) || nameLength(name) != len(name) {
		a.fail("%s is not a name for a symbol", brief(name))
	}
	s := a.symbol(name)
	if s.defined {
		a.fail("%s is already defined, at %v", brief(name), s.at)
	}
	s.at = a.at.place
	return s
}

// set defines a symbol that may be defined again. Uses that came before any
// definition keep the first.
func (a *assembler) set(name string, v value) {
	if name == "." {
		a.advanceTo(v, 0)
		return
	}
	if old := a.symbols[name]; old != nil && old.variable {
		a.symbols[name] = &symbol{name: name, binding: old.binding}
	}
	s := a.fresh(name)
	s.define(v)
	s.variable = true
}

// numberedLabel is the latest and the next definition of a label such as 1.
type numberedLabel struct{ back, forward *symbol }

func (a *assembler) numberedLabel(digits string) *numberedLabel {
	l := a.numbered[digits]
	if l == nil {
		a.hold()
		l = &numberedLabel{forward: &symbol{name: digits + "f"}}
		a.numbered[digits] = l
	}
	return l
}

func allDigits(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }

func (a *assembler) label(name string) {
	if allDigits(name) {
		l := a.numberedLabel(name)
		l.forward.define(a.current.here())
		l.back, l.forward = l.forward, &symbol{name: l.forward.name}
		return
	}
	s := a.fresh(name)
	s.define(a.current.here())
	s.section = a.current
}

// maxChain bounds how many definitions may wait on each other in a row.
const maxChain = 10000

// resolve reduces a value to a number, or before layout to an offset in a section.
func (a *assembler) resolve(v value, depth int) value {
	s := v.base
	switch {
	case s == nil || a.err != nil:
		return value{n: v.n}
	case s.resolving:
		a.fail("a symbol is defined in terms of itself")
	case depth > maxChain:
		a.fail("a value depends on a chain of more than %d definitions", maxChain)
	case s.defined || s.pending != nil:
		s.resolving = true
		result := a.definition(s, depth+1)
		s.resolving = false
		s.define(result)
		return value{result.base, result.n + v.n}
	case s.section != nil:
		return v
	default:
		a.failUndefined(s.name)
	}
	return value{}
}

func (a *assembler) definition(s *symbol, depth int) value {
	if s.pending == nil {
		return a.resolve(s.value, depth)
	}
	o := s.pending
	result := a.apply(o.op, a.resolve(o.left, depth), a.resolve(o.right, depth))
	if result.base != nil && result.base.pending != nil {
		a.failAddress()
	}
	return result
}

func (a *assembler) failUndefined(name string) {
	switch _, _, isRegister := register(name); {
	case isRegister:
		a.fail("%s is a register, where a number or an address is needed", name)
	case isDigit(name[0]):
		a.fail("no label %s: follows %s", name[:len(name)-1], name)
	case a.unit != nil:
		a.fail("%s must be defined before this line", brief(name))
	default:
		a.fail("undefined symbol %s%s", brief(name), a.suggestSymbol(name))
	}
}

func (a *assembler) failAddress() {
	if a.unit == nil {
		a.fail("this refers to a section that is not loaded")
	}
	a.fail("a number is needed here, and addresses are not known until all is assembled")
}

// number is a value that must be known now.
func (a *assembler) number(v value) int64 {
	if v = a.resolve(v, 0); v.base != nil {
		a.failAddress()
	}
	return v.n
}
