package abi

import "unicode/utf16"

// Charset is the size of a character in bytes. The kernel's narrow characters
// are Latin-1, so code that serves both sizes holds either as 16-bit units.
type Charset uint32

// The two sizes.
const (
	NarrowChars Charset = 1
	WideChars   Charset = 2
)

// Decode turns guest bytes into characters.
func (c Charset) Decode(data []byte) []uint16 {
	text := make([]uint16, len(data)/int(c))
	for i := range text {
		if text[i] = uint16(data[i*int(c)]); c == WideChars {
			text[i] = text[i]<<8 | uint16(data[2*i+1])
		}
	}
	return text
}

// Encode turns characters into guest bytes, with ? for one that does not fit.
func (c Charset) Encode(text []uint16) []byte {
	data := make([]byte, 0, len(text)*int(c))
	for _, unit := range text {
		if c == WideChars {
			data = append(data, byte(unit>>8))
		} else if unit > 0xFF {
			unit = '?'
		}
		data = append(data, byte(unit))
	}
	return data
}

// CountedString is an ANSI_STRING or a UNICODE_STRING. Both count bytes.
type CountedString struct {
	Length, Capacity uint16
	Buffer           Ptr
}

// Wide returns text as UTF-16.
func Wide(text string) []uint16 { return utf16.Encode([]rune(text)) }
