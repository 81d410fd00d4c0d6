package conform

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/xeparity/xeparity/emu/ppc"
)

// shownInstructions is how much of a failed case is listed.
const shownInstructions = 12

// check returns how the machine differs from what the case wants.
func (m *machine) check(c *testCase, stop ppc.Stop) (problems []string) {
	if stop.Kind != ppc.FetchFault || stop.Value != c.returnAddress() {
		return []string{m.describeStop(stop)}
	}
	for _, want := range c.out.registers {
		if got := want.register.Get(&m.state); got != want.value {
			problems = append(problems, mismatch(want.register.String(), formatValue(want.register, got), formatValue(want.register, want.value))...)
		}
	}
	for _, want := range c.out.memory {
		got := make([]byte, len(want.data))
		m.space.Peek(want.addr, got)
		if !bytes.Equal(got, want.data) {
			problems = append(problems, mismatch(fmt.Sprintf("%08X", want.addr), formatBytes(got), formatBytes(want.data))...)
		}
	}
	return problems
}

// mismatch puts the two values one above the other, where a difference shows.
func mismatch(name, got, want string) []string {
	return []string{"got  " + name + " " + got, "want " + name + " " + want}
}

// returnAddress is where the final blr must go: to LR as the case wants it, or else as it gave it.
func (c *testCase) returnAddress() uint32 {
	addr := uint32(returnAddress)
	for _, registers := range [][]registerValue{c.in.registers, c.out.registers} {
		for _, r := range registers {
			if r.register == ppc.RegLR {
				addr = uint32(r.value[1]) &^ 3
			}
		}
	}
	return addr
}

func (m *machine) describeStop(stop ppc.Stop) string {
	pc := m.state.PC
	var what string
	switch stop.Kind {
	case ppc.Budget:
		what = fmt.Sprintf("did not return within %d instructions", MaxInstructions)
	case ppc.Syscall:
		what, pc = "tried to call the kernel", pc-4
	case ppc.Trap:
		what = "trapped"
	case ppc.Illegal:
		what = fmt.Sprintf("met the illegal instruction %08X", stop.Value)
	case ppc.FetchFault:
		return fmt.Sprintf("jumped to %08X, where there is no code", pc)
	case ppc.ReadFault:
		what = fmt.Sprintf("could not read %08X", stop.Value)
	case ppc.WriteFault:
		what = fmt.Sprintf("could not write %08X", stop.Value)
	case ppc.AlignFault:
		what = fmt.Sprintf("reserved the misaligned address %08X", stop.Value)
	}
	if line, ok := m.image.LineAt(pc); ok {
		return fmt.Sprintf("%s, at %v", what, line)
	}
	return fmt.Sprintf("%s, at %08X", what, pc)
}

// listing disassembles a case, as far as its first blr.
func (m *machine) listing(start uint32) (lines []string) {
	for addr := start; ; addr += 4 {
		code := m.image.Bytes(addr, 4)
		if len(code) < 4 {
			return lines
		}
		text := ppc.Disassemble(ppc.Word(binary.BigEndian.Uint32(code)), addr)
		switch {
		case text == "blr":
			return lines
		case len(lines) == shownInstructions:
			return append(lines, "...")
		}
		lines = append(lines, text)
	}
}

func (c *contents) describe() (lines []string) {
	for _, r := range c.registers {
		lines = append(lines, r.String())
	}
	for _, s := range c.memory {
		lines = append(lines, s.String())
	}
	return lines
}
