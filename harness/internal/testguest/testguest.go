// Package testguest generates small racing guests for the tests of laws, and records runs of them.
package testguest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Where a guest's dispatcher objects are. No call has initialised them, so
// whichever thread touches one first wraps it.
const (
	Semaphore = 0x828a3230
	Event     = Semaphore + 0x20
)

// steps are what a thread may do. None can block for ever, and none has a
// result that depends on the schedule. Each takes a small number.
var steps = []string{
	// Arithmetic on a shared word, which loses updates under some schedules.
	`load r4, shared; li r5, %d; mtctr r5
1:	lwz r6, 0(r4); mulli r6, r6, 33; addc. r6, r6, r31; rotlwi r31, r6, 7; stw r6, 0(r4); bdnz 1b`,
	`load r4, counter
1:	lwarx r6, 0, r4; addi r6, r6, %d; stwcx. r6, 0, r4; bne 1b`,
	`load r4, shared; lfs f1, 0(r4); fmadd f2, f1, f1, f2; vspltisw v1, %d & 15; vaddsws v2, v2, v1`,
	`call KeWaitForSingleObject, semaphore, 0, 0, 0, 0; addi r31, r31, %d; call KeReleaseSemaphore, semaphore, 1, 1, 0`,
	`call KeWaitForSingleObject, event, 0, 0, 0, 0; addi r31, r31, %d`,
	`call RtlEnterCriticalSection, section; li r5, %d; mtctr r5
1:	bdnz 1b; call RtlLeaveCriticalSection, section`,
	`call NtCreateEvent, 0x90(r1), 0, %d & 1, 0; call NtSetEvent, [0x90(r1)], 0
	call NtWaitForSingleObjectEx, [0x90(r1)], 1, 0, 0; call NtClose, [0x90(r1)]`,
	`call NtCreateSemaphore, 0x90(r1), 0, 0, %d; call NtWaitForSingleObjectEx, [0x90(r1)], 1, 0, instant`,
	`li r5, -%d; std r5, 0x98(r1); call KeDelayExecutionThread, 1, 0, 0x98(r1)`,
	`mftb r5; add r31, r31, r5; addi r31, r31, %d; call NtYieldExecution`,
}

const data = `
	.data
shared:	.long 1
counter: .long 0
instant: .quad -10
handles: .space 16
section: .long 0x01000000, 0, 0, 0, -1, 0, 0
	.address %#x
semaphore: .long 0x05000000, 1, 0, 0, 1
	.address %#x
event:	.long 0, 1, 0, 0
`

// Draw returns a guest that ends under every schedule. Its main thread starts
// two to four workers, and each of those touches Semaphore and Event.
func Draw(t *rapid.T) *emu.Guest {
	var main, workers, joins strings.Builder
	for w := range rapid.IntRange(2, 4).Draw(t, "workers") {
		fmt.Fprintf(&main, "\tthread handles+%d, worker%d\n%s", 4*w, w, drawSteps(t, steps, 1))
		fmt.Fprintf(&joins, "\tjoin handles+%d\n", 4*w)
		fmt.Fprintf(&workers, "function worker%d\n%s\t"+steps[3]+"\n\t"+steps[4]+"\n%s\treturn %d\n", w, drawSteps(t, steps, 3), 1, 1, drawSteps(t, steps, 3), w)
	}
	source := "\t.base 0x82890000\nfunction _start\n" + main.String() + joins.String() + "\treturn 0\n" + workers.String() + fmt.Sprintf(data, Semaphore, Event)
	return Assemble(t, source)
}

// Assemble returns the guest that a source makes.
func Assemble(t *rapid.T, source string) *emu.Guest {
	t.Log(source)
	img, err := asm.Assemble([]asm.Source{{Name: "generated.s", Text: []byte(source)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &emu.Guest{Image: img, Name: "default.xex"}
}

func drawSteps(t *rapid.T, steps []string, most int) string {
	var b strings.Builder
	for range rapid.IntRange(0, most).Draw(t, "steps") {
		fmt.Fprintf(&b, "\t"+rapid.SampledFrom(steps).Draw(t, "step")+"\n", rapid.IntRange(1, 3000).Draw(t, "n"))
	}
	return b.String()
}

// Recording is what a whole run left.
type Recording struct {
	Log      []byte
	Snapshot snapshot.Encoded
}

// Record runs a guest to its end on the interpreter, under a drawn schedule.
func Record(t *rapid.T, guest *emu.Guest) Recording {
	return run(t, guest, emu.Config{}, record.Options{TakeSnapshot: true})
}

// Log returns the log of such a run, with the clock at some percent of its rate.
func Log(t *rapid.T, guest *emu.Guest, timeScale uint32) []byte {
	return run(t, guest, emu.Config{TimeScale: timeScale}, record.Options{}).Log
}

func run(t *rapid.T, guest *emu.Guest, config emu.Config, options record.Options) Recording {
	log := filepath.Join(TempDir(t), "events.jsonl")
	config.Policy, options.EventLog = kernel.Seeded(rapid.Uint64().Draw(t, "seed")), log
	s, err := record.Start(guest, config, options)
	if err != nil {
		t.Fatal(err)
	}
	stop, err := s.Run(context.Background(), emu.Unbounded)
	if closeErr := s.Close(); err != nil || closeErr != nil || stop.Kind != kernel.Exit {
		t.Fatalf("the guest stopped with %s %s: %v, %v", stop.Kind, stop.Reason, err, closeErr)
	}
	lines, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	return Recording{lines, s.Snapshot}
}

// TempDir returns a folder that lasts for one of rapid's checks.
func TempDir(t *rapid.T) string {
	dir, err := os.MkdirTemp("", "xeparity-law")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
