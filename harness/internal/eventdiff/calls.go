package eventdiff

import (
	"slices"

	"github.com/xeparity/xeparity/harness/internal/event"
)

// call is the name of an export, kept once.
type call struct {
	name string
	// recent spares most events a look in log.handlings; it is indexed by Shape.ID.
	recent [32]*handling
}

// callStack follows which calls a thread is inside. They nest when the kernel
// calls the guest back, as for an APC.
type callStack struct {
	open      []*call
	last      *call // the one that was last entered or left
	announced bool  // the innermost has had its import.call, but not its kernel.call
}

// maxNesting bounds the stack of a log that leaves out returns.
const maxNesting = 32

// current returns the innermost call, or else outside.
func (s *callStack) current(outside *call) *call {
	if len(s.open) == 0 {
		return outside
	}
	return s.open[len(s.open)-1]
}

// follow takes in an event that belongs to c.
func (s *callStack) follow(role event.Role, c *call) {
	switch role {
	case event.RoleImport, event.RoleCall:
		if s.announced {
			s.open = s.open[:len(s.open)-1]
		} else if len(s.open) == maxNesting {
			s.open = slices.Delete(s.open, 0, maxNesting/2)
		}
		s.open, s.last, s.announced = append(s.open, c), c, role == event.RoleImport
	case event.RoleReturn:
		// Calls further in have been abandoned, as by a longjmp.
		for i, open := range slices.Backward(s.open) {
			if open == c || open.name == c.name {
				s.open = s.open[:i]
				break
			}
		}
		s.last, s.announced = c, false
	}
}

// end says where the thread's events stop.
func (s *callStack) end() LastCall {
	if len(s.open) > 0 {
		return LastCall{s.current(nil).name, true}
	}
	if s.last != nil {
		return LastCall{s.last.name, false}
	}
	return LastCall{}
}
