package functions

import (
	"slices"

	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Compilers keep a function's code together, so the gaps between known functions
// are cut into others from the front. A label is then part of its function before
// anything can take it for a start.

// certain are the marks of a function's start that need no second thought.
const certain = declared | called | ran

// functionAlignment is what Microsoft's compiler gives every function.
const functionAlignment = 8

func (a *analysis) sweepAll() {
	unaligned := 0
	for _, f := range a.known {
		if f.Start%functionAlignment != 0 && f.Evidence != Import {
			unaligned++
		}
	}
	a.aligns = 4*unaligned < len(a.im.FunctionRanges())
	for _, f := range a.known {
		for addr := f.Start; addr < f.End && f.Evidence != Import; addr += wordSize {
			if a.kind(addr) == flow.IndirectJump {
				a.tables.find(addr, f.Range)
			}
		}
	}
	// A tail call backwards may show that a function was two.
	a.sweepGaps()
	if a.noteTailCalls() {
		a.sweepGaps()
	}
}

func (a *analysis) sweepGaps() {
	a.functions = nil
	known := a.known
	for _, section := range a.sections {
		at := section.Start
		for ; len(known) > 0 && known[0].Start < section.End; known = known[1:] {
			a.sweep(Range{at, known[0].Start})
			a.functions, at = append(a.functions, known[0]), known[0].End
		}
		if n := len(a.functions); n > 0 {
			at = max(at, a.functions[n-1].End)
		}
		a.sweep(Range{at, section.End})
	}
}

// noteTailCalls marks the targets of jumps between functions, and reports whether any was inside one.
func (a *analysis) noteTailCalls() (inside bool) {
	for _, b := range a.branches {
		if a.has(b.target, certain) || flow.Conditional(a.word(b.site)) {
			continue
		}
		from, to := functionAt(a.functions, b.site), functionAt(a.functions, b.target)
		if from != nil && to != nil && from != to {
			a.set(b.target, called)
			if b.target != to.Start {
				inside = true
			} else if to.Evidence != Declared {
				to.Evidence = Called
			}
		}
	}
	return inside
}

func (a *analysis) sweep(gap Range) {
	limit := gap.Start
	for at := gap.Start; at < gap.End; {
		if a.kind(at) == flow.Invalid || a.has(at, inTable) || !a.has(at, certain) && a.has(uint32(a.word(at)), inCode) {
			at += wordSize
			continue
		}
		if limit <= at {
			limit = a.nextStart(at, gap.End)
		}
		end, whole := a.extent(Range{at, limit})
		if whole || a.has(at, certain) {
			a.functions = append(a.functions, Function{Range: Range{at, end}, Evidence: a.evidence(at)})
			at = end
			continue
		}
		// It was data, though a function may start within what was read.
		at += wordSize
		for at < end && !a.has(at, pointed) {
			at += wordSize
		}
	}
}

// nextStart returns the first certain start after addr, or end. One into which
// code that is in use falls is only a second entry.
func (a *analysis) nextStart(addr, end uint32) uint32 {
	falls := a.has(addr, certain|pointed) && !a.isData(addr)
	for next := addr + wordSize; next < end; next += wordSize {
		previous := next - wordSize
		if a.has(next, certain) && (!falls || !a.continues(previous) || a.mayNotReturn(previous) || a.isData(previous)) {
			return next
		}
		if !a.continues(previous) {
			falls = a.has(next, pointed|labelled)
		}
	}
	return end
}

// isData reports whether the word at addr is more likely an address in the image, or padding, than an instruction.
func (a *analysis) isData(addr uint32) bool {
	const nop = 0x60000000
	w := a.word(addr)
	return w == nop || a.im.Bytes(uint32(w), 1) != nil
}

// extent returns where the function at within.Start ends, and whether it is whole:
// every path through it ends in a jump, a return or a call that may not return.
func (a *analysis) extent(within Range) (end uint32, whole bool) {
	reach := within.Start // the furthest label that is surely this function's
	var jumps []uint32    // the labels further on that unconditional jumps name
	straight := true
	for at := within.Start; at < within.End; at += wordSize {
		if a.has(at, inTable) {
			continue
		}
		w, kind := a.word(at), a.kind(at)
		switch {
		case kind == flow.Invalid && reach > at:
			continue
		case kind == flow.Invalid:
			return at, at > within.Start && a.mayNotReturn(at-wordSize)
		case straight && at > within.Start && a.has(at, pointed) && a.evidence(within.Start) == Position && a.isData(at-wordSize):
			return at, false
		case kind == flow.Jump && within.Contains(w.Target(at)) && flow.Conditional(w):
			reach = max(reach, w.Target(at))
		case kind == flow.Jump && within.Contains(w.Target(at)):
			jumps = append(jumps, w.Target(at))
		case kind == flow.IndirectJump:
			reach = max(reach, a.tables.find(at, within))
		}
		straight = straight && kind == flow.Plain
		if a.continues(at) || reach > at {
			continue
		}
		jumps = slices.DeleteFunc(jumps, func(label uint32) bool { return label <= at })
		if reach = a.goesOn(at, jumps, within); reach <= at {
			return at + wordSize, true
		}
	}
	return within.End, a.mayNotReturn(within.End - wordSize)
}

// goesOn decides whether a function continues past the jump or return at last,
// beyond which none of its conditional branches lead. It returns a further
// label of the function, or 0.
func (a *analysis) goesOn(last uint32, jumps []uint32, within Range) uint32 {
	next := last + wordSize
	if !within.Contains(next) || a.kind(next) == flow.Invalid {
		return 0
	}
	// What follows a jump to a loop's test is the loop's body, to which the test branches back.
	for _, site := range a.jumpsTo(next) {
		inLoop := site > next && within.Contains(site) && len(jumps) > 0 && slices.Min(jumps) <= site
		if inLoop && (flow.Conditional(a.word(site)) || !a.has(next, pointed) && a.unpadded(next, site)) {
			return site
		}
	}
	jumpedOver := slices.ContainsFunc(jumps, func(label uint32) bool { return !a.has(label, pointed) })
	if !a.has(next, pointed) && (slices.Contains(jumps, next) || a.isDead(next, jumpedOver)) {
		return next
	}
	return 0
}

// isDead reports whether the code at addr, which nothing reaches, belongs to the function before it.
// Compilers leave a return after a tail call, and without optimisation a jump after a jump.
func (a *analysis) isDead(addr uint32, jumpedOver bool) bool {
	switch kind := a.kind(addr); {
	case len(a.jumpsTo(addr)) > 0, a.isData(addr):
		return false
	case kind == flow.Return && !flow.Conditional(a.word(addr)):
		return a.kind(addr-wordSize) != flow.Return || a.aligns && addr%functionAlignment != 0
	default:
		return jumpedOver && (kind == flow.Jump || a.aligns && addr%functionAlignment != 0)
	}
}

// unpadded reports whether no padding lies between two addresses, as it often does between functions.
func (a *analysis) unpadded(from, to uint32) bool {
	for at := from; at < to; at += wordSize {
		if a.word(at) == 0 && !a.has(at, inTable) {
			return false
		}
	}
	return true
}

// dataRanges returns the tables inside functions, and whatever is not zero outside them.
func (a *analysis) dataRanges() (ranges []Range) {
	add := func(addr uint32) {
		if n := len(ranges); n > 0 && ranges[n-1].End == addr {
			ranges[n-1].End += wordSize
		} else {
			ranges = append(ranges, Range{addr, addr + wordSize})
		}
	}
	rest := a.functions
	for _, section := range a.sections {
		for at := section.Start; at < section.End; at += wordSize {
			for len(rest) > 0 && rest[0].End <= at {
				rest = rest[1:]
			}
			inside := len(rest) > 0 && rest[0].Contains(at)
			if inside && a.has(at, inTable) || !inside && a.word(at) != 0 {
				add(at)
			}
		}
	}
	return ranges
}
