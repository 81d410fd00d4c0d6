package asm

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
)

// class is the part of the image that a section joins. They are laid out in this order.
type class uint8

const (
	classText class = iota
	classReadOnly
	classFunctions
	classImports
	classTLS
	classWritableText
	classData
	classZeros
	classUnloaded // debug information, notes and comments
)

var classNames = [...]string{".text", ".rdata", ".pdata", ".idata", ".tls", ".wtext", ".data", ".bss"}

func (c class) writable() bool { return c >= classWritableText }
func (c class) code() bool     { return c == classText || c == classWritableText }

// classesByStem gives the class of names such as .text and .text.startup.
var classesByStem = map[string]class{
	"text": classText, "init": classText, "fini": classText,
	"rodata": classReadOnly, "rdata": classReadOnly, "sdata2": classReadOnly, "xdata": classReadOnly,
	"pdata": classFunctions,
	"tls":   classTLS, "tdata": classTLS, "tbss": classTLS,
	"bss": classZeros, "sbss": classZeros,
	"debug": classUnloaded, "note": classUnloaded, "comment": classUnloaded,
}

// classify reads the operands of .section.
func (a *assembler) classify(name string, args []string) class {
	stem := strings.TrimPrefix(name, ".")
	if end := strings.IndexAny(stem, "._$"); end >= 0 {
		stem = stem[:end]
	}
	byName, known := classesByStem[stem]
	if !known {
		byName = classData
	}
	if len(args) == 0 || byName == classFunctions || byName == classTLS || byName == classZeros {
		return byName
	}
	flags := a.quoted(args[0])
	writable, code := strings.Contains(flags, "w"), strings.Contains(flags, "x")
	switch {
	case writable && code:
		return classWritableText
	case code:
		return classText
	case writable && len(args) > 1 && strings.HasSuffix(args[1], "nobits"):
		return classZeros
	case writable:
		return classData
	case strings.ContainsAny(flags, "ar"):
		return classReadOnly
	}
	return byName
}

// section is one unit's run of bytes under one name.
type section struct {
	class class
	align int
	data  []byte
	zeros int // after data, so that a large .bss costs nothing
	lines []lineRun

	start symbol
	addr  uint32
	fixed bool     // .address chose addr
	at    position // of that directive
}

// lineRun is code that one source line gave.
type lineRun struct {
	offset, size int32
	at           place
}

func newSection(c class) *section {
	s := &section{class: c, align: 1}
	s.start.section = s
	return s
}

func (s *section) size() int   { return len(s.data) + s.zeros }
func (s *section) here() value { return value{&s.start, int64(s.size())} }

// addLine records an instruction.
func (s *section) addLine(offset int, at place) {
	s.align = max(s.align, wordSize)
	if n := len(s.lines); n > 0 && s.lines[n-1].at == at && int(s.lines[n-1].offset+s.lines[n-1].size) == offset {
		s.lines[n-1].size += wordSize
		return
	}
	s.lines = append(s.lines, lineRun{int32(offset), wordSize, at})
}

// section finds the unit's section of that name, or starts it in a class.
func (a *assembler) section(name string, c class) *section {
	s := a.sectionsByName[name]
	if s == nil {
		s = a.startSection(c)
		a.sectionsByName[name] = s
	}
	return s
}

func (a *assembler) startSection(c class) *section {
	a.hold()
	a.sections = append(a.sections, newSection(c))
	return a.sections[len(a.sections)-1]
}

func (a *assembler) enter(s *section) { a.previous, a.current = a.current, s }

// aside emits into another section without leaving the current one.
func (a *assembler) aside(s *section, emit func()) {
	current := a.current
	a.current = s
	emit()
	a.current = current
}

func (a *assembler) namedSection(args []string) {
	name := strings.Trim(args[0], `"`)
	a.enter(a.section(name, a.classify(name, args[1:])))
}

func (a *assembler) pushSection(args []string) {
	a.pushed = append(a.pushed, [2]*section{a.current, a.previous})
	a.namedSection(args)
}

func (a *assembler) popSection([]string) {
	last := len(a.pushed) - 1
	if last < 0 {
		a.fail(".popsection has no .pushsection")
		return
	}
	a.current, a.previous, a.pushed = a.pushed[last][0], a.pushed[last][1], a.pushed[:last]
}

func (a *assembler) previousSection([]string) {
	if a.previous != nil {
		a.enter(a.previous)
	}
}

// address is .address, which goes on in a section of the same class at a chosen place.
func (a *assembler) address(args []string) {
	s := a.startSection(a.current.class)
	s.addr, s.fixed, s.at = uint32(a.bounded(args[0], math.MaxUint32)), true, a.at
	if s.addr%wordSize != 0 {
		a.fail("the address %#08x is not on a word boundary", s.addr)
	}
	a.enter(s)
}

// skip adds n zero bytes.
func (a *assembler) skip(n int) {
	if a.size += n; a.size > image.MaxSize {
		a.fail("the image is over the limit of %d MiB", image.MaxSize>>20)
	}
	if a.err == nil {
		a.current.zeros += n
	}
}

// extend adds n bytes and returns them to be filled, or none after a fault.
func (a *assembler) extend(n int) []byte {
	if a.skip(n); a.err != nil {
		return nil
	}
	s := a.current
	s.data, s.zeros = append(s.data, make([]byte, s.zeros)...), 0
	return s.data[len(s.data)-n:]
}

// repeat adds count copies of a pattern.
func (a *assembler) repeat(count int, pattern ...byte) {
	if strings.Trim(string(pattern), "\x00") == "" {
		a.skip(count * len(pattern))
		return
	}
	out := a.extend(count * len(pattern))
	for done := copy(out, pattern); done < len(out); {
		done += copy(out[done:], out[:done])
	}
}

// advanceTo is .org, whose target is an offset in the current section.
func (a *assembler) advanceTo(v value, fill byte) {
	v = a.resolve(v, 0)
	switch {
	case v.base != nil && v.base != &a.current.start:
		a.fail("the new location is in another section")
	case v.n < int64(a.current.size()):
		a.fail("the new location, %#x into the section, is behind the current one", v.n)
	case v.n > image.MaxSize:
		a.fail("%#x is too far into the section: .address takes an absolute address", v.n)
	default:
		a.repeat(int(v.n)-a.current.size(), fill)
	}
}

const maxAlignBits = 16

// padding is the distance to the next boundary, which the section's start will then respect.
func (a *assembler) padding(boundary int) int {
	if bits.OnesCount(uint(boundary)) != 1 {
		a.fail("the alignment %d is not a power of two", boundary)
		return 0
	}
	s := a.current
	s.align = max(s.align, boundary)
	return -(int(s.addr) + s.size()) & (boundary - 1)
}

// align takes an optional fill byte, and the most padding that is worth adding.
func (a *assembler) align(boundary int, args []string) {
	n := a.padding(max(boundary, 1))
	if most := a.optional(args, 1); most > 0 && int64(n) > most {
		return
	}
	if fillGiven := len(args) > 0 && args[0] != ""; fillGiven || !a.current.class.code() || n%wordSize != 0 {
		a.repeat(n, byte(a.optional(args, 0)))
		return
	}
	// As GNU as does, jump over a long run of nops.
	const longestRun = 4 * wordSize
	if n > longestRun {
		a.repeat(1, binary.BigEndian.AppendUint32(nil, uint32(ppc.B.Bits())|uint32(n))...)
		n -= wordSize
	}
	a.repeat(n/wordSize, binary.BigEndian.AppendUint32(nil, uint32(ppc.Ori.Bits()))...)
}
