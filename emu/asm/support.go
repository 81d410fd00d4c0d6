package asm

import "slices"

// routine is code that built-in macros branch to. It is linked only if one does.
type routine struct{ name, code string }

// ExitRoutine is the symbol of the one instruction through which the exit macro returns.
const ExitRoutine = "__xeparity_exit"

var (
	// Xenia hangs at a blr whose target it can see to be the constant with which
	// a thread starts. It does not look across functions.
	exitRoutine = routine{ExitRoutine, "blr"}

	// Only an engine that ignores traps gets here. The null store stops it.
	failRoutine = routine{"__xeparity_assert_failed", `
	mflr r4
	subi r4, r4, 4
	lis r3, 1f@ha
	addi r3, r3, 1f@l
	bl DbgPrint
	stw r4, 0(0)
	b .
	.rodata
1:	.asciz "assert failed at 0x%08x\n"`}
)

// use returns the address of a routine.
func (a *assembler) use(r routine) value {
	if !slices.Contains(a.routines, r) {
		a.routines = append(a.routines, r)
	}
	return a.symbol(r.name).use()
}

// assembleRoutines adds a unit for each routine in use. The zero word before it
// is where Xenia takes the function above to end.
func (a *assembler) assembleRoutines() {
	for _, r := range a.routines {
		a.assembleUnit(&Source{Name: r.name, Text: []byte(".long 0; .globl " + r.name + "; " + r.name + ": " + r.code)})
	}
}
