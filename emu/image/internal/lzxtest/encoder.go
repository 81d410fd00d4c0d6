// Package lzxtest compresses LZX, for tests.
package lzxtest

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// Block asks the encoder for Size bytes of output in one kind of block.
type Block struct{ Kind, Size int }

// The kinds of block.
const (
	Verbatim = 1
	Aligned  = 2
	Stored   = 3
)

const frameSize = 1 << 15

// encoder is a plain greedy compressor that can use every feature of the format.
// It works out slots for itself, so that it shares no arithmetic with the decoder.
type encoder struct {
	out   []byte
	word  uint16
	count int

	data         []byte
	window       int
	bases, extra []int // of each slot
	recent       [3]int
	seen         map[[3]byte]int
	main, length []uint8 // the previous block's code lengths
}

// Encode compresses data. Its matches may reach into history, and into zeros before that.
func Encode(history, data []byte, window int, blocks []Block, translationSize int) []byte {
	e := &encoder{window: window, recent: [3]int{1, 1, 1}, seen: map[[3]byte]int{}, length: make([]uint8, 249)}
	for base, slot := 0, 0; base < window; slot++ {
		extra := min(max(slot-2, 0)/2, 17)
		e.bases, e.extra = append(e.bases, base), append(e.extra, extra)
		base += 1 << extra
	}
	e.main = make([]uint8, 256+8*len(e.bases))
	if translationSize == 0 {
		e.put(0, 1)
	} else {
		e.put(1<<32|translationSize, 33)
		data = translateCalls(data, translationSize)
	}
	// Frames are counted from the start of data.
	e.data = slices.Concat(make([]byte, -len(history)&(frameSize-1)), history, data)
	pos := len(e.data) - len(data)
	for at := 0; at+3 <= pos; at++ {
		e.seen[[3]byte(e.data[at:])] = at
	}
	for _, b := range blocks {
		e.put(b.Kind<<24|b.Size, 27)
		if b.Kind == Stored {
			e.stored(e.data[pos : pos+b.Size])
		} else {
			e.compressed(b.Kind, e.tokens(pos, pos+b.Size))
		}
		pos += b.Size
	}
	e.align()
	return e.out
}

func translateCalls(plain []byte, size int) []byte {
	data := slices.Clone(plain)
	for pos := 0; pos < len(data); pos++ {
		if frameEnd := min(pos|(frameSize-1)+1, len(data)); data[pos] != 0xE8 || pos >= frameEnd-10 {
			continue
		}
		target := int(int32(binary.LittleEndian.Uint32(data[pos+1:])))
		if target >= -pos && target < size-pos {
			target += pos
		} else if target >= size-pos && target < size {
			target -= size
		}
		binary.LittleEndian.PutUint32(data[pos+1:], uint32(target))
		pos += 4
	}
	return data
}

func (e *encoder) put(value, bits int) {
	for bit := bits - 1; bit >= 0; bit-- {
		e.word = e.word<<1 | uint16(value>>bit&1)
		if e.count++; e.count == 16 {
			e.out, e.count = binary.LittleEndian.AppendUint16(e.out, e.word), 0
		}
	}
}

func (e *encoder) align() { e.put(0, -e.count&15) }

func (e *encoder) stored(data []byte) {
	e.put(0, 16-e.count)
	for _, offset := range e.recent {
		e.out = binary.LittleEndian.AppendUint32(e.out, uint32(offset))
	}
	e.out = append(append(e.out, data...), make([]byte, len(data)%2)...)
}

type token struct {
	main, length int // length is -1 if there is no such symbol
	extra, bits  int
	end          int
}

func (e *encoder) tokens(pos, blockEnd int) (tokens []token) {
	for pos < blockEnd {
		rest := e.data[pos:min(blockEnd, pos|(frameSize-1)+1, pos+257)]
		candidates := []int{e.recent[0], e.recent[1], e.recent[2], 0}
		if len(rest) >= 3 {
			if at, ok := e.seen[[3]byte(rest)]; ok {
				candidates[3] = pos - at
			}
			e.seen[[3]byte(rest)] = pos
		}
		t, best, longest := token{main: int(rest[0]), length: -1}, -1, 1
		for i, offset := range candidates {
			n := 0
			for offset > 0 && offset <= min(pos, e.window-3) && n < len(rest) && rest[n] == e.data[pos+n-offset] {
				n++
			}
			if n > longest {
				best, longest = i, n
			}
		}
		if best >= 0 {
			t = e.match(best, candidates[best], longest)
		}
		pos += longest
		t.end = pos
		tokens = append(tokens, t)
	}
	return tokens
}

func (e *encoder) match(slot, offset, length int) (t token) {
	if slot < 3 {
		e.recent[0], e.recent[slot] = e.recent[slot], e.recent[0]
	} else {
		e.recent = [3]int{offset, e.recent[0], e.recent[1]}
		slot, _ = slices.BinarySearch(e.bases, offset+3)
		slot--
		t.extra, t.bits = offset+2-e.bases[slot], e.extra[slot]
	}
	t.main, t.length = 256+8*slot+min(length-2, 7), max(length-9, -1)
	return t
}

func (e *encoder) compressed(kind int, tokens []token) {
	mainCounts, lengthCounts, lowCounts := make([]int, len(e.main)), make([]int, len(e.length)), make([]int, 8)
	for _, t := range tokens {
		mainCounts[t.main]++
		lowCounts[t.extra&7]++
		if t.length >= 0 {
			lengthCounts[t.length]++
		}
	}
	main, length, low := newCode(mainCounts, 16), newCode(lengthCounts, 16), newCode(lowCounts, 7)
	if kind == Aligned {
		for _, n := range low.lengths {
			e.put(int(n), 3)
		}
	}
	e.putLengths(e.main[:256], main.lengths[:256])
	e.putLengths(e.main[256:], main.lengths[256:])
	e.putLengths(e.length, length.lengths)
	for _, t := range tokens {
		e.putSymbol(main, t.main)
		if t.length >= 0 {
			e.putSymbol(length, t.length)
		}
		if kind == Aligned && t.bits >= 3 {
			e.put(t.extra>>3, t.bits-3)
			e.putSymbol(low, t.extra&7)
		} else {
			e.put(t.extra, t.bits)
		}
		if t.end%frameSize == 0 {
			e.align()
		}
	}
}

func (e *encoder) putLengths(old, lengths []uint8) {
	pre := newCode([]int{9, 1, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 5, 3, 2, 1, 9, 9, 9}, 15)
	for _, n := range pre.lengths {
		e.put(int(n), 4)
	}
	for i := 0; i < len(lengths); {
		run := 1
		for i+run < len(lengths) && lengths[i+run] == lengths[i] && run < 51 {
			run++
		}
		delta := int(old[i]+17-lengths[i]) % 17
		switch {
		case lengths[i] == 0 && run >= 20:
			e.putSymbol(pre, 18)
			e.put(run-20, 5)
		case lengths[i] == 0 && run >= 4:
			e.putSymbol(pre, 17)
			e.put(run-4, 4)
		case run >= 4:
			run = min(run, 5)
			e.putSymbol(pre, 19)
			e.put(run-4, 1)
			e.putSymbol(pre, delta)
		default:
			run = 1
			e.putSymbol(pre, delta)
		}
		i += run
	}
	copy(old, lengths)
}

type code struct {
	lengths []uint8
	words   []int
}

func (e *encoder) putSymbol(c code, symbol int) { e.put(c.words[symbol], int(c.lengths[symbol])) }

// newCode builds a canonical Huffman code, flattening the counts until it is short enough.
func newCode(counts []int, longest uint8) code {
	type group struct {
		weight  int
		symbols []int
	}
	var groups []group
	for symbol, n := range counts {
		if n > 0 {
			groups = append(groups, group{n, []int{symbol}})
		}
	}
	if len(groups) == 1 { // a code needs two words
		groups = append(groups, group{1, []int{(groups[0].symbols[0] + 1) % len(counts)}})
	}
	c := code{make([]uint8, len(counts)), make([]int, len(counts))}
	for len(groups) > 1 {
		slices.SortFunc(groups, func(a, b group) int { return cmp.Compare(a.weight, b.weight) })
		groups[1] = group{groups[0].weight + groups[1].weight, append(groups[1].symbols, groups[0].symbols...)}
		groups = groups[1:]
		for _, symbol := range groups[0].symbols {
			c.lengths[symbol]++
		}
	}
	if slices.Max(c.lengths) > longest {
		for i := range counts {
			counts[i] = (counts[i] + 1) / 2
		}
		return newCode(counts, longest)
	}
	for n, next := uint8(1), 0; n <= longest; n, next = n+1, next*2 {
		for symbol := range counts {
			if c.lengths[symbol] == n {
				c.words[symbol] = next
				next++
			}
		}
	}
	return c
}
