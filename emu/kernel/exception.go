package kernel

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The kit's libraries talk to a debugger with twi 31,r0,N.
const (
	debugTrap        = 0x0FE00000
	trapPrint        = debugTrap | 20
	trapUnloadSymbol = debugTrap | 24
	trapLoadSymbol   = debugTrap | 25
	trapPrintEx      = debugTrap | 26
)

// exception deals with an instruction that could not retire.
func (t *Thread) exception(stop ppc.Stop) {
	switch {
	case stop.Kind == ppc.Trap && t.debugService(stop.Value):
		t.PC += 4
	case t.PC == handlerReturn && t.handlerReturned():
	default:
		if stop.Kind == ppc.ReadFault || stop.Kind == ppc.WriteFault {
			if t.k.MapOnDemand(stop.Value) {
				return // to try again
			}
			t.checkMissingVariable(stop.Value)
		}
		t.raise(recordOf(stop, t.PC), 0, t.PC, stop)
	}
	// This counts as an instruction, so that no loop of exceptions escapes the budget.
	t.k.clock++
	t.k.counts.Instructions++
}

// recordOf returns the exception for a fault at pc.
func recordOf(stop ppc.Stop, pc uint32) *abi.ExceptionRecord {
	// The kit's compiler guards each division with these two traps, on any register.
	const anyRegister, zeroDivisor, quotientOverflows = 31 << 16, 0x0CC00000, 0x0CA0FFFF
	r := &abi.ExceptionRecord{Address: abi.Ptr(pc)}
	switch trap := stop.Value &^ anyRegister; {
	case stop.Kind == ppc.Trap && trap == zeroDivisor:
		r.Code = abi.StatusDivideByZero
	case stop.Kind == ppc.Trap && trap == quotientOverflows:
		r.Code = abi.StatusIntegerOverflow
	case stop.Kind == ppc.Trap:
		r.Code = abi.StatusBreakpoint
	case stop.Kind == ppc.Illegal:
		r.Code = abi.StatusIllegalInstruction
	case stop.Kind == ppc.AlignFault:
		r.Code = abi.StatusMisaligned
	default:
		r.Code, r.Count = abi.StatusAccessViolation, 2
		r.Information[0], r.Information[1] = abi.Bit(stop.Kind == ppc.WriteFault), stop.Value
	}
	return r
}

// checkMissingVariable ends the run if addr, which has faulted, is in a variable that this kernel lacks.
func (t *Thread) checkMissingVariable(addr uint32) {
	k := t.k
	for _, m := range k.modules {
		for i := 0; m.Image != nil && i < len(m.Image.Imports); i++ {
			imp := m.Image.Imports[i]
			slot := k.Peek32(abi.Ptr(imp.Slot))
			if imp.Thunk == 0 && addr-slot < mem.PageSize && (slot == unresolvedSlot || slot == missingVariable(imp.Ordinal)) {
				k.counts.Missing++
				t.halt(Stop{Kind: Unimplemented, PC: t.Site(), Reason: k.config.Exports.Lookup(imp.Module, imp.Ordinal).String()})
			}
		}
	}
}

func (t *Thread) debugService(word uint32) bool {
	switch word {
	case trapPrint, trapPrintEx:
		t.k.Print(t.ReadBytes(abi.Ptr(t.GPR[3]), uint32(uint16(t.GPR[4]))))
	case trapLoadSymbol, trapUnloadSymbol:
	default:
		return false
	}
	return true
}

func (t *Thread) describe(stop ppc.Stop) string {
	switch stop.Kind {
	case ppc.Trap:
		return t.describeTrap(stop.Value)
	case ppc.Illegal:
		return fmt.Sprintf("illegal instruction 0x%08x", stop.Value)
	case ppc.FetchFault:
		return "jump to " + t.describeAddress(stop.Value)
	case ppc.ReadFault:
		return "read from " + t.describeAddress(stop.Value)
	case ppc.WriteFault:
		return "write to " + t.describeAddress(stop.Value)
	default:
		return fmt.Sprintf("misaligned reservation at 0x%08x", stop.Value)
	}
}

// describeTrap gives the values compared, since asserts are traps.
func (t *Thread) describeTrap(word uint32) string {
	const registerForm = 31
	a, b := word>>16&31, word>>11&31
	text := fmt.Sprintf("trap `%s` with r%d = 0x%x", ppc.Disassemble(ppc.Word(word), t.PC), a, t.GPR[a])
	if word>>26 == registerForm && b != a {
		text += fmt.Sprintf(", r%d = 0x%x", b, t.GPR[b])
	}
	return text
}
