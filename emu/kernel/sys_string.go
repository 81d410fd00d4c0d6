package kernel

import (
	"unicode"
	"unicode/utf16"
)

func init() {
	implement(
		full("RtlInitAnsiString", proc(initString[stringPtr](narrowChars))),
		full("RtlInitUnicodeString", proc(initString[widePtr](wideChars))),
		full("RtlCreateUnicodeString", rtlCreateUnicodeString),
		full("RtlFreeAnsiString", proc(freeString)),
		full("RtlFreeUnicodeString", proc(freeString)),
		full("RtlCopyString", proc(narrowChars.copy)),
		full("RtlCopyUnicodeString", proc(wideChars.copy)),
		full("RtlAppendStringToString", narrowChars.appendCounted),
		full("RtlAppendUnicodeStringToString", wideChars.appendCounted),
		full("RtlAppendUnicodeToString", rtlAppendUnicodeToString),
		full("RtlCompareString", narrowChars.compareCounted),
		full("RtlCompareUnicodeString", wideChars.compareCounted),
		full("RtlCompareStringN", narrowChars.compareN),
		full("RtlCompareUnicodeStringN", wideChars.compareN),
		full("RtlUpperChar", narrowChars.caseExport(unicode.UpperCase)),
		full("RtlLowerChar", narrowChars.caseExport(unicode.LowerCase)),
		full("RtlUpcaseUnicodeChar", wideChars.caseExport(unicode.UpperCase)),
		full("RtlDowncaseUnicodeChar", wideChars.caseExport(unicode.LowerCase)),

		full("RtlAnsiStringToUnicodeString", widening.counted),
		full("RtlMultiByteToUnicodeN", widening.buffer),
		full("RtlMultiByteToUnicodeSize", widening.size),
		full("RtlUnicodeStringToAnsiString", narrowing.counted),
		full("RtlUnicodeToMultiByteN", narrowing.buffer),
		full("RtlUnicodeToMultiByteSize", narrowing.size),
	)
}

// maxCounted is the most bytes that a counted string holds, with its terminator.
const maxCounted = 0xFFFF

func initString[S stringPtr | widePtr](c charset) func(*Thread, initStringArgs[S]) {
	return func(t *Thread, a initStringArgs[S]) {
		s := countedString{Buffer: ptr(a.source)}
		if a.source != 0 {
			s.Length = uint16(len(t.readUpTo(s.Buffer, c, maxCounted/int(c)-1)) * int(c))
			s.Capacity = s.Length + uint16(c)
		}
		t.write64(a.destination, uint64(s.Length)<<48|uint64(s.Capacity)<<32|uint64(s.Buffer))
	}
}

type initStringArgs[S any] struct {
	destination ptr
	source      S
}

func rtlCreateUnicodeString(t *Thread, a initStringArgs[widePtr]) uint32 {
	return truth(!t.setCounted(a.destination, wideChars, t.readWide(a.source), true).failed())
}

// setCounted stores text and a terminator, in a new buffer or the string's own.
func (t *Thread) setCounted(p ptr, c charset, text []uint16, allocate bool) status {
	s, data := t.readCounted(p), c.encode(append(text, 0))
	if len(data) > maxCounted {
		return statusInvalidParameter2
	}
	result := statusSuccess
	switch {
	case allocate:
		if s.Capacity, s.Buffer = uint16(len(data)), t.k.allocate(uint32(len(data))); s.Buffer == 0 {
			return statusNoMemory
		}
	case len(data) <= int(s.Capacity):
	case c == wideChars || s.Capacity == 0:
		return statusBufferOverflow
	default: // only narrow text is cut to fit
		data, result = append(data[:s.Capacity-1], 0), statusBufferOverflow
	}
	s.Length = uint16(len(data) - int(c))
	t.writeBytes(s.Buffer, data)
	t.writeStruct(p, s)
	return result
}

func freeString(t *Thread, a struct{ string ptr }) {
	t.k.deallocate(t.readCounted(a.string).Buffer)
	t.write64(a.string, 0)
}

type stringPairArgs struct{ destination, source ptr }

func (c charset) copy(t *Thread, a stringPairArgs) {
	var text []uint16
	if a.source != 0 {
		text = t.countedText(a.source, c)
	}
	t.write16(a.destination, 0)
	c.append(t, a.destination, text[:min(len(text), int(t.readCounted(a.destination).Capacity)/int(c))])
}

func (c charset) appendCounted(t *Thread, a stringPairArgs) status {
	return c.append(t, a.destination, t.countedText(a.source, c))
}

func rtlAppendUnicodeToString(t *Thread, a initStringArgs[widePtr]) status {
	if a.source == 0 {
		return statusSuccess
	}
	return wideChars.append(t, a.destination, t.readWide(a.source))
}

// append adds all of text or none. Wide text gets a terminator if there is room.
func (c charset) append(t *Thread, p ptr, text []uint16) status {
	s, data := t.readCounted(p), c.encode(text)
	length := int(s.Length) + len(data)
	if length > int(s.Capacity) {
		return statusBufferTooSmall
	}
	if c == wideChars && length+int(c) <= int(s.Capacity) {
		data = append(data, 0, 0)
	}
	t.writeBytes(s.Buffer+ptr(s.Length), data)
	t.write16(p, uint16(length))
	return statusSuccess
}

func (c charset) compareCounted(t *Thread, a struct {
	first, second ptr
	ignoreCase    boolean
}) int32 {
	return c.compare(t.countedText(a.first, c), t.countedText(a.second, c), a.ignoreCase != 0)
}

// compareN takes lengths in characters, or -1 for text that ends in a zero.
func (c charset) compareN(t *Thread, a struct {
	first        ptr
	firstLength  int32
	second       ptr
	secondLength int32
	ignoreCase   boolean
}) int32 {
	read := func(p ptr, length int32) []uint16 {
		if length < 0 {
			return t.readText(p, c)
		}
		return c.decode(t.readBytes(p, uint32(length)*uint32(c)))
	}
	return c.compare(read(a.first, a.firstLength), read(a.second, a.secondLength), a.ignoreCase != 0)
}

func (c charset) compare(first, second []uint16, ignoreCase bool) int32 {
	for i := range min(len(first), len(second)) {
		a, b := first[i], second[i]
		if ignoreCase {
			a, b = c.toCase(unicode.UpperCase, a), c.toCase(unicode.UpperCase, b)
		}
		if a != b {
			return int32(a) - int32(b)
		}
	}
	return int32(len(first)-len(second)) * int32(c)
}

// toCase maps only letters whose two cases map to each other, as NT's table does.
func (c charset) toCase(to int, unit uint16) uint16 {
	mapped := unicode.To(to, rune(unit))
	switch {
	case utf16.RuneLen(mapped) != 1 || unicode.To(unicode.UpperCase+unicode.LowerCase-to, mapped) != rune(unit):
		return unit
	case c == narrowChars && mapped > 0xFF:
		return '?'
	}
	return uint16(mapped)
}

func (c charset) caseExport(to int) func(*Thread, struct{ char uint16 }) uint32 {
	return func(_ *Thread, a struct{ char uint16 }) uint32 {
		if c == narrowChars {
			a.char &= 0xFF
		}
		return uint32(c.toCase(to, a.char))
	}
}

// conversion turns text of one size into the other.
type conversion struct{ from, to charset }

var (
	widening  = conversion{narrowChars, wideChars}
	narrowing = conversion{wideChars, narrowChars}
)

func (c conversion) counted(t *Thread, a struct {
	destination, source ptr
	allocate            boolean
}) status {
	return t.setCounted(a.destination, c.to, t.countedText(a.source, c.from), a.allocate != 0)
}

func (c conversion) buffer(t *Thread, a struct {
	destination ptr
	capacity    uint32
	writtenOut  ptr
	source      ptr
	size        uint32
}) status {
	count := min(a.capacity/uint32(c.to), a.size/uint32(c.from))
	t.writeBytes(a.destination, c.to.encode(c.from.decode(t.readBytes(a.source, count*uint32(c.from)))))
	t.writeOptional(a.writtenOut, count*uint32(c.to))
	return statusSuccess
}

func (c conversion) size(t *Thread, a struct {
	sizeOut, source ptr
	size            uint32
}) status {
	t.write32(a.sizeOut, a.size/uint32(c.from)*uint32(c.to))
	return statusSuccess
}
