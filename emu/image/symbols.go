package image

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/xeparity/xeparity/emu/abi"
)

// SlotPrefix makes the name of an import's slot from the import's, as Microsoft's linker does.
const SlotPrefix = "__imp_"

// Name is the system's name for the import, or else its module and ordinal.
func (imp Import) Name() string {
	if export, ok := abi.ByOrdinal(imp.Module, imp.Ordinal); ok {
		return export.Name
	}
	return fmt.Sprintf("%s#%d", imp.Module, imp.Ordinal)
}

// Symbols names the import's records.
func (imp Import) Symbols(name string) (symbols []Symbol) {
	if imp.Thunk != 0 {
		symbols = append(symbols, Symbol{name, imp.Thunk, ThunkSize})
	}
	if imp.Slot != 0 {
		symbols = append(symbols, Symbol{SlotPrefix + name, imp.Slot, SlotSize})
	}
	return symbols
}

// AddSymbols merges more symbols into the image's. Of several at one address,
// the one added first names it.
func (im *Image) AddSymbols(symbols []Symbol) {
	im.Symbols = append(im.Symbols, symbols...)
	slices.SortStableFunc(im.Symbols, byAddress)
}

func byAddress(a, b Symbol) int { return cmp.Compare(a.Addr, b.Addr) }

// LineAt finds the source line of the code at an address.
func (im *Image) LineAt(addr uint32) (Line, bool) {
	i := sort.Search(len(im.Lines), func(i int) bool { return im.Lines[i].Addr > addr }) - 1
	if i < 0 || addr-im.Lines[i].Addr >= im.Lines[i].Size {
		return Line{}, false
	}
	return im.Lines[i], true
}

// String gives the line as file:number.
func (l Line) String() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

// Names turns addresses into names and back.
type Names struct {
	symbols []Symbol // one for each named address, in order, each with a size
	byName  map[string]uint32
}

// Names indexes the image's symbols. Where it has none, it names imports and
// exports, the entry point as _start, and each function of the exception
// directory as sub_ and its address.
func (im *Image) Names() *Names {
	all := slices.Concat(im.Symbols, im.impliedSymbols())
	n := &Names{byName: make(map[string]uint32, len(all))}
	for _, s := range slices.Backward(all) {
		n.byName[s.Name] = s.Addr
	}
	slices.SortStableFunc(all, byAddress)
	for _, s := range all {
		if last := len(n.symbols) - 1; last >= 0 && n.symbols[last].Addr == s.Addr {
			n.symbols[last].Size = cmp.Or(n.symbols[last].Size, s.Size)
		} else if im.Bytes(s.Addr, 1) != nil {
			n.symbols = append(n.symbols, s)
		}
	}
	n.fillSizes(im)
	return n
}

func (im *Image) impliedSymbols() []Symbol {
	var symbols []Symbol
	for _, imp := range im.Imports {
		symbols = append(symbols, imp.Symbols(imp.Name())...)
	}
	for _, e := range im.Exports {
		symbols = append(symbols, Symbol{Name: cmp.Or(e.Name, fmt.Sprintf("export_%d", e.Ordinal)), Addr: e.Addr})
	}
	if im.Entry != 0 {
		symbols = append(symbols, Symbol{Name: "_start", Addr: im.Entry})
	}
	for _, f := range im.FunctionRanges() {
		f.Name = fmt.Sprintf("sub_%08X", f.Addr)
		symbols = append(symbols, f)
	}
	return symbols
}

// fillSizes lets a symbol of unknown size reach the next one, within its section.
func (n *Names) fillSizes(im *Image) {
	ends := []uint32{im.Base + uint32(len(im.Data))}
	for _, s := range im.Sections {
		ends = append(ends, s.Addr+s.Size)
	}
	slices.Sort(ends)
	for i := range n.symbols {
		s := &n.symbols[i]
		if s.Size != 0 {
			continue
		}
		next, _ := slices.BinarySearch(ends, s.Addr+1)
		s.Size = ends[next] - s.Addr
		if i+1 < len(n.symbols) {
			s.Size = min(s.Size, n.symbols[i+1].Addr-s.Addr)
		}
	}
}

// At finds the symbol that covers an address.
func (n *Names) At(addr uint32) (Symbol, bool) {
	i := sort.Search(len(n.symbols), func(i int) bool { return n.symbols[i].Addr > addr }) - 1
	if i < 0 || addr-n.symbols[i].Addr >= n.symbols[i].Size {
		return Symbol{}, false
	}
	return n.symbols[i], true
}

// Describe gives an address as name or name+0x10, or "" if no symbol covers it.
func (n *Names) Describe(addr uint32) string {
	s, ok := n.At(addr)
	if !ok || addr == s.Addr {
		return s.Name
	}
	return fmt.Sprintf("%s+%#x", s.Name, addr-s.Addr)
}

// Addr finds a symbol by its name.
func (n *Names) Addr(name string) (uint32, bool) {
	addr, ok := n.byName[name]
	return addr, ok
}
