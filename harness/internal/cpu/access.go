package cpu

import (
	"encoding/binary"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// WordAt returns the instruction at an address, or an illegal word if there is no memory there.
func WordAt(space *mem.Space, addr uint32) ppc.Word {
	if b := space.ForRead(addr, 4); b != nil {
		return ppc.Word(binary.BigEndian.Uint32(b[:]))
	}
	var word [4]byte
	space.Peek(addr, word[:])
	return ppc.Word(binary.BigEndian.Uint32(word[:]))
}

// Access is the memory that an instruction reads or writes.
type Access struct {
	Addr, Size uint32 // Size is 0 when there is none
	Store      bool
}

// shape is how an instruction's access follows from its effective address.
type shape struct {
	size    uint32
	aligned bool
	part    byte // 'l' or 'r', for a part of a vector's aligned block
	store   bool
}

// shapes are read off the mnemonics, which spell out the size.
var shapes = sync.OnceValue(func() (all *[ppc.NumOps]shape) {
	stems := []struct {
		stem string
		shape
	}{
		{"b", shape{size: 1}}, {"h", shape{size: 2}}, {"w", shape{size: 4}}, {"d", shape{size: 8}},
		{"fs", shape{size: 4}}, {"fiw", shape{size: 4}}, {"fd", shape{size: 8}},
		{"veb", shape{size: 1}}, {"veh", shape{size: 2, aligned: true}}, {"vew", shape{size: 4, aligned: true}},
		{"vx", shape{size: vectorSize, aligned: true}}, {"vl", shape{part: 'l'}}, {"vr", shape{part: 'r'}},
	}
	all = new([ppc.NumOps]shape)
	for op := range ppc.Ops() {
		rest, store := strings.CutPrefix(op.String(), "st")
		if rest = strings.TrimPrefix(rest, "l"); !store && strings.HasPrefix(rest, "ve") {
			rest = "vx" // an element load takes the whole block
		}
		for _, s := range stems {
			if strings.HasPrefix(rest, s.stem) {
				all[op] = s.shape
			}
		}
		all[op].store = store
	}
	all[ppc.Dcbz], all[ppc.Dcbz128] = shape{size: 32, aligned: true, store: true}, shape{size: 128, aligned: true, store: true}
	return all
})

// AccessOf returns what w touches when it runs from s. For a conditional store
// that is what it would touch if it succeeded.
func AccessOf(w ppc.Word, s *ppc.State) Access {
	op := ppc.Decode(w)
	if op.Family() != ppc.FamilyLoadStore {
		return Access{}
	}
	how := shapes()[op]
	a := Access{effectiveAddress(op, w, s), how.size, how.store}
	switch within := a.Addr % vectorSize; {
	case how.aligned:
		a.Addr &= -a.Size
	case how.part == 'l':
		a.Size = vectorSize - within
	case how.part == 'r':
		a.Addr, a.Size = a.Addr-within, within
	case op == ppc.Lmw, op == ppc.Stmw:
		a.Size = 4 * (32 - w.RT())
	case op == ppc.Lswx, op == ppc.Stswx:
		a.Size = uint32(s.ByteCount)
	case op == ppc.Lswi, op == ppc.Stswi:
		a.Size = (w.RB()-1)%32 + 1
	}
	return a
}

// effectiveAddress adds up the displacement, the base, and the index that follows it.
func effectiveAddress(op ppc.Op, w ppc.Word, s *ppc.State) (addr uint32) {
	afterBase := false
	for _, o := range op.Operands() {
		switch n := o.Value(w); {
		case o.Kind == ppc.Offset:
			addr += uint32(n)
		case o.Kind == ppc.GPROrZero && n != 0, o.Kind == ppc.GPR && afterBase:
			addr += uint32(s.GPR[n])
		}
		afterBase = o.Kind == ppc.GPROrZero
	}
	return addr
}
