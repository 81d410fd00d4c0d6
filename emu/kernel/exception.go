package kernel

import (
	"fmt"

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
	if stop.Kind == ppc.Trap && t.debugService(stop.Value) {
		t.skipInstruction()
		return
	}
	t.fault("%s", t.describe(stop))
}

func (t *Thread) debugService(word uint32) bool {
	switch word {
	case trapPrint, trapPrintEx:
		t.k.print(t.readBytes(ptr(t.GPR[3]), uint32(uint16(t.GPR[4]))))
	case trapLoadSymbol, trapUnloadSymbol:
	default:
		return false
	}
	return true
}

// skipInstruction retires the instruction at PC, whose work the kernel has done.
func (t *Thread) skipInstruction() {
	t.PC += 4
	t.Clock = t.k.clock + 1
	t.account()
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
