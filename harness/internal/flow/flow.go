// Package flow says where an instruction sends control, and which integer
// registers it reads and writes.
package flow

import "github.com/xeparity/xeparity/emu/ppc"

// WordSize is the size of an instruction.
const WordSize = 4

// Kind is what an instruction does to the flow of control.
type Kind uint8

// The kinds. Any branch may also be Conditional.
const (
	Plain Kind = iota
	Invalid
	Jump
	Call
	Return
	IndirectJump
	IndirectCall
)

// KindOf classifies the instruction w.
func KindOf(w ppc.Word) Kind {
	switch op := ppc.Decode(w); {
	case op == ppc.Invalid:
		return Invalid
	case op == ppc.Bclr && !w.LK():
		return Return
	case op == ppc.Bcctr && !w.LK():
		return IndirectJump
	case op == ppc.Bclr, op == ppc.Bcctr:
		return IndirectCall
	case op != ppc.B && op != ppc.Bc:
		return Plain
	case !w.LK(), w.Target(0) == WordSize: // a call of the next word only reads the program counter
		return Jump
	}
	return Call
}

// Branches reports whether the kind is a branch of any sort.
func (k Kind) Branches() bool { return k >= Jump }

// Calls reports whether the kind is a call, direct or not.
func (k Kind) Calls() bool { return k == Call || k == IndirectCall }

// Conditional reports whether the branch w may go on to the next instruction instead.
func Conditional(w ppc.Word) bool {
	const always = ppc.BOIgnoreCR | ppc.BOKeepCTR
	return ppc.Decode(w) != ppc.B && w.BO()&always != always
}

// Register is a general register's number, or one of the constants.
type Register uint8

// What else a Register may be, and how many there are with these.
const (
	CTR Register = 32 + iota
	None
	Registers
)

// Data is how values move between the general registers and CTR in one instruction.
type Data struct {
	Result  Register
	Updated Register // the base of a load or store with update
	// Inputs are what Result is computed from. For a load or store they make up the address.
	Inputs [2]Register
}

// DataOf describes w. Of an instruction that loads several registers it gives the first.
func DataOf(w ppc.Word) Data {
	op := ppc.Decode(w)
	d := Data{None, None, [2]Register{None, None}}
	rt, ra := Register(w.RT()), Register(w.RA())
	switch {
	case op == ppc.Invalid:
	case op == ppc.Mtspr && w.SPR() == ppc.SprCTR:
		d.Result, d.Inputs[0] = CTR, rt
	case op == ppc.Mfspr, op == ppc.Mftb, op == ppc.Mfmsr, op == ppc.Mfcr, op == ppc.Mfocrf:
		d.Result = rt
	case op == ppc.Rlwimi, op == ppc.Rldimi:
		d.Result, d.Inputs = ra, [2]Register{rt, ra}
	case op.Family() == ppc.FamilyInteger:
		d.Result = general(op.Operands()[0], w)
		inputs := d.Inputs[:0]
		for _, o := range op.Operands()[1:] {
			if r := general(o, w); r != None {
				inputs = append(inputs, r)
			}
		}
	case op.Family() == ppc.FamilyLoadStore:
		shape := op.Shape()
		if !shape.Store {
			d.Result = general(op.Operands()[0], w)
		}
		if ra != 0 {
			d.Inputs[0] = ra
		}
		if shape.Indexed {
			d.Inputs[1] = Register(w.RB())
		}
		if shape.Updates {
			d.Updated = ra
		}
	}
	return d
}

func general(o *ppc.Operand, w ppc.Word) Register {
	if r := o.Register(w); r >= ppc.RegR0 && r < ppc.RegR0+32 {
		return Register(r - ppc.RegR0)
	}
	return None
}

// Volatile reports whether a call may change the register.
func (r Register) Volatile() bool { return r == 0 || r >= 3 && r <= 12 || r == CTR }

// Get reads the register, which must not be None.
func (r Register) Get(s *ppc.State) uint64 {
	if r == CTR {
		return s.CTR
	}
	return s.GPR[r]
}

// Set writes it.
func (r Register) Set(s *ppc.State, value uint64) {
	if r == CTR {
		s.CTR = value
	} else {
		s.GPR[r] = value
	}
}

// Compares reports whether op is an integer comparison.
func Compares(op ppc.Op) bool {
	return op == ppc.Cmp || op == ppc.Cmpi || op == ppc.Cmpl || op == ppc.Cmpli
}
