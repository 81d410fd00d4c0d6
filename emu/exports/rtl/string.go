package rtl

import (
	"unicode"
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addString(table *kernel.Table) {
	table.Add(
		row.Full("RtlInitAnsiString", row.Proc(initString[abi.StringPtr](abi.NarrowChars))),
		row.Full("RtlInitUnicodeString", row.Proc(initString[abi.WidePtr](abi.WideChars))),
		row.Full("RtlCreateUnicodeString", rtlCreateUnicodeString),
		row.Full("RtlFreeAnsiString", row.Proc(freeString)),
		row.Full("RtlFreeUnicodeString", row.Proc(freeString)),
		row.Full("RtlCopyString", row.Proc(narrowStrings.copy)),
		row.Full("RtlCopyUnicodeString", row.Proc(wideStrings.copy)),
		row.Full("RtlAppendStringToString", narrowStrings.appendCounted),
		row.Full("RtlAppendUnicodeStringToString", wideStrings.appendCounted),
		row.Full("RtlAppendUnicodeToString", rtlAppendUnicodeToString),
		row.Full("RtlCompareString", narrowStrings.compareCounted),
		row.Full("RtlCompareUnicodeString", wideStrings.compareCounted),
		row.Full("RtlCompareStringN", narrowStrings.compareN),
		row.Full("RtlCompareUnicodeStringN", wideStrings.compareN),
		row.Full("RtlUpperChar", narrowStrings.caseExport(unicode.UpperCase)),
		row.Full("RtlLowerChar", narrowStrings.caseExport(unicode.LowerCase)),
		row.Full("RtlUpcaseUnicodeChar", wideStrings.caseExport(unicode.UpperCase)),
		row.Full("RtlDowncaseUnicodeChar", wideStrings.caseExport(unicode.LowerCase)),

		row.Full("RtlAnsiStringToUnicodeString", widening.counted),
		row.Full("RtlMultiByteToUnicodeN", widening.buffer),
		row.Full("RtlMultiByteToUnicodeSize", widening.size),
		row.Full("RtlUnicodeStringToAnsiString", narrowing.counted),
		row.Full("RtlUnicodeToMultiByteN", narrowing.buffer),
		row.Full("RtlUnicodeToMultiByteSize", narrowing.size),
	)
}

// maxCounted is the most bytes that a counted string holds, with its terminator.
const maxCounted = 0xFFFF

func initString[S abi.StringPtr | abi.WidePtr](c abi.Charset) func(*kernel.Thread, initStringArgs[S]) {
	return func(t *kernel.Thread, a initStringArgs[S]) {
		s := abi.CountedString{Buffer: abi.Ptr(a.source)}
		if a.source != 0 {
			s.Length = uint16(len(t.ReadUpTo(s.Buffer, c, maxCounted/int(c)-1)) * int(c))
			s.Capacity = s.Length + uint16(c)
		}
		t.Write64(a.destination, uint64(s.Length)<<48|uint64(s.Capacity)<<32|uint64(s.Buffer))
	}
}

type initStringArgs[S any] struct {
	destination abi.Ptr
	source      S
}

func rtlCreateUnicodeString(t *kernel.Thread, a initStringArgs[abi.WidePtr]) uint32 {
	return abi.Bit(!setCounted(t, a.destination, abi.WideChars, t.ReadWide(a.source), true).Failed())
}

// setCounted stores text and a terminator, in a new buffer or the string's own.
func setCounted(t *kernel.Thread, p abi.Ptr, c abi.Charset, text []uint16, allocate bool) abi.Status {
	s, data := t.ReadCounted(p), c.Encode(append(text, 0))
	if len(data) > maxCounted {
		return abi.StatusInvalidParameter2
	}
	result := abi.StatusSuccess
	switch {
	case allocate:
		s.Capacity, s.Buffer = uint16(len(data)), t.Kernel().Allocate(uint32(len(data)))
		if s.Buffer == 0 {
			return abi.StatusNoMemory
		}
	case len(data) <= int(s.Capacity):
	case c == abi.WideChars || s.Capacity == 0:
		return abi.StatusBufferOverflow
	default: // only narrow text is cut to fit
		data, result = append(data[:s.Capacity-1], 0), abi.StatusBufferOverflow
	}
	s.Length = uint16(len(data) - int(c))
	t.WriteBytes(s.Buffer, data)
	t.WriteStruct(p, s)
	return result
}

func freeString(t *kernel.Thread, a struct{ string abi.Ptr }) {
	t.Kernel().Free(t.ReadCounted(a.string).Buffer)
	t.Write64(a.string, 0)
}

// stringKind has the calls that exist for both sizes of character.
type stringKind struct{ chars abi.Charset }

var narrowStrings, wideStrings = stringKind{abi.NarrowChars}, stringKind{abi.WideChars}

type stringPairArgs struct{ destination, source abi.Ptr }

func (c stringKind) copy(t *kernel.Thread, a stringPairArgs) {
	var text []uint16
	if a.source != 0 {
		text = t.CountedText(a.source, c.chars)
	}
	t.Write16(a.destination, 0)
	c.append(t, a.destination, text[:min(len(text), int(t.ReadCounted(a.destination).Capacity)/int(c.chars))])
}

func (c stringKind) appendCounted(t *kernel.Thread, a stringPairArgs) abi.Status {
	return c.append(t, a.destination, t.CountedText(a.source, c.chars))
}

func rtlAppendUnicodeToString(t *kernel.Thread, a initStringArgs[abi.WidePtr]) abi.Status {
	if a.source == 0 {
		return abi.StatusSuccess
	}
	return wideStrings.append(t, a.destination, t.ReadWide(a.source))
}

// append adds all of text or none. Wide text gets a terminator if there is room.
func (c stringKind) append(t *kernel.Thread, p abi.Ptr, text []uint16) abi.Status {
	s, data := t.ReadCounted(p), c.chars.Encode(text)
	length := int(s.Length) + len(data)
	if length > int(s.Capacity) {
		return abi.StatusBufferTooSmall
	}
	if c.chars == abi.WideChars && length+int(c.chars) <= int(s.Capacity) {
		data = append(data, 0, 0)
	}
	t.WriteBytes(s.Buffer+abi.Ptr(s.Length), data)
	t.Write16(p, uint16(length))
	return abi.StatusSuccess
}

func (c stringKind) compareCounted(t *kernel.Thread, a struct {
	first, second abi.Ptr
	ignoreCase    abi.Boolean
}) int32 {
	return c.compare(t.CountedText(a.first, c.chars), t.CountedText(a.second, c.chars), a.ignoreCase != 0)
}

// compareN takes lengths in characters, or -1 for text that ends in a zero.
func (c stringKind) compareN(t *kernel.Thread, a struct {
	first        abi.Ptr
	firstLength  int32
	second       abi.Ptr
	secondLength int32
	ignoreCase   abi.Boolean
}) int32 {
	return c.compare(readOfLength(t, a.first, c.chars, a.firstLength), readOfLength(t, a.second, c.chars, a.secondLength), a.ignoreCase != 0)
}

// readOfLength reads so many characters, or up to a zero if that is negative.
func readOfLength(t *kernel.Thread, p abi.Ptr, c abi.Charset, length int32) []uint16 {
	if length < 0 {
		return t.ReadText(p, c)
	}
	return c.Decode(t.ReadBytes(p, uint32(length)*uint32(c)))
}

func (c stringKind) compare(first, second []uint16, ignoreCase bool) int32 {
	for i := range min(len(first), len(second)) {
		a, b := first[i], second[i]
		if ignoreCase {
			a, b = c.toCase(unicode.UpperCase, a), c.toCase(unicode.UpperCase, b)
		}
		if a != b {
			return int32(a) - int32(b)
		}
	}
	return int32(len(first)-len(second)) * int32(c.chars)
}

// toCase maps only letters whose two cases map to each other, as NT's table does.
func (c stringKind) toCase(to int, unit uint16) uint16 {
	mapped := unicode.To(to, rune(unit))
	switch {
	case utf16.RuneLen(mapped) != 1 || unicode.To(unicode.UpperCase+unicode.LowerCase-to, mapped) != rune(unit):
		return unit
	case c.chars == abi.NarrowChars && mapped > 0xFF:
		return '?'
	}
	return uint16(mapped)
}

func (c stringKind) caseExport(to int) func(*kernel.Thread, struct{ char uint16 }) uint32 {
	return func(_ *kernel.Thread, a struct{ char uint16 }) uint32 {
		if c.chars == abi.NarrowChars {
			a.char &= 0xFF
		}
		return uint32(c.toCase(to, a.char))
	}
}

// conversion turns text of one size into the other.
type conversion struct{ from, to abi.Charset }

var (
	widening  = conversion{abi.NarrowChars, abi.WideChars}
	narrowing = conversion{abi.WideChars, abi.NarrowChars}
)

func (c conversion) counted(t *kernel.Thread, a struct {
	destination, source abi.Ptr
	allocate            abi.Boolean
}) abi.Status {
	return setCounted(t, a.destination, c.to, t.CountedText(a.source, c.from), a.allocate != 0)
}

func (c conversion) buffer(t *kernel.Thread, a struct {
	destination abi.Ptr
	capacity    uint32
	writtenOut  abi.Ptr
	source      abi.Ptr
	size        uint32
}) abi.Status {
	count := min(a.capacity/uint32(c.to), a.size/uint32(c.from))
	t.WriteBytes(a.destination, c.to.Encode(c.from.Decode(t.ReadBytes(a.source, count*uint32(c.from)))))
	t.WriteOptional(a.writtenOut, count*uint32(c.to))
	return abi.StatusSuccess
}

func (c conversion) size(t *kernel.Thread, a struct {
	sizeOut, source abi.Ptr
	size            uint32
}) abi.Status {
	t.Write32(a.sizeOut, a.size/uint32(c.from)*uint32(c.to))
	return abi.StatusSuccess
}
