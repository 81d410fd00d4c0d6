package kernel

import (
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/mem"
)

// widePtr is the address of 16-bit characters that end in a zero.
type widePtr uint32

func (widePtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	text, ok := t.k.terminated(ptr(raw), wideChars, maxString)
	return ok && arg.setText(string(utf16.Decode(text)))
}

// charset is the size of a character in bytes. The kernel's narrow characters
// are Latin-1, so code that serves both sizes holds either as 16-bit units.
type charset uint32

const (
	narrowChars charset = 1
	wideChars   charset = 2
)

func (c charset) decode(data []byte) []uint16 {
	text := make([]uint16, len(data)/int(c))
	for i := range text {
		if text[i] = uint16(data[i*int(c)]); c == wideChars {
			text[i] = text[i]<<8 | uint16(data[2*i+1])
		}
	}
	return text
}

func (c charset) encode(text []uint16) []byte {
	data := make([]byte, 0, len(text)*int(c))
	for _, unit := range text {
		if c == wideChars {
			data = append(data, byte(unit>>8))
		} else if unit > 0xFF {
			unit = '?'
		}
		data = append(data, byte(unit))
	}
	return data
}

// terminated returns the characters before the first zero, up to limit of
// them, or as many as could be read.
func (k *Kernel) terminated(p ptr, c charset, limit int) (text []uint16, ok bool) {
	var buf [2]byte
	text = make([]uint16, 0, 64)
	for ; len(text) < limit; p += ptr(c) {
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

// readUpTo is terminated for an address that the guest supplied.
func (t *Thread) readUpTo(p ptr, c charset, limit int) []uint16 {
	text, ok := t.k.terminated(p, c, limit)
	if !ok {
		t.badPointer(p+ptr(len(text))*ptr(c), uint32(c), mem.Read)
	}
	return text
}

func (t *Thread) readText(p ptr, c charset) []uint16 {
	text := t.readUpTo(p, c, maxString)
	if len(text) == maxString {
		t.fault("the string at 0x%08x is over the limit of %d characters", p, maxString)
	}
	return text
}

// countedString is an ANSI_STRING or a UNICODE_STRING. Both count bytes.
type countedString struct {
	Length, Capacity uint16
	Buffer           ptr
}

func (t *Thread) readCounted(p ptr) countedString {
	return countedString{t.read16(p), t.read16(p + 2), ptr(t.read32(p + 4))}
}

func (t *Thread) countedText(p ptr, c charset) []uint16 {
	s := t.readCounted(p)
	return c.decode(t.readBytes(s.Buffer, uint32(s.Length)))
}

func (t *Thread) readWide(p widePtr) []uint16 { return t.readText(ptr(p), wideChars) }

// writeTerminated writes as much of a string as fits in so many characters with its terminator.
func (t *Thread) writeTerminated(p ptr, c charset, capacity uint32, text []uint16) {
	if capacity > 0 {
		n := min(uint32(len(text)), capacity-1)
		t.writeBytes(p, c.encode(append(text[:n:n], 0)))
	}
}

func toWide(text string) []uint16 { return utf16.Encode([]rune(text)) }
