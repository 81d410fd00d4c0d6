// Package functions finds an executable's functions, jump tables and data among
// code, and writes them as static recompilers want them.
package functions

import (
	"cmp"
	"slices"
	"sort"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

const wordSize = flow.WordSize

// Range is the bytes from Start up to End.
type Range struct{ Start, End uint32 }

// Contains reports whether addr lies in the range.
func (r Range) Contains(addr uint32) bool { return addr >= r.Start && addr < r.End }

// Evidence is the best reason to think that a function starts where it does.
type Evidence string

// The kinds of evidence.
const (
	Import   Evidence = "import"   // it is an import's thunk
	Declared Evidence = "declared" // by the unwind table, a symbol with a size, an export or the entry point
	Called   Evidence = "called"   // another function calls it or jumps to it
	Pointer  Evidence = "pointer"  // its address is in data, or code computes it
	Run      Evidence = "run"      // only the run referred to it
	Position Evidence = "position" // nothing refers to it, but it is whole code between other functions
)

// Function is a range of code. No two overlap.
type Function struct {
	Range
	Evidence Evidence
	// Entries are the other addresses in it that code outside calls or jumps to, in order.
	Entries []uint32
	Reached bool
}

// Table is an indirect jump within a function.
type Table struct {
	Site uint32
	// Targets are by the value of Index at Site. Where Index is flow.None, no
	// register tells them apart there.
	Targets []uint32
	Index   flow.Register
	Reached bool
}

// Program is all that is known of an image's code. Its lists are in order of address.
type Program struct {
	Image     *image.Image
	Functions []Function
	Tables    []Table
	// Data is what lies among code, and is neither code nor padding.
	Data []Range
	// Routines gives the address of each of the C runtime's that is there.
	Routines map[Routine]uint32
}

// Find analyses an image without running it.
func Find(im *image.Image) (*Program, error) { return find(im, nil) }

// find also takes the addresses at which a run has shown functions to start.
func find(im *image.Image, starts []uint32) (*Program, error) {
	a := newAnalysis(im)
	defer a.tables.close()
	a.declare()
	a.scanCode()
	a.scanData()
	for _, addr := range starts {
		a.set(addr, ran)
	}
	a.sweepAll()
	p := &Program{Image: im, Functions: a.functions, Tables: a.tables.inside(a.functions), Data: a.dataRanges()}
	p.Routines = a.findRoutines()
	p.addEntries(a.code)
	return p, a.tables.err
}

// At returns the function that holds addr, or nil.
func (p *Program) At(addr uint32) *Function { return functionAt(p.Functions, addr) }

func functionAt(sorted []Function, addr uint32) *Function {
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i].End > addr })
	if i == len(sorted) || !sorted[i].Contains(addr) {
		return nil
	}
	return &sorted[i]
}

// TableAt returns the table whose jump is at site, or nil.
func (p *Program) TableAt(site uint32) *Table {
	if i, found := p.searchTables(site); found {
		return &p.Tables[i]
	}
	return nil
}

func (p *Program) searchTables(site uint32) (int, bool) {
	return slices.BinarySearchFunc(p.Tables, site, func(t Table, site uint32) int { return cmp.Compare(t.Site, site) })
}

// Begins reports whether addr is the function's start or one of its entries.
func (f *Function) Begins(addr uint32) bool {
	_, found := slices.BinarySearch(f.Entries, addr)
	return found || addr == f.Start
}

func (f *Function) addEntry(addr uint32) {
	if i, found := slices.BinarySearch(f.Entries, addr); !found && addr != f.Start {
		f.Entries = slices.Insert(f.Entries, i, addr)
	}
}

// addEntries notes the branches into the middle of a function, and every way into a helper.
func (p *Program) addEntries(c *code) {
	for _, b := range c.branches {
		from, to := p.At(b.site), p.At(b.target)
		if from != nil && to != nil && !c.has(b.site, inTable) && (from != to || c.kind(b.site) == flow.Call) {
			to.addEntry(b.target)
		}
	}
	for _, s := range p.routineSymbols() {
		if f := p.At(s.Addr); f != nil {
			f.addEntry(s.Addr)
		}
	}
}
