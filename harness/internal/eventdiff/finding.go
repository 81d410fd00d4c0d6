package eventdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
)

// MaxFindings is how many findings are listed. Those past it still decide the exit code.
const MaxFindings = 1000

// Kind is a sort of finding.
type Kind string

// The kinds of finding.
const (
	KindValue     Kind = "value"     // an argument, a result or an output differs
	KindSite      Kind = "site"      // the same export is called from another place
	KindExtra     Kind = "extra"     // only ours makes a call, or logs an event
	KindMissing   Kind = "missing"   // only canary does
	KindCount     Kind = "count"     // a site is called another number of times
	KindEnd       Kind = "end"       // a thread ends early in a log that was not cut
	KindStall     Kind = "stall"     // a thread stands still while others go on
	KindSpin      Kind = "spin"      // a thread keeps calling, but gets no further
	KindUnpaired  Kind = "unpaired"  // a thread has no partner
	KindObject    Kind = "object"    // only one engine wrapped an object
	KindTimeout   Kind = "timeout"   // a wait times out, or a sleep ends, too soon
	KindOutrun    Kind = "outrun"    // waits succeed more often than they are signalled
	KindOverlap   Kind = "overlap"   // two live allocations overlap
	KindAlignment Kind = "alignment" // an allocation lacks the alignment asked for
	KindClock     Kind = "clock"     // a clock does not move forward across a sleep
	KindUntil     Kind = "until"     // a log never reaches Options.Until
)

// Finding is all the differences of one kind at one call site.
type Finding struct {
	Kind Kind `json:"kind"`
	// Key names the finding in any run: it holds no tid, index, value or count.
	Key string `json:"key"`
	// Text says in a sentence what was found, but not where. It holds no guest text.
	Text string `json:"text"`
	// TID is the thread of the first example, or nil on a side that has none.
	TID Sides[*uint32] `json:"tid"`
	// Call is the export, and Site its return address. Either may be unknown.
	Call string `json:"call,omitempty"`
	Site uint32 `json:"site,omitzero"`
	// Event is the kind of the event, unless that is the call or its return.
	Event string `json:"event,omitempty"`
	// Field is such as "args.length", "result" or "out.status_out.information".
	Field string `json:"field,omitempty"`
	Count int64  `json:"count"`
	// Values are those of the first example, for KindValue and KindSite. Where
	// the profiles found it, the reference's value is a []any of all that it has.
	Values *Sides[Field] `json:"values,omitempty"`
	// First says that it is the first divergence of a pair of threads.
	First bool `json:"first_divergence,omitzero"`
	// Confirmed says that the site profiles also find it, or that it breaks a law.
	// With one log a side, any other finding may be timing.
	Confirmed bool `json:"confirmed"`
	// Rule accepts the finding. Its Text is a line for a rules file.
	Rule rules.Rule `json:"rule"`
	// Example has the calls around the first example, or nil on a side that has none.
	Example Sides[*Excerpt] `json:"example"`
}

// Excerpt is a few calls in a row of one thread.
type Excerpt struct {
	// Run is the log's place among those of its side, from 0.
	Run   int    `json:"run,omitzero"`
	Calls []Call `json:"calls"`
	// At is the place in Calls of the example. It is len(Calls) if the thread has ended.
	At int `json:"at"`
}

// Call is a call as a report shows it. An event outside any call is a Call
// too, whose Name is its kind and whose Args are its fields.
type Call struct {
	// Index is the tid_event_idx of its first event.
	Index uint64 `json:"idx"`
	Name  string `json:"name"`
	Site  uint32 `json:"site,omitzero"`
	// Args has what the call takes, by name, with what it reads through pointers.
	Args []Field `json:"args"`
	// Returned is false if the log has no return, or other calls come before it.
	Returned bool `json:"returned"`
	// Result is nil if the call has none.
	Result  *Field  `json:"result,omitempty"`
	Outputs []Field `json:"outputs,omitempty"`
	// Events has those inside the call that the finding is about.
	Events []Event `json:"events,omitempty"`
}

// Aspect is a part of what a log may hold.
type Aspect string

// The aspects.
const (
	Calls     Aspect = "calls"
	Sites     Aspect = "call sites"
	Arguments Aspect = "arguments"
	Results   Aspect = "results"
	Outputs   Aspect = "outputs"
)

// Compared says what the logs allowed to be compared.
type Compared struct {
	Aspects []Aspect `json:"aspects"`
	// Lacking is what each side does not log.
	Lacking Sides[[]Aspect] `json:"lacking"`
}

// String is such as "calls and results; canary logs no outputs".
func (c Compared) String() string {
	text := joinAspects(c.Aspects, "and")
	if len(c.Lacking.Ours) > 0 && slices.Equal(c.Lacking.Canary, c.Lacking.Ours) {
		return text + "; neither side logs " + joinAspects(c.Lacking.Ours, "or")
	}
	for side, lacking := range [][]Aspect{c.Lacking.Canary, c.Lacking.Ours} {
		if len(lacking) > 0 {
			text += fmt.Sprintf("; %s logs no %s", Side(side), joinAspects(lacking, "or"))
		}
	}
	return text
}

func joinAspects(aspects []Aspect, conjunction string) string {
	var text strings.Builder
	for i, a := range aspects {
		switch {
		case i == 0:
		case i == len(aspects)-1:
			text.WriteString(" " + conjunction + " ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(a))
	}
	return text.String()
}
