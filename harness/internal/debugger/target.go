package debugger

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/gdb"
)

// description is the processor as GDB is told of it.
type description struct {
	xml    string
	fields []gdb.Field
	// general is how many of the fields a g packet holds.
	general int
}

// target presents a 32-bit PowerPC, since titles have 32-bit pointers and GDB
// takes their size from that of a register. Upper words are registers of their own.
var target = sync.OnceValue(func() (d description) {
	var b strings.Builder
	add := func(size int, typ string, names ...string) {
		for _, name := range names {
			fmt.Fprintf(&b, `<reg name="%s" bitsize="%d" type="%s"/>`, name, 8*size, typ)
			d.fields = append(d.fields, gdb.NewField(name, len(d.fields), size))
		}
	}
	feature := func(name, types string, registers func()) {
		fmt.Fprintf(&b, `<feature name="%s">%s`, name, types)
		registers()
		b.WriteString("</feature>")
	}
	const vector = `<vector id="f" type="ieee_single" count="4"/><vector id="w" type="uint32" count="4"/>` +
		`<vector id="h" type="uint16" count="8"/><vector id="b" type="uint8" count="16"/><union id="vector">` +
		`<field name="uint128" type="uint128"/><field name="v4_float" type="f"/><field name="v4_int32" type="w"/>` +
		`<field name="v8_int16" type="h"/><field name="v16_int8" type="b"/></union>`

	b.WriteString(`<?xml version="1.0"?><target><architecture>powerpc:common</architecture><osabi>none</osabi>`)
	feature("org.gnu.gdb.power.core", "", func() {
		add(4, "uint32", numbered("r", 0, 32, "")...)
		add(4, "code_ptr", "pc", "lr")
		add(4, "uint32", "msr", "cr", "ctr", "xer")
	})
	feature("org.xeparity.upper", "", func() { add(4, "uint32", append(numbered("r", 0, 32, gdb.HighSuffix), "lrh", "ctrh")...) })
	d.general = len(d.fields)
	feature("org.gnu.gdb.power.fpu", "", func() {
		add(8, "ieee_double", numbered("f", 0, 32, "")...)
		add(4, "uint32", "fpscr")
	})
	feature("org.gnu.gdb.power.altivec", vector, func() {
		add(16, "vector", numbered("vr", 0, 32, "")...)
		add(4, "uint32", "vscr", "vrsave")
	})
	feature("org.xeparity.vmx128", vector, func() { add(16, "vector", numbered("vr", 32, 128, "")...) })
	d.xml = b.String() + "</target>"
	return d
})

func numbered(prefix string, from, to int, suffix string) (names []string) {
	for n := from; n < to; n++ {
		names = append(names, prefix+strconv.Itoa(n)+suffix)
	}
	return names
}

// SymbolFile returns an ELF with an image's sections and names but none of its
// bytes. From it GDB learns the byte order too.
func SymbolFile(im *image.Image) []byte {
	strs := []byte{0}
	intern := func(name string) uint32 {
		strs = append(append(strs, name...), 0)
		return uint32(len(strs) - len(name) - 1)
	}
	own := im.Sections[:min(len(im.Sections), int(elf.SHN_LORESERVE)/2)]
	sections, symbols := []elf.Section32{{}}, []elf.Sym32{{}}
	for _, s := range own {
		flags := elf.SHF_ALLOC | elf.SHF_WRITE
		if s.Code {
			flags = elf.SHF_ALLOC | elf.SHF_EXECINSTR
		}
		sections = append(sections, elf.Section32{Name: intern(s.Name), Type: uint32(elf.SHT_NOBITS), Flags: uint32(flags), Addr: s.Addr, Size: s.Size})
	}
	for _, s := range functions.Names(im).All() {
		if i := slices.IndexFunc(own, func(in image.Section) bool { return s.Addr-in.Addr < in.Size }); i >= 0 {
			info := elf.ST_INFO(elf.STB_GLOBAL, map[bool]elf.SymType{true: elf.STT_FUNC, false: elf.STT_OBJECT}[own[i].Code])
			symbols = append(symbols, elf.Sym32{Name: intern(s.Name), Value: s.Addr, Size: s.Size, Info: info, Shndx: uint16(i + 1)})
		}
	}
	header := elf.Header32{
		Ident: [elf.EI_NIDENT]byte{0x7F, 'E', 'L', 'F', byte(elf.ELFCLASS32), byte(elf.ELFDATA2MSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_PPC), Version: uint32(elf.EV_CURRENT), Entry: im.Entry,
		Shentsize: uint16(binary.Size(sections[0])), Shnum: uint16(len(sections) + 2), Shstrndx: uint16(len(sections) + 1),
	}
	header.Ehsize = uint16(binary.Size(header))
	header.Shoff = uint32(header.Ehsize)
	table := elf.Section32{
		Name: intern(".symtab"), Type: uint32(elf.SHT_SYMTAB), Link: uint32(header.Shstrndx), Info: 1, Entsize: elf.Sym32Size,
		Off: header.Shoff + uint32(header.Shnum)*uint32(header.Shentsize), Size: uint32(binary.Size(symbols)),
	}
	name := intern(".strtab")
	sections = append(sections, table, elf.Section32{Name: name, Type: uint32(elf.SHT_STRTAB), Off: table.Off + table.Size, Size: uint32(len(strs))})

	var file bytes.Buffer
	for _, part := range []any{header, sections, symbols, strs} {
		_ = binary.Write(&file, binary.BigEndian, part) // each has a fixed size, and a buffer takes all
	}
	return file.Bytes()
}
