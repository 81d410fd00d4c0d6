package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Threads is the hang report: each thread with what it waits for and its call
// stack, then any cycles. The kernel's own threads show only while they have work.
func (x *Explainer) Threads() string {
	var b strings.Builder
	stuck := x.m.Kernel.Current() != nil // or it is a plain deadlock
	for _, t := range x.m.Kernel.Threads() {
		stuck = stuck && (t.Role != "" || blockedForGood(t))
		if t.Activity() == kernel.Idle {
			continue
		}
		fmt.Fprintf(&b, "thread %d (%s): %s\n", t.ID, x.Thread(t), activity(t))
		for _, o := range t.Obstacles() {
			fmt.Fprintf(&b, "  for %s\n", x.obstacle(o))
		}
		b.WriteString(x.Stack(t))
	}
	if stuck {
		b.WriteString("stuck: all of the guest's own threads are blocked with no timeout; only the kernel's threads run\n")
	}
	for _, cycle := range x.m.Kernel.Cycles() {
		b.WriteString("cycle:")
		for _, t := range cycle {
			fmt.Fprintf(&b, " thread %d ->", t.ID)
		}
		fmt.Fprintf(&b, " thread %d\n", cycle[0].ID)
	}
	return b.String()
}

func blockedForGood(t *kernel.Thread) bool {
	return t.Suspended() || t.Waiting() != nil && !t.Waiting().Timeout.Set
}

// Thread gives what a thread is called: its role, its own name, or its first function's.
func (x *Explainer) Thread(t *kernel.Thread) string {
	switch {
	case t.Role != "":
		return "the kernel's " + t.Role
	case t.Label != "":
		return term.Plain(t.Label)
	case x.Name(t.Entry) != "":
		return x.Name(t.Entry)
	}
	return x.Place(t.Entry)
}

func activity(t *kernel.Thread) string {
	text, w := string(t.Activity()), t.Waiting()
	if w == nil {
		return text
	}
	if len(w.Objects) > 1 {
		text += map[bool]string{false: " for any", true: " for all"}[w.All]
	}
	if w.Alertable {
		text += ", alertable"
	}
	switch {
	case !w.Timeout.Set:
		return text
	case w.Timeout.Ticks > 0:
		return text + ", until a time of day"
	}
	return fmt.Sprintf("%s, timeout %v", text, time.Duration(w.Timeout.Nanoseconds()))
}

func (x *Explainer) obstacle(o kernel.Obstacle) string {
	if joined, ok := o.Object.(*kernel.Thread); ok && o.Signalled {
		return fmt.Sprintf("thread %d, which has exited", joined.ID)
	} else if ok {
		return fmt.Sprintf("thread %d to exit", joined.ID)
	}
	var facts []string
	if o.Lock != "" {
		facts = append(facts, fmt.Sprintf("%s %s", o.Lock, x.Place(o.Addr)))
	} else {
		facts = append(facts, x.object(o.Object.Head()))
	}
	switch {
	case o.Holder != nil:
		facts = append(facts, fmt.Sprintf("owned by thread %d", o.Holder.ID))
	case o.Orphaned:
		facts = append(facts, "owned by no thread that still runs")
	case o.Signalled:
		facts = append(facts, "signalled now")
	}
	switch {
	case o.Object == nil:
	case o.Object.Head().SignalledBy != 0:
		h := o.Object.Head()
		facts = append(facts, fmt.Sprintf("last signalled by thread %d at %s", h.SignalledBy, x.Place(h.SignalledAt)))
	case o.Holder == nil && !o.Orphaned:
		facts = append(facts, "never signalled by a thread")
	}
	return strings.Join(facts, ", ")
}

// object names an object as the guest does: by its address if it owns the memory, else by its handle.
func (x *Explainer) object(h *kernel.Header) string {
	text := fmt.Sprintf("%s 0x%08x", sid.Type(h.Type), h.Handle)
	if h.Wrapped {
		text = fmt.Sprintf("%s %s", sid.Type(h.Type), x.Place(h.Pointer))
	}
	if h.Name != "" {
		text += ` "` + term.Plain(h.Name) + `"`
	}
	return text
}
