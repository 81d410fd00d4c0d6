package kernel

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/ppc"
)

// context is CONTEXT, a thread's registers in guest memory.
type context struct {
	Flags, MSR, PC, LR uint32
	CTR                uint64
	GPR                [32]uint64
	CR, XER            uint32
	FPSCR              uint64
	FPR                [32]uint64
	_                  [2]uint32
	VSCR               ppc.Vector
	VR                 [128]ppc.Vector
}

// WriteContext stores s as a CONTEXT that goes on at pc.
func (t *Thread) WriteContext(p abi.Ptr, s *ppc.State, pc uint32) {
	t.WriteStruct(p, &context{
		Flags: abi.ContextFull, MSR: uint32(s.MSR), PC: pc, LR: uint32(s.LR), CTR: s.CTR, GPR: s.GPR, CR: s.PackedCR(), XER: s.XER(),
		FPSCR: uint64(s.FPSCR), FPR: s.FPR, VSCR: ppc.Vector{3: s.VSCR}, VR: s.VR,
	})
}

// LoadContext sets the registers that a context holds.
func (k *Kernel) LoadContext(p abi.Ptr, s *ppc.State) {
	var c context
	k.peekStruct(p, &c)
	s.PC, s.LR, s.CTR, s.GPR, s.FPR, s.VR = c.PC&^3, uint64(c.LR), c.CTR, c.GPR, c.FPR, c.VR
	s.FPSCR, s.VSCR = uint32(c.FPSCR), c.VSCR[3]&(ppc.NonJava|ppc.Saturated)
	s.SetPackedCR(c.CR)
	s.SetXER(c.XER)
	s.DropReservation()
}
