package functions

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/xeparity/xeparity/emu/image"
)

// Names is Image.Names, with the leaf functions and the C runtime's routines named too.
func (p *Program) Names() *image.Names {
	if len(p.Image.Symbols) > 0 {
		return p.Image.Names()
	}
	known, symbols := p.Image.Names(), p.routineSymbols()
	for _, f := range p.Functions {
		s, _ := known.At(f.Start)
		if s.Addr != f.Start {
			s.Name = subName(f.Start)
		}
		symbols = append(symbols, image.Symbol{Name: s.Name, Addr: f.Start, Size: f.End - f.Start})
	}
	named := *p.Image
	named.AddSymbols(symbols)
	return named.Names()
}

// Names returns the best names for an image's addresses.
func Names(im *image.Image) *image.Names {
	if len(im.Symbols) > 0 {
		return im.Names() // whoever gave the symbols named the leaves
	}
	p, _ := Find(im) // a host with no room to evaluate jump tables still gets names
	return p.Names()
}

// NameOf names an address of code, even where no symbol covers it.
func NameOf(names *image.Names, addr uint32) string {
	return cmp.Or(names.Describe(addr), subName(addr))
}

func subName(addr uint32) string { return fmt.Sprintf("sub_%08X", addr) }

// A Namer is Names for those who name only a few addresses: it analyses the image only for one that may be in a leaf.
type Namer struct {
	// Given are the names that the image itself has.
	Given  *image.Names
	code   []image.Section
	framed []image.Symbol
	all    func() *image.Names
}

// NewNamer indexes the image's own names.
func NewNamer(im *image.Image) *Namer {
	return &Namer{im.Names(), Sections(im), im.FunctionRanges(), sync.OnceValue(func() *image.Names { return Names(im) })}
}

// Describe is Names.Describe.
func (n *Namer) Describe(addr uint32) string {
	_, framed := slices.BinarySearchFunc(n.framed, addr, func(s image.Symbol, addr uint32) int {
		return cmp.Compare(min(max(addr, s.Addr), s.Addr+s.Size-1), addr)
	})
	if framed || !slices.ContainsFunc(n.code, func(s image.Section) bool { return addr-s.Addr < s.Size }) {
		return n.Given.Describe(addr)
	}
	return n.all().Describe(addr)
}
