package kernel

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/xeparity/xeparity/emu/mem"
)

// maxString bounds a guest string that ends in a zero.
const maxString = 1 << 20

// A thread's read and write methods follow an address that the guest supplied.
// If the guest could not have done the same, the run ends with a fault.

func (t *Thread) read8(p ptr) uint8   { return uint8(t.load(p, 1)) }
func (t *Thread) read16(p ptr) uint16 { return uint16(t.load(p, 2)) }
func (t *Thread) read32(p ptr) uint32 { return uint32(t.load(p, 4)) }
func (t *Thread) read64(p ptr) uint64 { return t.load(p, 8) }

func (t *Thread) write8(p ptr, v uint8)   { t.store(p, 1, uint64(v)) }
func (t *Thread) write16(p ptr, v uint16) { t.store(p, 2, uint64(v)) }
func (t *Thread) write32(p ptr, v uint32) { t.store(p, 4, uint64(v)) }
func (t *Thread) write64(p ptr, v uint64) { t.store(p, 8, v) }

// writeOptional is write32 for a result that the caller declines with null.
func (t *Thread) writeOptional(p ptr, v uint32) {
	if p != 0 {
		t.write32(p, v)
	}
}

func (t *Thread) load(p ptr, size uint32) uint64 {
	v, ok := t.k.space.Load(uint32(p), size)
	if !ok {
		t.badPointer(p, size, mem.Read)
	}
	return v
}

func (t *Thread) store(p ptr, size uint32, v uint64) {
	if !t.k.space.Store(uint32(p), size, v) {
		t.badPointer(p, size, mem.Write)
	}
}

// probe checks a whole range first, so that a wild size allocates nothing.
func (t *Thread) probe(p ptr, size uint32, access mem.Access) {
	if !t.k.space.Allows(uint32(p), int(size), access) {
		t.badPointer(p, size, access)
	}
}

func (t *Thread) readBytes(p ptr, size uint32) []byte {
	t.probe(p, size, mem.Read)
	data := make([]byte, size)
	t.k.space.Peek(uint32(p), data)
	return data
}

func (t *Thread) writeBytes(p ptr, data []byte) {
	t.probe(p, uint32(len(data)), mem.Write)
	t.k.space.Poke(uint32(p), data)
}

// pieceSize is a multiple of every hash's and cipher's block.
const pieceSize = 64 << 10

// pieces cuts a range up, so that work on it needs little host memory.
func pieces(p ptr, size uint32) iter.Seq2[ptr, uint32] {
	return func(yield func(ptr, uint32) bool) {
		for size > 0 && yield(p, min(size, pieceSize)) {
			p, size = p+pieceSize, size-min(size, pieceSize)
		}
	}
}

// readStruct fills the struct that v points to from its packed, big-endian layout.
func (t *Thread) readStruct(p ptr, v any) {
	t.probe(p, uint32(binary.Size(v)), mem.Read)
	t.k.peekStruct(p, v)
}

func (t *Thread) writeStruct(p ptr, v any) { t.writeBytes(p, packed(v)) }

// packed returns the guest's layout of a value of fixed size.
func packed(v any) []byte {
	data, err := binary.Append(nil, binary.BigEndian, v)
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return data
}

func (t *Thread) readString(p stringPtr) string {
	return string(narrowChars.encode(t.readText(ptr(p), narrowChars)))
}

func (t *Thread) readANSI(p ansiPtr) string {
	return string(t.readBytes(ptr(t.read32(ptr(p)+4)), uint32(t.read16(ptr(p)))))
}

func (t *Thread) badPointer(p ptr, size uint32, access mem.Access) {
	addr := uint32(p)
	for end := addr + size; addr != end && t.k.space.Allows(addr, 1, access); {
		addr += min(mem.PageSize-addr%mem.PageSize, end-addr)
	}
	t.checkMissingVariable(addr)
	if access == mem.Write {
		t.fault("write to %s", t.describeAddress(addr))
	}
	t.fault("read from %s", t.describeAddress(addr))
}

// describeAddress says why an access to addr failed.
func (t *Thread) describeAddress(addr uint32) string {
	why := "unmapped"
	region, _ := t.k.space.QueryPage(addr)
	switch {
	case t.StackLimit-1-addr < stackGuard:
		why = "stack overflow"
	case addr < nullGuard:
		why = "null pointer"
	case region.State != mem.Committed:
	case region.Protection.Access() == 0:
		why = "no access"
	case region.Protection.Access() == mem.Read:
		why = "read-only"
	default:
		why = "runs past accessible memory"
	}
	return fmt.Sprintf("0x%08x (%s)", addr, why)
}

// The kernel's peek and poke methods are for its own structures and for work
// on no thread. They ignore protection, and unmapped memory reads as zeros.

func (k *Kernel) peek8(p ptr) uint8   { return uint8(k.peek(p, 1)) }
func (k *Kernel) peek32(p ptr) uint32 { return uint32(k.peek(p, 4)) }
func (k *Kernel) peek64(p ptr) uint64 { return k.peek(p, 8) }

func (k *Kernel) poke8(p ptr, v uint8)   { k.poke(p, 1, uint64(v)) }
func (k *Kernel) poke32(p ptr, v uint32) { k.poke(p, 4, uint64(v)) }
func (k *Kernel) poke64(p ptr, v uint64) { k.poke(p, 8, v) }

func (k *Kernel) peekStruct(p ptr, v any) {
	data := make([]byte, binary.Size(v))
	k.space.Peek(uint32(p), data)
	if _, err := binary.Decode(data, binary.BigEndian, v); err != nil {
		panic("BUG: " + err.Error())
	}
}

func (k *Kernel) pokeBytes(p ptr, data []byte) { k.space.Poke(uint32(p), data) }

func (k *Kernel) peek(p ptr, size uint32) uint64 {
	if b := k.space.ForRead(uint32(p), 8); b != nil {
		return binary.BigEndian.Uint64(b[:]) >> (64 - 8*size)
	}
	var buf [8]byte
	k.space.Peek(uint32(p), buf[8-size:])
	return binary.BigEndian.Uint64(buf[:])
}

func (k *Kernel) poke(p ptr, size uint32, v uint64) {
	var buf [8]byte
	binary.BigEndian.PutUint64(buf[:], v)
	if b := k.space.ForWrite(uint32(p), size); b != nil {
		copy(b[:], buf[8-size:])
	} else {
		k.pokeBytes(p, buf[8-size:])
	}
}

func (k *Kernel) ansiString(p ptr) (string, bool) {
	text := make([]byte, k.peek(p, 2))
	ok := k.space.Allows(uint32(p), 8, mem.Read) && k.space.Read(k.peek32(p+4), text)
	return string(text), ok
}

func (t *Thread) optionalString(p stringPtr) string {
	if p == 0 {
		return ""
	}
	return t.readString(p)
}

// add32 returns the new value.
func (t *Thread) add32(p ptr, n int32) int32 {
	sum := int32(t.read32(p)) + n
	t.write32(p, uint32(sum))
	return sum
}
