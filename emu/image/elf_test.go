package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"reflect"
	"strings"
	"testing"
)

// elfFile is a small executable whose text and data share a page, with a gap before its last segment.
type elfFile struct {
	Header   elf.Header32
	Progs    [3]elf.Prog32
	Sections [4]elf.Section32
	Symbols  [4]elf.Sym32
	Strings  [32]byte
	Code     [8]byte
}

func testELF(edits ...func(*elfFile)) []byte {
	const (
		progs, sections, symbols, names, code = 52, 148, 308, 372, 404
		load, text                            = uint32(elf.PT_LOAD), 0x82000FF8
	)
	f := elfFile{
		Header: elf.Header32{
			Ident: [16]byte{0x7F, 'E', 'L', 'F', 1, 2, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_PPC), Version: 1, Entry: text,
			Phoff: progs, Phentsize: 32, Phnum: 3, Shoff: sections, Shentsize: 40, Shnum: 4, Shstrndx: 3,
		},
		Progs: [...]elf.Prog32{
			{Type: load, Off: code, Vaddr: text, Filesz: 8, Memsz: 16, Flags: uint32(elf.PF_R | elf.PF_X)},
			{Type: load, Off: code, Vaddr: 0x82001100, Filesz: 4, Memsz: 4, Flags: uint32(elf.PF_R | elf.PF_W)},
			{Type: load, Vaddr: 0x82003000, Memsz: 1, Flags: uint32(elf.PF_R | elf.PF_W)},
		},
		Sections: [...]elf.Section32{
			{},
			{Name: 1, Type: uint32(elf.SHT_PROGBITS), Flags: uint32(elf.SHF_ALLOC | elf.SHF_EXECINSTR), Addr: text, Off: code, Size: 8},
			{Type: uint32(elf.SHT_SYMTAB), Off: symbols, Size: 64, Link: 3},
			{Type: uint32(elf.SHT_STRTAB), Off: names, Size: 32},
		},
		Symbols: [...]elf.Sym32{
			{},
			{Name: 7, Value: text, Shndx: 1},
			{Name: 13, Value: text, Size: 8, Info: uint8(elf.STT_FUNC), Shndx: 1},
			{Name: 18, Value: 5, Shndx: uint16(elf.SHN_ABS)},
		},
		Code: [8]byte([]byte("abcdefgh")),
	}
	copy(f.Strings[:], "\x00.text\x00label\x00main\x00five\x00")
	for _, edit := range edits {
		edit(&f)
	}
	return must(binary.Append(nil, be, f))
}

func TestELF(t *testing.T) {
	want := &Image{
		Format: ELF, Base: 0x82000000, Entry: 0x82000FF8, Data: make([]byte, 0x4000),
		Segments: []Segment{{0x82000000, 0x1000, false}, {0x82001000, 0x1000, true}, {0x82003000, 0x1000, true}},
		Sections: []Section{{".text", 0x82000FF8, 8, true}},
		Symbols:  []Symbol{{"main", 0x82000FF8, 8}, {"label", 0x82000FF8, 0}},
	}
	copy(want.Data[0xFF8:], "abcdefgh")
	copy(want.Data[0x1100:], "abcd")
	got := must(Parse(testELF()))
	if !bytes.Equal(got.Data, want.Data) {
		t.Error("the data differs")
	}
	if got.Data, want.Data = nil, nil; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestBadELFsAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*elfFile){
		"EM_386":          func(f *elfFile) { f.Header.Machine = uint16(elf.EM_386) },
		"-static -no-pie": func(f *elfFile) { f.Header.Type = uint16(elf.ET_DYN) },
		"not a static":    func(f *elfFile) { f.Progs[2].Type = uint32(elf.PT_INTERP) },
		"nothing to load": func(f *elfFile) { f.Header.Phnum = 0 },
		"entry point":     func(f *elfFile) { f.Header.Entry = 0x1000 },
		"overlaps":        func(f *elfFile) { f.Progs[1].Vaddr = 0x82001000 },
		"over the limit":  func(f *elfFile) { f.Progs[2].Memsz = 1 << 30 },
		"symbol table":    func(f *elfFile) { f.Symbols[1].Name = 32 },
		"truncated":       func(f *elfFile) { f.Progs[0].Filesz = 16 },
	} {
		if _, err := Parse(testELF(edit)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
	file := testELF()
	for n := range file {
		if _, err := Parse(file[:n]); err == nil {
			t.Errorf("the first %d of %d bytes pass", n, len(file))
		}
	}
}
