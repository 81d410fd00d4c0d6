package vfstest

import (
	"bytes"
	"crypto/sha1"
	"slices"
	"unicode/utf16"
)

const block = 4096

// Header is what a package says of itself.
type Header struct {
	// Magic is "CON ", "LIVE" or "PIRS".
	Magic                  string
	Type, TitleID, Licence uint32
	DisplayName            string
}

func (h Header) encode(size int, volume []byte) []byte {
	out := pad(make([]byte, size), block)
	copy(out, h.Magic)
	be.PutUint32(out[0x234:], h.Licence)
	be.PutUint32(out[0x238:], 1)
	be.PutUint32(out[0x340:], uint32(size))
	be.PutUint32(out[0x344:], h.Type)
	be.PutUint32(out[0x348:], 2)
	be.PutUint32(out[0x360:], h.TitleID)
	copy(out[0x379:], volume)
	for i, unit := range utf16.Encode([]rune(h.DisplayName)) {
		be.PutUint16(out[0x411+2*i:], unit)
	}
	return out
}

func hash(data []byte) []byte {
	sum := sha1.Sum(data)
	return sum[:]
}

func uint24(n int) []byte { return le.AppendUint32(nil, uint32(n))[:3] }

// stfs is a volume's data blocks.
type stfs struct {
	// rewritten is how a console's own packages look: each hash table has a
	// current and a stale copy, a file's blocks are not in order, and one has been deleted.
	rewritten bool
	blocks    [][]byte
	next      []int
	records   []byte
}

// STFS returns a package. One of the kind "CON " is as a console leaves it after many changes.
func STFS(h Header, root []Node) []byte {
	s := &stfs{rewritten: h.Magic == "CON "}
	if s.rewritten {
		s.records = pad([]byte("deleted"), 64)
		be.PutUint16(s.records[0x32:], 0xFFFF)
	}
	s.directory(0xFFFF, root)
	table := pad(s.records, block)
	start := s.add(table)

	levels := 1
	for span := 170; span < len(s.blocks); span *= 170 {
		levels++
	}
	body, top := s.layOut(nil, levels-1, 0)
	flags, headerSize := byte(1), 0xAD0E
	if s.rewritten {
		flags, headerSize = 2, 0x971A
	}
	volume := slices.Concat([]byte{0x24, 0, flags}, le.AppendUint16(nil, uint16(len(table)/block)), uint24(start), top)
	return append(h.encode(headerSize, be.AppendUint32(volume, uint32(len(s.blocks)))), body...)
}

// add stores data as a chain, and returns its first block.
func (s *stfs) add(data []byte) int {
	pieces := slices.Collect(slices.Chunk(pad(bytes.Clone(data), block), block))
	first, next := len(s.blocks), 0xFFFFFF
	s.blocks, s.next = append(s.blocks, pieces...), append(s.next, make([]int, len(pieces))...)
	for i, piece := range slices.Backward(pieces) {
		at := first + i
		if s.rewritten {
			at = len(s.blocks) - 1 - i
		}
		s.blocks[at], s.next[at], next = piece, next, at
	}
	return next
}

func (s *stfs) directory(number int, nodes []Node) {
	for _, n := range nodes {
		record, own := make([]byte, 64), len(s.records)/64
		record[0x28] = byte(copy(record[:0x28], n.Name))
		if n.Data == nil {
			record[0x28] |= 0x80
		} else {
			count := uint24((len(n.Data) + block - 1) / block)
			copy(record[0x29:], slices.Concat(count, count, uint24(s.add(n.Data))))
		}
		be.PutUint16(record[0x32:], uint16(number))
		be.PutUint32(record[0x34:], uint32(len(n.Data)))
		s.records = append(s.records, record...)
		s.directory(own, n.Children)
	}
}

// layOut appends the table of a level that starts at a block, with all below it, and returns its hash.
func (s *stfs) layOut(out []byte, level, first int) (_, sum []byte) {
	span, tableSize := []int{1, 170, 170 * 170}[level], block
	if s.rewritten {
		tableSize *= 2
	}
	var table []byte
	var at int
	for i := 0; i < 170 && first+i*span < len(s.blocks); i++ {
		// A volume grows a level at a time, so the first table of each follows its first child.
		if i == 0 && (first > 0 || level == 0) || i == 1 && first == 0 && level > 0 {
			at, out = len(out), append(out, bytes.Repeat([]byte{0xEE}, tableSize)...)
		}
		child := first + i*span
		var flags uint32
		if level == 0 {
			out, sum, flags = append(out, s.blocks[child]...), hash(s.blocks[child]), 0x80<<24|uint32(s.next[child])
		} else {
			out, sum = s.layOut(out, level-1, child)
			flags = uint32(s.currentCopy(child)) << 30
		}
		table = be.AppendUint32(append(table, sum...), flags)
	}
	table = pad(table, block)
	copy(out[at+s.currentCopy(first)*block:], table)
	return out, hash(table)
}

// currentCopy is the second for some of the tables that start at a block, the top one among them.
func (s *stfs) currentCopy(first int) int {
	if s.rewritten && first%3 != 2 {
		return 1
	}
	return 0
}

// Layout is how an SVOD package's data starts.
type Layout int

// The layouts.
const (
	// Converted is a whole game partition, as tools make from a disc.
	Converted Layout = iota
	// Enhanced is the volume descriptor in a block, then the disc from its first used block.
	Enhanced
	// Trimmed is the disc from its volume descriptor.
	Trimmed
)

// SVOD returns a Games on Demand package: its header, and the files of its data folder.
func SVOD(h Header, layout Layout, root []Node) (header []byte, fragments [][]byte) {
	const firstUsed = 50
	data, features, skipped := discAfter(2*firstUsed, root), byte(0), 0
	switch layout {
	case Enhanced:
		data, features, skipped = slices.Concat(data[volumeStart:][:block], data[firstUsed*block:]), 0x40, firstUsed
	case Trimmed:
		data, skipped = data[volumeStart:], volumeStart/block
	}
	data = pad(data, block)
	var nextHash []byte
	for _, part := range slices.Backward(slices.Collect(slices.Chunk(data, 203*204*block))) {
		var top, body []byte
		for group := range slices.Chunk(part, 204*block) {
			var table []byte
			for piece := range slices.Chunk(group, block) {
				table = append(table, hash(piece)...)
			}
			table = pad(table, block)
			top, body = append(top, hash(table)...), append(append(body, table...), group...)
		}
		top = pad(append(top, nextHash...), block)
		nextHash, fragments = hash(top), slices.Insert(fragments, 0, append(top, body...))
	}
	header = h.encode(0xAD0E, slices.Concat([]byte{0x24, 5, 5, 0x11}, nextHash, []byte{features}, uint24(len(data)/block), uint24(skipped)))
	be.PutUint32(header[0x39D:], uint32(len(fragments)))
	be.PutUint32(header[0x3A9:], 1)
	return header, fragments
}
