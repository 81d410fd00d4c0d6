package abi

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The parser of the notation that types.txt describes. The text is our own, so
// a mistake in it panics, and a test parses all of it.

const ntHz = 10_000_000

var scalars = map[string]Type{
	"void": {}, "unused": {Bits: 32}, "pad": {Bits: 8},
	"u8": {Kind: KindNumber, Bits: 8}, "u16": {Kind: KindNumber, Bits: 16},
	"u32": {Kind: KindNumber, Bits: 32}, "u64": {Kind: KindNumber, Bits: 64},
	"i32": {Kind: KindNumber, Bits: 32, Signed: true}, "i64": {Kind: KindNumber, Bits: 64, Signed: true},
	"flags": {Kind: KindFlags, Bits: 32}, "boolean": {Kind: KindBool, Bits: 8}, "bool": {Kind: KindBool, Bits: 32},
	"single": {Kind: KindFloat, Bits: 32}, "double": {Kind: KindFloat, Bits: 64},
	"status": {Kind: KindStatus, Bits: 32}, "error": {Kind: KindError, Bits: 32}, "hresult": {Kind: KindHResult, Bits: 32},
	"handle": {Kind: KindHandle, Bits: 32}, "object": {Kind: KindObject, Bits: 32}, "body": {Kind: KindBody, Bits: 32},
	"address": {Kind: KindAddress, Bits: 32}, "physical": {Kind: KindPhysical, Bits: 32},
	"opaque": {Kind: KindOpaque, Bits: 32}, "tid": {Kind: KindThreadID, Bits: 32},
	"systemtime": {Kind: KindClock, Bits: 64, Hz: ntHz}, "uptime": {Kind: KindClock, Bits: 64, Hz: ntHz},
	"counter": {Kind: KindClock, Bits: 64, Hz: 50_000_000}, "tickcount": {Kind: KindClock, Bits: 32, Hz: 1000},
	"date": {Kind: KindDate, Bits: 64, Hz: ntHz}, "ticks": {Kind: KindTimeout, Bits: 64, Signed: true, Hz: ntHz},
	"datepart": {Kind: KindDate, Bits: 16}, "ms": {Kind: KindTimeout, Bits: 32, Hz: 1000}, "us": {Kind: KindTimeout, Bits: 32, Hz: 1_000_000},
	"chosen": {Kind: KindChosen, Bits: 32}, "chosen64": {Kind: KindChosen, Bits: 64}, "noise": {Kind: KindChosen, Bits: 8},
	"bytes": {Kind: KindBytes, Bits: 8}, "text": {Kind: KindText, Bits: 8}, "wide": {Kind: KindText, Bits: 16},
	"printed": {Kind: KindPrinted, Bits: 8}, "wprinted": {Kind: KindPrinted, Bits: 16},
}

var (
	traits = map[string]Trait{
		"variadic": Variadic, "noreturn": NoReturn, "blocks": Blocks, "prints": Prints, "frames": Frames,
		"endstitle": NoReturn | EndsTitle, "resolves": Resolves,
	}
	tests = map[string]Test{"always": Always, "zero": IfZero, "nonzero": IfNotZero, "notnegative": IfNotNegative}
)

//go:embed types.txt
var typesText string

// definitions holds the rest of each line of types.txt, by its first word.
var definitions = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(typesText) {
		if name, rest, ok := strings.Cut(strings.TrimSpace(line), " "); ok && name != "#" {
			all[name] = rest
		}
	}
	return all
})

type parser struct {
	*Signature
	pointers []string // what each argument points to
}

func (p *parser) check(ok bool, word string) {
	if !ok {
		panic(fmt.Sprintf("BUG: %q in the signature of %s", word, p.Name))
	}
}

func parseSignature(name, text string) *Signature {
	if other, same := strings.CutPrefix(text, "= "); same {
		s := *SignatureOf(other)
		s.Name = name
		return &s
	}
	p := parser{Signature: &Signature{Name: name}}
	values, facts, _ := strings.Cut(text, "|")
	words := strings.Fields(values)
	p.Result = p.scalar(words[0])
	for _, word := range words[1:] {
		p.argument(word)
	}
	for i, steps := range p.pointers {
		for step := range strings.SplitSeq(steps, "&") {
			if step != "" {
				p.capture(uint8(i), step)
			}
		}
	}
	for fact := range strings.FieldsSeq(facts) {
		p.fact(fact)
	}
	return p.Signature
}

func (p *parser) scalar(word string) Type {
	name, timing := strings.CutPrefix(word, "~")
	t, ok := scalars[name]
	p.check(ok, word)
	t.Name, t.Timing = name, timing
	return t
}

func (p *parser) number(word string) uint32 {
	n, err := strconv.ParseUint(word, 0, 32)
	p.check(err == nil, word)
	return uint32(n)
}

func isNumber(word string) bool { return word[0] >= '0' && word[0] <= '9' }

func (p *parser) argument(word string) {
	name, typ, _ := strings.Cut(word, ":")
	typ = cmp.Or(definitions()[typ], typ, "unused")
	own, steps, _ := strings.Cut(typ, "&")
	if strings.Contains(own, "(") {
		own, steps = "address", typ
	}
	p.Args, p.pointers = append(p.Args, Arg{name, p.scalar(own)}), append(p.pointers, steps)
}

func (p *parser) position(name string) uint8 {
	i := slices.IndexFunc(p.Args, func(a Arg) bool { return a.Name == name })
	p.check(i >= 0, name)
	return uint8(i)
}

// cutCount splits TYPE[COUNT].
func cutCount(word string) (typ, count string, isArray bool) {
	return strings.Cut(strings.TrimSuffix(word, "]"), "[")
}

// layoutOf returns a structure of types.txt, or a lone value.
func (p *parser) layoutOf(name string) *layout {
	l := &layout{}
	for word := range strings.FieldsSeq(cmp.Or(definitions()[name], ":"+name)) {
		if value, other, isCase := strings.Cut(word, "="); isCase {
			if l.cases == nil {
				l.cases = map[uint32]*layout{}
			}
			l.cases[p.number(value)] = p.layoutOf(other)
		} else {
			p.field(l, word)
		}
	}
	return l
}

func (p *parser) field(l *layout, word string) {
	name, typ, _ := strings.Cut(word, ":")
	typ, count, isArray := cutCount(typ)
	if definitions()[typ] != "" {
		inner := p.layoutOf(typ)
		for _, f := range inner.Fields {
			f.Name, f.Offset = strings.TrimPrefix(name+"."+f.Name, "."), l.size+f.Offset
			l.Fields = append(l.Fields, f)
		}
		l.size += inner.size
		return
	}
	f := Field{Name: name, Type: p.scalar(typ), Offset: l.size}
	if f.Size = uint32(f.Bits / 8); isArray {
		f.Size *= p.number(cmp.Or(count, "0"))
	}
	l.Fields, l.size = append(l.Fields, f), l.size+f.Size
}

func (p *parser) capture(arg uint8, step string) {
	direction, rest, _ := strings.Cut(strings.TrimSuffix(step, ")"), "(")
	options := strings.Split(rest, ",")
	c := Capture{
		Name: p.Args[arg].Name, When: p.Success(), IfArg: None, Arg: arg, Via: None,
		Max: Operand{Scale: 1<<32 - 1}, selector: None,
	}
	p.contents(&c, options[0])
	for _, option := range options[1:] {
		p.option(&c, option)
	}
	p.check(slices.Contains([]string{"in", "out", "inout", "own"}, direction), step)
	if strings.HasSuffix(direction, "out") {
		p.Out = append(p.Out, c)
		p.Out[len(p.Out)-1].Resolved = false
	}
	switch c.When = Always; direction {
	case "in", "inout":
		c.Resolved = c.Resolved || c.IsText()
		p.In = append(p.In, c)
	case "own":
		p.Unlogged = append(p.Unlogged, c)
	}
}

func (p *parser) contents(c *Capture, word string) {
	typ, count, isArray := cutCount(word)
	c.layout = p.layoutOf(typ)
	if c.Size = (Operand{Scale: c.layout.size}); isArray {
		c.Size = p.operand(count, c.layout.size)
	}
	first := &c.layout.Fields[0]
	switch {
	case first.Name != "" || first.Kind < KindBytes && first.Type.Name != "noise":
		c.repeats = isArray
		return
	case first.Kind < KindText:
		c.Form = AsBuffer
	default:
		if c.Form = AsText + Form(first.Bits/16); !isArray {
			c.Size.Scale = MaxText
		}
	}
	first.Size = 0
}

func (p *parser) option(c *Capture, option string) {
	key, value, _ := strings.Cut(option, "=")
	switch key {
	case "as":
		c.Name = value
	case "if":
		name, number, _ := strings.Cut(value, "=")
		c.IfArg, c.IfValue = p.position(name), p.number(number)
	case "via":
		c.Via = uint8(p.number(value))
	case "at":
		c.At = p.number(value)
	case "counted":
		c.Counted = true
	case "size":
		c.Size = p.operand(value, 1)
	case "max":
		c.Max = p.operand(value, 1)
	case "by":
		c.selector = p.position(value)
	case "resolved":
		c.Resolved = true
	default:
		test, ok := tests[key]
		p.check(ok, option)
		c.When = test
	}
}

func (p *parser) operand(word string, scale uint32) Operand {
	if term, factor, ok := strings.Cut(word, "*"); ok {
		word, scale = term, scale*p.number(factor)
	}
	switch name, offset, inMemory := strings.Cut(word, "@"); {
	case isNumber(word):
		return Operand{Scale: scale * p.number(word)}
	case word == "result":
		return Operand{Source: FromResult, Scale: scale}
	case inMemory:
		return Operand{FromMemory, p.position(name), p.number(offset), scale}
	}
	return Operand{Source: FromArgument, Arg: p.position(word), Scale: scale}
}

func (p *parser) fact(word string) {
	key, value, isRole := strings.Cut(word, "=")
	if !isRole {
		p.check(traits[key] != 0, word)
		p.Traits |= traits[key]
		return
	}
	role := map[string]*Ref{
		"allocates": &p.Allocates, "top": &p.Top, "size": &p.Size, "align": &p.Align, "at": &p.At,
		"frees": &p.Frees, "if": &p.If, "mask": &p.Mask, "follows": &p.Follows,
		"creates": &p.Creates, "closes": &p.Closes, "waits": &p.Waits, "timeout": &p.Timeout, "signals": &p.Signals,
		"locks": &p.Locks, "unlocks": &p.Unlocks, "start": &p.Start, "context": &p.Context,
	}[key]
	p.check(role != nil, word)
	if *role = p.ref(value); role == &p.Waits || role == &p.Timeout {
		p.Traits |= Blocks
	}
}

func (p *parser) ref(word string) Ref {
	side, name, captured := strings.Cut(word, ".")
	switch {
	case isNumber(word):
		return Ref{Place: InConstant, Value: p.number(word)}
	case word == "result":
		return Ref{Place: InResult}
	case !captured:
		return Ref{Place: InArgument, Index: int(p.position(word))}
	}
	place, captures := InInput, p.In
	if side == "out" {
		place, captures = InOutput, p.Out
	}
	i := slices.IndexFunc(captures, func(c Capture) bool { return c.Name == name })
	p.check(i >= 0, word)
	return Ref{Place: place, Index: i}
}
