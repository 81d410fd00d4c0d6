package abi

import "encoding/binary"

// Ptr is a guest address.
type Ptr uint32

// Opaque is a context value, which may be an address.
type Opaque uint32

// Flags is a word of bits.
type Flags uint32

// Boolean is NT's BOOLEAN, of which only the low byte counts.
type Boolean uint8

// Bit returns 1 or 0, as the guest spells them.
func Bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// Handle names an object in the handle table.
type Handle uint32

// ObjectPtr is the address of an object's body or of a dispatcher header.
type ObjectPtr uint32

// SizePtr is the address of a size that the call reads and then updates.
type SizePtr uint32

// DueTime is an NT timeout.
type DueTime int64

// TimeoutPtr is the address of an NT timeout, or null for none.
type TimeoutPtr uint32

// StringPtr is the address of bytes that end in a zero.
type StringPtr uint32

// ANSIPtr is the address of an ANSI_STRING.
type ANSIPtr uint32

// AttributesPtr is the address of an OBJECT_ATTRIBUTES, or null.
type AttributesPtr uint32

// ObjectAttributes is OBJECT_ATTRIBUTES.
type ObjectAttributes struct {
	Root  Handle
	Name  ANSIPtr
	Flags uint32
}

// WidePtr is the address of 16-bit characters that end in a zero.
type WidePtr uint32

// BodyPtr is the address of an object's body. Unlike an ObjectPtr, it never wraps a header.
type BodyPtr uint32

// ExceptionPtr is the address of an exception's record.
type ExceptionPtr uint32

// OffsetPtr is the address of a 64-bit file offset, or null for the file's position.
type OffsetPtr uint32

// Procedure is an ordinal, or the address of a name.
type Procedure uint32

// IsName reports whether p is the address of a name.
func (p Procedure) IsName() bool { return p > 0xFFFF }

// Time counts 100 ns from 1601.
type Time uint64

// Pack returns the guest's layout of a value of fixed size.
func Pack(v any) []byte {
	data, err := binary.Append(nil, binary.BigEndian, v)
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return data
}
