package kernel

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
)

// PeekText returns the characters before the first zero, up to limit of
// them, or as many as could be read.
func (k *Kernel) PeekText(p abi.Ptr, c abi.Charset, limit int) (text []uint16, ok bool) {
	var buf [2]byte
	text = make([]uint16, 0, 64)
	for ; len(text) < limit; p += abi.Ptr(c) {
		if direct := k.space.ForRead(uint32(p), uint32(c)); direct != nil {
			copy(buf[2-c:], direct[:])
		} else if !k.space.Read(uint32(p), buf[2-c:]) {
			return text, false
		}
		if buf == [2]byte{} {
			break
		}
		text = append(text, uint16(buf[0])<<8|uint16(buf[1]))
	}
	return text, true
}

// ReadUpTo is PeekText for an address that the guest supplied.
func (t *Thread) ReadUpTo(p abi.Ptr, c abi.Charset, limit int) []uint16 {
	text, ok := t.k.PeekText(p, c, limit)
	if !ok {
		t.badPointer(p+abi.Ptr(len(text))*abi.Ptr(c), uint32(c), mem.Read)
		return t.ReadUpTo(p, c, limit)
	}
	return text
}

// ReadText reads the characters before a zero.
func (t *Thread) ReadText(p abi.Ptr, c abi.Charset) []uint16 {
	text := t.ReadUpTo(p, c, maxString)
	if len(text) == maxString {
		t.Fault("the string at 0x%08x is over the limit of %d characters", p, maxString)
	}
	return text
}

// ReadCounted reads an ANSI_STRING or a UNICODE_STRING, but not its text.
func (t *Thread) ReadCounted(p abi.Ptr) abi.CountedString {
	return abi.CountedString{Length: t.Read16(p), Capacity: t.Read16(p + 2), Buffer: abi.Ptr(t.Read32(p + 4))}
}

// CountedText reads the text of one.
func (t *Thread) CountedText(p abi.Ptr, c abi.Charset) []uint16 {
	s := t.ReadCounted(p)
	return c.Decode(t.ReadBytes(s.Buffer, uint32(s.Length)))
}

// ReadWide is ReadText for UTF-16.
func (t *Thread) ReadWide(p abi.WidePtr) []uint16 { return t.ReadText(abi.Ptr(p), abi.WideChars) }

// WriteTerminated writes as much of a string as fits in so many characters with its terminator.
func (t *Thread) WriteTerminated(p abi.Ptr, c abi.Charset, capacity uint32, text []uint16) {
	if capacity > 0 {
		n := min(uint32(len(text)), capacity-1)
		t.WriteBytes(p, c.Encode(append(text[:n:n], 0)))
	}
}
