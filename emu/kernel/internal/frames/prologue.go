package frames

import "github.com/xeparity/xeparity/emu/ppc"

// value is what a register holds, in terms of the function's entry.
type value struct {
	kind kind
	n    uint32
}

type kind uint8

const (
	unknown  kind = iota
	constant      // n
	onStack       // r1 plus n
	general       // the caller's register n
	floating
	vector
	link
	conditions
)

func (v value) plus(w value) value {
	switch {
	case v.kind == constant && (w.kind == constant || w.kind == onStack):
		return value{w.kind, v.n + w.n}
	case v.kind == onStack && w.kind == constant:
		return value{onStack, v.n + w.n}
	}
	return value{}
}

// save is a caller's register, stored at an offset from r1 at entry.
type save struct {
	of           value
	offset, size uint32
}

// prologue is the effect of the first instructions of a function.
type prologue struct {
	gpr    [32]value
	saves  []save
	framed bool
}

// firstPreserved is the lowest register, in each file, that a call preserves.
const firstPreserved = 14

// trace runs the instructions from begin to end on values.
func trace(m Memory, begin, end uint32) *prologue {
	const longestRoutine = 2 * 64 * 4 // which saves v64 to v127
	p := &prologue{}
	for i := range p.gpr {
		p.gpr[i] = value{general, uint32(i)}
	}
	p.gpr[1] = value{onStack, 0}
	for pc := begin; pc < end; pc += 4 {
		w := ppc.Word(m.word(pc))
		if p.execute(w) || ppc.Decode(w) != ppc.B || !w.LK() {
			continue
		}
		// The shared routines that save registers run straight to their return.
		for at := w.Target(pc); at-w.Target(pc) < longestRoutine && p.execute(ppc.Word(m.word(at))); {
			at += 4
		}
	}
	return p
}

// execute reports false for a branch, which it leaves to its caller.
func (p *prologue) execute(w ppc.Word) bool {
	op, rt := ppc.Decode(w), w.RT()
	base := p.gpr[w.RA()]
	if w.RA() == 0 {
		base = value{kind: constant}
	}
	at := func(offset int64) value { return base.plus(value{constant, uint32(offset)}) }
	switch op {
	case ppc.Mfspr:
		if p.gpr[rt] = (value{}); w.SPR() == ppc.SprLR {
			p.gpr[rt].kind = link
		}
	case ppc.Mfcr:
		p.gpr[rt] = value{kind: conditions}
	case ppc.Addi:
		p.gpr[rt] = at(w.SI())
	case ppc.Addis, ppc.Lwz, ppc.Ld:
		p.gpr[rt] = value{}
	case ppc.Or:
		p.gpr[w.RA()] = p.gpr[rt]
	case ppc.Stw:
		p.store(p.gpr[rt], at(w.SI()), 4)
	case ppc.Std:
		p.store(p.gpr[rt], at(w.DS()), 8)
	case ppc.Stfd:
		p.store(value{floating, rt}, at(w.SI()), 8)
	case ppc.Stvx, ppc.Stvx128:
		p.store(value{vector, uint32(ppc.DecodeVector(op, w).D)}, base.plus(p.gpr[w.RB()]), 16)
	}
	if buildsFrame(op, w) {
		p.framed, p.gpr[1] = true, at(w.DS())
		if op == ppc.Stwux {
			p.gpr[1] = base.plus(p.gpr[w.RB()])
		}
	}
	return !branches(op) && op != ppc.Invalid
}

func (p *prologue) store(v, at value, size uint32) {
	if at.kind == onStack && (v.kind >= link || v.kind >= general && v.n >= firstPreserved) {
		p.saves = append(p.saves, save{v, at.n, size})
	}
}

// restore expects r1 to be as it was at entry.
func (p *prologue) restore(m Memory, s *ppc.State) {
	for i, v := range p.gpr {
		if v.kind == link {
			s.LR = uint64(uint32(s.GPR[i]))
		}
	}
	for _, saved := range p.saves {
		switch addr, n := uint32(s.GPR[1])+saved.offset, saved.of.n; saved.of.kind {
		case general:
			s.GPR[n] = m(addr, saved.size)
		case floating:
			s.FPR[n] = m(addr, saved.size)
		case vector:
			s.VR[n] = ppc.Vector{m.word(addr), m.word(addr + 4), m.word(addr + 8), m.word(addr + 12)}
		case link:
			s.LR = uint64(uint32(m(addr, saved.size)))
		default:
			s.SetPackedCR(uint32(m(addr, saved.size)))
		}
	}
}
