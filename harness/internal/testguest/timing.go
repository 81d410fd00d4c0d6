package testguest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
)

// timedSteps are what a worker of DrawTimed may do. What each logs depends on the
// schedule or the clock, and none can block for ever. Each takes a small number.
var timedSteps = []string{
	// Polls, until the main thread is ready.
	`1:	addi r31, r31, %d; call NtYieldExecution; load r3, [ready]; cmpwi r3, 0; beq 1b`,
	`li r5, -100-%d; std r5, 0x98(r1)
1:	call KeDelayExecutionThread, 1, 0, 0x98(r1); load r3, [ready]; cmpwi r3, 0; beq 1b`,
	`li r5, -100-%d; std r5, 0x98(r1)
1:	call KeWaitForSingleObject, go, 0, 0, 0, 0x98(r1); cmpwi r3, 0; bne 1b`,
	// A wait that may or may not time out.
	`li r5, -%d; std r5, 0x98(r1); call KeWaitForSingleObject, go, 0, 0, 0, 0x98(r1)`,
	// Races: for a lock, for a count, and for the jobs of a queue.
	`call RtlEnterCriticalSection, section; li r5, %d; mtctr r5
1:	bdnz 1b; call RtlLeaveCriticalSection, section`,
	`addi r31, r31, %d; call KeReleaseSemaphore, tally, 1, 1, 0`,
	`addi r31, r31, %d; call take_jobs`,
	`addi r31, r31, %d; call KeQuerySystemTime, 0x98(r1)`,
}

const timedRest = `
function take_jobs
1:	load r4, jobs
	lwarx r5, 0, r4; addic. r5, r5, -1; blt 3f
	stwcx. r5, 0, r4; bne 1b
	call RtlUpcaseUnicodeChar, 0x61
	li r5, 300; mtctr r5
2:	bdnz 2b
	b 1b
3:	return 0
spin:	b spin
	.data
ready:	.long 0
jobs:	.long 12
handles: .space 16
section: .long 0x01000000, 0, 0, 0, -1, 0, 0
go:	.long 0, 0, 0, 0
tally:	.long 0x05000000, 0, 0, 0, 1000
`

// DrawTimed returns a correct guest whose log varies with timing: its two or
// three workers poll, time out and race. Under any timing, worker N makes one
// call that returns to the label "steadyN". Nothing leads to the label "spin".
func DrawTimed(t *rapid.T) (guest *emu.Guest, workers int) {
	var starts, joins, bodies strings.Builder
	workers = rapid.IntRange(2, 3).Draw(t, "workers")
	for w := range workers {
		fmt.Fprintf(&starts, "\tthread handles+%d, worker%d\n", 4*w, w)
		fmt.Fprintf(&joins, "\tjoin handles+%d\n", 4*w)
		fmt.Fprintf(&bodies, "function worker%d\n%s\tcall RtlDowncaseUnicodeChar, 0x41+%[1]d\nsteady%[1]d:\n%[3]s\treturn %[1]d\n",
			w, drawSteps(t, timedSteps, 3), drawSteps(t, timedSteps, 2))
	}
	work := fmt.Sprintf("\tload r5, %d; mtctr r5\n1:\tbdnz 1b\n\tstore 1, [ready]\n\tcall KeSetEvent, go, 1, 0\n", rapid.IntRange(1, 60_000).Draw(t, "work"))
	return Assemble(t, "function _start\n"+starts.String()+work+joins.String()+"\treturn 0\n"+bodies.String()+timedRest), workers
}
