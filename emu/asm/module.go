package asm

import (
	"math"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
)

// module is what the sources say about the image as a whole.
type module struct {
	image.Image
	exports   []export
	resources []resource
	declared  map[string]abi.Export // by .import
	imported  map[abi.Export]*imported
	imports   []*imported
}

type export struct {
	at   position
	addr value
	image.Export
}

type resource struct {
	at         position
	name       string
	addr, size value
}

// imported is an import with the places of its records.
type imported struct {
	abi.Export
	slot, thunk value
}

func addModule(add func(string, directive)) {
	for name, field := range map[string]func(*module) *uint32{
		".base":       func(m *module) *uint32 { return &m.Base },
		".stack":      func(m *module) *uint32 { return &m.StackSize },
		".workspace":  func(m *module) *uint32 { return &m.WorkspaceSize },
		".title_id":   func(m *module) *uint32 { return &m.TitleID },
		".privileges": func(m *module) *uint32 { return &m.SystemFlags },
		".tls_slots":  func(m *module) *uint32 { return &m.TLS.Slots },
	} {
		add(name, directive{1, 1, func(a *assembler, args []string) {
			*field(&a.module) = uint32(a.bounded(args[0], math.MaxUint32))
			if name == ".base" {
				a.checkBase(a.module.Base)
			}
		}})
	}
	add(".dll", directive{0, 0, func(a *assembler, _ []string) { a.module.IsDLL = true }})
	add(".export", directive{2, 2, (*assembler).export})
	add(".import", directive{3, 4, (*assembler).declareImport})
	add(".resource", directive{3, 3, (*assembler).resource})
}

func (a *assembler) checkBase(base uint32) {
	const first, end, boundary = 0x80000000, 0xA0000000, 0x10000
	if base < first || base >= end || base%boundary != 0 {
		a.fail("the base address %#08x is not a multiple of %#x from %#x to %#x", base, boundary, first, end-boundary)
	}
}

func (a *assembler) export(args []string) {
	e := image.Export{Name: args[0], Ordinal: uint16(a.bounded(args[1], math.MaxUint16))}
	if nameLength(e.Name) != len(e.Name) {
		a.fail("%s is not a name for a symbol", brief(e.Name))
	}
	a.module.exports = append(a.module.exports, export{a.at, a.value(e.Name), e})
}

func (a *assembler) declareImport(args []string) {
	e := abi.Export{Module: a.quoted(args[1]), Ordinal: uint16(a.bounded(args[2], math.MaxUint16)), Variable: len(args) > 3}
	if e.Module == "" || strings.Contains(e.Module, "\x00") {
		a.fail("%s is not a name for a module", brief(e.Module))
	}
	if e.Variable && args[3] != "variable" {
		a.fail("the last operand of .import can only be the word variable")
	}
	if a.module.declared == nil {
		a.module.declared = map[string]abi.Export{}
	}
	if old, ok := a.module.declared[args[0]]; ok && old != e {
		a.fail("%s is already imported from somewhere else", brief(args[0]))
	}
	a.module.declared[args[0]] = e
}

func (a *assembler) resource(args []string) {
	const maxName = 8
	r := resource{a.at, a.quoted(args[0]), a.value(args[1]), a.value(args[2])}
	if len(r.name) > maxName {
		a.fail("a resource's name has at most %d bytes", maxName)
	}
	a.module.resources = append(a.module.resources, r)
}

// importSymbol defines s as an import's thunk or slot, if its name is one.
func (a *assembler) importSymbol(s *symbol, thunks, slots *section) bool {
	name, wantsSlot := strings.CutPrefix(s.name, image.SlotPrefix)
	e, ok := a.module.declared[name]
	if !ok {
		if e, ok = abi.ByName(name); !ok {
			return false
		}
	}
	e.Name = name
	imp := a.module.imported[e]
	if imp == nil {
		imp = &imported{Export: e, slot: slots.here()}
		slots.zeros += image.SlotSize
		if !e.Variable {
			// Without a zero word to end the code, Xenia reads on into the first thunk, and skips its calls.
			thunks.zeros = max(thunks.zeros, wordSize)
			imp.thunk = thunks.here()
			thunks.zeros += image.ThunkSize
		}
		a.module.imported[e] = imp
		a.module.imports = append(a.module.imports, imp)
	}
	if s.importSlot = wantsSlot || e.Variable; s.importSlot {
		s.define(imp.slot)
	} else {
		s.define(imp.thunk)
	}
	return true
}

// describeModule enters the imports, exports and resources, once addresses are known.
func (a *assembler) describeModule() {
	m := &a.module
	for _, imp := range m.imports {
		entry := image.Import{Module: imp.Module, Ordinal: imp.Ordinal, Slot: uint32(a.number(imp.slot)), Thunk: uint32(a.number(imp.thunk))}
		m.Imports = append(m.Imports, entry)
		m.Symbols = append(m.Symbols, entry.Symbols(imp.Name)...)
	}
	taken := map[uint16]bool{}
	for _, e := range m.exports {
		a.at = e.at
		if e.Addr = a.inImage(e.addr, 0); taken[e.Ordinal] {
			a.fail("the ordinal %d is exported twice", e.Ordinal)
		}
		taken[e.Ordinal] = true
		m.Exports = append(m.Exports, e.Export)
	}
	for _, r := range m.resources {
		a.at = r.at
		size := uint32(a.number(r.size))
		m.Resources = append(m.Resources, image.Section{Name: r.name, Addr: a.inImage(r.addr, size), Size: size})
	}
}

// inImage resolves the address of something that must lie after the image's headers.
func (a *assembler) inImage(v value, size uint32) uint32 {
	addr := uint32(a.number(v))
	if addr < a.module.Base+image.HeadersSize || a.module.Bytes(addr, size) == nil {
		a.fail("%#08x is outside the image", addr)
	}
	return addr
}
