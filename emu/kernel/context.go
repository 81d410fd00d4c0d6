package kernel

import "github.com/xeparity/xeparity/emu/ppc"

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

const (
	contextPC   = 0x08
	contextSize = 0xA40

	// contextFull says that a context has the control, integer, float and vector registers.
	contextFull = 0x17
)

func (t *Thread) writeContext(p ptr, s *ppc.State, pc uint32) {
	t.writeStruct(p, &context{
		Flags: contextFull, MSR: uint32(s.MSR), PC: pc, LR: uint32(s.LR), CTR: s.CTR, GPR: s.GPR, CR: s.PackedCR(), XER: s.XER(),
		FPSCR: uint64(s.FPSCR), FPR: s.FPR, VSCR: ppc.Vector{3: s.VSCR}, VR: s.VR,
	})
}

// loadContext sets the registers that a context holds.
func (k *Kernel) loadContext(p ptr, s *ppc.State) {
	var c context
	k.peekStruct(p, &c)
	s.PC, s.LR, s.CTR, s.GPR, s.FPR, s.VR = c.PC&^3, uint64(c.LR), c.CTR, c.GPR, c.FPR, c.VR
	s.FPSCR, s.VSCR = uint32(c.FPSCR), c.VSCR[3]&(ppc.NonJava|ppc.Saturated)
	s.SetPackedCR(c.CR)
	s.SetXER(c.XER)
	s.DropReservation()
}
