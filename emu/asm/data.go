package asm

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/image"
)

// integers makes a directive such as .long.
func integers(size int) directive {
	return data(0, many, func(a *assembler, args []string) {
		for _, arg := range args {
			a.emitInteger(a.value(arg), size)
		}
	})
}

func (a *assembler) emitInteger(v value, size int) {
	offset := a.current.size()
	if out := a.extend(size); v.base == nil {
		a.putInteger(out, v.n)
	} else {
		a.postpone(offset, size, instruction{args: []value{v}})
	}
}

// putInteger stores a number that fits, as either signed or unsigned.
func (a *assembler) putInteger(out []byte, n int64) {
	if width := 8 * len(out); n>>width != 0 && n>>width != -1 {
		a.fail("%#x does not fit in %d bits", n, width)
	}
	for i := range out {
		out[len(out)-1-i] = byte(n >> (8 * i))
	}
}

// floats makes .float or .double.
func floats(size int) directive {
	return data(0, many, func(a *assembler, args []string) {
		for _, arg := range args {
			a.emitInteger(value{n: a.floatBits(arg, size)}, size)
		}
	})
}

func (a *assembler) floatBits(text string, size int) int64 {
	number := strings.ToLower(text)
	if len(number) > 2 && number[0] == '0' && strings.IndexByte("dfr", number[1]) >= 0 {
		number = number[2:]
	}
	if number == "nan" {
		return 1<<(8*size-1) - 1 // GNU as sets every bit but the sign
	}
	f, err := strconv.ParseFloat(number, 8*size)
	if err != nil {
		a.fail("%s is not a floating-point number of %d bits", brief(text), 8*size)
	}
	if size == wordSize {
		return int64(math.Float32bits(float32(f)))
	}
	return int64(math.Float64bits(f))
}

// texts makes a directive such as .ascii.
func texts(encode func(string) []byte) directive {
	return data(0, many, func(a *assembler, args []string) {
		for _, arg := range args {
			a.emitBytes(encode(a.quoted(arg)))
		}
	})
}

func (a *assembler) emitBytes(b []byte) { copy(a.extend(len(b)), b) }

func bare(s string) []byte       { return []byte(s) }
func terminated(s string) []byte { return []byte(s + "\x00") }

func wide(s string) (out []byte) {
	for _, unit := range utf16.Encode([]rune(s + "\x00")) {
		out = binary.BigEndian.AppendUint16(out, unit)
	}
	return out
}

// leb128 makes .uleb128 or .sleb128, whose values must be known.
func leb128(signed bool) directive {
	return data(0, many, func(a *assembler, args []string) {
		for _, arg := range args {
			n := a.constant(arg)
			if !signed {
				a.emitBytes(binary.AppendUvarint(nil, uint64(n)))
				continue
			}
			for ; n>>6 != 0 && n>>6 != -1; n >>= 7 {
				a.repeat(1, byte(n)|0x80)
			}
			a.repeat(1, byte(n)&0x7F)
		}
	})
}

func (a *assembler) space(args []string) {
	a.repeat(a.bounded(args[0], image.MaxSize), byte(a.optional(args, 1)))
}

func (a *assembler) fill(args []string) {
	const maxSize = 8
	size := 1
	if len(args) > 1 {
		size = a.bounded(args[1], maxSize)
	}
	// GNU as takes at most four bytes of the value, and puts them first.
	pattern := make([]byte, size)
	low := binary.BigEndian.AppendUint32(nil, uint32(a.optional(args, 2)))
	copy(pattern, low[max(wordSize-size, 0):])
	a.repeat(a.bounded(args[0], image.MaxSize), pattern...)
}

func (a *assembler) incbin(args []string) {
	whole := a.open(args[0]).Text
	content := whole
	if len(args) > 1 {
		content = content[a.bounded(args[1], int64(len(content))):]
	}
	if len(args) > 2 {
		content = content[:a.bounded(args[2], int64(len(content)))]
	}
	a.spend(1, len(whole)-len(content)) // the image's own limit bounds the rest
	a.emitBytes(content)
}

// reservation is room that .comm or .lcomm asks for.
type reservation struct {
	at             position
	name           string
	size, boundary int
}

// reserve makes .comm, which units share, or .lcomm.
func reserve(shared bool) directive {
	return directive{2, 3, func(a *assembler, args []string) {
		const largestNatural, lcommBoundary = 16, 8
		s, r := a.symbol(args[0]), reservation{a.at, args[0], a.bounded(args[1], image.MaxSize), lcommBoundary}
		if shared {
			r.boundary = 1
		}
		if shared && s.binding != local {
			s.binding, r.boundary = common, min(1<<bits.Len(uint(max(r.size, 1)-1)), largestNatural)
		}
		if len(args) > 2 {
			r.boundary = max(a.bounded(args[2], 1<<maxAlignBits), 1)
		}
		s.size = value{n: int64(r.size)}
		a.reserved = append(a.reserved, r)
	}}
}

// placeReservations adds them to the end of the unit's .bss, as GNU as does.
func (a *assembler) placeReservations() {
	for _, r := range a.reserved {
		a.at = r.at
		a.enter(a.section(".bss", classZeros))
		a.skip(a.padding(r.boundary))
		a.label(r.name)
		a.skip(r.size)
	}
}
