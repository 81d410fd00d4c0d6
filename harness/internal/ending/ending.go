// Package ending says how a run of our machine ended, in terms that two
// schedules of a correct guest share: why and where it stopped, what it printed,
// and whether its threads were still getting anywhere.
package ending

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/xeparity/xeparity/emu/kernel"
)

// A run is taken never to end once it has gone this many times as far as
// another that did, and EndlessMargin more.
const (
	EndlessFactor = 16
	EndlessMargin = 5 * kernel.DefaultPatience
)

// Endless returns that bound, for a run that ended after so many instructions.
func Endless(instructions uint64) uint64 { return EndlessFactor*instructions + EndlessMargin }

// End is how a run ended. It outlives the machine.
type End struct {
	Kind     kernel.StopKind
	ExitCode uint32
	// Cause is the kind and place of what went wrong, if anything did.
	Cause        string
	Instructions uint64
	// Output is nil if it is not to be compared.
	Output *Output

	threads []progress
}

// Of describes a kernel that has stopped. activity may be nil.
func Of(k *kernel.Kernel, stop kernel.Stop, output *Output, activity *Activity) End {
	e := End{Kind: stop.Kind, ExitCode: stop.ExitCode, Cause: cause(k, stop), Instructions: k.Counts().Instructions, Output: output}
	if activity != nil {
		e.threads = activity.progress()
	}
	return e
}

// number is a value in a fault's reason, such as the address of a store, which an allocator may have chosen.
var number = regexp.MustCompile(`\b(0x[0-9a-fA-F]+|\d+)\b`)

func cause(k *kernel.Kernel, stop kernel.Stop) string {
	switch stop.Kind {
	case kernel.Fault:
		return fmt.Sprintf("%08x %s", stop.PC, number.ReplaceAllString(stop.Reason, "N"))
	case kernel.Unimplemented:
		return fmt.Sprintf("%08x %s", stop.PC, stop.Reason)
	case kernel.Deadlock:
		var sites []uint32
		for _, t := range k.Threads() {
			if t.Role == "" {
				sites = append(sites, t.Site())
			}
		}
		slices.Sort(sites)
		return fmt.Sprintf("%08x", sites)
	}
	return ""
}

// Cut reports whether the guest could have gone on.
func (e End) Cut() bool { return !kernel.Stop{Kind: e.Kind}.Final() }

// SameCourse reports whether two runs stopped for one reason in one place, with
// no thread spinning in just one, whatever they printed.
func SameCourse(a, b End) bool {
	_, aSpins := a.spinning(b)
	_, bSpins := b.spinning(a)
	return a.Kind == b.Kind && a.ExitCode == b.ExitCode && a.Cause == b.Cause && !aSpins && !bSpins
}

// Differences says, a sentence each, how two ends differ other than in their
// kind or exit code, which their digests show.
func Differences(names [2]string, ends [2]End) (sentences []string) {
	if ends[0].Kind == ends[1].Kind && ends[0].Cause != ends[1].Cause {
		sentences = append(sentences, "The runs go wrong in different ways or places.")
	}
	if text := OutputDifference(names, ends); text != "" {
		sentences = append(sentences, "The guest's output differs: "+text+".")
	}
	for i := range ends {
		if t, ok := ends[i].spinning(ends[1-i]); ok {
			sentences = append(sentences, fmt.Sprintf("Thread %d of %s spins at 0x%08x: it has made no call in the last %d instructions, while in %s it went on.",
				t.id, names[i], t.pc, t.silence, names[1-i]))
		} else if thread, site, ok := ends[i].missedLoop(ends[1-i]); ok {
			sentences = append(sentences, fmt.Sprintf("Thread %d of %s keeps to a loop that %s never gets to, with a call that returns to 0x%08x.", thread, names[1-i], names[i], site))
		}
	}
	return sentences
}
