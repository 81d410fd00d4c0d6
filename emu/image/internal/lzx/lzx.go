// Package lzx decodes LZX, the cabinet compression format that XEX files use.
package lzx

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

const (
	minWindow = 1 << 15
	maxWindow = 1 << 21
	// frameSize is the output after which the input returns to a word boundary.
	frameSize = 1 << 15

	literals       = 256
	maxSlots       = 50
	lengthHeaders  = 8 // a main symbol holds a slot and this many lengths; the last means "longer"
	maxMainSymbols = literals + maxSlots*lengthHeaders
	lengthSymbols  = 249
	preSymbols     = 20
	alignedBits    = 3
	minMatch       = 2
	recentOffsets  = 3
)

// The kinds of block.
const (
	verbatimBlock = 1
	alignedBlock  = 2
	storedBlock   = 3
)

var errTruncated = errors.New("the stream ends early")

// slotBits is the number of offset bits that follow a position slot.
func slotBits(slot int) uint { return uint(min(max(slot/2-1, 0), 17)) }

// slotBase is the lowest coded offset of a slot.
func slotBase(slot int) int {
	const firstWidest = 36
	if slot >= firstWidest {
		return (slot - firstWidest + 2) << 17
	}
	return (2 | slot&1) << slotBits(slot)
}

type decoder struct {
	bits    bitReader
	history []byte
	dst     []byte
	pos     int
	window  int
	recent  [recentOffsets]int

	kind      int
	blockSize int
	blockEnd  int

	main, length, aligned, pre tree
}

// Decode fills dst from src. The window is a size in bytes, not a bit count.
func Decode(dst, src []byte, window uint32) error { return DecodeAfter(nil, dst, src, window) }

// DecodeAfter is Decode for a stream whose matches may also reach into history,
// as if that had just been decoded, and into zeros before it. It must not overlap dst.
func DecodeAfter(history, dst, src []byte, window uint32) error {
	if window < minWindow || window > maxWindow || bits.OnesCount32(window) != 1 {
		return fmt.Errorf("the window size %#x is not a power of two from %#x to %#x", window, minWindow, maxWindow)
	}
	d := &decoder{bits: bitReader{src: src}, history: history, dst: dst, window: int(window), recent: [...]int{1, 1, 1}}
	slots := recentOffsets
	for slotBase(slots) < d.window {
		slots++
	}
	d.main.lengths = make([]uint8, literals+slots*lengthHeaders)
	d.length.lengths = make([]uint8, lengthSymbols)
	d.aligned.lengths = make([]uint8, 1<<alignedBits)
	d.pre.lengths = make([]uint8, preSymbols)

	var translationSize int32
	if d.bits.read(1) == 1 {
		translationSize = int32(d.bits.read(32))
	}
	for d.pos < len(dst) {
		err := d.frame(min(d.pos+frameSize, len(dst)))
		if d.bits.overran() {
			err = errTruncated
		}
		if err != nil {
			return fmt.Errorf("at output byte %#x: %w", d.pos, err)
		}
	}
	if translationSize != 0 {
		restoreCalls(dst, translationSize)
	}
	return nil
}

// frame decodes up to end. Blocks may span frames; matches may not.
func (d *decoder) frame(end int) (err error) {
	for d.pos < end && err == nil {
		switch {
		case d.pos == d.blockEnd:
			err = d.blockHeader()
		case d.kind == storedBlock:
			err = d.stored(min(end, d.blockEnd))
		default:
			err = d.symbols(min(end, d.blockEnd))
		}
	}
	d.bits.align()
	return err
}

func (d *decoder) blockHeader() error {
	r := &d.bits
	if d.kind == storedBlock {
		r.bytes(d.blockSize % 2)
	}
	d.kind, d.blockSize = r.read(3), r.read(24)
	d.blockEnd = d.pos + d.blockSize
	switch d.kind {
	case alignedBlock:
		if err := d.aligned.readPlain(r, 3); err != nil {
			return err
		}
		return d.readTrees()
	case verbatimBlock:
		return d.readTrees()
	case storedBlock:
		r.read(1) // the padding is 1 to 16 bits, never none
		r.align()
		offsets := r.bytes(4 * recentOffsets)
		if offsets == nil {
			return errTruncated
		}
		for i := range d.recent {
			d.recent[i] = int(binary.LittleEndian.Uint32(offsets[4*i:]))
		}
		return nil
	}
	return fmt.Errorf("unknown block type %d", d.kind)
}

func (d *decoder) readTrees() error {
	for _, part := range [][]uint8{d.main.lengths[:literals], d.main.lengths[literals:], d.length.lengths} {
		if err := d.readLengths(part); err != nil {
			return err
		}
	}
	if err := d.main.build(); err != nil {
		return err
	}
	return d.length.build()
}

func (d *decoder) stored(end int) error {
	data := d.bits.bytes(end - d.pos)
	if data == nil {
		return errTruncated
	}
	d.pos += copy(d.dst[d.pos:], data)
	return nil
}

// symbols is where nearly all the time goes, so it keeps the reader's bits in registers.
func (d *decoder) symbols(end int) (err error) {
	dst, pos, r := d.dst[:end], d.pos, &d.bits
	buf, count := r.buf, r.count
	for pos < len(dst) {
		if count < 32 {
			buf, count = buf|r.words()<<((32-count)&63), count+32
		}
		symbol, n := d.main.peekShort(buf)
		if n == 0 {
			symbol, n = d.main.peek(buf)
		}
		buf, count = buf<<(n&63), count-n
		if uint(symbol) < literals {
			dst[pos] = byte(symbol)
			pos++
			continue
		}
		slot, length, more := (symbol-literals)/lengthHeaders, (symbol-literals)%lengthHeaders, 0
		if length == lengthHeaders-1 {
			more, n = d.length.peek(buf)
			buf, count, length = buf<<(n&63), count-n, length+more
		}
		if symbol < 0 || more < 0 {
			err = errEmptyTree
			break
		}
		if slot < recentOffsets {
			d.recent[0], d.recent[slot] = d.recent[slot], d.recent[0]
		} else {
			if count < 32 {
				buf, count = buf|r.words()<<((32-count)&63), count+32
			}
			offset, n := d.offset(slot, buf)
			buf, count, d.recent = buf<<(n&63), count-n, [...]int{offset, d.recent[0], d.recent[1]}
		}
		// Most matches are short, and one wide copy is faster than one of the right length.
		const wide = 16
		offset, length := d.recent[0], length+minMatch
		if length <= wide && offset >= length && offset <= min(pos, d.window) && pos+wide <= len(dst) {
			*(*[wide]byte)(dst[pos:]) = [wide]byte(dst[pos-offset:])
		} else {
			err = d.copyMatch(dst, pos, offset, length)
		}
		if err != nil {
			break
		}
		pos += length
	}
	d.pos, r.buf, r.count = pos, buf, count
	return err
}

// offset decodes a new offset from the bits that follow its slot, and says how
// many it took. It gives 0 if the aligned tree is empty.
func (d *decoder) offset(slot int, buf uint64) (offset int, used uint) {
	offset, used = slotBase(slot)-(recentOffsets-1), slotBits(slot)
	if d.kind != alignedBlock || used < alignedBits {
		return offset + topBits(buf, used), used
	}
	used -= alignedBits
	low, n := d.aligned.peek(buf << (used & 63))
	if low < 0 {
		return 0, used
	}
	return offset + topBits(buf, used)<<alignedBits + low, used + n
}

func (d *decoder) copyMatch(dst []byte, pos, offset, length int) error {
	switch {
	case offset <= 0 || offset > d.window || offset > pos && d.history == nil:
		return fmt.Errorf("a match reaches %d bytes back, outside the window", offset)
	case length > len(dst)-pos:
		return errors.New("a match runs past its block or frame")
	}
	from, stop := pos-offset, pos+length
	for ; from < 0 && pos < stop; from, pos = from+1, pos+1 {
		dst[pos] = 0
		if -from <= len(d.history) {
			dst[pos] = d.history[len(d.history)+from]
		}
	}
	// An overlapping match repeats itself, so each copy doubles the source.
	for pos < stop {
		pos += copy(dst[pos:stop], dst[from:pos])
	}
	return nil
}

// restoreCalls undoes the encoder's option of making x86 call targets absolute.
// Matches refer to the translated bytes, so it runs after all decoding.
func restoreCalls(data []byte, size int32) {
	const (
		call      = 0xE8
		untouched = 10 // bytes at the end of each frame
	)
	for start := 0; start < len(data); start += frameSize {
		end := min(start+frameSize, len(data)) - untouched
		for pos := start; pos < end; pos += 5 {
			skip := bytes.IndexByte(data[pos:end], call)
			if skip < 0 {
				break
			}
			pos += skip
			switch target := int32(binary.LittleEndian.Uint32(data[pos+1:])); {
			case target < -int32(pos) || target >= size:
			case target >= 0:
				binary.LittleEndian.PutUint32(data[pos+1:], uint32(target-int32(pos)))
			default:
				binary.LittleEndian.PutUint32(data[pos+1:], uint32(target+size))
			}
		}
	}
}
