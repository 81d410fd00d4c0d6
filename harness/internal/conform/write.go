package conform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Step is what some instructions did on an engine that is taken to be right.
type Step struct {
	// Code is one instruction, or a few of which none is a branch.
	Code          []ppc.Word
	Before, After *ppc.State
	// Rival, if given, is another engine's After. The case also checks each register in which it differs.
	Rival *ppc.State
	// Memory covers at least the bytes that the code reads or writes.
	Memory []Change
}

// Change is a range of memory before and after a step.
type Change struct {
	Addr          uint32
	Before, After []byte
}

// Format returns a case that passes on an engine that does as the step did.
// Its label is test_ and name.
func Format(name string, step Step) (string, error) {
	w := caseWriter{Step: step, named: map[ppc.Register]bool{}}
	for _, word := range step.Code {
		if err := w.addInstruction(word); err != nil {
			return "", fmt.Errorf("no case can test %s: %w", ppc.Disassemble(word, step.Before.PC), err)
		}
	}
	w.addRegisters()
	for _, change := range step.Memory {
		w.in.memory = append(w.in.memory, span{change.Addr, change.Before})
		w.out.memory = append(w.out.memory, span{change.Addr, change.After})
	}
	w.addReservation()

	var b strings.Builder
	fmt.Fprintf(&b, "%s%s:\n", casePrefix, name)
	w.in.write(&b, registerIn, memoryIn)
	for _, line := range append(w.code, "blr") {
		fmt.Fprintf(&b, "  %s\n", line)
	}
	w.out.write(&b, registerOut, memoryOut)
	return b.String(), nil
}

func (c *contents) write(b *strings.Builder, registerKey, memoryKey string) {
	for _, r := range c.registers {
		fmt.Fprintf(b, "  %s %s %v\n", annotationPrefix, registerKey, r)
	}
	for _, s := range c.memory {
		fmt.Fprintf(b, "  %s %s %v\n", annotationPrefix, memoryKey, s)
	}
}

type caseWriter struct {
	Step
	code    []string
	in, out contents
	// named is true for a register that the code uses, and false for one that
	// the case needs for itself.
	named map[ppc.Register]bool
}

func (w *caseWriter) use(registers ...ppc.Register) {
	for _, r := range registers {
		w.named[r] = true
	}
}

func (w *caseWriter) addInstruction(word ppc.Word) error {
	op := ppc.Decode(word)
	w.use(ppc.RegCR)
	switch op.Family() {
	case ppc.FamilyBranch:
		return w.addBranch(op, word)
	case ppc.FamilyLoadStore, ppc.FamilySystem:
		w.use(ppc.RegXER)
	default:
	}
	w.use(ppc.RegistersOf(word, w.Before)...)
	switch op {
	case ppc.Invalid, ppc.Sc, ppc.Mftb:
		return errors.New("its outcome is not the processor's alone")
	case ppc.Stswx, ppc.Lswx: // earlier code may change the count
		for n := range ppc.Register(32) {
			w.use(ppc.RegR0 + n)
		}
	case ppc.Mfspr, ppc.Mtspr:
		if ppc.SpecialRegister(word.SPR()) == ppc.NoRegister {
			return errors.New("the format has no such register")
		}
	}
	w.code = append(w.code, ppc.Disassemble(word, 0))
	return nil
}

// addBranch gives the branch a target within the case, and leaves in r3 whether it was taken.
func (w *caseWriter) addBranch(op ppc.Op, word ppc.Word) error {
	if len(w.Code) > 1 {
		return errors.New("a branch must stand alone")
	}
	w.use(ppc.RegCTR)
	w.named[ppc.RegLR] = false
	w.code = []string{"mflr r4"}
	switch op {
	case ppc.Bclr:
		w.code = append(w.code, "lis r3, 1f@h", "ori r3, r3, 1f@l", "mtlr r3")
	case ppc.Bcctr:
		w.code = append(w.code, "lis r3, 1f@h", "ori r3, r3, 1f@l", "mtctr r3")
		w.named[ppc.RegCTR] = false
	default:
		word &^= 2 // AA
	}
	branch := ppc.DisassembleNamed(op.Bits()|word&op.FreeBits(), 0, func(uint32) string { return "1f" })
	w.code = append(w.code, "li r3, 1", branch, "li r3, 0", "1: mtlr r4")

	var taken value
	if w.After.PC != w.Before.PC+4 {
		taken[1] = 1
	}
	w.out.registers = append(w.out.registers, registerValue{ppc.RegR0 + 3, taken})
	w.named[ppc.RegR0+3], w.named[ppc.RegR0+4] = false, false
	return nil
}

func (w *caseWriter) addRegisters() {
	for _, r := range registers {
		before, after := r.Get(w.Before), r.Get(w.After)
		used, named := w.named[r]
		if used || !named && (before != after || w.Rival != nil && r.Get(w.Rival) != after) {
			w.named[r] = true
			w.in.registers = append(w.in.registers, registerValue{r, before})
			w.out.registers = append(w.out.registers, registerValue{r, after})
		}
	}
}

// addReservation takes the step's reservation again. One on other memory could change nothing.
func (w *caseWriter) addReservation() {
	covers := func(c Change) bool { return w.Before.Reservation-c.Addr < uint32(len(c.Before)) }
	if !w.Before.Reserved || !slices.ContainsFunc(w.Memory, covers) {
		return
	}
	for spare := ppc.RegR0 + 3; spare.Kind() == ppc.GPR; spare++ {
		if _, named := w.named[spare]; !named {
			w.in.registers = append(w.in.registers, registerValue{spare, value{1: uint64(w.Before.Reservation)}})
			w.code = slices.Insert(w.code, 0, fmt.Sprintf("lwarx %v, 0, %v", spare, spare))
			return
		}
	}
}
