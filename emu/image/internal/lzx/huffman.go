package lzx

import "errors"

const (
	maxCodeBits = 16
	tableBits   = 11
	lengthBits  = 5 // the low bits of a table entry
)

var (
	errCodeLengths = errors.New("the lengths of a Huffman tree do not form a code")
	errEmptyTree   = errors.New("a symbol is read from an empty Huffman tree")
)

// tree is a canonical Huffman code. Short codes are looked up; longer ones are
// found by comparing with the first code of each length.
type tree struct {
	// lengths persist, since each block sends its own as differences.
	lengths []uint8

	table  [1 << tableBits]uint16  // symbol<<lengthBits | length, or 0
	end    [maxCodeBits + 1]uint32 // one past the last code of each length, left-aligned in 16 bits
	first  [maxCodeBits + 2]uint16 // where each length starts in sorted
	sorted [maxMainSymbols]uint16
}

// build makes the code from lengths. It must be complete or have no symbols.
func (t *tree) build() error {
	var counts [maxCodeBits + 1]uint16
	for _, n := range t.lengths {
		counts[n]++
	}
	for n := 1; n <= maxCodeBits; n++ {
		t.end[n] = t.end[n-1] + uint32(counts[n])<<(maxCodeBits-n)
		t.first[n+1] = t.first[n] + counts[n]
	}
	if total := t.end[maxCodeBits]; total != 0 && total != 1<<maxCodeBits {
		return errCodeLengths
	}
	next := t.first
	for symbol, n := range t.lengths {
		if n != 0 {
			t.sorted[next[n]] = uint16(symbol)
			next[n]++
		}
	}
	slots := t.table[:]
	for _, symbol := range t.sorted[:t.first[tableBits+1]] {
		n := t.lengths[symbol]
		span := 1 << (tableBits - n)
		for i := range slots[:span] {
			slots[i] = symbol<<lengthBits | uint16(n)
		}
		slots = slots[span:]
	}
	clear(slots)
	return nil
}

// decode reads one symbol, or returns -1 if the tree is empty.
func (t *tree) decode(r *bitReader) int {
	r.fill()
	symbol, n := t.peek(r.buf)
	r.skip(n)
	return symbol
}

// peek is decode for the bits at the top of buf. It also returns how many the symbol takes.
func (t *tree) peek(buf uint64) (symbol int, n uint) {
	if symbol, n := t.peekShort(buf); n != 0 {
		return symbol, n
	}
	code := uint32(buf >> (64 - maxCodeBits))
	for n := uint(tableBits + 1); n <= maxCodeBits; n++ {
		if code < t.end[n] {
			return int(t.sorted[uint32(t.first[n])+(code-t.end[n-1])>>(maxCodeBits-n)]), n
		}
	}
	return -1, 0
}

// peekShort is the part of peek that can be inlined. It takes no bits of a code that is too long for the table.
func (t *tree) peekShort(buf uint64) (symbol int, n uint) {
	entry := t.table[buf>>(64-tableBits)]
	return int(entry >> lengthBits), uint(entry % (1 << lengthBits))
}

// readPlain reads a tree whose lengths are stored as they are, in width bits each.
func (t *tree) readPlain(r *bitReader, width uint) error {
	for i := range t.lengths {
		t.lengths[i] = uint8(r.read(width))
	}
	return t.build()
}

// The pretree's symbols up to 16 are a difference; the rest start a run.
const (
	preShortZeros = 17
	preLongZeros  = 18
	preRepeat     = 19
)

// readLengths updates lengths from a pretree and the differences coded with it.
func (d *decoder) readLengths(lengths []uint8) error {
	r := &d.bits
	if err := d.pre.readPlain(r, 4); err != nil {
		return err
	}
	for len(lengths) > 0 {
		run, delta := 1, d.pre.decode(r)
		switch delta {
		case preShortZeros:
			run, delta = 4+r.read(4), int(lengths[0])
		case preLongZeros:
			run, delta = 20+r.read(5), int(lengths[0])
		case preRepeat:
			run = 4 + r.read(1)
			delta = d.pre.decode(r)
		}
		if delta < 0 || delta > maxCodeBits || run > len(lengths) {
			return errCodeLengths
		}
		length := uint8((int(lengths[0]) + maxCodeBits + 1 - delta) % (maxCodeBits + 1))
		for i := range lengths[:run] {
			lengths[i] = length
		}
		lengths = lengths[run:]
	}
	return nil
}
