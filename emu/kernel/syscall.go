package kernel

import (
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Skipped counts the calls to one missing export that were let through.
type Skipped struct {
	Export *Export
	Site   uint32 // of the first
	Calls  uint64
}

// Skipped returns the missing exports that the guest called, in order of first call.
func (k *Kernel) Skipped() []Skipped { return k.skipped }

// Inside returns the export that t is in, or nil while it runs guest code.
func (t *Thread) Inside() *Export { return t.inside }

// Site returns where t is: at its next instruction, or at the branch to the export that it is in.
func (t *Thread) Site() uint32 {
	if t.inside != nil && t.LR != ReturnAddress {
		return uint32(t.LR) - 4
	}
	return t.PC
}

// systemCall serves the sc that has just retired.
func (t *Thread) systemCall(word uint32) {
	k := t.k
	e := k.thunks.at(t.PC - 4)
	if e == nil {
		t.straySystemCall(word)
		return
	}
	k.counts.Imports++
	t.inside = e
	if k.observer != nil {
		k.observer.Call(t, e, Args{t})
	}
	var result uint64
	if e.Handler != nil {
		result = e.Handler.invoke(t)
	} else {
		result = t.callMissing(e)
	}
	t.leaveExport(result)
}

func (t *Thread) leaveExport(result uint64) {
	if t.k.observer != nil {
		t.k.observer.Return(t, t.inside, result)
	}
	t.inside = nil
}

func (t *Thread) callMissing(e *Export) uint64 {
	k := t.k
	k.counts.Missing++
	if !k.config.SkipMissing {
		t.halt(Stop{Kind: Unimplemented, PC: t.Site(), Reason: e.String()})
	}
	i := slices.IndexFunc(k.skipped, func(s Skipped) bool { return s.Export == e })
	if i < 0 {
		i, k.skipped = len(k.skipped), append(k.skipped, Skipped{Export: e, Site: t.Site()})
	}
	k.skipped[i].Calls++
	return t.GPR[3]
}

// straySystemCall serves an sc outside any import thunk. An ELF guest may exit
// and print as on Linux, so that the same file runs under qemu-ppc. A title's
// own sc goes to the hypervisor, which this machine lacks.
func (t *Thread) straySystemCall(word uint32) {
	const (
		plainCall                           = 0x44000002
		linuxExit, linuxWrite, linuxExitAll = 1, 4, 234
	)
	number := uint32(t.GPR[0])
	linux := word == plainCall && t.k.title.Image.Format == image.ELF
	switch {
	case linux && (number == linuxExit || number == linuxExitAll):
		t.EndTitle(uint32(t.GPR[3]))
	case linux && number == linuxWrite:
		t.k.Print(t.ReadBytes(abi.Ptr(t.GPR[4]), uint32(t.GPR[5])))
		t.GPR[3] = uint64(uint32(t.GPR[5]))
		t.CR[0] &^= 1 // no error
	case linux:
		t.PC -= 4
		t.Fault("Linux system call %d, where an ELF guest has only exit and write", number)
	case word == plainCall:
		t.PC -= 4
		t.callMissing(t.k.hypervisorCall(number))
		t.PC += 4
	default:
		t.PC -= 4
		t.Fault("`%s` outside any import's thunk, as if one had been copied", ppc.Disassemble(ppc.Word(word), t.PC))
	}
}

// hypervisorCall returns the missing export that stands for a system call. The console has fewer than the last.
func (k *Kernel) hypervisorCall(number uint32) *Export {
	n := uint16(min(number, 0xFF))
	if k.hypervisorCalls[n] == nil {
		name := fmt.Sprintf("system_call_%d", n)
		k.hypervisorCalls[n] = &Export{Export: abi.Export{Module: "hypervisor", Ordinal: n, Name: name}, Support: Missing}
	}
	return k.hypervisorCalls[n]
}
