package scan

import (
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// Type is the type of a value, once its spelling is set aside.
type Type uint8

// The types. A "0x…" string is an integer, and a string of 16 hex digits is
// taken for a SID, except under a key that names text (see holdsText).
const (
	TypeNull Type = iota
	TypeBool
	TypeUnsigned
	TypeNegative // Bits is its two's complement
	TypeSID
	TypeText
	TypeDecimal // any other number, as canonical text
)

// Value is a JSON scalar. Two values without text are equal if their fields are.
type Value struct {
	Type Type
	// Bits is the number, 1 for true, or the place of the text.
	Bits uint64
}

// HexFrom is where a number is more likely a status, an address or flags than a
// count, and so is shown in hex.
const HexFrom = 1 << 24

// Decimal is the text of a JSON number that is no 64-bit integer.
type Decimal string

// MarshalJSON writes d as the number that it is.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(d), nil }

// Span returns a value whose text lies from start to end in some buffer.
func Span(t Type, start, end int) Value { return Value{t, uint64(start)<<32 | uint64(end)} }

// HasText reports whether v refers to text.
func (v Value) HasText() bool { return v.Type >= TypeText }

// IsInteger reports whether v is a whole number of at most 64 bits.
func (v Value) IsInteger() bool { return v.Type == TypeUnsigned || v.Type == TypeNegative }

// In returns the text of v, given the buffer that holds it.
func (v Value) In(buffer []byte) []byte { return buffer[v.Bits>>32 : uint32(v.Bits)] }

// Any returns v as nil, bool, uint64, int64, sid.ID, string or Decimal.
// buffer holds its text, if it has any.
func (v Value) Any(buffer []byte) any {
	switch v.Type {
	case TypeBool:
		return v.Bits != 0
	case TypeUnsigned:
		return v.Bits
	case TypeNegative:
		return int64(v.Bits)
	case TypeSID:
		return sid.ID(v.Bits)
	case TypeText:
		return string(v.In(buffer))
	case TypeDecimal:
		return Decimal(v.In(buffer))
	default:
		return nil
	}
}
