package lzx

import "encoding/binary"

// bitReader reads little-endian 16-bit words, each from its top bit down.
// Past the end it yields zeros, so that the hot loop needs no error path;
// overran tells afterwards whether any of them were used.
type bitReader struct {
	src   []byte
	next  int    // the first byte that is not in buf
	buf   uint64 // unread bits, at the top
	count uint
}

// fill makes at least 32 bits available.
func (r *bitReader) fill() {
	if r.count < 32 {
		r.buf |= r.words() << ((32 - r.count) & 63)
		r.count += 32
	}
}

// words takes the next two words, the first above the second.
func (r *bitReader) words() uint64 {
	var words uint32
	if r.next+4 <= len(r.src) {
		words = binary.LittleEndian.Uint32(r.src[r.next:])
	} else if r.next < len(r.src) {
		var tail [4]byte
		copy(tail[:], r.src[r.next:])
		words = binary.LittleEndian.Uint32(tail[:])
	}
	r.next += 4
	return uint64(words<<16 | words>>16)
}

// topBits returns the first n of up to 32 bits.
func topBits(buf uint64, n uint) int { return int(buf >> 32 >> ((32 - n) & 63)) }

func (r *bitReader) skip(n uint) {
	r.buf <<= n & 63
	r.count -= n
}

// read takes up to 32 bits.
func (r *bitReader) read(n uint) int {
	r.fill()
	v := topBits(r.buf, n)
	r.skip(n)
	return v
}

// align drops what is left of the current word.
func (r *bitReader) align() { r.skip(r.count % 16) }

// bytes takes n whole bytes from an aligned reader, or returns nil.
func (r *bitReader) bytes(n int) []byte {
	start := r.next - int(r.count/8)
	r.next, r.buf, r.count = start+n, 0, 0
	if r.next > len(r.src) {
		return nil
	}
	return r.src[start:r.next]
}

func (r *bitReader) overran() bool { return r.next-int(r.count/8) > len(r.src) }
