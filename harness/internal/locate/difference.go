// Package locate finds the first instruction after which two engines differ.
package locate

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/ppc"
)

// The sides, as indexes.
const (
	Canary = iota
	Ours
)

// Result is the end of a search.
type Result struct {
	// Difference is nil if none was found.
	Difference *Difference
	// End then says how the runs ended.
	End string
	// Endless is set if that was at the limit.
	Endless bool
	// Stopped is set if it was at a fault, a missing export or a deadlock.
	Stopped bool
	// Usual is set for a side if what differs is its Engine.Usual.
	Usual [2]bool
	// Unplaced is set if the runs differ at no instruction that can be named, and says what is known.
	Unplaced string
}

func (r Result) differs() bool { return r.Difference != nil || r.Unplaced != "" }

// Difference is the first instruction that two engines ran differently from the same state.
type Difference struct {
	Thread string
	// Count is how many instructions had retired before it.
	Count uint64
	// Steps end with that instruction. There are more only when an engine must
	// run them all in one go for the difference to show.
	Steps []Step
	// Stack is the thread's call stack as indented lines, where it is known.
	Stack string

	Outcomes [2]Outcome
	// Registers are those that differ.
	Registers []ppc.Register
	// Addr is that of the outcomes' Memory.
	Addr uint32

	// within is set when only this whole run shows the difference. The outcomes
	// are then those at its end, and the instruction is a guess.
	within span
}

// Step is an instruction and its inputs.
type Step struct {
	Word   ppc.Word
	Place  string
	Before ppc.State
	Access ppc.Access
	// Memory is what Access covers, before; nil if it cannot be read.
	Memory []byte
	// Stored is what canary had there once all the steps had run, after a store.
	Stored []byte
}

// Outcome is what one engine made of the steps.
type Outcome struct {
	State ppc.State
	// Ending says what happened instead, if the instruction did not simply retire.
	Ending string
	// Memory is set if the two differ there.
	Memory []byte
}

// Culprit returns the instruction after which the engines differ.
func (d *Difference) Culprit() *Step { return &d.Steps[len(d.Steps)-1] }

var endings = [...]string{
	ppc.Syscall:    "calls the kernel",
	ppc.Trap:       "traps",
	ppc.Illegal:    "finds the instruction illegal",
	ppc.FetchFault: "cannot fetch from",
	ppc.ReadFault:  "cannot read",
	ppc.WriteFault: "cannot write",
	ppc.AlignFault: "faults on the alignment of",
}

func ending(stop ppc.Stop) string {
	if stop.Kind < ppc.FetchFault {
		return endings[stop.Kind]
	}
	return fmt.Sprintf("%s 0x%08x", endings[stop.Kind], stop.Value)
}
