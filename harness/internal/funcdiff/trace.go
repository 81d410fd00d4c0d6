// Package funcdiff finds the function in which two runs of an instrumented title
// first part, from the registers at each call and return.
package funcdiff

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/instrument"
)

// MaxSteps bounds what is kept of a run.
const MaxSteps = 1 << 20

// Kind is a sort of step.
type Kind uint8

// The kinds.
const (
	Enters  Kind = iota // one of the title's functions
	Leaves              // likewise
	Calls               // an export
	Returns             // likewise
)

// Shape is what a step does, whatever its values.
type Shape struct {
	Kind Kind
	// Site is where the call returns to. Addr is the function that is entered, or the instruction that leaves one.
	Site, Addr uint32
	Export     string
}

// Step is a call or a return.
type Step struct {
	Shape
	// Values are registers, or an export's arguments, or its result and the words of its outputs.
	Values []uint64
	kernel *kernelStep
}

// kernelStep is what more there is to a step of an export.
type kernelStep struct {
	signature *abi.Signature
	// telling are the Values, by index, that two right engines would give alike.
	telling []int
	// block is what it has allocated.
	block span
}

type span struct{ start, size uint32 }

// thread is its steps, in stretches that each end with one of an export's. The last may not.
type thread struct {
	id        uint32
	stretches [][]Step
	// whole is the first stretch that lies wholly in the window, or -1.
	whole    int
	children []uint32
}

// Trace is one run.
type Trace struct {
	window       instrument.Window
	main         uint32
	threads      map[uint32]*thread
	calls, steps uint32
}

// NewTrace returns a trace of a title that logs its functions in a window.
func NewTrace(window instrument.Window) *Trace { return &Trace{window: window} }

// Watch starts the trace anew from a decoder, which it stops at the end of the window.
func (t *Trace) Watch(d *selflog.Decoder) {
	*t = Trace{window: t.window, threads: map[uint32]*thread{}}
	d.OnStep = func(s *selflog.Step) {
		step := Step{Shape: Shape{Kind: Enters, Site: s.Site, Addr: s.Addr}, Values: slices.Clone(s.Registers)}
		if s.Leaves {
			step.Kind = Leaves
		}
		t.add(d, s.Thread, step)
	}
	d.OnCall = func(c *selflog.Call) {
		t.calls += abi.Bit(!c.Returned)
		th := t.add(d, c.Thread, stepOf(c))
		if th.whole < 0 && t.calls > t.window.From {
			th.whole = len(th.stretches)
		}
		th.stretches = append(th.stretches, nil)
		if child, ok := c.Child(); ok {
			th.children = append(th.children, child)
		}
	}
}

func (t *Trace) add(d *selflog.Decoder, tid uint32, s Step) *thread {
	th := t.threads[tid]
	if th == nil {
		th = &thread{id: tid, stretches: [][]Step{nil}, whole: -int(abi.Bit(t.window.From > 0))}
		t.threads[tid], t.main = th, d.Start.Thread
	}
	last := &th.stretches[len(th.stretches)-1]
	*last = append(*last, s)
	t.steps++
	// The title's count of calls may be a few ahead of the log's, one for each of its threads.
	if t.Full() || t.calls+uint32(len(t.threads)) > t.window.To {
		d.Stop()
	}
	return th
}

// Full reports whether the trace has as many steps as it may.
func (t *Trace) Full() bool { return t.steps >= MaxSteps }

func stepOf(c *selflog.Call) Step {
	s := Step{Shape: Shape{Kind: Calls, Site: c.Site, Export: c.Name}, kernel: &kernelStep{signature: c.Signature}}
	if !c.Returned {
		s.Values = slices.Clone(c.Values)
		return s
	}
	s.Kind = Returns
	add := func(t abi.Type, value uint64) {
		if isTelling(t) {
			s.kernel.telling = append(s.kernel.telling, len(s.Values))
		}
		s.Values = append(s.Values, value)
	}
	add(c.Signature.Result, c.Result)
	for i, out := range c.Outputs {
		if out.Hashed {
			add(*c.Out[i].Type(), uint64(out.Hash))
		}
		for _, field := range c.Out[i].Split(nil, c.Values, out.Data) {
			if len(field.Data) > 8 {
				field.Number = uint64(abi.Hash(field.Data))
			}
			add(field.Type, field.Number)
		}
	}
	if c.Succeeded(c.Result) && c.Allocates.Place != abi.Absent {
		s.kernel.block = span{valueOf(c, c.Allocates), valueOf(c, c.Size)}
	}
	return s
}

func isTelling(t abi.Type) bool {
	return !t.Timing && (t.Kind >= abi.KindNumber && t.Kind <= abi.KindHResult || t.Kind == abi.KindBytes || t.Kind == abi.KindText)
}

// valueOf returns 0 for a value that a call no longer has as it returns.
func valueOf(c *selflog.Call, r abi.Ref) uint32 {
	switch {
	case r.Place == abi.InResult:
		return uint32(c.Result)
	case r.Place == abi.InArgument:
		return uint32(c.Values[r.Index])
	case r.Place == abi.InOutput && len(c.Outputs[r.Index].Data) >= 4:
		return binary.BigEndian.Uint32(c.Outputs[r.Index].Data)
	}
	return r.Value
}

// named returns the threads by names that all runs share, in order: the main thread
// and its descendants by their lineage, then the engine's own by where they start.
func (t *Trace) named() (names []string, threads map[string]*thread) {
	threads = map[string]*thread{}
	seen := map[uint32]bool{}
	var add func(name string, tid uint32)
	add = func(name string, tid uint32) {
		th := t.threads[tid]
		if th == nil || seen[tid] || threads[name] != nil {
			return
		}
		seen[tid], threads[name], names = true, th, append(names, name)
		for i, child := range th.children {
			add(fmt.Sprintf("child %d of %s", i+1, name), child)
		}
	}
	add("the main thread", t.main)
	for _, tid := range slices.Sorted(maps.Keys(t.threads)) {
		add(fmt.Sprintf("the thread that first calls from 0x%08x", t.threads[tid].stretches[0][0].Site-4), tid)
	}
	return names, threads
}
