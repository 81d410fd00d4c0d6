package kernel

import (
	"encoding/binary"
	"iter"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
)

// maxString bounds a guest string that ends in a zero.
const maxString = 1 << 20

// A thread's Read and Write methods follow an address that the guest supplied.
// If the guest could not have done the same, they do not return: see badPointer.

// Read8 reads a byte.
func (t *Thread) Read8(p abi.Ptr) uint8 { return uint8(t.load(p, 1)) }

// Read16 reads a halfword.
func (t *Thread) Read16(p abi.Ptr) uint16 { return uint16(t.load(p, 2)) }

// Read32 reads a word.
func (t *Thread) Read32(p abi.Ptr) uint32 { return uint32(t.load(p, 4)) }

// Read64 reads a doubleword.
func (t *Thread) Read64(p abi.Ptr) uint64 { return t.load(p, 8) }

// Write8 writes a byte.
func (t *Thread) Write8(p abi.Ptr, v uint8) { t.Store(p, 1, uint64(v)) }

// Write16 writes a halfword.
func (t *Thread) Write16(p abi.Ptr, v uint16) { t.Store(p, 2, uint64(v)) }

// Write32 writes a word.
func (t *Thread) Write32(p abi.Ptr, v uint32) { t.Store(p, 4, uint64(v)) }

// Write64 writes a doubleword.
func (t *Thread) Write64(p abi.Ptr, v uint64) { t.Store(p, 8, v) }

// WriteOptional is Write32 for a result that the caller declines with null.
func (t *Thread) WriteOptional(p abi.Ptr, v uint32) {
	if p != 0 {
		t.Write32(p, v)
	}
}

func (t *Thread) load(p abi.Ptr, size uint32) uint64 {
	v, ok := t.k.space.Load(uint32(p), size)
	if !ok {
		t.badPointer(p, size, mem.Read)
		return t.load(p, size)
	}
	return v
}

// Store writes the low 1, 2, 4 or 8 bytes of v.
func (t *Thread) Store(p abi.Ptr, size uint32, v uint64) {
	for !t.k.space.Store(uint32(p), size, v) {
		t.badPointer(p, size, mem.Write)
	}
	t.wrote(p, size)
}

// OnWrite has report called after each write by a thread's Write methods.
func (k *Kernel) OnWrite(report func(t *Thread, addr, size uint32)) { k.onWrite = report }

func (t *Thread) wrote(p abi.Ptr, size uint32) {
	if t.k.onWrite != nil {
		t.k.onWrite(t, uint32(p), size)
	}
}

// Probe checks a whole range first, so that a wild size allocates nothing.
func (t *Thread) Probe(p abi.Ptr, size uint32, access mem.Access) {
	for !t.k.space.Allows(uint32(p), int(size), access) {
		t.badPointer(p, size, access)
	}
}

// ReadBytes returns a copy of a range.
func (t *Thread) ReadBytes(p abi.Ptr, size uint32) []byte {
	t.Probe(p, size, mem.Read)
	data := make([]byte, size)
	t.k.space.Peek(uint32(p), data)
	return data
}

// WriteBytes writes all of data, or none.
func (t *Thread) WriteBytes(p abi.Ptr, data []byte) {
	t.Probe(p, uint32(len(data)), mem.Write)
	t.k.space.Poke(uint32(p), data)
	t.wrote(p, uint32(len(data)))
}

// PieceSize is a multiple of every hash's and cipher's block.
const PieceSize = 64 << 10

// Pieces cuts a range up, so that work on it needs little host memory.
func Pieces(p abi.Ptr, size uint32) iter.Seq2[abi.Ptr, uint32] {
	return func(yield func(abi.Ptr, uint32) bool) {
		for size > 0 && yield(p, min(size, PieceSize)) {
			p, size = p+PieceSize, size-min(size, PieceSize)
		}
	}
}

// ReadStruct fills the struct that v points to from its packed, big-endian layout.
func (t *Thread) ReadStruct(p abi.Ptr, v any) {
	t.Probe(p, uint32(binary.Size(v)), mem.Read)
	t.k.peekStruct(p, v)
}

// WriteStruct writes the packed, big-endian layout of v.
func (t *Thread) WriteStruct(p abi.Ptr, v any) { t.WriteBytes(p, abi.Pack(v)) }

// ReadString reads the bytes before a zero.
func (t *Thread) ReadString(p abi.StringPtr) string {
	return string(abi.NarrowChars.Encode(t.ReadText(abi.Ptr(p), abi.NarrowChars)))
}

// ReadANSI reads the text of an ANSI_STRING.
func (t *Thread) ReadANSI(p abi.ANSIPtr) string {
	return string(t.ReadBytes(abi.Ptr(t.Read32(abi.Ptr(p)+4)), uint32(t.Read16(abi.Ptr(p)))))
}

// The kernel's Peek and Poke methods are for its own structures and for work
// on no thread. They ignore protection, and unmapped memory reads as zeros.

// Peek8 reads a byte.
func (k *Kernel) Peek8(p abi.Ptr) uint8 { return uint8(k.peek(p, 1)) }

// Peek32 reads a word.
func (k *Kernel) Peek32(p abi.Ptr) uint32 { return uint32(k.peek(p, 4)) }
func (k *Kernel) peek64(p abi.Ptr) uint64 { return k.peek(p, 8) }

// Poke8 writes a byte.
func (k *Kernel) Poke8(p abi.Ptr, v uint8) { k.poke(p, 1, uint64(v)) }

// Poke32 writes a word.
func (k *Kernel) Poke32(p abi.Ptr, v uint32) { k.poke(p, 4, uint64(v)) }

// Poke64 writes a doubleword.
func (k *Kernel) Poke64(p abi.Ptr, v uint64) { k.poke(p, 8, v) }

func (k *Kernel) peekStruct(p abi.Ptr, v any) {
	data := make([]byte, binary.Size(v))
	k.space.Peek(uint32(p), data)
	if _, err := binary.Decode(data, binary.BigEndian, v); err != nil {
		panic("BUG: " + err.Error())
	}
}

func (k *Kernel) pokeBytes(p abi.Ptr, data []byte) { k.space.Poke(uint32(p), data) }

func (k *Kernel) peek(p abi.Ptr, size uint32) uint64 {
	if b := k.space.ForRead(uint32(p), 8); b != nil {
		return binary.BigEndian.Uint64(b[:]) >> (64 - 8*size)
	}
	var buf [8]byte
	k.space.Peek(uint32(p), buf[8-size:])
	return binary.BigEndian.Uint64(buf[:])
}

func (k *Kernel) poke(p abi.Ptr, size uint32, v uint64) {
	var buf [8]byte
	binary.BigEndian.PutUint64(buf[:], v)
	if b := k.space.ForWrite(uint32(p), size); b != nil {
		copy(b[:], buf[8-size:])
	} else {
		k.pokeBytes(p, buf[8-size:])
	}
}

// OptionalString is ReadString that takes null for no text.
func (t *Thread) OptionalString(p abi.StringPtr) string {
	if p == 0 {
		return ""
	}
	return t.ReadString(p)
}

// Add32 returns the new value.
func (t *Thread) Add32(p abi.Ptr, n int32) int32 {
	sum := int32(t.Read32(p)) + n
	t.Write32(p, uint32(sum))
	return sum
}

// ReadAttributes returns the attributes at p and the name that they hold, both empty for null.
func (t *Thread) ReadAttributes(p abi.AttributesPtr) (a abi.ObjectAttributes, name string) {
	if p != 0 {
		t.ReadStruct(abi.Ptr(p), &a)
	}
	if a.Name != 0 {
		name = t.ReadANSI(a.Name)
	}
	return a, name
}

// Place stores a value of fixed size, and returns its address.
func (k *Kernel) Place(addr abi.Ptr, value any) uint32 {
	k.pokeBytes(addr, abi.Pack(value))
	return uint32(addr)
}

// WriteIOStatus fills in an IO_STATUS_BLOCK, which may be null, and returns s.
func (t *Thread) WriteIOStatus(block abi.Ptr, s abi.Status, information uint32) abi.Status {
	if block != 0 {
		t.Write64(block, uint64(s)<<32|uint64(information))
	}
	return s
}
