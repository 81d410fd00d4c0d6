package asm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
)

const entrySymbol = "_start"

// link joins the units into an image, or returns nil after a fault.
func (a *assembler) link() *image.Image {
	a.unit = nil
	whole := a.at
	var sections []*section
	for _, u := range a.units {
		sections = append(sections, u.sections...)
	}
	thunks, slots := newSection(classText), newSection(classImports)
	thunks.align, slots.align = wordSize, wordSize
	a.module.imported = map[abi.Export]*imported{}
	shared := a.sharedSymbols()
	a.bindSymbols(shared, thunks, slots)

	a.at = whole
	sections = a.layOut(append(sections, thunks, slots))
	if a.err != nil {
		return nil
	}
	a.applyFixups()
	a.listSymbols()
	a.describeModule()
	a.listLines(sections)

	a.at = whole
	a.findEntry(shared)
	if a.err != nil {
		return nil
	}
	im, err := image.Build(a.module.Image)
	if err != nil {
		a.fail("%v", err)
	}
	return im
}

// sharedSymbols picks, for each name that is global, the definition that all units see.
func (a *assembler) sharedSymbols() map[string]*symbol {
	shared := map[string]*symbol{}
	for _, u := range a.units {
		for _, first := range u.ordered {
			if !first.defined || first.binding < weak {
				continue
			}
			s := u.symbols[first.name]
			switch rival := shared[s.name]; {
			case rival == nil || s.binding > rival.binding || s.binding == common && rival.binding == common && s.size.n > rival.size.n:
				shared[s.name] = s
			case s.binding == global:
				a.at = position{place: s.at}
				a.fail("%s is already defined, at %v", brief(s.name), rival.at)
			}
		}
	}
	return shared
}

// bindSymbols defines what each unit left undefined. A name that is neither
// global nor an import may still be one other unit's, so that a program split
// by hand needs no .globl.
func (a *assembler) bindSymbols(shared map[string]*symbol, thunks, slots *section) {
	for _, u := range a.units {
		for _, s := range u.ordered {
			if s.defined && !s.replaceable() {
				continue
			}
			if _, _, isRegister := register(s.name); shared[s.name] == nil && isRegister {
				continue
			}
			switch winner := shared[s.name]; {
			case winner == s:
			case winner != nil:
				s.define(value{base: winner})
				s.section = nil
			case a.importSymbol(s, thunks, slots):
			case s.binding == weak:
				s.define(value{})
			default:
				if owners := a.definitions(s.name); len(owners) == 1 {
					s.define(value{base: owners[0]})
				}
			}
		}
	}
}

// definitions lists the symbols of that name that a statement defined.
func (a *assembler) definitions(name string) (found []*symbol) {
	for _, u := range a.units {
		if s := u.symbols[name]; s != nil && s.at.source != nil {
			found = append(found, s)
		}
	}
	return found
}

// suggestSymbol ends the message about an undefined symbol.
func (a *assembler) suggestSymbol(name string) string {
	if owners := a.definitions(name); len(owners) > 1 {
		return fmt.Sprintf(": both %v and %v define one, and neither is .globl", owners[0].at, owners[1].at)
	}
	var known []string
	for _, u := range a.units {
		for _, s := range u.ordered {
			if s.defined {
				known = append(known, s.name)
			}
		}
	}
	for _, e := range abi.All() {
		known = append(known, e.Name)
	}
	if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) || k == name+"Ex" }); i >= 0 {
		return ": did you mean " + known[i] + "?"
	}
	return ""
}

func (a *assembler) findEntry(shared map[string]*symbol) {
	owners := a.definitions(entrySymbol)
	if s := shared[entrySymbol]; s != nil {
		owners = []*symbol{s}
	}
	switch {
	case len(owners) > 1:
		a.at.place = owners[1].at
		a.fail("%s is already defined, at %v", entrySymbol, owners[0].at)
	case len(owners) == 1:
		a.at.place = owners[0].at
		if a.module.Entry = a.inImage(value{base: owners[0]}, wordSize); a.module.Entry%wordSize != 0 {
			a.fail("%s is not on a word boundary: put .align 2 before it", entrySymbol)
		}
	case !a.opts.NoEntry && !a.module.IsDLL:
		a.fail("there is no %s label to begin at", entrySymbol)
	}
}

func (a *assembler) applyFixups() {
	for i := range a.fixups {
		f := &a.fixups[i]
		if a.err != nil {
			return
		}
		if f.section.class == classUnloaded {
			continue
		}
		a.at = f.at
		addr := f.section.addr + uint32(f.offset)
		if out := a.module.Bytes(addr, uint32(f.size)); f.spelling == nil {
			a.putInteger(out, a.number(f.args[0]))
		} else {
			binary.BigEndian.PutUint32(out, uint32(a.encode(f.instruction, addr)))
		}
	}
}

// listSymbols keeps the labels, but for the compiler's own.
func (a *assembler) listSymbols() {
	for _, u := range a.units {
		for _, s := range u.ordered {
			if s.section != nil && s.section.class != classUnloaded && !strings.HasPrefix(s.name, ".L") {
				a.at = position{place: s.at}
				// The name is cloned so that the image does not keep the whole source alive.
				a.module.Symbols = append(a.module.Symbols, image.Symbol{
					Name: strings.Clone(s.name), Addr: uint32(a.number(s.value)), Size: uint32(a.number(s.size)),
				})
			}
		}
	}
}

func (a *assembler) listLines(sections []*section) {
	for _, s := range sections {
		a.module.Lines = slices.Grow(a.module.Lines, len(s.lines))
		for _, l := range s.lines {
			a.module.Lines = append(a.module.Lines, image.Line{
				Addr: s.addr + uint32(l.offset), Size: uint32(l.size), File: l.at.source.Name, Line: l.at.number(),
			})
		}
	}
}
