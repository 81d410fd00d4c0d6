package functions

import (
	"cmp"
	"slices"
	"sort"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// analysis is the work of one Find.
type analysis struct {
	*code
	tables *tableFinder
	// known are the functions whose bounds the file gives, and functions all that are found so far.
	known, functions []Function
	// aligns says that the compiler aligned its functions, to judge by the known ones.
	aligns bool
}

func newAnalysis(im *image.Image) *analysis {
	c := newCode(im)
	return &analysis{code: c, tables: newTableFinder(c)}
}

// declare takes what the file says about its functions.
func (a *analysis) declare() {
	var all []Function
	add := func(addr, size uint32, e Evidence) {
		end := addr + size
		if addr < end && a.has(addr, inCode) && a.has(end-wordSize, inCode) {
			all = append(all, Function{Range: Range{addr, end}, Evidence: e})
		}
	}
	for _, imp := range a.im.Imports {
		add(imp.Thunk, image.ThunkSize, Import)
	}
	for _, s := range a.im.FunctionRanges() {
		add(s.Addr, s.Size, Declared)
	}
	for _, s := range a.im.Symbols {
		if a.kind(s.Addr) != flow.Invalid && !a.continues(s.Addr+s.Size-wordSize) {
			add(s.Addr, s.Size, Declared)
		}
	}
	slices.SortStableFunc(all, byStart)
	for _, f := range all {
		if len(a.known) == 0 || a.known[len(a.known)-1].End <= f.Start {
			a.known = append(a.known, f)
			a.set(f.Start, declared)
		}
	}
	a.set(a.im.Entry, declared)
	for _, e := range a.im.Exports {
		a.set(e.Addr, declared)
	}
}

func byStart(a, b Function) int { return cmp.Compare(a.Start, b.Start) }

// scanCode collects the direct branches, and the addresses that code builds from two halves.
func (a *analysis) scanCode() {
	for _, section := range a.sections {
		var high [32]uint32 // what lis last gave each register
		for addr := section.Start; addr < section.End; addr += wordSize {
			w := a.word(addr)
			switch op := ppc.Decode(w); {
			case op == ppc.B, op == ppc.Bc:
				a.noteBranch(addr, w.Target(addr))
			case op == ppc.Addis && w.RA() == 0:
				high[w.RT()] = uint32(w.UI()) << 16
			case op == ppc.Addi && w.RA() != 0 && high[w.RA()] != 0:
				a.noteComputed(high[w.RA()] + uint32(w.SI()))
				high[w.RT()] = 0
			case op == ppc.Ori && w.UI() != 0 && high[w.RT()] != 0:
				a.noteComputed(high[w.RT()] | uint32(w.UI()))
				high[w.RA()] = 0
			case op == ppc.Lwz, op == ppc.Addi:
				high[w.RT()] = 0
			case op == ppc.Or:
				high[w.RA()] = high[w.RT()]
			}
		}
	}
	slices.SortFunc(a.branches, func(a, b branch) int {
		return cmp.Compare(uint64(a.target)<<32|uint64(a.site), uint64(b.target)<<32|uint64(b.site))
	})
}

func (a *analysis) noteBranch(site, target uint32) {
	if !a.has(target, inCode) {
		return
	}
	a.branches = append(a.branches, branch{target, site})
	a.set(target, labelled)
	if a.kind(site) == flow.Call || !flow.Conditional(a.word(site)) && a.stretch(site) != a.stretch(target) {
		a.set(target, called)
	}
}

// stretch numbers the known functions and the gaps between them. No function lies in two.
func (a *analysis) stretch(addr uint32) int {
	i := sort.Search(len(a.known), func(i int) bool { return a.known[i].End > addr })
	if i < len(a.known) && a.known[i].Contains(addr) {
		return 2*i + 1
	}
	return 2 * i
}

func (a *analysis) noteComputed(addr uint32) {
	a.set(addr, pointed)
	a.set(addr&^(wordSize-1), computed)
}

// scanData takes every word that could be a pointer to code for one. The labels
// of jump tables and exception scopes are among them, so none is trusted alone.
func (a *analysis) scanData() {
	for i := range a.marks {
		if target := uint32(a.word(a.im.Base + wordSize*uint32(i))); a.has(target, inCode) {
			a.set(target, pointed)
		}
	}
}

func (a *analysis) evidence(addr uint32) Evidence {
	switch {
	case a.has(addr, declared):
		return Declared
	case a.has(addr, called):
		return Called
	case a.has(addr, pointed):
		return Pointer
	case a.has(addr, ran):
		return Run
	}
	return Position
}
