package interp

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu/ppc"
)

// toBytes writes a vector as it lies in guest memory.
func toBytes(to *[16]byte, v *words) {
	for n, word := range v {
		binary.BigEndian.PutUint32(to[4*n:], word)
	}
}

// setBytes is setVector for a vector as it lies in guest memory.
func (i *instr) setBytes(s *ppc.State, from *[16]byte) *instr {
	d := i.vd(s)
	for n := range d {
		d[n] = binary.BigEndian.Uint32(from[4*n:])
	}
	return i.next()
}

// window sets d to 16 of the bytes of left and right together, from offset on.
func (i *instr) window(s *ppc.State, left, right *words, offset uint32) *instr {
	both := [9]uint32{left[0], left[1], left[2], left[3], right[0], right[1], right[2], right[3]}
	d, from, shift := i.vd(s), (*[5]uint32)(both[offset/4:]), offset%4*8
	for n := range d {
		d[n] = uint32((uint64(from[n])<<32 | uint64(from[n+1])) << shift >> 32)
	}
	return i.next()
}

func vsldoi(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.window(s, i.va(s), i.vb(s), uint32(i.imm))
}
func vslo(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.window(s, i.va(s), &words{}, i.vb(s)[3]>>3&15)
}

func vsro(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.window(s, &words{}, i.va(s), 16-i.vb(s)[3]>>3&15)
}

// The architecture defines vsl and vsr only when every byte of b has the same
// count. The console shifts each byte by its own, filling from its neighbour.

func vsl(s *ppc.State, i *instr, _ *Engine) *instr {
	var a [17]byte
	var d [16]byte
	toBytes((*[16]byte)(a[:]), i.va(s))
	for n := range d {
		d[n] = byte(binary.BigEndian.Uint16(a[n:]) << (get[uint8](i.vb(s), n) & 7) >> 8)
	}
	return i.setBytes(s, &d)
}

func vsr(s *ppc.State, i *instr, _ *Engine) *instr {
	var a [17]byte
	var d [16]byte
	toBytes((*[16]byte)(a[1:]), i.va(s))
	for n := range d {
		d[n] = byte(binary.BigEndian.Uint16(a[n:]) >> (get[uint8](i.vb(s), n) & 7))
	}
	return i.setBytes(s, &d)
}

func vperm(s *ppc.State, i *instr, _ *Engine) *instr {
	var from [32]byte
	toBytes((*[16]byte)(from[:]), i.va(s))
	toBytes((*[16]byte)(from[16:]), i.vb(s))
	d := i.vd(s)
	for n, c := range i.vc(s) {
		d[n] = uint32(from[c>>24&31])<<24 | uint32(from[c>>16&31])<<16 | uint32(from[c>>8&31])<<8 | uint32(from[c&31])
	}
	return i.next()
}

// setWords is setVector for a result that is quickest to write word by word.
func (i *instr) setWords(s *ppc.State, x, y, z, w uint32) *instr {
	d := i.vd(s)
	d[0], d[1], d[2], d[3] = x, y, z, w
	return i.next()
}

func vpermwi(s *ppc.State, i *instr, _ *Engine) *instr {
	b := i.vb(s)
	return i.setWords(s, b[i.imm>>6&3], b[i.imm>>4&3], b[i.imm>>2&3], b[i.imm&3])
}

// vrlimi rotates b left by c words, and inserts those that imm selects.
func vrlimi(s *ppc.State, i *instr, _ *Engine) *instr {
	d, b := i.vd(s), *i.vb(s)
	for n := range uint8(len(d)) {
		if i.imm&(8>>n) != 0 {
			d[n] = b[(n+i.c)%4]
		}
	}
	return i.next()
}

func vmrghw(s *ppc.State, i *instr, _ *Engine) *instr {
	a, b := i.va(s), i.vb(s)
	return i.setWords(s, a[0], b[0], a[1], b[1])
}

func vmrglw(s *ppc.State, i *instr, _ *Engine) *instr {
	a, b := i.va(s), i.vb(s)
	return i.setWords(s, a[2], b[2], a[3], b[3])
}

func vmrgh[T element](s *ppc.State, i *instr, _ *Engine) *instr { return merge[T](s, i, 0) }
func vmrgl[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	return merge[T](s, i, countOf[T]()/2)
}

func merge[T element](s *ppc.State, i *instr, first int) *instr {
	var d words
	for n := range countOf[T]() / 2 {
		put(&d, 2*n, get[T](i.va(s), first+n))
		put(&d, 2*n+1, get[T](i.vb(s), first+n))
	}
	return i.setVector(s, d)
}

func vsplt[T element](s *ppc.State, i *instr, _ *Engine) *instr {
	return splat(s, i, get[T](i.vb(s), int(i.imm)))
}
func vspltis[T element](s *ppc.State, i *instr, _ *Engine) *instr { return splat(s, i, T(int8(i.imm))) }

// splat fills d with an unsigned value.
func splat[T element](s *ppc.State, i *instr, value T) *instr {
	word := uint32(value) * (^uint32(0) / uint32(^T(0)))
	return i.setWords(s, word, word, word, word)
}

func pack[Wide, T element](s *ppc.State, i *instr, narrow func(Wide) T) *instr {
	var d words
	for n := range countOf[Wide]() {
		put(&d, n, narrow(get[Wide](i.va(s), n)))
		put(&d, n+countOf[Wide](), narrow(get[Wide](i.vb(s), n)))
	}
	return i.setVector(s, d)
}

func vpk[Wide, T element](s *ppc.State, i *instr, _ *Engine) *instr {
	return pack(s, i, func(x Wide) T { return T(x) })
}

func vpks[Wide, T element](s *ppc.State, i *instr, _ *Engine) *instr {
	return pack(s, i, func(x Wide) T { return saturate[T](s, int64(x)) })
}

// vpkpx makes 1:5:5:5 pixels of 8:8:8:8 ones.
func vpkpx(s *ppc.State, i *instr, _ *Engine) *instr {
	return pack(s, i, func(x uint32) uint16 { return uint16(x>>9&0xFC00 | x>>6&0x3E0 | x>>3&0x1F) })
}

func unpack[T, Wide element](s *ppc.State, i *instr, low bool, widen func(T) Wide) *instr {
	var d words
	for n := range countOf[Wide]() {
		put(&d, n, widen(get[T](i.vb(s), n+int(bit(low))*countOf[Wide]())))
	}
	return i.setVector(s, d)
}

func vupkh[T, Wide element](s *ppc.State, i *instr, _ *Engine) *instr {
	return unpack(s, i, false, func(x T) Wide { return Wide(x) })
}

func vupkl[T, Wide element](s *ppc.State, i *instr, _ *Engine) *instr {
	return unpack(s, i, true, func(x T) Wide { return Wide(x) })
}

func vupkpx(s *ppc.State, i *instr, _ *Engine) *instr {
	return unpack(s, i, i.op == ppc.Vupklpx, func(pixel int16) int32 {
		x := int32(pixel)
		return x>>15<<24 | x&0x7C00<<6 | x&0x3E0<<3 | x&0x1F
	})
}
