package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

func parseELF(data []byte) (*Image, error) {
	f, err := elf.NewFile(bytes.NewReader(data))
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("truncated ELF: its headers run past the end of the file")
	case err != nil:
		return nil, fmt.Errorf("corrupt ELF: %w", err)
	case f.Class != elf.ELFCLASS32 || f.Data != elf.ELFDATA2MSB || f.Machine != elf.EM_PPC:
		return nil, fmt.Errorf("the ELF is %v, %v, %v: only 32-bit big-endian PowerPC is read", f.Class, f.Data, f.Machine)
	case f.Type != elf.ET_EXEC || slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		return nil, errors.New("the ELF is not a static executable: link it with -static -no-pie")
	}
	im := &Image{Format: ELF, Entry: uint32(f.Entry)}
	if err := im.loadELF(f, data); err != nil {
		return nil, err
	}
	if im.Entry%4 != 0 || im.Bytes(im.Entry, 4) == nil {
		return nil, fmt.Errorf("corrupt ELF: the entry point %#08x is not an instruction of the image", im.Entry)
	}
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 && s.Size != 0 && im.Bytes(uint32(s.Addr), uint32(s.Size)) != nil {
			im.Sections = append(im.Sections, Section{s.Name, uint32(s.Addr), uint32(s.Size), s.Flags&elf.SHF_EXECINSTR != 0})
		}
	}
	if !im.readELFSymbols(f, data) {
		return nil, errors.New("truncated or corrupt ELF: the symbol table is unreadable")
	}
	return im, nil
}

func (im *Image) loadELF(f *elf.File, data []byte) error {
	loads := slices.DeleteFunc(slices.Clone(f.Progs), func(p *elf.Prog) bool { return p.Type != elf.PT_LOAD || p.Memsz == 0 })
	if len(loads) == 0 {
		return errors.New("the ELF has nothing to load")
	}
	slices.SortFunc(loads, func(a, b *elf.Prog) int { return int(a.Vaddr) - int(b.Vaddr) })
	var end uint64
	for _, p := range loads {
		if p.Vaddr < end || p.Filesz > p.Memsz || p.Vaddr+p.Memsz > math.MaxUint32 {
			return fmt.Errorf("corrupt ELF: the segment at %#08x overlaps another or has impossible sizes", p.Vaddr)
		}
		end = p.Vaddr + p.Memsz
	}
	im.Base = uint32(loads[0].Vaddr) &^ (smallPage - 1)
	size := alignUp(int(end)-int(im.Base), smallPage)
	if err := checkExtent(im.Base, uint64(size)); err != nil {
		return err
	}
	im.Data = make([]byte, size)

	// Segments may share a page, which then allows what either does.
	pages := make([]elf.ProgFlag, size/smallPage)
	for _, p := range loads {
		content := within(data, uint32(p.Off), p.Filesz)
		if content == nil && p.Filesz != 0 {
			return fmt.Errorf("truncated ELF: the segment at %#08x runs past the end of the file", p.Vaddr)
		}
		offset := p.Vaddr - uint64(im.Base)
		copy(im.Data[offset:], content)
		for page := offset / smallPage; page*smallPage < offset+p.Memsz; page++ {
			pages[page] |= p.Flags | elf.PF_R
		}
	}
	for i, flags := range pages {
		if flags != 0 {
			im.addSegment(Segment{im.Base + uint32(i)*smallPage, smallPage, flags&elf.PF_W != 0})
		}
	}
	return nil
}

// readELFSymbols shares one copy of the names. debug/elf copies each, which for
// symbols that all point into one long string takes gigabytes.
func (im *Image) readELFSymbols(f *elf.File, data []byte) bool {
	section := f.SectionByType(elf.SHT_SYMTAB)
	if section == nil {
		return true
	}
	if int(section.Link) >= len(f.Sections) {
		return false
	}
	content := func(s *elf.Section) []byte { return within(data, uint32(s.Offset), s.FileSize) }
	names, raw := string(content(f.Sections[section.Link])), content(section)
	table := make([]elf.Sym32, len(raw)/elf.Sym32Size)
	if _, err := binary.Decode(raw, be, table); err != nil || raw == nil {
		return false
	}
	var typed, labels []Symbol
	for _, s := range table {
		if uint64(s.Name) >= uint64(len(names)) {
			return false
		}
		name, _, _ := strings.Cut(names[s.Name:min(int(s.Name)+maxNameSize, len(names))], "\x00")
		if index := elf.SectionIndex(s.Shndx); name == "" || index == elf.SHN_UNDEF || index >= elf.SHN_LORESERVE {
			continue
		}
		if kind := elf.ST_TYPE(s.Info); kind == elf.STT_FUNC || kind == elf.STT_OBJECT {
			typed = append(typed, Symbol{name, s.Value, s.Size})
		} else if kind == elf.STT_NOTYPE {
			labels = append(labels, Symbol{name, s.Value, s.Size})
		}
	}
	im.AddSymbols(append(typed, labels...))
	return true
}
