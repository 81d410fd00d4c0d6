package capture

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Bounds on one case.
const (
	maxEvents = 1 << 17 // accesses and branches
	maxDepth  = 1 << 10 // calls within each other
)

type eventKind uint8

const (
	read     eventKind = iota // size bytes at addr, which are the low ones of value
	written                   // likewise
	ran                       // a path from addr; value holds its site and what came next
	argument                  // value is the next register from r3, at a call of an import
	answered                  // the import at addr returned value
)

type event struct {
	kind        eventKind
	size, float uint8
	addr        uint32
	sp          uint32 // after an access
	value       uint64
}

// A frame is a call that has not returned.
type frame struct {
	before  ppc.State // not set unless keeps
	keeps   bool      // it may become a case
	tail    bool      // it was jumped to, so its return is its caller's too
	returns uint32
	first   int    // in the trace's events
	clock   uint64 // the trace's, at its start
	fresh   []edge // its own, that no case covered when it ran them
}

// A trace is what one thread has done since the oldest of its calls that may still become a case.
type trace struct {
	*recorder
	events []event
	frames []frame
	start  uint32 // of the path that it is on
	clock  uint64 // counts instructions
}

// restart gives up every open call. If s is at the start of a function, it opens that.
func (t *trace) restart(s *ppc.State) {
	t.events, t.frames, t.start = t.events[:0], t.frames[:0], s.PC
	if in := t.at(s.PC); in != nil && in.begins {
		t.push(s, false)
	}
}

func (t *trace) push(s *ppc.State, tail bool) {
	if len(t.frames) == maxDepth {
		t.frames = t.frames[:0]
	}
	if len(t.frames) == cap(t.frames) {
		t.frames = append(t.frames, frame{})[:len(t.frames)]
	}
	t.frames = t.frames[:len(t.frames)+1]
	f, in := &t.frames[len(t.frames)-1], t.at(s.PC)
	f.tail, f.returns, f.first, f.clock, f.fresh = tail, uint32(s.LR)&^3, len(t.events), t.clock, f.fresh[:0]
	if f.keeps = in != nil && in.begins && !s.Reserved; f.keeps {
		f.before = *s
	}
}

// step runs in, the instruction at s.PC, which makes the access a if it makes any.
func (t *trace) step(s *ppc.State, in *instruction, a ppc.Access) ppc.Stop {
	site := s.PC
	stop := t.engine.Run(s, 1)
	if stop.Kind != ppc.Budget && stop.Kind != ppc.Syscall {
		return stop
	}
	t.clock++
	switch {
	case a.Size != 0:
		t.noteAccess(s, in, a)
	case in.kind.Branches():
		t.noteBranch(s, in, site)
	case stop.Kind == ppc.Syscall:
		for _, value := range s.GPR[3:11] {
			t.events = append(t.events, event{kind: argument, value: value})
		}
	}
	return stop
}

// answer follows the step that called the kernel.
func (t *trace) answer(s *ppc.State) {
	t.events = append(t.events, event{kind: answered, addr: s.PC - wordSize, value: s.GPR[3]})
}

func (t *trace) noteAccess(s *ppc.State, in *instruction, a ppc.Access) {
	e := event{kind: read, sp: uint32(s.GPR[1])}
	if a.Store {
		e.kind, e.float = written, floatSize(in)
		if (in.op == ppc.Stwcx || in.op == ppc.Stdcx) && s.CR[0]&ppc.EQ == 0 {
			return
		}
	}
	for ; a.Size > 0; a.Addr, a.Size = a.Addr+uint32(e.size), a.Size-uint32(e.size) {
		e.addr, e.size = a.Addr, uint8(min(a.Size, 8))
		bytes := t.space.ForRead(a.Addr, 8)
		if bytes == nil {
			bytes = &t.scratch
			t.space.Peek(a.Addr, bytes[:e.size])
		}
		e.value = binary.BigEndian.Uint64(bytes[:]) >> (64 - 8*e.size)
		t.events = append(t.events, e)
	}
}

// floatSize returns the size of the floats that a load or store moves, or 0 if it moves none.
func floatSize(in *instruction) uint8 {
	switch kind := in.op.Operands()[0].Kind; {
	case kind == ppc.FPR && in.op != ppc.Stfiwx:
		return in.op.Shape().Size
	case kind == ppc.VR:
		return 4
	}
	return 0
}

func (t *trace) noteBranch(s *ppc.State, in *instruction, site uint32) {
	if len(t.events) >= 2*maxEvents || len(t.frames) == 0 {
		t.trim()
	}
	t.events = append(t.events, event{kind: ran, addr: t.start, value: uint64(site)<<32 | uint64(s.PC)})
	t.start = s.PC
	var top *frame
	if len(t.frames) > 0 {
		top = &t.frames[len(t.frames)-1]
		if e := (edge{site, s.PC}); t.isNew(e) {
			top.fresh = append(top.fresh, e)
		}
	}
	switch to := t.at(s.PC); {
	case in.conditional && s.PC == site+wordSize:
	case in.kind.Calls():
		t.push(s, false)
	case in.kind == flow.Return:
		t.finish(s)
	case to != nil && to.begins && to.function != in.function && (top == nil || top.returns == uint32(s.LR)):
		t.push(s, top != nil)
	}
}

// trim gives up the calls that have grown too long, and the events that no call needs.
func (t *trace) trim() {
	for len(t.frames) > 0 && len(t.events)-t.frames[0].first > maxEvents {
		t.frames = t.frames[1:]
	}
	first := len(t.events)
	if len(t.frames) > 0 {
		first = t.frames[0].first
	}
	t.events = append(t.events[:0], t.events[first:]...)
	for i := range t.frames {
		t.frames[i].first -= first
	}
}

// finish closes the call that has just returned. A return to anywhere else is none that C can make.
func (t *trace) finish(s *ppc.State) {
	for tail := true; tail && len(t.frames) > 0; {
		f := &t.frames[len(t.frames)-1]
		if f.returns != s.PC {
			t.frames = t.frames[:0]
			return
		}
		if events := t.events[f.first:]; f.keeps && len(events) <= maxEvents {
			t.consider(f, events, s, uint32(t.clock-f.clock))
		}
		t.frames, tail = t.frames[:len(t.frames)-1], f.tail
	}
}
