package interp

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/ppc"
)

// handler carries out an instruction and returns the next, or nil to end the run.
type handler func(s *ppc.State, i *instr, e *Engine) *instr

// instr is a decoded instruction. Each family's decode function says what its
// fields hold. Where handlers mask a register number, that only spares a bounds check.
type instr struct {
	run        handler
	imm        uint64
	pc         uint32
	op         ppc.Op
	d, a, b, c uint8

	keepA, keepB int8 // -1 if the register counts toward an address, otherwise 0
	// suffixed is set in the form that also updates its base, records in CR0, or sets LR.
	suffixed bool
	shortcut shortcut
	arrivals Arrivals
}

const instrSize = int(unsafe.Sizeof(instr{}))

// next returns the following instruction. Every array of them ends in a spare one.
func (i *instr) next() *instr { return (*instr)(unsafe.Add(unsafe.Pointer(i), instrSize)) }

// word is the whole instruction, for those that leave imm as decode set it.
func (i *instr) word() ppc.Word { return ppc.Word(i.imm) }

func (i *instr) decode(w ppc.Word) {
	op := ppc.Decode(w)
	*i = instr{
		run: illegal, imm: uint64(w), pc: i.pc, op: op, arrivals: i.arrivals,
		d: uint8(w.RT()), a: uint8(w.RA()), b: uint8(w.RB()), c: uint8(w.RC()),
	}
	if op == ppc.Invalid {
		return
	}
	switch op.Family() {
	case ppc.FamilyInteger:
		i.decodeInteger(w)
	case ppc.FamilyBranch:
		i.decodeBranch(w)
	case ppc.FamilyCR:
		i.run = conditionHandlers[op]
	case ppc.FamilyLoadStore:
		i.decodeLoadStore(w)
	case ppc.FamilyFloat:
		i.decodeFloat(w)
	case ppc.FamilyVector:
		i.decodeVector(w)
	case ppc.FamilySystem:
		i.decodeSystem(w)
	}
}

func illegal(s *ppc.State, i *instr, e *Engine) *instr {
	return e.halt(s, i, ppc.Illegal, uint32(i.word()))
}

func nothing(_ *ppc.State, i *instr, _ *Engine) *instr { return i.next() }

// gprs is s.GPR as an array that any byte can index without a check or a mask.
// The rest of it overlays the other registers, but no decoder gives a number above 31.
func gprs(s *ppc.State) *[256]uint64 { return (*[256]uint64)(unsafe.Pointer(s)) }

// These fail to compile if State stops beginning with GPR, or gets too small.
var (
	_ [0]struct{} = [unsafe.Offsetof(ppc.State{}.GPR)]struct{}{}
	_             = unsafe.Sizeof(ppc.State{}) - unsafe.Sizeof([256]uint64{})
)

func (i *instr) ra(s *ppc.State) uint64 { return gprs(s)[i.a] }
func (i *instr) rb(s *ppc.State) uint64 { return gprs(s)[i.b] }
func (i *instr) rd(s *ppc.State) uint64 { return gprs(s)[i.d] }

// set finishes an instruction whose result goes to general register d.
func (i *instr) set(s *ppc.State, value uint64) *instr {
	gprs(s)[i.d] = value
	return i.next()
}

// bit returns 1 for true. It compiles without a branch.
func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
