package locate

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/conform"
)

var sideNames = [...]string{Canary: "canary", Ours: "ours"}

// Write describes the difference. engines are the sides' names.
func (d *Difference) Write(out io.Writer, engines [2]string) {
	culprit := d.Culprit()
	fmt.Fprintf(out, "thread %s, after %d instructions, at %s:\n  %s\n", d.Thread, d.Count, culprit.Place, culprit.text())
	if d.within.length() > 0 {
		fmt.Fprintf(out, "most likely: only the whole run from %d to %d instructions shows it, and the results are those at its end\n", d.within.from, d.within.to)
	}
	if len(d.Steps) > 1 {
		fmt.Fprintln(out, "only when run in one go with those before it:")
		for _, s := range d.Steps[:len(d.Steps)-1] {
			fmt.Fprintf(out, "  %s  at %s\n", s.text(), s.Place)
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "inputs:")
	for _, r := range ppc.RegistersOf(culprit.Word, &culprit.Before) {
		fmt.Fprintf(w, "  %s\t%s\n", r, r.Format(r.Get(&culprit.Before)))
	}
	if len(culprit.Memory) > 0 {
		fmt.Fprintf(w, "  [0x%08x]\t% x\n", culprit.Access.Addr, culprit.Memory)
	}
	for side := range d.Outcomes {
		o := &d.Outcomes[side]
		fmt.Fprintf(w, "%s (%s):\n", sideNames[side], engines[side])
		if o.Ending != "" {
			fmt.Fprintf(w, "  %s\n", o.Ending)
		} else if d.Outcomes[1-side].Ending != "" {
			fmt.Fprintln(w, "  retires it")
		}
		for _, r := range d.Registers {
			fmt.Fprintf(w, "  %s\t%s\n", r, r.Format(r.Get(&o.State)))
		}
		if o.Memory != nil {
			fmt.Fprintf(w, "  [0x%08x]\t% x\n", d.Addr, o.Memory)
		}
	}
	_ = w.Flush() // the stream's owner reports failures
	if d.Stack != "" {
		fmt.Fprintf(out, "call stack:\n%s", d.Stack)
	}
}

func (s *Step) text() string {
	return fmt.Sprintf("%08x  %s", uint32(s.Word), ppc.Disassemble(s.Word, s.Before.PC))
}

// Case returns the difference as a conform case, which wants canary's results.
func (d *Difference) Case() (string, error) {
	canary, culprit := &d.Outcomes[Canary], d.Culprit()
	if d.within.length() > 0 {
		return "", errors.New("no short run of instructions shows the difference")
	}
	if canary.Ending != "" {
		return "", errors.New("no case can want what canary did: it " + canary.Ending)
	}
	step := conform.Step{Before: &d.Steps[0].Before, After: &canary.State, Rival: &d.Outcomes[Ours].State}
	for i, s := range d.Steps {
		after := &canary.State
		if i+1 < len(d.Steps) {
			after = &d.Steps[i+1].Before
		}
		// A case is a straight run, and the steps have already followed the branches.
		onlyJumps := ppc.Decode(s.Word).Family() == ppc.FamilyBranch && after.LR == s.Before.LR && after.CTR == s.Before.CTR
		if !onlyJumps || len(d.Steps) == 1 {
			step.Code = append(step.Code, s.Word)
		}
	}
	step.Memory = d.changes()
	name := fmt.Sprintf("%s_%08x", strings.TrimSuffix(ppc.Decode(culprit.Word).String(), "."), culprit.Before.PC)
	return conform.Format(name, step)
}

// changes gives each byte that the steps touch or the sides differ in, as it
// was first and as canary left it, in runs.
func (d *Difference) changes() (changes []conform.Change) {
	before, after := map[uint32]byte{}, map[uint32]byte{}
	fill := func(bytes map[uint32]byte, addr uint32, data []byte) {
		for i, b := range data {
			bytes[addr+uint32(i)] = b
		}
	}
	fill(before, d.Addr, d.Outcomes[Canary].Memory) // right wherever canary did not store
	fill(after, d.Addr, d.Outcomes[Canary].Memory)
	for i := range d.Steps {
		last, s := &d.Steps[len(d.Steps)-1-i], &d.Steps[i]
		fill(before, last.Access.Addr, last.Memory)
		fill(after, s.Access.Addr, s.Memory)
		fill(after, s.Access.Addr, s.Stored)
	}
	for _, addr := range slices.Sorted(maps.Keys(before)) {
		if n := len(changes); n == 0 || changes[n-1].Addr+uint32(len(changes[n-1].Before)) != addr {
			changes = append(changes, conform.Change{Addr: addr})
		}
		c := &changes[len(changes)-1]
		c.Before, c.After = append(c.Before, before[addr]), append(c.After, after[addr])
	}
	return changes
}
