package asm

import (
	"math"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// argument is an operand of a built-in macro: an offset, plus a register if
// there is one, and then perhaps what memory holds at that address.
type argument struct {
	offset   value
	register int64 // or noRegister
	indirect bool
}

const noRegister = -1

func (g argument) isRegister() bool {
	return g.register != noRegister && g.offset == value{} && !g.indirect
}

// argument reads r3, an expression, 8(r1), a string, or one of the first three in brackets.
func (a *assembler) argument(text string) argument {
	switch {
	case strings.HasPrefix(text, `"`):
		return argument{offset: a.literal(terminated(a.quoted(text))), register: noRegister}
	case strings.HasPrefix(text, `L"`):
		return argument{offset: a.literal(wide(a.quoted(text[1:]))), register: noRegister}
	case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		g := a.directArgument(strings.TrimSpace(text[1 : len(text)-1]))
		g.indirect = true
		return g
	}
	return a.directArgument(text)
}

func (a *assembler) directArgument(text string) argument {
	p := parser{assembler: a, text: text}
	g := argument{offset: p.expression(), register: noRegister}
	if s := g.offset.base; s != nil && !s.defined {
		if kind, n, ok := register(s.name); ok && kind == ppc.GPR {
			g = argument{offset: value{n: g.offset.n}, register: n}
		}
	}
	if g.register == noRegister && strings.HasPrefix(skipSpace(p.text), "(") {
		g.register = a.number(p.baseRegister())
		if p.half && g.offset.base == nil {
			g.offset.n = int64(int16(g.offset.n))
		}
	}
	if p.end(); g.register == 0 && g.offset != (value{}) {
		a.fail("r0 cannot be the base of an address")
	}
	return g
}

// gpr reads an operand that must be a general register.
func (a *assembler) gpr(text string) int64 {
	p := parser{assembler: a, text: text, kind: ppc.GPR}
	v := p.expression()
	p.end()
	return a.number(v)
}

// literal puts constant bytes in the image and returns their address.
func (a *assembler) literal(b []byte) (addr value) {
	a.aside(a.section("literals", classReadOnly), func() {
		a.skip(a.padding(wordSize))
		addr = a.current.here()
		a.emitBytes(b)
	})
	return addr
}

// op emits an instruction for a built-in macro.
func (a *assembler) op(name string, args ...int64) {
	var values [maxOperands]value
	for i, n := range args {
		values[i].n = n
	}
	a.emitInstruction(spelling(name, len(args)), values[:len(args)], 0)
}

// opWith is op with one operand, at index i, that may not be known yet.
func (a *assembler) opWith(name string, i int, v value, others ...int64) {
	var values [maxOperands]value
	for j, n := range others {
		values[j].n = n
	}
	copy(values[i+1:], values[i:len(others)])
	values[i] = v
	var halves uint8
	if v.base != nil && v.base.pending != nil && v.base.pending.op == opHalf {
		halves = 1 << i
	}
	a.emitInstruction(spelling(name, len(others)+1), values[:len(others)+1], halves)
}

// load puts an argument in a register, and changes no other. A memory operand
// is read with the named instruction.
func (a *assembler) load(to int64, g argument, read string) {
	if g.indirect && g.register == noRegister {
		a.loadValue(to, g.offset)
		g.register, g.offset = to, value{}
	}
	switch {
	case g.indirect && g.register == 0:
		a.fail("r0 cannot hold the address of a memory operand")
	case g.indirect:
		a.opWith(read, 1, g.offset, to, g.register)
	case g.register == noRegister:
		a.loadValue(to, g.offset)
	case !g.isRegister():
		a.opWith("addi", 2, g.offset, to, g.register)
	case g.register != to:
		a.op("mr", to, g.register)
	}
}

// loadValue loads a known number exactly. Anything else is 32 bits, and is
// sign-extended as compiled code leaves an address.
func (a *assembler) loadValue(to int64, v value) {
	if v.base != nil {
		v = a.apply(opWord, v, value{})
		a.opWith("lis", 1, a.halfOf(v, highHalf), to)
		a.opWith("ori", 2, a.halfOf(v, lowHalf), to, to)
		return
	}
	or := func(name string, half int64) {
		if half&0xFFFF != 0 {
			a.op(name, to, to, half&0xFFFF)
		}
	}
	switch n := v.n; {
	case n >= math.MinInt16 && n <= math.MaxInt16:
		a.op("li", to, n)
	case n >= math.MinInt32 && n <= math.MaxInt32:
		a.op("lis", to, n>>16)
		or("ori", n)
	default:
		if a.loadValue(to, value{n: n >> 32}); n>>32 != 0 {
			a.op("sldi", to, to, 32)
		}
		or("oris", n>>16)
		or("ori", n)
	}
}
